"""Runs agent-eval as an EvalHub job."""
