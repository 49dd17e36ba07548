"""What people read: the terminal summary and the report files."""
