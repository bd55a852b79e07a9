"""`diff clang:OLD clang:NEW`: compares two compilers by the code they give for the same calls.

`trials.py` chooses the calls and their targets, and `comparison.py` gives them to both compilers.
The old compiler's code is the reference for the new one's (`reference.py`). A probe that only makes
the call is compared first, by its instructions and by running it (`code.py`). If the compilers
agree on that probe, the call is then tried in each context from the table of checks
(`contexts.py`).
"""
