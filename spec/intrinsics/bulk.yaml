format: 2
family: bulk
title: Bulk and tensor copies
defaults: {operands: in-order, effects: side-effect, needs: [sm_90, ptx80]}

words:
  0: {hint: ~, multicast: ~, group: ~}
  1: {hint: "L2::cache_hint", multicast: "multicast::cluster", group: "cta_group::1"}
  2: {group: "cta_group::2"}
  1d: {count: 1}
  2d: {count: 2}
  3d: {count: 3, offsets: 1}
  4d: {count: 4, offsets: 2}
  5d: {count: 5, offsets: 3}
  im2col: {store: im2col_no_offs}
  im2col.w: {ptx: "im2col::w"}
  im2col.w.128: {ptx: "im2col::w::128"}
  tile.gather4: {ptx: "tile::gather4"}
  tile.scatter4: {store: "tile::scatter4"}

intrinsics:
  - intrinsic: llvm.nvvm.cp.async.bulk.{route}.{masked}
    variants:
      - route: global.to.shared.cluster
        args: {dst: cluster void*, barrier: shared int64_t*, src: const global void*, size: u32,
               ctas: u16, hint: u64, multicast: immediate pred, hinted: immediate pred}
        ptx: cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.{multicast.multicast}.{hinted.hint}
        operands: [dst, src, size, barrier, ctas, hint]
      - route: global.to.shared.cta
        args: {dst: shared void*, barrier: shared int64_t*, src: const global void*, size: u32, hint: u64, hinted: immediate pred}
        ptx: cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes.{hinted.hint}
        operands: [dst, src, size, barrier, hint]
        needs: ptx86
      - route: shared.cta.to.cluster
        args: {dst: cluster void*, barrier: shared int64_t*, src: const shared void*, size: u32}
        ptx: cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes
        operands: [dst, src, size, barrier]
      - route: shared.cta.to.global
        masked: [~, bytemask]
        args: {dst: global void*, src: const shared void*, size: u32, hint: u64, hinted: immediate pred, bytes: u16 if <masked>}
        ptx: cp.async.bulk.global.shared::cta.bulk_group.{hinted.hint}
      - route: prefetch.L2
        args: {src: const global void*, size: u32, hint: u64, hinted: immediate pred}
        ptx: cp.async.bulk.prefetch.L2.global.{hinted.hint}
    rules:
      - {when: {masked: bytemask}, needs: [sm_100, ptx86], ptx: "cp.async.bulk.global.shared::cta.bulk_group.{hinted.hint}.cp_mask"}

  - {intrinsic: llvm.nvvm.cp.async.bulk.commit.group, ptx: cp.async.bulk.commit_group}

  - intrinsic: llvm.nvvm.cp.async.bulk.wait.group.{read}
    immediates: {pending: 0..2147483647}
    ptx: cp.async.bulk.wait_group.{read} {pending}
    effects: [side-effect, barrier]
    variants:
      - {read: [~, read]}

  - intrinsic: llvm.nvvm.cp.async.bulk.tensor.{op}.{mode}.{dims}
    each: {op: [g2s, g2s.cta, prefetch]}
    variants:
      - {mode: tile, dims: [1d, 2d, 3d, 4d, 5d], coordinates: "{dims.count}"}
      - {mode: im2col, dims: [3d, 4d, 5d], coordinates: "{dims.count}", offsets: "{dims.offsets}"}
      - {mode: [im2col.w, im2col.w.128], dims: [3d, 4d, 5d], coordinates: "{dims.count}", offsets: 2, needs: [sm_100, ptx86]}
      - {mode: tile.gather4, dims: 2d, coordinates: 5, needs: [sm_100, ptx86]}
    rules:
      - when: {op: g2s}
        args: {dst: cluster void*, barrier: shared int64_t*, map: const void*, at: <coordinates> x s32, offset: <offsets> x u16,
               ctas: u16, hint: u64, multicast: immediate pred, hinted: immediate pred}
        immediates: {cta_group: 0|1|2}
        ptx: cp.async.bulk.tensor.{dims}.shared::cluster.global.{mode.ptx}.mbarrier::complete_tx::bytes.{multicast.multicast}.{cta_group.group}.{hinted.hint}
        operands: [dst, map, at, barrier, offset, ctas, hint]
      - when: {op: g2s.cta}
        args: {dst: shared void*, barrier: shared int64_t*, map: const void*, at: <coordinates> x s32, offset: <offsets> x u16, hint: u64, hinted: immediate pred}
        ptx: cp.async.bulk.tensor.{dims}.shared::cta.global.{mode.ptx}.mbarrier::complete_tx::bytes.{hinted.hint}
        operands: [dst, map, at, barrier, offset, hint]
        needs: ptx86
      - when: {op: prefetch}
        args: {map: const void*, at: <coordinates> x s32, offset: <offsets> x u16, hint: u64, hinted: immediate pred}
        ptx: cp.async.bulk.prefetch.tensor.{dims}.L2.global.{mode.ptx}.{hinted.hint}
      - {when: {cta_group: [1, 2]}, needs: [sm_100f|sm_101f, ptx86]}
      - {when: {mode: im2col.w.128}, needs: sm_100f|sm_101f}
      - {when: {op: [g2s, prefetch], mode: [im2col.w, tile.gather4]}, needs: sm_100f|sm_101f}

  - intrinsic: llvm.nvvm.cp.async.bulk.tensor.{op}.{reduction}.{mode}.{dims}
    args: {src: const shared void*, map: const void*, at: <coordinates> x s32, hint: u64, hinted: immediate pred}
    ptx: cp.async.bulk.tensor.{dims}.global.shared::cta.{mode.store}.bulk_group.{hinted.hint}
    operands: [map, at, src, hint]
    each: {op: reduce, reduction: [add, min, max, inc, dec, and, or, xor]}
    variants:
      - {mode: tile, dims: [1d, 2d, 3d, 4d, 5d], coordinates: "{dims.count}"}
      - {mode: im2col, dims: [3d, 4d, 5d], coordinates: "{dims.count}"}
      - {op: s2g, reduction: ~, mode: tile, dims: [1d, 2d, 3d, 4d, 5d], coordinates: "{dims.count}"}
      - {op: s2g, reduction: ~, mode: im2col, dims: [3d, 4d, 5d], coordinates: "{dims.count}"}
      - {op: s2g, reduction: ~, mode: tile.scatter4, dims: 2d, coordinates: 5, needs: [sm_100f|sm_101f, ptx86]}
    rules:
      - when: {op: reduce}
        ptx: cp.reduce.async.bulk.tensor.{dims}.global.shared::cta.{reduction}.{mode.store}.bulk_group.{hinted.hint}

  - intrinsic: llvm.nvvm.st.bulk.{space}
    args: {dst: <pointer> void*, size: u64, value: u64}
    immediates: {value: 0}
    needs: [sm_100, ptx86]
    variants:
      - {pointer: generic, ptx: st.bulk}
      - {space: shared.cta, pointer: shared, ptx: "st.bulk.shared::cta"}

rules:
  - {when: {hinted: 0}, unused: hint}
  - {when: {multicast: 0}, unused: ctas}
