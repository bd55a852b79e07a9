format: 2
llvm: 21
style: {codegen: CGBuiltin.cpp, registers: floats}

targets:
  lacks: [sm_100f, sm_101f, sm_103..sm_103f, sm_120f, sm_121..sm_121f, ptx88]

remove:
  - when: {narrow: [e2m1, e2m3, e3m2, ue8m0]}
  - __nvvm_f2tf32_(rn|rn_*|rz*|rna_satfinite)
  - __nvvm_fabs_*f16*
  - __nvvm_redux_sync_f*
  - __nvvm_pm_event_mask
  - __nvvm_ldmatrix_*_b8*

override:
  - {match: [__nvvm_fabs_*, __nvvm_abs_*], intrinsic: "llvm.nvvm.{op}.{ftz}.{type.suffix}"}
  - {match: __nvvm_atom_(inc|dec)_gen_ui, intrinsic: "llvm.nvvm.atomic.load.{op}.32", overload: ptr}
  - {match: __syncthreads, intrinsic: llvm.nvvm.barrier0}
  - {match: __nvvm_bar_sync, intrinsic: llvm.nvvm.bar.sync}
  - {match: __nvvm_barrier_sync*, intrinsic: "llvm.nvvm.barrier.sync.{count}"}
  - {match: __nvvm_reflect, intrinsic: llvm.nvvm.reflect}
  - {match: __nvvm_barrier_cta_sync_aligned_count, intrinsic: llvm.nvvm.barrier}
  - {match: [__nvvm_(fabs|abs)_*, __syncthreads, __nvvm_(bar|barrier)_sync*], clang-builtin: yes}
  - {match: __nvvm_isspacep_shared_cluster, clang-builtin: no}

fixed: [mapa-address-space, mapa-result-type, f64-ex2, fenced-exchange]

defects:
  f64-approx:
    match: __nvvm_(lg2|ex2)_approx_d
    stage: ptxas
    symptom: Unexpected instruction types
    why: PTX has no such f64 instruction, and ptxas refuses it

  variable-barrier:
    match: __nvvm_bar_sync
    stage: back-end
    symptom: Cannot select
    finding: constant-not-required
    why: the barrier's number may be a variable, but the back end takes only a constant
    fix: {immediates: {barrier: 0..15}}

  old-barrier-aborts:
    match: __nvvm_barrier_sync*
    where: unsupported
    stage: back-end
    symptom: Cannot select
    why: the gate admits sm_20, and the back end aborts on it

  mapa-remote-store:
    match: __nvvm_mapa_shared_cluster
    stage: returned-pointer
    cause: other-instruction
    symptom: st.shared.
    why: a store through its result goes to the block's own shared memory

  short-async-copy:
    match: "__nvvm_cp_async_c?_*"
    stage: short-pointers
    symptom: Cannot select
    why: the back end has no pattern for a 32-bit shared and a 64-bit global address

  cmpxchg-order-lost:
    match: cmpxchg
    stage: memory-order
    cause: weaker-order
    place: llvm/lib/Target/NVPTX/NVPTXIntrinsics.td
    why: every cmpxchg becomes a relaxed atom with no fence, whatever its order
