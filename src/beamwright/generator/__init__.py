"""Records in, texts out."""
