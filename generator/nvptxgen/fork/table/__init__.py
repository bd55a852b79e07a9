"""Reads a fork's builtin table into an overlay (`import`), and edits the table in place.

Forks build their tables with macros and loops, so a table is always read by a real preprocessor or
by TableGen. An edit is a small change to the text, which is then read again in the same way.
`merge.py` decides which edits are needed, by a three-way merge with the table in the lock file.
"""
