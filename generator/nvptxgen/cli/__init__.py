"""Parses arguments and prints.

Each command is a module with a typed record of its `Options` and a `run` that returns a `Verdict`,
from which the closing line and the exit status follow. A command's module is imported only when it
is used, so that `list` does not pay for the checker's imports.
"""
