format: 2
family: synchronisation
title: Barriers, fences, and control of warps, clusters and grids
defaults: {operands: in-order, effects: side-effect}

words:
  "~": {bar: barrier}
  aligned: {bar: bar}
  cta: {state: shared, pointer: shared, token: int64_t}
  cluster: {state: "shared::cluster", token: void}
  arrive.drop: {ptx: arrive_drop}
  arrive.expect.tx: {ptx: arrive.expect_tx}
  arrive.drop.expect.tx: {ptx: arrive_drop.expect_tx}
  shared_cta: {ptx: "shared::cta"}
  acquire: {restricted: cluster}
  release: {restricted: cta}
  launch.dependents: {ptx: launch_dependents}

intrinsics:
  - intrinsic: llvm.nvvm.mbarrier.{op}.{order}.scope.{scope}.space.{space}
    returns: <space.token>
    args: {barrier: <space.pointer> int64_t*, count: u32}
    ptx: mbarrier.{op.ptx}.{order}.{scope}.{space.state}.b64
    effects: [volatile, side-effect]
    needs: [sm_90, ptx78]
    each: {order: [~, relaxed], scope: [cta, cluster], space: [cta, cluster]}
    variants:
      - {op: [arrive, arrive.drop]}
      - {op: [arrive.expect.tx, arrive.drop.expect.tx], needs: ptx80}
    rules:
      - {when: {space: cluster}, needs: ptx80}

  - intrinsic: llvm.nvvm.mbarrier.{op}.tx.scope.{scope}.space.{space}
    args: {barrier: <space.pointer> int64_t*, bytes: u32}
    ptx: mbarrier.{op}_tx.{scope}.{space.state}.b64
    variants:
      - {op: [expect, complete], scope: [cta, cluster], space: [cta, cluster], needs: [sm_90, ptx80]}

  - intrinsic: llvm.nvvm.mbarrier.{op}.wait.{parity}.{timed}.{order}.scope.{scope}.space.cta
    returns: pred
    args: {barrier: shared int64_t*, state: int64_t, nanoseconds: u32 if <timed>}
    ptx: mbarrier.{op}_wait.{parity}.{order}.{scope}.shared.b64
    effects: volatile
    each: {parity: [~, parity], order: [~, relaxed], scope: [cta, cluster]}
    variants:
      - {op: test, needs: [sm_80, ptx70]}
      - {op: try, timed: [~, tl], needs: [sm_90, ptx78]}
    rules:
      - {when: {parity: parity}, args: {barrier: shared int64_t*, phase: u32, nanoseconds: u32 if <timed>}, needs: ptx71}
      - {when: {order: ~}, effects: [volatile, barrier]}

  - intrinsic: llvm.nvvm.barrier.cta.{op}.{reduction}.{aligned}.{who}
    args: {barrier: u32, threads: u32 if <counted>, predicate: pred if <reduction>}
    ptx: "{aligned.bar}.{op}.{reduction}.{result}"
    effects: [convergent, side-effect, barrier]
    variants:
      - {op: arrive, aligned: [~, aligned], who: count, counted: yes, effects: [convergent, side-effect]}
      - {op: red, reduction: [popc, and, or], result: "{reduction.result}", aligned: [~, aligned], who: count, counted: yes, returns: <result>}
      - {op: red, reduction: [popc, and, or], result: "{reduction.result}", who: all, returns: <result>}
    rules:
      - {when: {aligned: ~}, needs: [sm_30, ptx60]}

  - intrinsic: llvm.nvvm.fence.proxy.{proxy}.{space}
    ptx: fence.proxy.{proxy}.{space.ptx}
    variants:
      - {proxy: alias, needs: [sm_70, ptx75]}
      - {proxy: async, space: [~, global, shared_cta, shared_cluster], needs: [sm_90, ptx80]}

  - {intrinsic: llvm.nvvm.fence.mbarrier_init.release.cluster, ptx: fence.mbarrier_init.release.cluster, needs: [sm_90, ptx80]}

  - intrinsic: llvm.nvvm.fence.proxy.tensormap_generic.{side}.{level}
    ptx: fence.proxy.tensormap::generic.{side}.{level}
    needs: [sm_90, ptx83]
    each: {level: [cta, cluster, gpu, sys]}
    variants:
      - {side: release}
      - {side: acquire, args: {map: const void*}, immediates: {size: 128}}

  - intrinsic: llvm.nvvm.fence.{proxy}.{side}.sync_restrict.space.{side.restricted}.scope.cluster
    needs: [sm_90, ptx86]
    each: {side: [acquire, release]}
    variants:
      - {ptx: "fence.{side}.sync_restrict::shared::{side.restricted}.cluster"}
      - {proxy: proxy.async_generic, ptx: "fence.proxy.async::generic.{side}.sync_restrict::shared::{side.restricted}.cluster"}

  - intrinsic: llvm.nvvm.elect.sync
    returns: u32
    args: {mask: u32, elected: out pred*}
    ptx: elect.sync
    effects: [convergent, side-effect]
    needs: [sm_90, ptx80]

  - intrinsic: llvm.nvvm.shfl.{mode}.{type}p
    returns: <type>
    args: {value: <type>, lane: s32, clamp: s32, in_range: out pred*}
    ptx: shfl.{mode}.b32
    effects: convergent
    variants:
      - {mode: [down, up, bfly, idx], type: [i32, f32], needs: sm_30, until: [sm_70, ptx64]}

  - intrinsic: llvm.nvvm.setmaxnreg.{op}.sync.aligned.u32
    immediates: {registers: 24..256 step 8}
    ptx: setmaxnreg.{op}.sync.aligned.u32 {registers}
    effects: [convergent, side-effect]
    variants:
      - {op: [inc, dec], needs: [sm_90a|sm_100f|sm_101f|sm_120f, ptx80]}

  - intrinsic: llvm.nvvm.griddepcontrol.{op}
    ptx: griddepcontrol.{op.ptx}
    needs: [sm_90, ptx78]
    variants:
      - {op: launch.dependents}
      - {op: wait, effects: [side-effect, barrier]}

  - intrinsic: llvm.nvvm.clusterlaunchcontrol.try_cancel.async.{multicast}.shared
    args: {response: shared void*, barrier: shared int64_t*}
    needs: [sm_100, ptx86]
    variants:
      - {ptx: "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128"}
      - multicast: multicast
        ptx: clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.multicast::cluster::all.b128
        needs: sm_100f|sm_101f|sm_120f

  - intrinsic: llvm.nvvm.clusterlaunchcontrol.query_cancel.{query}.{axis}
    args: {response: u128}
    effects: none
    needs: [sm_100, ptx86]
    variants:
      - {query: is_canceled, returns: pred, ptx: clusterlaunchcontrol.query_cancel.is_canceled.pred.b128}
      - {query: get_first_ctaid, axis: [x, y, z], returns: u32, ptx: "clusterlaunchcontrol.query_cancel.get_first_ctaid::{axis}.b32.b128"}

rules:
  - {when: {order: relaxed}, needs: [sm_90, ptx86]}
  - {when: {scope: cluster}, needs: [sm_90, ptx80]}
