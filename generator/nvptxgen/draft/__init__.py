"""`draft`: an overlay for intrinsics that the spec lacks, from TableGen and from compilers."""
