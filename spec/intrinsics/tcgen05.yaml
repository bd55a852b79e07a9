format: 2
family: tcgen05
title: Tensor memory and the fifth generation of tensor cores
defaults: {operands: in-order, effects: side-effect, needs: [sm_100f|sm_101f, ptx86]}

words:
  0: {pack: ~, unpack: ~}
  1: {pack: "pack::16b", unpack: "unpack::16b"}
  cg1: {ptx: "cta_group::1", lanes: 4}
  cg2: {ptx: "cta_group::2", lanes: 8}
  mc: {ptx: "multicast::cluster"}
  shared: {state: "shared::cta", barrier: "shared::cluster"}
  32x128b_warpx4: {ptx: 32x128b.warpx4}
  64x128b_warpx2_02_13: {ptx: "64x128b.warpx2::02_13"}
  64x128b_warpx2_01_23: {ptx: "64x128b.warpx2::01_23"}
  b6x16_p32: {ptx: b8x16.b6x16_p32}
  b4x16_p64: {ptx: b8x16.b4x16_p64}
  # The registers that a load or a store moves, for shapes of one, two and four a repetition.
  x1: {once: ~, twice: 2, four: 4}
  x2: {once: 2, twice: 4, four: 8}
  x4: {once: 4, twice: 8, four: 16}
  x8: {once: 8, twice: 16, four: 32}
  x16: {once: 16, twice: 32, four: 64}
  x32: {once: 32, twice: 64, four: 128}
  x64: {once: 64, twice: 128}
  x128: {once: 128}

