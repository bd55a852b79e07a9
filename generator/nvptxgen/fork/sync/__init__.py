"""Plans `sync`: every edit that brings a tree in line with the model.

`planner.py` first decides the rows of the builtin table, since the rest depends on which builtins
the tree will have. `outputs.py` then asks one module for each kind of output to plan its edits. The
result is a `Sync` (`plan.py`), which holds the new text of each file. No file is written if any
step raises a conflict.
"""
