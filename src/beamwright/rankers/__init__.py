"""Judges of finished texts."""
