"""`diff clang:OLD clang:NEW`: two compilers, compared by what they make of the same calls."""
