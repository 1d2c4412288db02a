"""Image sources, the layer reader and the merged file system."""
