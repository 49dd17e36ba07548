"""Runs a coding agent on a dataset, judges the results and gives one verdict."""
