"""Frozen types that describe builtins, and that neither read files nor start processes.

A `Model` (`release.py`) is the spec with one LLVM release and any overlays applied. Its entries are
builtins, intrinsics and wrappers (`builtin.py`). An entry has a `Variant` for each legal choice of
its constant arguments. A variant says how the call becomes IR (`lowering.py`), which PTX the call
must behave like, and which defects the release is known to have for that call.

A `Gate` (`gate.py`) is the set of targets on which something is allowed, where a target is an SM
with a PTX version. Gates are combined as sets, so lists of versions, SM families and upper bounds
need no special code.
"""
