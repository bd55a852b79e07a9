# Corrections to LLVM 22, worst first. Written by nvptxgen fix, and yours to
# edit.
format: 1
llvm: 22
tests: yes

override:
  - match: __nvvm_atom_cta_max_gen_ui
    lower: {as: atomicrmw, op: 'u{op}', order: relaxed, scope: block}
    fixes: unsigned-scoped-atomics
    why: an unsigned minimum or maximum compares as signed

  - match: ['__?mma_*', __mma_*, __nvvm_wmma_*, __nvvm_mma_*]
    intrinsic-properties: {add: IntrConvergent}
    fixes: [wmma-load-sunk, matrices-not-convergent, wmma-store-copied]
    why: the whole warp must run these together, and their intrinsics do not say so

  # Breaking: it refuses or converts a call that relies on the old prototype.
  - match: __nvvm_mapa_shared_cluster
    returns: cluster void*
    fixes: [mapa-address-space, mapa-result-type, mapa-prototype, mapa-remote-store]
    why: the intrinsic returns a shared::cluster pointer, which clang reinterprets as a shared one

  # Breaking: it refuses a call on sm_20..sm_21 with ptx60+, even in dead code;
  # it refuses a call in a build with no chip.
  - match: __nvvm_fns
    table-gate: [sm_30, ptx60]
    why: the gate admits targets that lack the instruction, and the back end aborts on them

  - match: __nvvm_read_ptx_sreg_smid
    attributes: nothrow
    intrinsic-properties: {add: [IntrInaccessibleMemOnly], remove: [IntrNoMem, IntrSpeculatable]}
    fixes: moving-registers-merged
    why: a thread can move, but the intrinsic has no effects, so two reads become one

defects:
  after-unsigned-scoped-atomics:
    match: __nvvm_atom_cta_max_gen_ui
    stage: opcode
    cause: stronger
    kind: atomic-too-strong
    why: the back end ignores the scope of an atomicrmw, and gives it that of the device
