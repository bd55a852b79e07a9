"""`draft`: writes an overlay for what the spec lacks, for a person to review.

For LLVM's intrinsics, `intrinsics.py` takes the types from TableGen and measures the rest in llc
and ptxas. For PTX instructions, `instructions.py` takes them from the table of the ISA and measures
the rest in ptxas alone. The instructions may come from CCCL's headers, through `cccl.py`.
"""
