"""Holds the model against real compilers, and those compilers against each other."""
