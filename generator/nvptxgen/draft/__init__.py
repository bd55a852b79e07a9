"""`draft`: writes an overlay for what the spec lacks, for a person to review.

For LLVM's intrinsics, `intrinsics.py` takes the types from TableGen, and finds the legal constants,
the opcode and the gate by trying calls in llc and ptxas. For PTX instructions, `instructions.py`
takes the operands from the table of the ISA, and finds the rest with ptxas alone. The instructions
may come from CCCL's headers, through `cccl.py`.
"""
