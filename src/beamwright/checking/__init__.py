"""Checkers say what is true of a text. Any checker judges any model's texts."""
