"""Hugging Face models behind the search protocol."""
