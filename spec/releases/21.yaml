format: 1
llvm: 22

targets:
  lacks: [sm_88, sm_110..sm_110f, ptx90]
  back-end-only: [sm_103, sm_103a, sm_121, sm_121a]
  unlisted: ptx88

remove:
  - __nvvm_(add|fma)_*_sat_f
  - __nvvm_f2f16_*
  - __nvvm_(f2bf16|ff2bf16x2|ff2f16x2)_*_satfinite
  - when: {rnd: rs}

override:
  - {match: __nvvm_f2tf32_rna_satfinite, gate: [sm_89, ptx81], why: ptxas takes this on sm_80}
  - {match: __nvvm_ex2_approx_*, intrinsic: "llvm.nvvm.ex2.approx.{ftz}.{type.suffix}"}
  - {match: __nvvm_bar0_*, intrinsic: "llvm.nvvm.barrier0.{op}"}
