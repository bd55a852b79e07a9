"""Frozen types that describe builtins. Nothing here reads a file or starts a process.

A `Model` (`release.py`) is the spec as one release and its overlays have it. Its entries are
builtins, intrinsics and wrappers (`builtin.py`). An entry has a `Variant` for each legal choice of
its constant arguments. A variant says how the call becomes IR (`lowering.py`), which PTX it means,
and which defects the release is known to have there.

Where something is allowed is a `Gate`: a set of targets, each an SM with a PTX version. Gates are
combined as sets, so lists of versions, families and upper bounds need no code of their own.
"""
