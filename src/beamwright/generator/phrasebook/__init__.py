"""Phrasebooks: sentence patterns in a TOML file that people read and edit. docs/phrasebook.md describes the format."""
