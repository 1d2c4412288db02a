"""Files that say how servers are started, one module or package for each format."""
