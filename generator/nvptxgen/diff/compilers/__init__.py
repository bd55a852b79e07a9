"""`diff clang:OLD clang:NEW`: two compilers, compared by what they make of the same calls.

`trials.py` chooses the calls and their targets, and `comparison.py` gives them to both compilers.
The old compiler's code is the reference for the new one's (`reference.py`). Plain calls are
compared by their instructions and by running them (`code.py`). Calls that agree then go through the
contexts of the table of checks (`contexts.py`).
"""
