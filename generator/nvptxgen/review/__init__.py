"""Questions about a model, and comparisons of two."""
