format: 2

remove:
  - __nvvm_barrier_cta_red_*
  - __nvvm_cp*_gather4_*
  - __nvvm_cp*_w_*
  - __nvvm_cp_async_bulk_global_to_shared_cta
  - __nvvm_cp_async_bulk_tensor_g2s_cta_*
  - __nvvm_cp_async_bulk_tensor_s2g_tile_scatter4_2d
  - __nvvm_fence*_sync_*
  - __nvvm_fence_mbarrier_init_release_cluster
  - __nvvm_fence_proxy_alias
  - __nvvm_fence_proxy_async
  - __nvvm_fence_proxy_async_*
  - __nvvm_mbarrier_*
  - __nvvm_prefetch_tensormap
  - __nvvm_read*_size
  - __nvvm_read_ptx_sreg_globaltimer_lo
  - __nvvm_tcgen05_mma_*
  - __nvvm_tensormap_*

family: retired
title: Intrinsics that later releases drop, or give a builtin
defaults: {operands: in-order, effects: none}

intrinsics:
  - intrinsic: llvm.nvvm.mma.{shape}.row.col.{d}.{c}
    args: {d: out D of <d>, a: in A of f16, b: in B of f16, c: in C of <c>}
    ptx: mma.sync.aligned.{shape}.row.col.{d}.f16.f16.{c}
    effects: convergent
    needs: never
    why: in this shape C and D must have one type
    variants:
      - {shape: m16n8k16, d: f16, c: f32}
      - {shape: m16n8k16, d: f32, c: f16}

override:
  # These intrinsics name a ClangBuiltin that the table lacks, so an exposed one cannot avoid its defect.
  - {match: __nvvm_(sust|txq|suq)_*, clang-builtin: yes}

defects:
  loaded-handle-replaced:
    match: __nvvm_(tex|tld4|txq|suld|sust|suq)_*
    stage: loaded-handle
    symptom: "*"
    finding: fails-in-context
    place: llvm/lib/Target/NVPTX/NVPTXReplaceImageHandles.cpp
    why: a handle from ld.global.nc is taken for a global variable's, so the pass crashes or names a stray symbol

  unused-fetch-kept:
    match: [__nvvm_(tex|tld4)_*, __nvvm_suld_*_(clamp|zero)]
    stage: dead-call
    cause: kept
    why: the intrinsic is not marked as only reading memory, so a fetch whose result is unused stays
