"""The judges that run an agent: those with an `agent` block, and those with a `runner:/` model."""
