"""`fix`: from findings to an overlay, a series of patches, and reports of what is left."""
