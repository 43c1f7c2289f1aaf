"""The networks that search decodes."""
