"""Reports for people: why a text won, what a check found, and what changed between two outputs."""
