format: 1
builtins:
  - builtin: __acme_mma_u4
    kind: wmma
    args: {d: out D of s32, a: in A of u4, b: in B of u4, c: in C of s32}
    immediates: {layout: [row.row, row.col, col.row, col.col], satf: [~, satfinite]}
    only: {layout: row.col}
    intrinsic: llvm.nvvm.wmma.m8n8k32.mma.{layout}.u4.{satf}
    variants: [{shape: m8n8k32, needs: [sm_75, ptx63]}]
  - builtin: __acme_ld_b
    kind: wmma
    args: {dst: out B of s8, src: const s32*, ldm: u32}
    immediates: {layout: [row, col]}
    intrinsic: llvm.nvvm.wmma.m16n16k16.load.b.{layout}.stride.s8
    enum: nvvm_wmma_m16n16k16_load_b_s8_{layout}_stride
    variants: [{shape: m16n16k16, needs: [sm_72, ptx63]}]
  - {builtin: __nvvm_mul24_i, returns: s32, args: [s32, s32]}
