# How LLVM 22 departs from the spec. The other releases depart from this one in turn.
format: 2

targets:
  lacks: [sm_107..sm_107f, ptx91..ptx95]
  back-end-only: [sm_100f, sm_101f, sm_103f, sm_110f, sm_120f, sm_121f]
  unlisted: [ptx43, ptx50]

override:
  - {match: __nvvm_reflect, attributes: noreturn, why: "it is marked noreturn, though it returns"}
  - {match: __nvvm_read_ptx_sreg_(smid|warpid), attributes: [nothrow, const], why: "it is marked const, though a thread can move"}
  - {match: __nvvm_read_ptx_sreg_gridid, returns: s32, ptx: "mov.u32 $result, %gridid", why: it reads only the low half}

  # All but these are a ClangBuiltin of their intrinsic, and need no C++.
  - clang-builtin: yes
    unless: [
      "__?mma_*", __mma_*, __syncthreads, __nvvm_(atom|ldg|ldu|ex2|fabs|abs|bar0|barrier|match_all|compiler)_*,
      __nvvm_(bar_sync|fence_sc_cluster|mapa*|getctarank*|is_explicit_cluster|read_ptx_sreg_*cluster*),
      "__nvvm_cp_async_c?_*", __nvvm_(fma|fmin|fmax)*_f16*,
      __nvvm_(mma|wmma|wgmma|ldmatrix|stmatrix)_*, __nvvm_shfl_sync_*p,
    ]

  # Upstream compiles its calls of these to portable IR, with no SM set.
  - match: [
      __syncthreads, __nvvm_(activemask|bar_warp_sync|exit|reflect|shfl_sync_idx_i32|vote_ballot_sync),
      __nvvm_isspacep_(local|shared), __nvvm_read_ptx_sreg_(ctaid|nctaid|tid|ntid)_(x|y|z),
      __nvvm_read_ptx_sreg_(laneid|warpsize),
    ]
    no-chip: {caller: gpuintrin.h, link: "https://github.com/llvm/llvm-project/pull/79873"}
  - match: [
      __nvvm_(atom_inc_gen_ui|barrier_sync|barrier_sync_cnt|membar_*|shfl_sync_down_i32),
      __nvvm_read_ptx_sreg_(clock|globaltimer|lanemask_lt|lanemask_gt),
    ]
    no-chip: {caller: the OpenMP device runtime, link: "https://github.com/llvm/llvm-project/pull/119091"}

  # Gates looser than the ISA's.
  - match: [__nvvm_fns, __nvvm_shfl_sync_*, __nvvm_vote_*_sync, __nvvm_bar_warp_sync, __nvvm_barrier_sync*]
    table-gate: ptx60
    why: ptxas demands sm_30
  - {match: __nvvm_activemask, table-gate: ptx62, why: ptxas demands sm_30}
  - {match: [__nvvm_read_ptx_sreg_globaltimer, __nvvm_shfl_(down|up|bfly|idx)_*], table-gate: [], why: ptxas demands sm_30}
  - {match: [__nvvm_vote_(all|any|uni|ballot), __nvvm_(lg2|ex2)_approx_d], table-gate: []}
  - {match: __nvvm_atom_*cas_gen_us, table-gate: sm_70, why: ptxas demands PTX 6.3 for atom.cas.b16}
  - {match: __nvvm_f(min|max)_ftz_*bf16*, table-gate: [sm_80, ptx70]}

  # Gates tighter than the ISA's.
  - {match: __nvvm_f2f16_(rn|rz), table-gate: [sm_80, ptx70], why: ptxas takes this conversion on any target}
  - {match: __nvvm_f2f16_(rn|rz)_satfinite, table-gate: [sm_80, ptx81], why: ptxas takes this conversion on sm_70}
  - {when: {narrow: [e4m3, e5m2]}, table-gate: [sm_89, ptx81], why: ptxas takes this on sm_90 from PTX 7.8}
  - when: {narrow: [e2m1, e2m3, e3m2, ue8m0]}
    table-gate: [sm_100a|sm_101a|sm_120a, ptx86]
    why: ptxas takes this on the whole of each family
  - {match: __nvvm_redux_sync_f*, table-gate: [sm_100a, ptx86], why: ptxas takes this on the whole sm_100 family}

  # Atomics.
  - match: __nvvm_atom_*
    lower: {order: seq_cst, scope: system}
    why: clang asks for a stronger order and a wider scope than the instruction has
  - match: __nvvm_atom_(cta|sys)_*
    intrinsic: llvm.nvvm.atomic.{op.ptx}.gen.{type.class}.{scope}
    overload: [returns, ptr]

