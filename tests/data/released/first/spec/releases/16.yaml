format: 1
llvm: 19
style: {registers: floats-and-halves, mlir: no}

targets:
  lacks: [sm_90a, ptx62, ptx80..ptx85]

# Before clang had __bf16, these builtins took and returned its bits.
types:
  bf16: {c: unsigned short}
  bf16x2: {code: ZUi}

remove:
  - "*cluster*"
  - __nvvm_(mapa|getctarank|exit|reflect|nanosleep|activemask|read_ptx_sreg_globaltimer)
  - __nvvm_f(min|max)_ftz_*bf16*
  - __nvvm_(ldu|wgmma)_*
  - __nvvm_ldg_(sc|sc2|sc4|h|h2|l2|ul2)

override:
  - {match: __nvvm_f2bf16_*, returns: raw(ZUs)}
  - {match: __hmma_*_st_c_*, args: {dst: type.register*, src: in mutable D of type, ldm: u32}}
  - {match: "__nvvm_cp_async_c?_shared_global_*", optional: {}}
