format: 2
llvm: 19
style: {mlir: no}

targets:
  lacks: [ptx62, ptx84..ptx85]

remove:
  - __nvvm_(exit|reflect|nanosleep|activemask|read_ptx_sreg_globaltimer)
  - __nvvm_wgmma_*

fixed: launch-bounds-overflow

defects:
  wmma-mma-sunk:
    match: ["__?mma_*_mma_*", __mma_*_mma_*, __nvvm_(wmma|mma)_*]
    stage: convergence
    cause: sunk
    why: the intrinsic is not convergent, so it sinks to the lanes that use its result

  zeros-unordered:
    match: __nvvm_f(min|max)_(f|d|f16|f16x2)
    stage: folding
    cause: value
    why: the call becomes minnum or maxnum, to which -0 is not less than +0
