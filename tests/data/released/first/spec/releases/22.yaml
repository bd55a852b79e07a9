# How LLVM 22 departs from the spec. Older releases depart from this one in turn.
format: 1

targets:
  lacks: [sm_107..sm_107f, ptx91..ptx95]
  back-end-only: [sm_100f, sm_101f, sm_103f, sm_110f, sm_120f, sm_121f]
  unlisted: [ptx43, ptx50]

override:
  - {match: __nvvm_reflect, attributes: noreturn, why: "it is marked noreturn, though it returns"}

  # Gates looser than the ISA's.
  - match: [__nvvm_fns, __nvvm_shfl_sync_*, __nvvm_vote_*_sync, __nvvm_bar_warp_sync, __nvvm_barrier_sync*]
    gate: ptx60
    why: ptxas demands sm_30
  - {match: __nvvm_activemask, gate: ptx62, why: ptxas demands sm_30}
  - {match: [__nvvm_read_ptx_sreg_globaltimer, __nvvm_shfl_(down|up|bfly|idx)_*], gate: [], why: ptxas demands sm_30}
  - {match: [__nvvm_vote_(all|any|uni|ballot), __nvvm_(lg2|ex2)_approx_d], gate: []}
  - {match: __nvvm_atom_*cas_gen_us, gate: sm_70, why: ptxas demands PTX 6.3 for atom.cas.b16}
  - {match: __nvvm_f(min|max)_ftz_*bf16*, gate: [sm_80, ptx70]}

  # Gates tighter than the ISA's.
  - {match: __nvvm_f2f16_(rn|rz), gate: [sm_80, ptx70], why: ptxas takes this conversion on any target}
  - {match: __nvvm_f2f16_(rn|rz)_satfinite, gate: [sm_80, ptx81], why: ptxas takes this conversion on sm_70}
  - {when: {narrow: [e4m3, e5m2]}, gate: [sm_89, ptx81], why: ptxas takes this on sm_90 from PTX 7.8}
  - when: {narrow: [e2m1, e2m3, e3m2, ue8m0]}
    gate: [sm_100a|sm_101a|sm_120a, ptx86]
    why: ptxas takes this on the whole of each family
  - {match: __nvvm_redux_sync_f*, gate: [sm_100a, ptx86], why: ptxas takes this on the whole sm_100 family}

  # Other code with the same meaning.
  - {match: __nvvm_atom_(add|sub|xchg)_gen_(l|ll), native: sm_32}
  - {match: __nvvm_atom_cas_gen_us, ptx: atom.*cas.b32, why: LLVM swaps the word that holds the value}

defects:
  never-lowered:
    match: [__builtin_ptx_*, __nvvm_compiler_*, __nvvm_memcpy, __nvvm_memset]
    stage: front-end
    symptom: cannot compile this builtin function yet
    why: the builtin is in the table, but nothing lowers it

  loose-gate-aborts:
    match: [__nvvm_fns, __nvvm_shfl_*, __nvvm_vote_*_sync, __nvvm_bar_warp_sync, __nvvm_activemask]
    targets: unsupported
    stage: back-end
    symptom: Cannot select
    why: the gate admits targets that lack the instruction, and the back end aborts on them

  loose-gate-bad-ptx:
    match: [__nvvm_barrier_sync*, __nvvm_read_ptx_sreg_globaltimer, __nvvm_atom_(cta|sys)_cas_gen_us]
    targets: unsupported
    stage: ptxas
    symptom: requires
    why: the gate admits targets that lack the instruction, and ptxas refuses it on them

  old-vote-aborts:
    match: __nvvm_vote_(all|any|uni|ballot)
    targets: [[sm_20..sm_21], [ptx32..ptx50]]
    stage: back-end
    symptom: Cannot select
    why: the back end wants sm_30 and PTX 6.0 for vote, which neither the ISA nor the gate does

  vote-without-sync:
    match: __nvvm_vote_(all|any|uni|ballot)
    targets: unsupported
    stage: ptxas
    symptom: without '.sync' is not supported
    why: the gate has no upper bound, and ptxas refuses vote without .sync

  float-satfinite:
    when: {ab: f16, satf: satfinite}
    targets: unsupported
    stage: ptxas
    symptom: .satfinite
    why: clang still writes floating-point wmma .satfinite, which PTX 6.5 removed

  bf16-ftz:
    match: __nvvm_f(min|max)_ftz_*bf16*
    stage: back-end
    symptom: Cannot select
    why: min and max have no .ftz form for bf16, and the back end aborts

  f64-ex2:
    match: __nvvm_ex2_approx_d
    stage: back-end
    symptom: Cannot select
    why: PTX has no f64 ex2, and the back end aborts

  f64-approx:
    match: __nvvm_lg2_approx_d
    stage: ptxas
    symptom: Unexpected instruction types
    why: PTX has no such f64 instruction, and ptxas refuses it

  unsigned-scoped-atomics:
    match: __nvvm_atom_(cta|sys)_(min|max)_gen_u*
    stage: opcode
    symptom: atom.*.s
    why: an unsigned minimum or maximum compares as signed

  signed-event-mask:
    match: __nvvm_pm_event_mask
    when: {mask: 65535}
    stage: ptxas
    symptom: out of range
    why: a mask with its top bit set is printed as a negative number, and ptxas refuses it

  mapa-address-space:
    match: __nvvm_mapa_shared_cluster
    stage: ir
    symptom: store ptr addrspace(7)
    why: the intrinsic returns a shared::cluster pointer, which clang reinterprets as a shared one

  single-bit-mma:
    match: __nvvm_mma_xor_popc_m8n8k128_row_col_b1
    targets: =sm_75
    stage: back-end
    symptom: Cannot select
    why: the back end wants sm_80, though ptxas takes the instruction on sm_75

  mlir-sparse-fp8:
    match: __nvvm_mma_sp_*
    when: {a: [e4m3, e5m2, e3m2, e2m3, e2m1], layout: row.col}
    stage: round-trip
    symptom: expected one of 2xi32
    why: the verifier wants two A registers for sparse 8-bit floats, where the intrinsic has four

  mlir-sparse-fp8-half:
    match: __refused_sparse_count
    stage: refusal
    symptom: "accepted; then translation: *Incorrect number of arguments"
    why: with the two A registers that the verifier wants, the translation is invalid IR

  mlir-one-register-load:
    match: ["__imma_m32n8k16_ld_b_?8", "__imma_m8n32k16_ld_a_?8"]
    stage: round-trip
    symptom: must be LLVM structure type
    why: nvvm.wmma.load cannot return the single i32 that the intrinsic does
