format: 2
llvm: 15
style: {pointers: typed, feature-strings: codegen-only}

remove:
  - {match: __nvvm_f(min|max)_*, unless: __nvvm_f(min|max)_(f|ftz_f|d)}
  - __nvvm_(ex2_approx|fma|abs|neg)_*f16*
  - __nvvm_rcp_approx_ftz_f

override:
  - {match: __nvvm_match_*, table-gate: ptx60, why: ptxas demands sm_70}
  - {match: __nvvm_match_*_i64*, returns: int64_t}
  - match: __nvvm_atom_(and|or|xor|min|max)_gen_*l
    isa-gate: sm_32
    table-gate: []
    why: the back end has no compare-and-swap loop to fall back on, and ptxas demands sm_32

fixed: wide-atomics-loop

defects:
  early-gates-abort:
    match: [__nvvm_match_*, __bmma_m8n8k128_mma_and_popc_b1]
    where: unsupported
    stage: back-end
    symptom: Cannot select
    why: the gate admits SMs that lack the instruction, and the back end aborts on them

  old-wide-atomics:
    match: __nvvm_atom_(and|or|xor|min|max)_gen_*l
    where: unsupported
    stage: ptxas
    symptom: requires .target sm_32
    why: the gate admits targets before sm_32, and ptxas refuses these 64-bit atomics on them

  wide-match-result:
    match: __nvvm_match_*_i64*
    stage: ptxas
    symptom: Arguments mismatch
    why: the result goes to a 64-bit register, though a lane mask has 32 bits

  barriers-forward:
    match: [__syncthreads, __nvvm_(bar0_|bar_warp|barrier_sync|barrier_cta_sync|membar|cp_async_wait_all|mbarrier_test)*]
    stage: barrier
    cause: stale
    place: llvm/lib/Analysis/GlobalsModRef.cpp
    why: alias analysis takes no intrinsic to change a variable whose address is not taken

  shuffle-recurses:
    match: __shfl*
    when: {type: u64}
    stage: wrapper
    cause: other-instruction
    why: the overload calls itself

  wide-match-wrapper:
    match: __match64_*
    stage: wrapper
    symptom: Arguments mismatch
    why: the result goes to a 64-bit register, though a lane mask has 32 bits
