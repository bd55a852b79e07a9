format: 1
llvm: 22
style: {mlir: no}

targets:
  lacks: [sm_88, sm_110..sm_110f, ptx90]
  back-end-only: [sm_103, sm_103a, sm_121, sm_121a]
  unlisted: ptx88

remove:
  - __nvvm_(add|fma)_*_sat_f
  - __nvvm_f2f16_*
  - __nvvm_(f2bf16|ff2bf16x2|ff2f16x2)_*_satfinite
  - when: {rnd: rs}
  - __nvvm_(mma_sp|mma_block|stmatrix)_*
  - {match: __nvvm_mma_*, when: {a: [e4m3, e5m2, e3m2, e2m3, e2m1]}}
  - __nvvm_mma_m16n8k*_f64
  - __refused_sparse_*

override:
  - {match: __nvvm_f2tf32_rna_satfinite, gate: [sm_89, ptx81], why: ptxas takes this on sm_80}
  - {match: __nvvm_ex2_approx_*, intrinsic: "llvm.nvvm.ex2.approx.{ftz}.{type.suffix}"}
  - {match: __nvvm_bar0_*, intrinsic: "llvm.nvvm.barrier0.{op}"}
