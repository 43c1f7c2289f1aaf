"""Learning, from records and their texts, which wording is true of which records."""
