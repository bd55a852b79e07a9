format: 1
family: barriers
title: Barriers and fences

words:
  popc: {result: u32}
  and: {result: pred}
  or: {result: pred}

builtins:
  - builtin: __syncthreads
    intrinsic: llvm.nvvm.barrier.cta.sync.aligned.all
    ir: "call void @(i32 0)"
    ptx: bar.sync 0
    mlir: nvvm.barrier0

  - builtin: __nvvm_bar0_{op}
    returns: s32
    args: {predicate: s32}
    intrinsic: llvm.nvvm.barrier.cta.red.{op}.aligned.all
    ptx: bar.red.{op}.{op.result}
    variants:
      - op: popc
        ir: ["%flag = icmp ne $predicate, 0", "%result = call i32 @(i32 0, i1 %flag)"]
      - op: [and, or]
        ir: ["%flag = icmp ne $predicate, 0", "%all = call i1 @(i32 0, i1 %flag)", "%result = zext i1 %all to i32"]

  - builtin: __nvvm_bar_sync
    args: {barrier: s32}
    attributes: nothrow
    intrinsic: llvm.nvvm.barrier.cta.sync.aligned.all
    ptx: bar.sync
    mlir: nvvm.barrier id = $barrier

  - builtin: __nvvm_bar_warp_sync
    args: {mask: u32}
    attributes: nothrow
    ptx: bar.warp.sync
    mlir: "nvvm.bar.warp.sync $mask : i32"
    needs: [sm_30, ptx60]

  - builtin: __nvvm_barrier_sync_{count}
    attributes: nothrow
    needs: [sm_30, ptx60]
    variants:
      - {args: {barrier: u32}, intrinsic: llvm.nvvm.barrier.cta.sync.all, ptx: barrier.sync}
      - {count: cnt, args: {barrier: u32, threads: u32}, intrinsic: llvm.nvvm.barrier.cta.sync.count, ptx: "barrier.sync *, *"}

  - builtin: __nvvm_barrier_cluster_{op}_{order}_{aligned}
    attributes: nothrow
    ptx: barrier.cluster.{op}.{order}.{aligned}
    mlir: nvvm.cluster.{op}.{order} attr-dict
    each: {aligned: [~, aligned]}
    variants:
      - {op: [arrive, wait], needs: [sm_90, ptx78]}
      - {op: arrive, order: relaxed, needs: [sm_90, ptx80]}
    rules:
      - {when: {aligned: aligned}, exposed: no, mlir-attributes: {aligned: unit}}

  - builtin: __nvvm_fence_sc_cluster
    attributes: nothrow
    ptx: fence.sc.cluster
    mlir: nvvm.fence.sc.cluster
    needs: [sm_90, ptx78]

  - builtin: __nvvm_membar_{level}
    ptx: membar.{level}
    variants:
      - {level: [cta, gl, sys]}

intrinsics:
  - intrinsic: llvm.nvvm.barrier.cta.sync.aligned.count
    args: {barrier: u32, threads: u32}
    ptx: bar.sync *, *
    mlir: nvvm.barrier id = $barrier number_of_threads = $threads

  - builtin: __nvvm_bar_arrive
    intrinsic: ~
    args: {barrier: u32, threads: u32}
    ptx: bar.arrive *, *
    mlir: nvvm.barrier.arrive id = $barrier number_of_threads = $threads
