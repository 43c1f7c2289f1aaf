"""The page that shows why a text won."""
