format: 2
family: cp_async
title: Asynchronous copies
defaults: {operands: in-order, effects: side-effect}

builtins:
  # With a third argument, only that many bytes are read and the rest are zeros.
  - name: __nvvm_cp_async_{cache}_shared_global_{bytes}
    args: {dst: shared void*, src: const global void*}
    optional: {s: s32}
    intrinsic: llvm.nvvm.cp.async.{cache}.shared.global.{bytes}.{s}
    ptx: cp.async.{cache}.shared.global [$dst], [$src], {bytes}
    variants:
      - {cache: ca, bytes: [4, 8, 16]}
      - {cache: cg, bytes: 16}
    rules:
      - {when: {s: s}, ptx: "cp.async.{cache}.shared.global [$dst], [$src], {bytes}, $s"}
      - when: {s: ~}
        mlir: "nvvm.cp.async.shared.global $dst, $src, {bytes}, cache = {cache} : type($dst), type($src)"

  - name: __nvvm_cp_async_mbarrier_arrive_{noinc}_{space}
    args: {barrier: <space> int64_t*}
    ptx: cp.async.mbarrier.arrive.{noinc}.{space}.b64
    points-to: shared
    variants:
      - {noinc: [~, noinc], space: [~, shared]}

  - name: __nvvm_cp_async_{op}
    ptx: cp.async.{op}
    variants:
      - {op: wait_all, effects: [side-effect, barrier]}
      - {op: commit_group, mlir: nvvm.cp.async.commit.group}
      - op: wait_group
        effects: [side-effect, barrier]
        immediates: {pending: 0..2147483647}
        ptx: cp.async.wait_group {pending}
        mlir: nvvm.cp.async.wait.group {pending}

rules:
  - {needs: [sm_80, ptx70]}
