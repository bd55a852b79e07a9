format: 2
family: cluster
title: Address spaces and clusters
defaults: {operands: in-order, effects: none}

words:
  shared_cluster: {ptx: "shared::cluster", pointer: shared}

builtins:
  - name: __nvvm_isspacep_{space}
    returns: pred
    args: {ptr: const void*}
    attributes: [nothrow, const]
    ptx: isspacep.{space.ptx}
    points-to: [global, shared, local]
    variants:
      - {space: [const, global, local, shared]}
      - {space: shared_cluster, needs: [sm_90, ptx78]}

  - name: __nvvm_{op}_{space}
    ptx: "{op}.{space.ptx}.u64"
    points-to: shared
    needs: [sm_90, ptx78]
    variants:
      - {op: mapa, space: [~, shared_cluster], returns: <space.pointer> void*, args: {ptr: <space.pointer> void*, rank: s32}}
      - {op: getctarank, space: [~, shared_cluster], returns: s32, args: {ptr: <space.pointer> void*}}

  - name: __nvvm_is_explicit_cluster
    returns: pred
    attributes: [nothrow, const]
    intrinsic: llvm.nvvm.is_explicit_cluster
    ptx: mov.pred $result, %is_explicit_cluster
    needs: [sm_90, ptx78]
