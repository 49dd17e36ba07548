"""Child processes that cannot outlive their work."""
