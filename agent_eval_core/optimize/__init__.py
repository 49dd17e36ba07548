"""Has an agent edit a skill or context file, and keeps the edits that help on cases it never saw."""
