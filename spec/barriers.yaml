format: 2
family: barriers
title: Barriers and fences
defaults: {operands: in-order, effects: [convergent, side-effect, barrier]}

words:
  popc: {result: u32, widened: "mov.b32 $result, answer"}
  and: {result: pred, widened: "selp.b32 $result, 1, 0, answer"}
  or: {result: pred, widened: "selp.b32 $result, 1, 0, answer"}

builtins:
  - name: __syncthreads
    intrinsic: llvm.nvvm.barrier.cta.sync.aligned.all
    lower: {operands: 0}
    ptx: bar.sync 0
    mlir: nvvm.barrier0

  - name: __nvvm_bar0_{op}
    returns: s32
    args: {predicate: s32}
    intrinsic: llvm.nvvm.barrier.cta.red.{op}.aligned.all
    ptx: bar.red.{op}.{op.result}
    means:
      - setp.ne.s32 holds, $predicate, 0
      - bar.red.{op}.{op.result} answer, 0, holds
      - "{op.widened}"
    lower: {operands: [0, predicate as pred], results: "returns as {op.result}"}
    variants:
      - {op: [popc, and, or]}

  - name: __nvvm_bar_sync
    args: {barrier: s32}
    attributes: nothrow
    intrinsic: llvm.nvvm.barrier.cta.sync.aligned.all
    ptx: bar.sync
    mlir: nvvm.barrier id = $barrier

  - name: __nvvm_bar_warp_sync
    args: {mask: u32}
    attributes: nothrow
    ptx: bar.warp.sync
    mlir: "nvvm.bar.warp.sync $mask : i32"
    needs: [sm_30, ptx60]

  - name: __nvvm_barrier_sync_{count}
    attributes: nothrow
    needs: [sm_30, ptx60]
    variants:
      - {args: {barrier: u32}, intrinsic: llvm.nvvm.barrier.cta.sync.all, ptx: barrier.sync}
      - {count: cnt, args: {barrier: u32, threads: u32}, intrinsic: llvm.nvvm.barrier.cta.sync.count, ptx: barrier.sync}

  - name: __nvvm_barrier_cluster_{op}_{order}_{aligned}
    attributes: nothrow
    ptx: barrier.cluster.{op}.{order}.{aligned}
    mlir: nvvm.cluster.{op}.{order} attr-dict
    each: {aligned: [~, aligned]}
    variants:
      - {op: [arrive, wait], needs: [sm_90, ptx78]}
      - {op: arrive, order: relaxed, needs: [sm_90, ptx80]}
    rules:
      - {when: {op: arrive}, effects: [convergent, side-effect]}
      - {when: {aligned: aligned}, exposed: no, mlir: {attributes: {aligned: unit}}}

  - name: __nvvm_fence_sc_cluster
    attributes: nothrow
    ptx: fence.sc.cluster
    effects: [side-effect, barrier]
    mlir: nvvm.fence.sc.cluster
    needs: [sm_90, ptx78]

  - name: __nvvm_membar_{level}
    ptx: membar.{level}
    effects: [side-effect, barrier]
    variants:
      - {level: [cta, gl, sys]}

intrinsics:
  - intrinsic: llvm.nvvm.barrier.cta.sync.aligned.count
    args: {barrier: u32, threads: u32}
    ptx: bar.sync
    mlir: nvvm.barrier id = $barrier number_of_threads = $threads

  - name: __nvvm_bar_arrive
    intrinsic: ~
    args: {barrier: u32, threads: u32}
    ptx: bar.arrive
    effects: [convergent, side-effect]
    mlir: nvvm.barrier.arrive id = $barrier number_of_threads = $threads
