"""Writes the C++ with which clang lowers a builtin (CodeGen) and checks its arguments (Sema).

The same text goes into a fork's tree and into the plugin for a stock clang. So a plugin that passes
its checks proves the code that the fork will build, with no need to build the fork.
"""
