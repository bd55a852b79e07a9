# Clang has no builtins for these. The overlay mma-sync adds them.
format: 2
family: matrix_moves
title: Loads and stores of matrix tiles
defaults: {operands: in-order, effects: convergent}

words:
  x1: {count: 1, twice: 2}
  x2: {count: 2, twice: 4}
  x4: {count: 4}

intrinsics:
  - intrinsic: llvm.nvvm.ldmatrix.sync.aligned.{shape}.{tiles}.{trans}.{type}.{from}
    args: {d: out D of b16, row: const void*}
    ptx: ldmatrix.sync.aligned.{shape}.{tiles}.{trans}.{space}.{type}.{from}
    mlir:
      op: "nvvm.ldmatrix $row attr-dict : (type($row)) -> type($result)"
      attributes: {num: "{tiles.count} : i32"}
    fragments: {registers: {D: "{tiles.count}"}}
    variants:
      - {shape: m8n8, tiles: [x1, x2, x4], trans: [~, trans], type: b16, needs: [sm_75, ptx65]}
      - {shape: m8n16, tiles: [x1, x2, x4], type: b8x16, from: [b6x16_p32, b4x16_p64]}
      - {shape: m16n16, tiles: [x1, x2], trans: trans, type: b8x16, from: [b6x16_p32, b4x16_p64]}
      - {shape: m16n16, tiles: [x1, x2], trans: trans, type: b8}
    rules:
      - {when: {shape: m16n16}, fragments: {registers: {D: "{tiles.twice}"}}}

  - intrinsic: llvm.nvvm.stmatrix.sync.aligned.{shape}.{tiles}.{trans}.{type}
    args: {row: void*, d: in D of b16}
    effects: [convergent, side-effect]
    ptx: stmatrix.sync.aligned.{shape}.{tiles}.{trans}.{space}.{type}
    mlir: "nvvm.stmatrix $row, $d attr-dict : type($row), types($d)"
    fragments: {registers: {D: "{tiles.count}"}}
    variants:
      - {shape: m8n8, tiles: [x1, x2, x4], trans: [~, trans], type: b16, needs: [sm_90, ptx78]}
      - {shape: m16n8, tiles: [x1, x2, x4], trans: trans, type: b8}

rules:
  - overload: row
    spaces: [generic, shared]
    points-to: shared
    fragments: {arrangement: {D: tiles}}
    mlir:
      attributes:
        layout: "#nvvm.mma_layout<row>"
        shape: "#nvvm.ld_st_matrix_shape<m = {shape.m}, n = {shape.n}>"
        eltType: "#nvvm.ld_st_matrix_elt_type<{type}>"
  - {when: {trans: trans}, mlir: {attributes: {layout: "#nvvm.mma_layout<col>"}}}
  - {when: {type: b8x16}, mlir: {attributes: {eltType: "#nvvm.ld_st_matrix_elt_type<{type}.{from}>"}}}
  - {when: {type: [b8, b8x16]}, needs: [sm_100f|sm_101f|sm_120f, ptx86]}
