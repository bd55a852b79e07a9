"""PTX itself: its instructions as types, a parser, and an interpreter for one warp.

Two right compilers seldom write the same text, so code is judged by running it. The interpreter
runs 32 lanes at once, each with its own inputs (`warp.py`, `machine.py`). It computes what the ISA
defines exactly, such as integer arithmetic, shuffles and memory. Any other instruction is only
logged with its operands, and gives a hash of them, so two programs agree if they feed it alike.

`opcode.py` says which spellings of an opcode mean the same, and `isa.py` reads the spec's table of
what each instruction does. This package knows nothing of builtins, and imports no other package.
"""
