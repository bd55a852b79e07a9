"""Writes clang's builtin table: BuiltinsNVPTX.def up to LLVM 19, and BuiltinsNVPTX.td from 20.

A gate in the model is a set of targets, but a table names it with macros or records such as
`SM_80` and `PTX70`. `gate_names.py` chooses those names, and defines the ones that upstream lacks.
"""
