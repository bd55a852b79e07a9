format: 2
family: tensormap
title: Changes to a tensor map
defaults: {operands: in-order, effects: side-effect}

words:
  global: {tail: ~}
  shared: {state: "shared::cta"}
  global.address: {ptx: global_address}
  box.dim: {ptx: box_dim}
  global.dim: {ptx: global_dim}
  global.stride: {ptx: global_stride}
  element.stride: {ptx: element_stride}
  interleave.layout: {ptx: interleave_layout}
  swizzle.mode: {ptx: swizzle_mode}
  swizzle.atomicity: {ptx: swizzle_atomicity}
  fill.mode: {ptx: fill_mode}

intrinsics:
  # The back end selects these for a global or a shared pointer, and not for a generic one.
  - name: __nvvm_tensormap_replace_{field.ptx}_{space.tail}
    intrinsic: llvm.nvvm.tensormap.replace.{field}
    args: {map: <space> void*, ordinal: s32 if <dimension>, value: <type>}
    overload: map
    ptx: tensormap.replace.tile.{field.ptx}.{space.state}.b1024.b{type.bits}
    needs: [sm_90a|sm_100f|sm_101f|sm_120f, ptx83]
    each: {space: [global, shared], type: u32}
    variants:
      - {field: global.address, type: u64}
      - {field: rank}
      - {field: [box.dim, global.dim, element.stride], dimension: yes, immediates: {ordinal: 0..4}}
      - {field: global.stride, type: u64, dimension: yes, immediates: {ordinal: 0..4}}
      - {field: interleave.layout, immediates: {value: {none: 0, 16B: 1, 32B: 2}}}
      - {field: fill.mode, immediates: {value: {zero: 0, nan: 1}}}
      - {field: swizzle.mode, immediates: {value: {none: 0, 32B: 1, 64B: 2, 128B: 3, 96B: 4}}}
      - {field: swizzle.atomicity, immediates: {value: {16B: 0, 32B: 1, 32B_flip_8B: 2, 64B: 3}}, needs: [sm_100, ptx86]}
      - field: elemtype
        immediates: {value: {u8: 0, u16: 1, u32: 2, s32: 3, u64: 4, s64: 5, f16: 6, f32: 7, f32.ftz: 8, f64: 9, bf16: 10,
                             tf32: 11, tf32.ftz: 12, b4x16: 13, b4x16_p64: 14, b6x16_p32: 15}}
    rules:
      - {when: {field: swizzle.mode, value: 96B}, needs: [sm_103a|sm_107a, ptx88]}
      - {when: {field: elemtype, value: [b4x16, b4x16_p64, b6x16_p32]}, needs: [sm_100, ptx87]}
