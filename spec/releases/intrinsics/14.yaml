format: 2

defects:
  numbered-barrier-forwards:
    match: __nvvm_barrier_n
    stage: barrier
    cause: stale
    place: llvm/lib/Analysis/GlobalsModRef.cpp
    why: alias analysis takes no intrinsic to change a variable whose address is not taken
