format: 1
llvm: 17
style: {registers: floats-and-halves}

targets:
  lacks: [ptx80..ptx81]

# Before clang had __bf16, these builtins took and returned its bits.
types:
  bf16: {c: unsigned short}
  bf16x2: {code: ZUi}

remove:
  - "*cluster*"
  - __nvvm_(mapa|getctarank)
  - __nvvm_f(min|max)_ftz_*bf16*
  - __nvvm_ldu_*
  - __reduce_*
  - __nvvm_ldg_(sc|sc2|sc4|h|h2|l2|ul2)

override:
  - {match: __nvvm_f2bf16_*, returns: raw(ZUs)}
  - {match: "__nvvm_cp_async_c?_shared_global_*", optional: {}, clang-builtin: yes}
  - {match: __nvvm_(ex2|fma|fmin|fmax)*_f16*, clang-builtin: yes}

fixed: bf16-fma-flushes

defects:
  wmma-mma-sunk:
    match: ["__?mma_*_mma_*", __mma_*_mma_*]
    stage: convergence
    symptom: only the lanes
    why: the intrinsic is not convergent, so it sinks to the lanes that use its result

  rounding-dropped:
    match: __nvvm_(add|mul)_rn_(f|d)
    stage: optimised
    symptom: "*.f"
    why: the call becomes fadd or fmul, which may be fused

  rounding-dropped-ftz:
    match: __nvvm_(add|mul)_rn_ftz_f
    stage: flush-to-zero
    symptom: .ftz.f32
    why: the call becomes fadd or fmul, which may be fused

  division-approximated:
    match: __nvvm_(div|rcp)_rn_f
    stage: fast-math
    symptom: .approx
    why: the call becomes fdiv, which fast-math may approximate

  round-ties-away:
    match: __nvvm_round_(f|d)
    stage: optimised
    symptom: cvt.rzi
    why: the call becomes llvm.round, which takes a tie away from zero

  round-ties-away-ftz:
    match: __nvvm_round_ftz_f
    stage: flush-to-zero
    symptom: cvt.rzi
    why: the call becomes llvm.round, which takes a tie away from zero

  round-folded-away:
    match: __nvvm_round_(f|d)
    stage: folding
    symptom: "*"
    why: the call becomes llvm.round, which takes a tie away from zero

  zeros-unordered:
    match: __nvvm_f(min|max)_(f|d|f16|f16x2)
    stage: folding
    symptom: "0.0"
    why: the call becomes minnum or maxnum, to which -0 is not less than +0
