"""PTX itself: its instructions as types, a parser, and an interpreter for one warp.

Two correct compilers seldom write the same text, so code is judged by running it. The interpreter
runs 32 lanes at once, each with its own inputs (`warp.py`, `machine.py`). It computes what the ISA
defines exactly, such as integer arithmetic, shuffles and memory accesses. Any other instruction is
uninterpreted: it is logged with its operands, and its result is a hash of them. So two programs
agree on such an instruction if they give it the same operands.

A value that the ISA does not define, such as the result of a division by zero, is called "open".
The interpreter records the lanes that met an open value, so that comparisons can skip those lanes.

`opcode.py` says which spellings of an opcode mean the same, and `isa.py` reads the spec's table of
what each instruction does. This package knows nothing of builtins, and imports no other package.
"""
