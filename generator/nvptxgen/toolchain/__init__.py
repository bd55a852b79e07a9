"""Finds and runs outside programs. No other package starts a process.

`tools.py` finds clang, llc and ptxas when they are first needed. `process.py` runs a program from a
list of arguments, never through a shell, within a time limit, and leaves no child behind.

Files whose meaning only a real tool knows are read through that tool: builtin tables through the
preprocessor or TableGen, an SDK's declarations through nvcc and libclang, and history through git.
"""
