"""Compares the hand-written code of two source trees, which their tables and models do not show.

`code.py` reads a tree's files, and `declarations.py` splits each into functions and the like.
`cases.py` compares the statements that each builtin runs, `uses.py` follows them into edited
declarations, and `records.py` compares intrinsics. `diff.py` accounts for every file that differs.
"""
