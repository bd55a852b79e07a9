"""The command line: parses arguments, runs a command, and prints its result.

Each command is a module `NAME_command.py`, with a dataclass `Options` and a function `run` that
returns a `Verdict`. The verdict decides the closing line and the exit status. A command's module is
imported only when that command is used, so that `list` does not wait for the checker's imports.
"""
