"""Read-only views of what runs now, one module or package for each source."""
