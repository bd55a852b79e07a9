# Clang has no builtins for these. The overlay mma-sync adds them.
format: 2
family: mma
title: Dense and sparse mma.sync

words:
  sp.ordered.metadata: {ptx: "sp::ordered_metadata"}
  kind.f8f6f4: {ptx: "kind::f8f6f4"}

# Each computes D = A * B + C, and the axes a, b, c and d are the element types of those matrices.
defaults:
  each: {layout: row.col, sparse: ~, mix: ~, satf: ~, op: ~}
  args: {d: out D of <d>, a: in A of <a>, b: in B of <b>, c: in C of <c>}
  ptx: mma.{sparse.ptx}.sync.aligned.{shape}.{layout}.{mix.ptx}.{satf}.{d}.{a}.{b}.{c}.{op.ptx}
  operands: in-order
  effects: convergent
  mlir:
    op: "nvvm.mma.sync A[$a] B[$b] C[$c] attr-dict : (type($a), type($b), type($c)) -> type($result)"
    attributes:
      shape: "#nvvm.shape<m = {shape.m}, n = {shape.n}, k = {shape.k}>"
      layoutA: "#nvvm.mma_layout<{layout.a}>"
      layoutB: "#nvvm.mma_layout<{layout.b}>"
      multiplicandAPtxType: "#nvvm.mma_type<{a}>"
      multiplicandBPtxType: "#nvvm.mma_type<{b}>"
      b1Op: "#nvvm.mma_b1op<{op}>"

# An intrinsic's name has as few types as tell it from its neighbours.
intrinsics:
  # Volta's shape, in which each eight lanes compute a product of their own.
  - intrinsic: llvm.nvvm.mma.{shape}.{layout}.{d}.{c}
    each: {shape: m8n8k4, a: f16, b: f16, layout: [row.row, row.col, col.row, col.col]}
    fragments:
      arrangement: {A: "quads-{layout.a}", B: "quads-{layout.b}", C: quads-row, D: quads-row}
    needs: [sm_70, ptx64]
    variants:
      - {d: f16, c: f16}
      - {d: f32, c: [f16, f32]}

  # Halves.
  - intrinsic: llvm.nvvm.mma.{shape}.{layout}.{d}.{c}
    each: {a: f16, b: f16}
    variants:
      - {shape: m16n8k8, d: [f16, f32], c: "{d}", needs: [sm_75, ptx65]}
      - {shape: m16n8k16, d: [f16, f32], c: "{d}", needs: [sm_80, ptx70]}

  # bf16 and tf32.
  - intrinsic: llvm.nvvm.mma.{shape}.{layout}.{a}
    each: {d: f32, c: f32}
    needs: [sm_80, ptx70]
    variants:
      - {shape: [m16n8k8, m16n8k16], a: bf16, b: bf16}
      - {shape: [m16n8k4, m16n8k8], a: tf32, b: tf32}

  # Doubles.
  - intrinsic: llvm.nvvm.mma.{shape}.{layout}.{a}
    each: {a: f64, b: f64, d: f64, c: f64}
    mlir: ~
    variants:
      - {shape: m8n8k4, needs: [sm_80, ptx70]}
      - {shape: [m16n8k4, m16n8k8, m16n8k16], needs: [sm_90, ptx78]}

  # Integers of 8 and 4 bits.
  - intrinsic: llvm.nvvm.mma.{shape}.{layout}.{satf}.{a}
    each: {d: s32, c: s32}
    variants:
      - {shape: m8n8k16, a: [s8, u8], b: [s8, u8], satf: [~, satfinite], needs: [sm_75, ptx65]}
      - {shape: [m16n8k16, m16n8k32], a: [s8, u8], b: [s8, u8], satf: [~, satfinite], needs: [sm_80, ptx70]}
      - {shape: m8n8k32, a: [s4, u4], b: [s4, u4], satf: [~, satfinite], needs: [sm_75, ptx65]}
      - {shape: [m16n8k32, m16n8k64], a: [s4, u4], b: [s4, u4], satf: [~, satfinite], needs: [sm_80, ptx70]}

  # Single bits.
  - intrinsic: llvm.nvvm.mma.{op.ptx}.{shape}.{layout}.{a}
    each: {a: b1, b: b1, d: s32, c: s32}
    variants:
      - {shape: m8n8k128, op: [xor_popc, and_popc], needs: [sm_75, ptx70]}
      - {shape: [m16n8k128, m16n8k256], op: [xor_popc, and_popc], needs: [sm_80, ptx70]}
    rules:
      - {when: {op: and_popc}, needs: [sm_80, ptx71]}

  # Floats of 8 bits.
  - intrinsic: llvm.nvvm.mma.{shape}.{layout}.{d}.{a}.{b}.{c}
    mlir: ~
    needs: [sm_89, ptx84]
    variants:
      - {shape: m16n8k16, a: [e4m3, e5m2], b: [e4m3, e5m2], d: [f16, f32], c: "{d}", needs: ptx87}
      - {shape: m16n8k32, a: [e4m3, e5m2], b: [e4m3, e5m2], d: [f16, f32], c: "{d}"}
    rules:
      - {when: {d: f16}, needs: ptx87}

  # Any mix of floats of 8, 6 and 4 bits, each padded to a byte.
  - intrinsic: llvm.nvvm.mma.{shape}.{layout}.{mix}.{d}.{a}.{b}.{c}
    each: {shape: m16n8k32, mix: kind.f8f6f4}
    fragments: {element-bits: 8}
    mlir: ~
    needs: [sm_120f, ptx87]
    variants:
      - {a: [e4m3, e5m2, e3m2, e2m3, e2m1], b: [e4m3, e5m2, e3m2, e2m3, e2m1], d: [f16, f32], c: "{d}"}

  # In the sparse forms, `metadata` says which half of A's elements are given, and the constant
  # `selector` says which lanes of each four hold that metadata.

  # Sparse halves.
  - intrinsic: llvm.nvvm.mma.{sparse}.{shape}.{layout}.{d}.{c}
    each: {sparse: [sp, sp.ordered.metadata], a: f16, b: f16}
    immediates: {selector: 0..1}
    variants:
      - {shape: [m16n8k16, m16n8k32], d: [f16, f32], c: "{d}"}
    rules:
      - {when: {shape: m16n8k16}, immediates: {selector: 0..3}}

  # Sparse bf16 and tf32.
  - intrinsic: llvm.nvvm.mma.{sparse}.{shape}.{layout}.{a}
    each: {sparse: [sp, sp.ordered.metadata], d: f32, c: f32}
    immediates: {selector: 0..1}
    variants:
      - {shape: [m16n8k16, m16n8k32], a: bf16, b: bf16}
      - {shape: [m16n8k8, m16n8k16], a: tf32, b: tf32}
    rules:
      - {when: {a: bf16, shape: m16n8k16}, immediates: {selector: 0..3}}
      - {when: {a: tf32, shape: m16n8k8}, immediates: {selector: 0..3}}

  # Sparse integers.
  - intrinsic: llvm.nvvm.mma.{sparse}.{shape}.{layout}.{satf}.{a}
    each: {sparse: [sp, sp.ordered.metadata], d: s32, c: s32}
    immediates: {selector: 0..1}
    variants:
      - {shape: [m16n8k32, m16n8k64], a: [s8, u8], b: [s8, u8], satf: [~, satfinite]}
      - {shape: [m16n8k64, m16n8k128], a: [s4, u4], b: [s4, u4], satf: [~, satfinite]}
    rules:
      - {when: {a: [s8, u8], shape: m16n8k64}, immediates: {selector: 0}}
      - {when: {a: [s4, u4], shape: m16n8k128}, immediates: {selector: 0}}

  # Sparse floats of 8 bits.
  - intrinsic: llvm.nvvm.mma.{sparse}.{shape}.{layout}.{d}.{a}.{b}.{c}
    each: {sparse: [sp, sp.ordered.metadata], shape: m16n8k64, a: [e4m3, e5m2], b: [e4m3, e5m2], d: f32, c: f32}
    immediates: {selector: 0}
    needs: [sm_89, ptx84]

  # A sparse mix of floats of 8, 6 and 4 bits.
  - intrinsic: llvm.nvvm.mma.{sparse}.{shape}.{layout}.{mix}.{d}.{a}.{b}.{c}
    each: {sparse: sp.ordered.metadata, shape: m16n8k64, mix: kind.f8f6f4}
    immediates: {selector: 0}
    fragments: {element-bits: 8}
    mlir: {attributes: {orderedMetadata: unit, kind: "#nvvm.mma_kind<f8f6f4>"}}
    needs: [sm_120f, ptx87]
    variants:
      - {a: [e4m3, e5m2, e3m2, e2m3, e2m1], b: [e4m3, e5m2, e3m2, e2m3, e2m1], d: [f16, f32], c: "{d}"}

