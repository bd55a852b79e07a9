format: 1
llvm: 19
style: {mlir: no}

targets:
  lacks: [ptx62, ptx84..ptx85]

remove:
  - __nvvm_(exit|reflect|nanosleep|activemask|read_ptx_sreg_globaltimer)
  - __nvvm_wgmma_*
