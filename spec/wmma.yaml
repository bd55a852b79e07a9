format: 2
family: wmma
title: Warp-level matrix multiply-accumulate
defaults: {operands: in-order, effects: convergent}

words:
  xor_popc: {ptx: xor.popc}
  and_popc: {ptx: and.popc}
  strided: {name: ~, llvm: stride}
  packed: {llvm: ~}
  row.row: {a: row, b: row}
  row.col: {a: row, b: col}
  col.row: {a: col, b: row}
  col.col: {a: col, b: col}

# Names follow nvcc: `unit` is its prefix, and `tag` a type that only some names carry.
builtins:
  - name: __{unit}_{shape}_ld_{matrix}_{tag}_{stride.name}
    each: {stride: [strided, packed]}
    args: {dst: out <matrix> of <type>, src: const <type.register>*, ldm: u32}
    immediates: {layout: [row, col]}
    intrinsic: llvm.nvvm.wmma.{shape}.load.{matrix}.{layout}.{stride.llvm}.{type}
    enum: nvvm_wmma_{shape}_load_{matrix}_{type}_{layout}_{stride.llvm}
    overload: src
    ptx: wmma.load.{matrix}.sync.aligned.{layout}.{shape}.{space}.{type}
    mlir:
      op: "nvvm.wmma.load $src, $ldm attr-dict : (type($src)) -> type($result)"
      attributes: {frag: "#nvvm.mma_frag<{matrix}>"}
    variants:
      - {unit: hmma, shape: [m16n16k16, m32n8k16, m8n32k16], matrix: [a, b], type: f16}
      - {unit: hmma, shape: [m16n16k16, m32n8k16, m8n32k16], matrix: c, type: [f16, f32], tag: "{type}"}
      - {unit: imma, shape: [m16n16k16, m32n8k16, m8n32k16], matrix: [a, b], type: [s8, u8], tag: "{type}"}
      - {unit: imma, shape: m8n8k32, matrix: [a, b], type: [s4, u4], tag: "{type}"}
      - {unit: imma, shape: [m16n16k16, m32n8k16, m8n32k16, m8n8k32], matrix: c, type: s32}
      - {unit: bmma, shape: m8n8k128, matrix: [a, b], type: b1, tag: b1}
      - {unit: bmma, shape: m8n8k128, matrix: c, type: s32}
      - {unit: dmma, shape: m8n8k4, matrix: [a, b, c], type: f64}
      - {unit: mma_bf16, shape: [m16n16k16, m32n8k16, m8n32k16], matrix: [a, b], type: bf16}
      - {unit: mma_tf32, shape: m16n16k8, matrix: [a, b], type: tf32}
      - {unit: mma_tf32, shape: m16n16k8, matrix: c, type: f32}
    rules:
      - {when: {type: [s4, u4, b1], matrix: a}, only: {layout: row}, why: sub-byte A is row-major only}
      - {when: {type: [s4, u4, b1], matrix: b}, only: {layout: col}, why: sub-byte B is column-major only}

  # nvcc calls the stored fragment C. PTX and LLVM call it D.
  - name: __{unit}_{shape}_st_c_{tag}_{stride.name}
    each: {stride: [strided, packed]}
    args: {dst: <type.register>*, src: in D of <type>, ldm: u32}
    immediates: {layout: [row, col]}
    intrinsic: llvm.nvvm.wmma.{shape}.store.d.{layout}.{stride.llvm}.{type}
    enum: nvvm_wmma_{shape}_store_d_{type}_{layout}_{stride.llvm}
    overload: dst
    effects: [convergent, side-effect]
    ptx: wmma.store.d.sync.aligned.{layout}.{shape}.{space}.{type}
    mlir: "nvvm.wmma.store $dst, $ldm, $src attr-dict : type($dst), types($src)"
    variants:
      - {unit: hmma, shape: [m16n16k16, m32n8k16, m8n32k16], type: [f16, f32], tag: "{type}"}
      - {unit: imma, shape: [m16n16k16, m32n8k16, m8n32k16, m8n8k32], type: s32, tag: i32}
      - {unit: bmma, shape: m8n8k128, type: s32, tag: i32}
      - {unit: dmma, shape: m8n8k4, type: f64, tag: f64}
      - {unit: mma, shape: m16n16k8, type: f32, tag: f32}

  - name: __{unit}_{shape}_mma_{op}_{tag}
    args: {d: out D of <d>, a: in A of <ab>, b: in B of <ab>, c: in C of <c>}
    immediates: {layout: [row.row, row.col, col.row, col.col], satf: [~, satfinite]}
    intrinsic: llvm.nvvm.wmma.{shape}.mma.{op.ptx}.{layout}.{ab}.{satf}
    ptx: wmma.mma.{op.ptx}.sync.aligned.{layout}.{shape}.{d}.{ab}.{ab}.{c}.{satf}
    mlir:
      op: "nvvm.wmma.mma $a, $b, $c attr-dict : (types($a), types($b), types($c)) -> type($result)"
      attributes:
        layoutA: "#nvvm.mma_layout<{layout.a}>"
        layoutB: "#nvvm.mma_layout<{layout.b}>"
        eltypeA: "#nvvm.mma_type<{ab}>"
        eltypeB: "#nvvm.mma_type<{d}>"
    variants:
      - {unit: hmma, shape: [m16n16k16, m32n8k16, m8n32k16], ab: f16, d: [f16, f32], c: [f16, f32], tag: "{d}{c}"}
      - {unit: imma, shape: [m16n16k16, m32n8k16, m8n32k16], ab: [s8, u8], d: s32, c: s32, tag: "{ab}"}
      - {unit: imma, shape: m8n8k32, ab: [s4, u4], d: s32, c: s32, tag: "{ab}"}
      - {unit: bmma, shape: m8n8k128, ab: b1, d: s32, c: s32, op: [xor_popc, and_popc], tag: b1}
      - {unit: dmma, shape: m8n8k4, ab: f64, d: f64, c: f64, tag: f64}
      - {unit: mma_bf16, shape: [m16n16k16, m32n8k16, m8n32k16], ab: bf16, d: f32, c: f32, tag: f32}
      - {unit: mma_tf32, shape: m16n16k8, ab: tf32, d: f32, c: f32, tag: f32}
    rules:
      - when: {ab: f16}
        intrinsic: llvm.nvvm.wmma.{shape}.mma.{layout}.{d}.{c}.{satf}
        ptx: wmma.mma.sync.aligned.{layout}.{shape}.{d}.{c}.{satf}
      - when: {ab: f16, satf: satfinite}
        until: ptx65
        why: "ptxas refuses floating-point .satfinite from PTX 6.5"
      - {when: {ab: [s4, u4, b1]}, only: {layout: row.col}, why: sub-byte operands have one layout}
      - {when: {ab: [bf16, tf32, f64]}, only: {satf: ~}, why: these types cannot saturate}
      - when: {ab: b1}
        immediates: {layout: [row.row, row.col, col.row, col.col]}
      - {when: {op: and_popc}, needs: [sm_80, ptx71]}
      - {when: {satf: satfinite}, mlir: ~}
      - {when: {d: f16, c: f32}, mlir: ~}
      - {when: {d: f32, c: f16}, mlir: ~}

