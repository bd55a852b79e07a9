format: 2
llvm: 18

targets:
  lacks: [sm_90a, ptx82..ptx83]

remove:
  - __nvvm_barrier_cluster_*_aligned

override:
  - {match: __hmma_*_st_c_*, args: {dst: <type.register>*, src: in mutable D of <type>, ldm: u32}}

defects:
  stored-fragment-not-const:
    match: __hmma_*_st_c_*
    stage: isa-types
    symptom: cannot initialize a parameter
    why: the instruction only reads the fragment, and the builtin refuses a const one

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
    cause: value
    why: the call becomes llvm.round, which takes a tie away from zero
