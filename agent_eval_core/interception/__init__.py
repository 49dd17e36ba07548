"""Answering the agent's questions, and gating its tool calls."""