defects:
  never-lowered:
    match: [__builtin_ptx_*, __nvvm_compiler_*, __nvvm_memcpy, __nvvm_memset]
    stage: front-end
    symptom: cannot compile this builtin function yet
    why: the builtin is in the table, but nothing lowers it

  loose-gate-aborts:
    match: [__nvvm_fns, __nvvm_shfl_*, __nvvm_vote_*_sync, __nvvm_bar_warp_sync, __nvvm_activemask]
    where: unsupported
    stage: back-end
    symptom: Cannot select
    why: the gate admits targets that lack the instruction, and the back end aborts on them

  loose-gate-bad-ptx:
    match: [__nvvm_barrier_sync*, __nvvm_read_ptx_sreg_globaltimer, __nvvm_atom_(cta|sys)_cas_gen_us]
    where: unsupported
    stage: ptxas
    symptom: requires
    why: the gate admits targets that lack the instruction, and ptxas refuses it on them

  old-vote-aborts:
    match: __nvvm_vote_(all|any|uni|ballot)
    where: [[sm_20..sm_21], [ptx32..ptx50]]
    stage: back-end
    symptom: Cannot select
    why: the back end wants sm_30 and PTX 6.0 for vote, which neither the ISA nor the gate does

  vote-without-sync:
    match: __nvvm_vote_(all|any|uni|ballot)
    where: unsupported
    stage: ptxas
    symptom: without '.sync' is not supported
    why: the gate has no upper bound, and ptxas refuses vote without .sync

  float-satfinite:
    when: {ab: f16, satf: satfinite}
    where: unsupported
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
    cause: other-instruction
    symptom: atom.*.s
    why: an unsigned minimum or maximum compares as signed
    # This back end gives every atomicrmw the scope of the device, which is too narrow for sys.
    fix: {when: {scope: cta}, lower: {as: atomicrmw, op: "u{op}", order: relaxed, scope: block}}
    leaves:
      stage: opcode
      cause: stronger
      finding: atomic-too-strong
      why: the back end ignores the scope of an atomicrmw, and gives it that of the device

  fenced-exchange:
    match: __nvvm_atom_cas_gen_(i|l|ll)
    stage: opcode
    cause: stronger
    why: clang asks for seq_cst at system scope, and the back end adds a fence to give it
    fix: {lower: {order: relaxed, scope: device}}

  narrow-exchange-loops:
    match: __nvvm_atom_cas_gen_us
    stage: opcode
    cause: loop
    symptom: cas.b32
    why: the back end swaps the word that holds the value, though PTX has atom.cas.b16
    deliberate: ptxas makes the same loop of atom.cas.b16
    link: https://github.com/llvm/llvm-project/pull/120220

  wide-atomics-loop:
    match: __nvvm_atom_(add|sub|xchg)_gen_(l|ll)
    where: ..sm_30
    stage: opcode
    cause: loop
    why: the back end wants sm_32 for every 64-bit atomic, and PTX has these on any target

  moving-registers-merged:
    match: __nvvm_read_ptx_sreg_(smid|warpid)
    stage: volatile
    cause: merged
    why: a thread can move, but the intrinsic has no effects, so two reads become one
    deliberate: NVIDIA's own compiler merges the reads too
    fix:
      attributes: nothrow
      intrinsic-properties: {add: IntrInaccessibleMemOnly, remove: [IntrNoMem, IntrSpeculatable]}

  exchange-on-the-stack:
    match: __nvvm_atom_cas_gen_*
    stage: stack-pointer
    cause: stops
    symptom: State space incorrect
    place: llvm/lib/Target/NVPTX/NVPTXAtomicLower.cpp
    why: a cmpxchg on the stack becomes atom.local, which PTX lacks; other atomics become plain code

  half-loses-ftz:
    match: ["__nvvm_fma_rn_ftz_f16(|x2)", "__nvvm_f(min|max)_ftz_(|nan_)f16(|x2)"]
    stage: flush-all-but-f32
    cause: other-instruction
    place: llvm/lib/Target/NVPTX/NVPTXTargetTransformInfo.cpp
    why: the optimiser drops .ftz by the denormal mode of half, and the back end adds it by that of float

  half-gains-ftz:
    match: ["__nvvm_fma_rn_f16(|x2)", "__nvvm_f(min|max)_(|nan_)f16(|x2)"]
    stage: flush-to-zero
    cause: other-instruction
    symptom: .ftz.
    place: llvm/lib/Target/NVPTX/NVPTXTargetTransformInfo.cpp
    why: the optimiser makes it a plain operation on half, which the back end flushes by the denormal mode of float

  wmma-load-sunk:
    match: ["__?mma_*_ld_*", __mma_*_ld_*]
    stage: convergence
    cause: sunk
    why: the intrinsic is not convergent, so the load sinks to the lanes that use its result

  wmma-store-copied:
    match: ["__?mma_*_st_*", __mma_*_st_*]
    stage: convergence
    cause: copied
    why: the intrinsic is not convergent, so jump threading splits the warp at it

  matrices-not-convergent:
    match: ["__?mma_*", __mma_*, __nvvm_(wmma|mma)_*]
    stage: definition
    cause: not-convergent
    finding: not-convergent
    why: the whole warp must run these together, and their intrinsics do not say so

  mapa-result-type:
    match: __nvvm_mapa_shared_cluster
    stage: definition
    cause: mismatch
    why: the intrinsic returns a shared::cluster pointer, and the builtin a shared one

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
    finding: wrong-prototype
    why: the intrinsic returns a shared::cluster pointer, which clang reinterprets as a shared one
    fix: {returns: cluster void*, fixes: [mapa-result-type, mapa-prototype, mapa-remote-store]}

  mapa-prototype:
    match: __nvvm_mapa_shared_cluster
    stage: isa-types
    symptom: address_space(7)
    why: the instruction gives an address in the cluster's shared memory, and the builtin one in the block's

  mapa-remote-store:
    match: __nvvm_mapa_shared_cluster
    stage: returned-pointer
    cause: stops
    symptom: Broken module
    why: once optimised, the pointer of the wrong address space is an invalid bitcast

  narrow-grid-number:
    match: __nvvm_read_ptx_sreg_gridid
    stage: isa-types
    symptom: narrower
    place: llvm/include/llvm/IR/IntrinsicsNVVM.td
    why: the register has 64 bits, and the builtin and its intrinsic return 32
    deliberate: the ISA allows a 32-bit read of %gridid, which gives the low half

  early-satfinite:
    match: __nvvm_f2f16_(rn|rz)_satfinite
    where: ..sm_75
    stage: back-end
    symptom: Cannot select
    why: the back end wants sm_80, though ptxas takes the instruction on sm_70

  single-bit-mma:
    match: __nvvm_mma_xor_popc_m8n8k128_row_col_b1
    where: =sm_75
    stage: back-end
    symptom: Cannot select
    why: the back end wants sm_80, though ptxas takes the instruction on sm_75

  launch-bounds-overflow:
    match: __nvvm_read_ptx_sreg_(tid|ntid)_(x|y|z)
    stage: register-range
    cause: value
    place: llvm/lib/Target/NVPTX/NVVMIntrRange.cpp
    why: the product of a kernel's launch bounds is cut to 32 bits, so huge bounds leave the register one value

  rmw-order-lost:
    match: atomicrmw.*
    stage: memory-order
    cause: weaker-order
    place: llvm/lib/Target/NVPTX/NVPTXIntrinsics.td
    why: every atomicrmw becomes a relaxed atom with no fence, whatever its order

  rmw-scope-lost:
    match: atomicrmw.*
    stage: memory-order
    cause: narrower-scope
    place: llvm/lib/Target/NVPTX/NVPTXIntrinsics.td
    why: every atomicrmw gets the scope of the device, even where it asks for that of the system

  cmpxchg-on-the-stack:
    match: cmpxchg
    stage: memory-order
    cause: stops
    symptom: State space incorrect
    place: llvm/lib/Target/NVPTX/NVPTXAtomicLower.cpp
    why: a cmpxchg on the stack becomes atom.local, which PTX lacks

  mlir-sparse-fp8:
    match: __nvvm_mma_sp_*
    when: {a: [e4m3, e5m2, e3m2, e2m3, e2m1], layout: row.col}
    stage: round-trip
    symptom: expected one of 2xi32
    why: the verifier wants two A registers for sparse 8-bit floats, where the intrinsic has four

  mlir-sparse-fp8-half:
    match: __refused_sparse_count
    stage: refusal
    cause: accepted
    symptom: Incorrect number of arguments
    why: with the two A registers that the verifier wants, the translation is invalid IR

  mlir-one-register-load:
    match: ["__imma_m32n8k16_ld_b_?8", "__imma_m8n32k16_ld_a_?8"]
    stage: round-trip
    symptom: must be LLVM structure type
    why: nvvm.wmma.load cannot return the single i32 that the intrinsic does

  mlir-register-type:
    match: __nvvm_read_ptx_sreg_*
    stage: wrong-type
    symptom: return type does not match
    why: the verifier takes any integer as a register's type, and the translation is invalid IR

  mlir-any-result:
    match: __nvvm_read_ptx_sreg_*
    stage: wrong-result-type
    cause: accepted
    why: the verifier takes a pair as a register's type, and the translation is invalid IR

  mlir-any-chip:
    match: [
      "__?mma_*", __mma_*, __nvvm_(bar_warp|cp_async|ldmatrix|stmatrix|mbarrier|mma|vote|fence)_*,
      __nvvm_barrier_cluster_arrive(|_aligned), __nvvm_redux_sync_f*,
      __nvvm_read_ptx_sreg_(globaltimer|cluster_nctaid_z|cluster_nctarank|clusterid_y|clusterid_z|nclusterid_*),
    ]
    stage: old-chip
    cause: accepted
    why: the operation does not say which chips have it, so the back end or ptxas is the first to object

  mlir-bit-operation-missing:
    match: __nvvm_mma_(and|xor)_popc_*
    stage: missing-attribute
    cause: accepted
    symptom: crashed
    why: the verifier takes a single-bit mma that does not say whether it is an and or an xor, and mlir-translate crashes

  mlir-inline-ptx-copied:
    match: __nvvm_bar_arrive
    stage: translated-convergence
    cause: copied
    why: the operation becomes inline PTX that is not convergent, so jump threading splits the warp at it
