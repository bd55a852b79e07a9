format: 1
family: mbarrier
title: Barrier objects in memory

builtins:
  - builtin: __nvvm_mbarrier_{op}_{complete}_{space}
    args: {barrier: space int64_t*}
    ptx: mbarrier.{op}.{complete}.{space}.b64
    variants:
      - {op: init, space: [~, shared], args: {barrier: space int64_t*, count: s32}}
      - {op: inval, space: [~, shared]}
      - {op: [arrive, arrive_drop], complete: [~, noComplete], space: [~, shared], returns: int64_t}
      - {op: test_wait, space: [~, shared], returns: pred, args: {barrier: space int64_t*, state: int64_t}}
      - {op: pending_count, returns: s32, args: {state: int64_t}}
    rules:
      - {when: {complete: noComplete}, args: {barrier: space int64_t*, count: s32}}

rules:
  - {needs: [sm_80, ptx70]}
