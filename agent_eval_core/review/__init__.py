"""A person's own grading of a run, and how the judges compare with it."""
