"""Packs a suite for another machine."""
