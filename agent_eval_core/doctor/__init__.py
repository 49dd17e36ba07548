"""`doctor`: whether this machine has what a suite needs. Nothing is spent."""
