"""The lifecycle of a run and of each trial in it."""
