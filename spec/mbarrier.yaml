format: 2
family: mbarrier
title: Barrier objects in memory
defaults: {operands: in-order, effects: side-effect}

builtins:
  - name: __nvvm_mbarrier_{op}_{complete}_{space}
    args: {barrier: <space> int64_t*}
    ptx: mbarrier.{op}.{complete}.{space}.b64
    points-to: shared
    variants:
      - {op: init, space: [~, shared], args: {barrier: <space> int64_t*, count: s32}}
      - {op: inval, space: [~, shared]}
      - {op: [arrive, arrive_drop], complete: [~, noComplete], space: [~, shared], returns: int64_t, effects: [volatile, side-effect]}
      - {op: test_wait, space: [~, shared], returns: pred, args: {barrier: <space> int64_t*, state: int64_t}}
      - {op: pending_count, returns: s32, args: {state: int64_t}, effects: none}
    rules:
      - {when: {complete: noComplete}, args: {barrier: <space> int64_t*, count: s32}}
      - {when: {op: init}, mlir: "nvvm.mbarrier.init $barrier, $count : type($barrier), i32"}
      - {when: {op: inval}, mlir: "nvvm.mbarrier.inval $barrier : type($barrier)"}
      - when: {op: arrive, complete: noComplete}
        mlir: "nvvm.mbarrier.arrive.nocomplete $barrier, $count : type($barrier), i32 -> i64"
      - when: {op: arrive, complete: ~}
        mlir:
          op: "nvvm.mbarrier.arrive $barrier : type($barrier) -> i64"
          intrinsic: llvm.nvvm.mbarrier.arrive.shared
          ptx: mbarrier.arrive.shared.b64
      - when: {op: test_wait}
        effects: [volatile, barrier]
        mlir:
          op: "nvvm.mbarrier.test.wait $barrier, $state : type($barrier), i64 -> i1"
          intrinsic: llvm.nvvm.mbarrier.test.wait.scope.cta.space.cta
          ptx: mbarrier.test_wait.shared.b64

rules:
  - {needs: [sm_80, ptx70]}
