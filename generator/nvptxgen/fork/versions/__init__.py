"""Writes a new SM or PTX version into every file of a tree that lists them.

The builtin table is only one of the places that must know a version. The back end declares it,
clang gives it a name and a value of `__CUDA_ARCH__`, and the driver picks a PTX version by the
installed CUDA release. A tree that lacks a version in one of them builds, and fails later in use.

`wanted.py` works out from the model which versions are new. `back_end.py` and `clang.py` name each
list that must have them. A list has been written in different ways in LLVM's releases, such as a
switch or a `foreach`. Each way is a *shape*, and `shapes.py` edits the common ones. `plan.py`
applies all of that to a tree.

The new lines go among the tree's own lines, with no markers, because a marked region cannot stand
in the middle of a list of numbers. So nothing here deletes a line, and a list that already has a
version is left alone, whoever wrote it.
"""
