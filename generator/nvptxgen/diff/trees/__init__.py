"""Compares two source trees, which say more than their tables and models do."""
