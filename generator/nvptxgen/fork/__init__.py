"""A user's source tree: reading its table, and editing it."""
