"""Runs trials in containers through Harbor, and writes task packages that Harbor runs by itself."""
