"""One scan from end to end."""
