# Clang has no builtins for these. The overlay mma-sync adds them.
format: 1
family: mma
title: Dense and sparse mma.sync
defaults: {operands: in-order, effects: convergent}

words:
  sp.ordered.metadata: {ptx: "sp::ordered_metadata"}
  kind.f8f6f4: {ptx: "kind::f8f6f4"}

intrinsics:
  - intrinsic: llvm.nvvm.mma.{op.ptx}.{sparse}.{shape}.{layout}.{mix}.{satf}.{a}
    args: {d: out D of d, a: in A of a, b: in B of b, c: in C of c}
    ptx: mma.{sparse.ptx}.sync.aligned.{shape}.{layout}.{mix.ptx}.{satf}.{d}.{a}.{b}.{c}.{op.ptx}
    mlir: "nvvm.mma.sync A[$a] B[$b] C[$c] attr-dict : (type($a), type($b), type($c)) -> type($result)"
    mlir-attributes:
      shape: "#nvvm.shape<m = {shape.m}, n = {shape.n}, k = {shape.k}>"
      layoutA: "#nvvm.mma_layout<{layout.a}>"
      layoutB: "#nvvm.mma_layout<{layout.b}>"
      multiplicandAPtxType: "#nvvm.mma_type<{a}>"
      multiplicandBPtxType: "#nvvm.mma_type<{b}>"
      b1Op: "#nvvm.mma_b1op<{op}>"
    each: {layout: row.col}
    variants:
      - {shape: m8n8k4, a: f16, b: f16, d: f16, c: f16, layout: [row.row, row.col, col.row, col.col]}
      - {shape: m8n8k4, a: f16, b: f16, d: f32, c: [f16, f32], layout: [row.row, row.col, col.row, col.col]}
      - {shape: [m16n8k8, m16n8k16], a: f16, b: f16, d: [f16, f32], c: "{d}"}
      - {shape: [m16n8k8, m16n8k16], a: bf16, b: bf16, d: f32, c: f32}
      - {shape: [m16n8k4, m16n8k8], a: tf32, b: tf32, d: f32, c: f32}
      - {shape: [m8n8k4, m16n8k4, m16n8k8, m16n8k16], a: f64, b: f64, d: f64, c: f64}
      - {shape: [m8n8k16, m16n8k16, m16n8k32], a: [s8, u8], b: [s8, u8], d: s32, c: s32, satf: [~, satfinite]}
      - {shape: [m8n8k32, m16n8k32, m16n8k64], a: [s4, u4], b: [s4, u4], d: s32, c: s32, satf: [~, satfinite]}
      - {shape: [m8n8k128, m16n8k128, m16n8k256], a: b1, b: b1, d: s32, c: s32, op: [xor_popc, and_popc]}
      - {shape: [m16n8k16, m16n8k32], a: [e4m3, e5m2], b: [e4m3, e5m2], d: [f16, f32], c: "{d}"}
      - {shape: m16n8k32, mix: kind.f8f6f4, a: [e4m3, e5m2, e3m2, e2m3, e2m1], b: [e4m3, e5m2, e3m2, e2m3, e2m1], d: [f16, f32], c: "{d}"}

      - {sparse: [sp, sp.ordered.metadata], shape: [m16n8k16, m16n8k32], a: f16, b: f16, d: [f16, f32], c: "{d}"}
      - {sparse: [sp, sp.ordered.metadata], shape: [m16n8k16, m16n8k32], a: bf16, b: bf16, d: f32, c: f32}
      - {sparse: [sp, sp.ordered.metadata], shape: [m16n8k8, m16n8k16], a: tf32, b: tf32, d: f32, c: f32}
      - {sparse: [sp, sp.ordered.metadata], shape: [m16n8k32, m16n8k64], a: [s8, u8], b: [s8, u8], d: s32, c: s32, satf: [~, satfinite]}
      - {sparse: [sp, sp.ordered.metadata], shape: [m16n8k64, m16n8k128], a: [s4, u4], b: [s4, u4], d: s32, c: s32, satf: [~, satfinite]}
      - {sparse: [sp, sp.ordered.metadata], shape: m16n8k64, a: [e4m3, e5m2], b: [e4m3, e5m2], d: f32, c: f32}
      - {sparse: sp.ordered.metadata, shape: m16n8k64, mix: kind.f8f6f4, a: [e4m3, e5m2, e3m2, e2m3, e2m1], b: [e4m3, e5m2, e3m2, e2m3, e2m1], d: [f16, f32], c: "{d}"}
    rules:
      # An intrinsic names as few types as tell it from its neighbours.
      - {when: {a: f16}, intrinsic: "llvm.nvvm.mma.{op.ptx}.{sparse}.{shape}.{layout}.{mix}.{satf}.{d}.{c}"}
      - {when: {a: [s8, s4], b: [u8, u4]}, intrinsic: "llvm.nvvm.mma.{op.ptx}.{sparse}.{shape}.{layout}.{mix}.{satf}.{a}.{b}"}
      - {when: {a: [u8, u4], b: [s8, s4]}, intrinsic: "llvm.nvvm.mma.{op.ptx}.{sparse}.{shape}.{layout}.{mix}.{satf}.{a}.{b}"}
      - {when: {a: [e4m3, e5m2, e3m2, e2m3, e2m1]}, intrinsic: "llvm.nvvm.mma.{op.ptx}.{sparse}.{shape}.{layout}.{mix}.{satf}.{d}.{a}.{b}.{c}"}

      - when: {shape: m8n8k4, a: f16}
        arrangement: {A: "quads-{layout.a}", B: "quads-{layout.b}", C: quads-row, D: quads-row}
      - when: {sparse: [sp, sp.ordered.metadata]}
        args: {d: out D of d, a: in A of a, b: in B of b, c: in C of c, metadata: u32}
        immediates: {selector: 0..1}
        arrangement: {A: sparse}
        mlir: "nvvm.mma.sp.sync A[$a] B[$b] C[$c] sparseMetadata[$metadata] selector[$selector] attr-dict : (type($a), type($b), type($c)) -> type($result)"
        mlir-attributes: {layoutA: ~, layoutB: ~}
      - {when: {sparse: sp.ordered.metadata}, mlir-attributes: {orderedMetadata: unit}}
      # The selector says which lanes of each four hold the metadata.
      - {when: {sparse: [sp, sp.ordered.metadata], shape: m16n8k16, a: [f16, bf16]}, immediates: {selector: 0..3}}
      - {when: {sparse: [sp, sp.ordered.metadata], shape: m16n8k8}, immediates: {selector: 0..3}}
      - {when: {sparse: [sp, sp.ordered.metadata], shape: m16n8k64, a: [s8, u8, e4m3, e5m2, e3m2, e2m3, e2m1]}, immediates: {selector: 0}}
      - {when: {sparse: [sp, sp.ordered.metadata], shape: m16n8k128}, immediates: {selector: 0}}
      - {when: {mix: kind.f8f6f4}, element-bits: 8, mlir-attributes: {kind: "#nvvm.mma_kind<f8f6f4>"}}
      - {when: {a: [s8, u8, s4, u4]}, mlir-attributes: {intOverflowBehavior: "#nvvm.mma_int_overflow<wrapped>"}}
      - {when: {satf: satfinite}, mlir-attributes: {intOverflowBehavior: "#nvvm.mma_int_overflow<satfinite>"}}
      - {when: {sparse: ~, a: [f64, e4m3, e5m2, e3m2, e2m3, e2m1]}, mlir: ~}

      - {needs: [sm_70, ptx64]}
      - {when: {shape: [m16n8k8, m8n8k16, m8n8k32]}, needs: [sm_75, ptx65]}
      - {when: {shape: m8n8k128}, needs: [sm_75, ptx70]}
      - {when: {shape: [m16n8k4, m16n8k16, m16n8k32, m16n8k64, m16n8k128, m16n8k256]}, needs: [sm_80, ptx70]}
      - {when: {a: [bf16, tf32, f64]}, needs: [sm_80, ptx70]}
      - {when: {op: and_popc}, needs: [sm_80, ptx71]}
      - {when: {a: f64, shape: [m16n8k4, m16n8k8, m16n8k16]}, needs: [sm_90, ptx78]}
      - {when: {a: [e4m3, e5m2]}, needs: [sm_89, ptx84]}
      - {when: {a: [e4m3, e5m2], shape: m16n8k16}, needs: ptx87}
      - {when: {a: [e4m3, e5m2], d: f16}, needs: ptx87}
      - {when: {sparse: sp}, needs: [sm_80, ptx71]}
      - {when: {sparse: sp.ordered.metadata}, needs: [sm_80, ptx85]}
      - {when: {mix: kind.f8f6f4}, needs: [sm_120f, ptx87]}
