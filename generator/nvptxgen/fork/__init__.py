"""Reads and edits a user's checkout of llvm-project, for `import`, `sync` and `rebase`.

A fork holds hand-written code that must survive, so every command here works in two steps. It first
plans all its edits in memory, and reads the edited text back to see that it says what was intended.
Only then does `transaction.py` write the files, all of them or none.

The modules at this level find the tree (`tree.py`), the release that it is based on (`base.py`),
its marked regions (`source.py`) and its lock file (`record.py`). `table/` reads and edits the
builtin table, `cxx/` does so for CodeGen and Sema, and `versions/` for the lists of SMs and PTX
versions. `sync/` and `rebase/` plan those commands, and `patches/` plans `sync --patches`.

Throughout the package, *stock* code is a release's code as upstream wrote it, and a *row* is a
builtin's prototype, attributes and gate in the table.
"""
