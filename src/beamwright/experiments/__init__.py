"""Recipes over the public API."""
