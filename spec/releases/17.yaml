format: 1
llvm: 18

targets:
  lacks: [sm_90a, ptx82..ptx83]

remove:
  - __nvvm_barrier_cluster_*_aligned

override:
  - {match: __hmma_*_st_c_*, args: {dst: type.register*, src: in mutable D of type, ldm: u32}}

fixed: byte-pair-crash