intrinsics:
  - intrinsic: llvm.nvvm.tcgen05.{op}.{many}.{space}.{group}
    each: {group: [cg1, cg2]}
    variants:
      - {op: alloc, space: [~, shared], args: {address: <space> u32*, columns: u32}, ptx: "tcgen05.alloc.{group.ptx}.sync.aligned.{space.state}.b32"}
      - {op: dealloc, args: {address: tensor void*, columns: u32}, ptx: "tcgen05.dealloc.{group.ptx}.sync.aligned.b32"}
      - {op: relinq.alloc.permit, ptx: "tcgen05.relinquish_alloc_permit.{group.ptx}.sync.aligned"}
      - {op: shift.down, args: {address: tensor void*}, ptx: "tcgen05.shift.{group.ptx}.down", needs: sm_100a|sm_101a|sm_103a|sm_107a|sm_110a}
      - op: commit
        many: [~, mc]
        space: [~, shared]
        args: {barrier: <space> int64_t*, ctas: u16 if <many>}
        ptx: tcgen05.commit.{group.ptx}.mbarrier::arrive::one.{space.barrier}.{many.ptx}.b64
    rules:
      - {when: {op: [alloc, dealloc, relinq.alloc.permit]}, effects: [convergent, side-effect]}

  - intrinsic: llvm.nvvm.tcgen05.wait.{access}
    ptx: tcgen05.wait::{access}.sync.aligned
    effects: [convergent, side-effect]
    variants:
      - {access: [ld, st]}

  - intrinsic: llvm.nvvm.tcgen05.fence.{side}.thread.sync
    ptx: tcgen05.fence::{side}_thread_sync
    variants:
      - {side: [before, after]}

  - intrinsic: llvm.nvvm.tcgen05.cp.{tile}.{from}.{group}
    args: {dst: tensor void*, descriptor: u64}
    ptx: tcgen05.cp.{group.ptx}.{tile.ptx}.{from.ptx}
    each: {from: [~, b6x16_p32, b4x16_p64], group: [cg1, cg2]}
    variants:
      - {tile: [128x256b, 128x128b, 4x256b, 32x128b_warpx4, 64x128b_warpx2_02_13, 64x128b_warpx2_01_23]}

  - intrinsic: llvm.nvvm.tcgen05.{access}.{tile}.{times}
    args: {address: tensor void*, half_offset: u64 if <split>, value: vector(<words>) s32, packed: immediate pred}
    ptx: tcgen05.st.sync.aligned.{tile}.{times}.{packed.unpack}.b32
    effects: [convergent, side-effect]
    each: {access: [ld, st], times: [x1, x2, x4, x8, x16, x32, x64, x128]}
    variants:
      - {tile: [16x64b, 32x32b], words: "{times.once}"}
      - {tile: 16x32bx2, words: "{times.once}", split: yes, immediates: {half_offset: 0..2147483647}}
      - {tile: 16x128b, times: [x1, x2, x4, x8, x16, x32, x64], words: "{times.twice}"}
      - {tile: 16x256b, times: [x1, x2, x4, x8, x16, x32], words: "{times.four}"}
    rules:
      - when: {access: ld}
        returns: vector(<words>) s32
        without: value
        ptx: tcgen05.ld.sync.aligned.{tile}.{times}.{packed.pack}.b32
        effects: [convergent, volatile]

  # A is a descriptor of shared memory, or an address in tensor memory.
  - intrinsic: llvm.nvvm.tcgen05.mma.{sparse}.{home}.{scaled}.{masked}.{group}.{ashift}
    args: {d: tensor void*, a: u64 if <home> is shared, a_address: tensor void* if <home> is tensor, b: u64, instruction: u32, accumulate: pred,
           metadata: tensor void* if <sparse>, scale: u64 if <scaled>, lanes: vector(<group.lanes>) u32 if <masked>}
    immediates: {kind: {f16: 0, tf32: 1, f8f6f4: 2, i8: 3}, cta_group: 1..2, collector: {discard: 0, lastuse: 1, fill: 2, use: 3}}
    ptx: tcgen05.mma.{sparse}.cta_group::{cta_group}.kind::{kind}.{ashift}.collector::a::{collector}
    operands: [d, a, a_address, b, metadata, instruction, lanes, accumulate, scale]
    each: {sparse: [~, sp], scaled: [~, scale_d]}
    variants:
      - {home: shared}
      - {home: tensor, ashift: [~, ashift]}
      - {home: shared, masked: disable_output_lane, group: [cg1, cg2]}
      - {home: tensor, ashift: [~, ashift], masked: disable_output_lane, group: [cg1, cg2]}
    rules:
      - when: {scaled: scale_d}
        immediates: {scale: 0..15, kind: {f16: 0, tf32: 1}, cta_group: 1..2, collector: {discard: 0, lastuse: 1, fill: 2, use: 3}}
        needs: sm_100f
      - when: {masked: disable_output_lane}
        immediates: {kind: {f16: 0, tf32: 1, f8f6f4: 2, i8: 3}, collector: {discard: 0, lastuse: 1, fill: 2, use: 3}}
        ptx: tcgen05.mma.{sparse}.{group.ptx}.kind::{kind}.{ashift}.collector::a::{collector}
      - when: {masked: disable_output_lane, scaled: scale_d}
        immediates: {scale: 0..15, kind: {f16: 0, tf32: 1}, collector: {discard: 0, lastuse: 1, fill: 2, use: 3}}
      - {when: {ashift: ashift}, only: {collector: [discard, lastuse]}}

  - intrinsic: llvm.nvvm.tcgen05.mma.{sparse}.{home}.{mix}.block_scale.{block}
    args: {d: tensor void*, a: u64 if <home> is shared, a_address: tensor void* if <home> is tensor, b: u64, instruction: u32, accumulate: pred,
           metadata: tensor void* if <sparse>, scale_a: tensor void*, scale_b: tensor void*}
    immediates: {cta_group: 1..2, collector: {discard: 0, lastuse: 1, fill: 2, use: 3}}
    ptx: tcgen05.mma.{sparse}.cta_group::{cta_group}.kind::{mix}.block_scale.{block}.collector::a::{collector}
    operands: [d, a, a_address, b, metadata, instruction, scale_a, scale_b, accumulate]
    each: {sparse: [~, sp], home: [shared, tensor]}
    variants:
      - {mix: [mxf8f6f4, mxf4], block: [~, block32]}
      - {mix: mxf4nvf4, block: [block16, block32]}
    rules:
      - {when: {block: [block16, block32]}, needs: ptx88}
      - {when: {sparse: sp, mix: [mxf4, mxf4nvf4]}, needs: sm_100a|sm_101a|sm_103a|sm_107a|sm_110a}

  - intrinsic: llvm.nvvm.tcgen05.mma.ws.{sparse}.{home}.{masked}
    args: {d: tensor void*, a: u64 if <home> is shared, a_address: tensor void* if <home> is tensor, b: u64, instruction: u32, accumulate: pred,
           metadata: tensor void* if <sparse>, zero_columns: u64 if <masked>}
    immediates: {kind: {f16: 0, tf32: 1, f8f6f4: 2, i8: 3}, buffer: 0..3, collector: {discard: 0, lastuse: 1, fill: 2, use: 3}}
    ptx: tcgen05.mma.ws.{sparse}.cta_group::1.kind::{kind}.collector::b{buffer}::{collector}
    operands: [d, a, a_address, b, metadata, instruction, accumulate, zero_columns]
    variants:
      - {sparse: [~, sp], home: [shared, tensor], masked: [~, zero_col_mask]}

rules:
  - {when: {kind: i8}, needs: sm_100a|sm_101a|sm_110a}
