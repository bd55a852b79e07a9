"""Writes the C++ with which clang lowers a builtin (CodeGen) and checks its arguments (Sema).

The same text goes into a fork's tree and into the plugin for a stock clang. So a plugin that passes
its checks proves the code that the fork will build, with no need to build the fork.

`codegen.py` and `sema.py` write that text, as generated files that call shared helper classes. The
`plain_*` modules write the same behaviour as ordinary cases in clang's own functions, for `sync
--patches`.
"""
