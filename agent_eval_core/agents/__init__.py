"""The runtimes under test."""
