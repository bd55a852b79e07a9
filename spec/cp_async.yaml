format: 1
family: cp_async
title: Asynchronous copies

builtins:
  # With a third argument, only that many bytes are read and the rest are zeros.
  - builtin: __nvvm_cp_async_{cache}_shared_global_{bytes}
    args: {dst: shared void*, src: const global void*}
    optional: {s: s32}
    intrinsic: llvm.nvvm.cp.async.{cache}.shared.global.{bytes}.{s}
    ptx: cp.async.{cache}.shared.global [*], [*], {bytes}
    variants:
      - {cache: ca, bytes: [4, 8, 16]}
      - {cache: cg, bytes: 16}
    rules:
      - {when: {s: s}, ptx: "cp.async.{cache}.shared.global [*], [*], {bytes}, %r*"}

  - builtin: __nvvm_cp_async_mbarrier_arrive_{noinc}_{space}
    args: {barrier: space int64_t*}
    ptx: cp.async.mbarrier.arrive.{noinc}.{space}.b64
    variants:
      - {noinc: [~, noinc], space: [~, shared]}

  - builtin: __nvvm_cp_async_{op}
    ptx: cp.async.{op}
    variants:
      - {op: [commit_group, wait_all]}
      - {op: wait_group, immediates: {pending: 0..2147483647}, ptx: "cp.async.wait_group {pending}"}

rules:
  - {needs: [sm_80, ptx70]}
