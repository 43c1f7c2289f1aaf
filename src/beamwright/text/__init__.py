"""Tokens, placeholders and casing."""