rules:
  # What all sparse forms share.
  - when: {sparse: [sp, sp.ordered.metadata]}
    args: {d: out D of <d>, a: in A of <a>, b: in B of <b>, c: in C of <c>, metadata: u32}
    fragments: {arrangement: {A: sparse}}
    needs: [sm_80, ptx71]
    mlir:
      op: "nvvm.mma.sp.sync A[$a] B[$b] C[$c] sparseMetadata[$metadata] selector[$selector] attr-dict : (type($a), type($b), type($c)) -> type($result)"
      attributes: {layoutA: ~, layoutB: ~}
  - {when: {sparse: sp.ordered.metadata}, needs: ptx85, mlir: {attributes: {orderedMetadata: unit}}}

  # What all integers share. Where A and B differ in sign, the intrinsic names both types.
  - {when: {a: [s8, s4], b: [u8, u4]}, intrinsic: "llvm.nvvm.mma.{sparse}.{shape}.{layout}.{satf}.{a}.{b}"}
  - {when: {a: [u8, u4], b: [s8, s4]}, intrinsic: "llvm.nvvm.mma.{sparse}.{shape}.{layout}.{satf}.{a}.{b}"}
  - {when: {a: [s8, u8, s4, u4]}, mlir: {attributes: {intOverflowBehavior: "#nvvm.mma_int_overflow<wrapped>"}}}
  - {when: {satf: satfinite}, mlir: {attributes: {intOverflowBehavior: "#nvvm.mma_int_overflow<satfinite>"}}}
