"""Writes lit tests for clang, llc and MLIR.

The functions in these tests come from `probe/`, so they are the same ones that `check` compiles.
Their expected output is derived from the spec, and is never copied from a compiler.
"""
