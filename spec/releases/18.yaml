format: 1
llvm: 19
style: {mlir: no}

targets:
  lacks: [ptx62, ptx84..ptx85]

remove:
  - __nvvm_(exit|reflect|nanosleep|activemask|read_ptx_sreg_globaltimer)
  - __nvvm_wgmma_*

defects:
  byte-pair-crash:
    match: __nvvm_ld(g|u)_(c|sc|uc)2
    stage: back-end
    symptom: crashed
    why: the back end crashes on a load of two bytes as a vector
