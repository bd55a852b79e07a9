format: 2
family: mma_scaled
title: Block-scaled mma.sync
defaults: {operands: in-order, effects: convergent}

words:
  scale.1x: {ptx: "scale_vec::1X"}
  scale.2x: {ptx: "scale_vec::2X"}
  scale.4x: {ptx: "scale_vec::4X"}

intrinsics:
  - intrinsic: llvm.nvvm.mma.{sparse}.block.scale.{shape}.row.col.{mix}.{vector}.f32.{a}.{b}.f32.{scale}
    args: {d: out D of f32, a: in A of <a>, b: in B of <b>, c: in C of f32,
           scale_a: u32, byte_a: u16, thread_a: u16, scale_b: u32, byte_b: u16, thread_b: u16}
    ptx: mma.{sparse.ptx}.sync.aligned.{shape}.row.col.kind::{mix}.block_scale.{vector.ptx}.f32.{a}.{b}.f32.{scale}
    needs: [sm_120f, ptx87]
    variants:
      - {shape: m16n8k32, mix: mxf8f6f4, vector: [~, scale.1x], a: [e4m3, e5m2, e3m2, e2m3, e2m1], b: [e4m3, e5m2, e3m2, e2m3, e2m1], scale: ue8m0}
      - {shape: m16n8k64, mix: mxf4, vector: [~, scale.2x], a: e2m1, b: e2m1, scale: ue8m0}
      - {shape: m16n8k64, mix: mxf4nvf4, vector: scale.2x, a: e2m1, b: e2m1, scale: ue8m0}
      - {shape: m16n8k64, mix: mxf4nvf4, vector: scale.4x, a: e2m1, b: e2m1, scale: ue4m3}
      - {sparse: sp.ordered.metadata, shape: m16n8k64, mix: mxf8f6f4, vector: [~, scale.1x], a: [e4m3, e5m2, e3m2, e2m3, e2m1], b: [e4m3, e5m2, e3m2, e2m3, e2m1], scale: ue8m0}
      - {sparse: sp.ordered.metadata, shape: m16n8k128, mix: mxf4, vector: [~, scale.2x], a: e2m1, b: e2m1, scale: ue8m0}
      - {sparse: sp.ordered.metadata, shape: m16n8k128, mix: mxf4nvf4, vector: scale.2x, a: e2m1, b: e2m1, scale: ue8m0}
      - {sparse: sp.ordered.metadata, shape: m16n8k128, mix: mxf4nvf4, vector: scale.4x, a: e2m1, b: e2m1, scale: ue4m3}
    rules:
      - {when: {mix: mxf8f6f4}, fragments: {element-bits: 8}}
      - when: {sparse: sp.ordered.metadata}
        args: {d: out D of f32, a: in A of <a>, b: in B of <b>, c: in C of f32, metadata: u32, selector: s32,
           scale_a: u32, byte_a: u16, thread_a: u16, scale_b: u32, byte_b: u16, thread_b: u16}
        immediates: {selector: 0}
        fragments: {arrangement: {A: sparse}}
      - {when: {sparse: sp.ordered.metadata, mix: [mxf4, mxf4nvf4]}, needs: sm_120a|sm_121a}