intrinsics:
  - intrinsic: llvm.nvvm.wmma.{shape}.mma.{layout}.{rnd}.f64
    args: {d: out D of f64, a: in A of f64, b: in B of f64, c: in C of f64}
    ptx: wmma.mma.sync.aligned.{layout}.{shape}.{rnd}.f64.f64.f64.f64
    variants:
      - {unit: dmma, shape: m8n8k4, layout: [row.row, row.col, col.row, col.col], rnd: [rn, rz, rm, rp]}

rules:
  - kind: wmma
    needs: [sm_70, ptx60]
    omits: {aligned: ptx60..ptx62}
    fragments: {arrangement: {A: opaque, B: opaque, C: opaque, D: opaque}}
    mlir: {attributes: {m: "{shape.m} : i32", n: "{shape.n} : i32", k: "{shape.k} : i32"}}
  - when: {stride: [strided, packed]}
    spaces: [generic, global, shared]
    points-to: [global, shared]
    mlir: {attributes: {eltype: "#nvvm.mma_type<{type}>", layout: "#nvvm.mma_layout<{layout}>"}}
  - {when: {stride: packed}, exposed: no, without: ldm, mlir: ~}
  - {when: {shape: [m8n8k4, m8n8k32, m8n8k128]}, mlir: ~}
  - {when: {unit: mma_bf16}, mlir: ~}
  - {when: {shape: [m32n8k16, m8n32k16]}, needs: ptx61}
  - {when: {unit: imma}, needs: [sm_72, ptx63]}
  - {when: {shape: [m8n8k32, m8n8k128]}, needs: [sm_75, ptx63]}
  - {when: {unit: [dmma, mma, mma_bf16, mma_tf32]}, needs: [sm_80, ptx70]}
  - {when: {unit: hmma}, fragments: {registers: {A: 8, B: 8}}, why: "f16 A and B take 8 registers in every shape"}
