"""`list` and `show`: answers to questions about one model. No compiler is run."""
