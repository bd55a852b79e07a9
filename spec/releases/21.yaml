format: 2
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
  - {match: __nvvm_f2tf32_rna_satfinite, table-gate: [sm_89, ptx81], why: ptxas takes this on sm_80}
  - {match: __nvvm_ex2_approx_*, intrinsic: "llvm.nvvm.ex2.approx.{ftz}.{type.suffix}"}
  - {match: __nvvm_bar0_*, intrinsic: "llvm.nvvm.barrier0.{op}"}
  - {match: [__nvvm_ex2_approx_(f|ftz_f|d), __nvvm_bar0_*], clang-builtin: yes}

defects:
  early-tf32:
    match: __nvvm_f2tf32_rna_satfinite
    where: ..sm_87
    stage: back-end
    symptom: Cannot select
    why: the back end wants sm_89, though ptxas takes the instruction on sm_80

  tile-load-not-convergent:
    match: __nvvm_ldmatrix_*
    stage: definition
    cause: not-convergent
    finding: not-convergent
    why: the whole warp must run it together, and its intrinsic does not say so

  exchange-on-the-stack:
    match: __nvvm_atom_cas_gen_*
    stage: stack-pointer
    cause: stops
    symptom: Cannot select
    place: llvm/lib/Target/NVPTX/NVPTXAtomicLower.cpp
    why: the back end aborts on a cmpxchg on the stack, where other atomics become plain code

  offered-to-the-host:
    match: [
      __syncthreads, __nvvm_(atom_inc_gen_ui|exit|membar_*|reflect|isspacep_local|isspacep_shared),
      __nvvm_read_ptx_sreg_(ctaid|nctaid|tid|ntid)_(x|y|z),
      __nvvm_read_ptx_sreg_(laneid|warpsize|clock|globaltimer|lanemask_lt|lanemask_gt),
    ]
    stage: host-has-builtin
    symptom: __device__ function
    place: clang/lib/Lex/PPMacroExpansion.cpp
    why: in the host's pass __has_builtin answers for the device, so guarded host code does not compile

  nan-to-integer:
    match: [__nvvm_d2(i|ui|ll|ull)_(rn|rm|rp), "__nvvm_f2(ll|ull)_(rn|rm|rp|r?_ftz)"]
    stage: folding
    cause: value
    place: llvm/lib/Analysis/ConstantFolding.cpp
    why: NaN is folded to 0, where a 64-bit conversion gives the sign bit alone

  truncation-is-poison:
    match: __nvvm_(f|d)2(i|ui|ll|ull)_rz
    stage: folding
    cause: poison
    why: the call becomes fptosi or fptoui, which do not saturate

  cmpxchg-order-lost:
    match: cmpxchg
    where: ..ptx62
    stage: memory-order
    cause: weaker-order
    place: llvm/lib/Target/NVPTX/NVPTXIntrinsics.td
    why: before PTX 6.3 a cmpxchg becomes a relaxed atom with no fence, whatever its order

  cmpxchg-scope-lost:
    match: cmpxchg
    stage: memory-order
    cause: narrower-scope
    place: llvm/lib/Target/NVPTX/NVPTXIntrinsics.td
    why: every cmpxchg gets the scope of the device, even where it asks for that of the system

  cmpxchg-on-the-stack:
    match: cmpxchg
    stage: memory-order
    cause: stops
    symptom: Cannot select
    place: llvm/lib/Target/NVPTX/NVPTXAtomicLower.cpp
    why: the back end aborts on a cmpxchg on the stack, where other atomics become plain code
