format: 2
family: wgmma
title: Synchronisation of warpgroup matrix operations
defaults: {operands: in-order, effects: [convergent, side-effect]}

intrinsics:
  - name: __nvvm_wgmma_{op}
    intrinsic: llvm.nvvm.wgmma.{op}.sync.aligned
    ptx: wgmma.{op}.sync.aligned
    needs: [sm_90a, ptx80]
    variants:
      - {op: fence, mlir: nvvm.wgmma.fence.aligned}
      - {op: commit_group, mlir: nvvm.wgmma.commit.group.sync.aligned}
      - op: wait_group
        args: {pending: s64}
        immediates: {pending: 0..2147483647}
        ptx: wgmma.wait_group.sync.aligned {pending}
        mlir: nvvm.wgmma.wait.group.sync.aligned {pending}
