"""Writes lit tests for clang, llc and MLIR.

The functions in these tests come from `probe/`, and so are the ones that `check` compiles. Their
expected output is worked out from the spec, and is never copied from a compiler.
"""
