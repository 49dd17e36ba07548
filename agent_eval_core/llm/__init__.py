"""Asking a model for a structured answer: providers, rate limits, the cache and prices."""
