format: 2
family: textures
title: Textures and surfaces
defaults: {operands: in-order, effects: none}

words:
  1d: {count: 1, layered: a1d}
  2d: {count: 2, layered: a2d}
  3d: {count: 3}
  cube: {count: 3, layered: acube}
  independent: {name: ~}
  v2: {count: 2}
  v4: {count: 4}
  scalar: {count: 1, name: ~}
  i8: {held: s16, ptx: b8}
  i16: {held: s16, ptx: b16}
  i32: {held: s32, ptx: b32}
  i64: {held: s64, ptx: b64}
  channel.order: {ptx: channel_order}
  channel.data.type: {ptx: channel_data_type}
  array.size: {ptx: array_size}
  num.samples: {ptx: num_samples}
  num.mipmap.levels: {ptx: num_mipmap_levels}
  texture: {ptx: texref}
  sampler: {ptx: samplerref}
  surface: {ptx: surfref}

intrinsics:
  - intrinsic: llvm.nvvm.tex.{mode.name}.{shape}.{array}.{mip}.v4{texel}.{index}
    args: {d: out 4 of <texel>, texture: u64, sampler: u64 if <mode> is independent, layer: s32 if <array>, at: <shape.count> x <index>,
           lod: f32 if <mip> is level, dx: <shape.count> x f32 if <mip> is grad, dy: <shape.count> x f32 if <mip> is grad}
    ptx: tex.{mip}.{geometry}.v4.{texel}.{index}
    each: {mode: [unified, independent], texel: [f32, s32, u32]}
    variants:
      - {shape: [1d, 2d, 3d], geometry: "{shape}", index: [s32, f32]}
      - {shape: [1d, 2d], array: array, geometry: "{shape.layered}", index: [s32, f32]}
      - {shape: [1d, 2d, 3d], geometry: "{shape}", mip: [level, grad], index: f32}
      - {shape: [1d, 2d], array: array, geometry: "{shape.layered}", mip: [level, grad], index: f32}
      - {shape: cube, geometry: cube, mip: [~, level], index: f32}
      - {shape: cube, array: array, geometry: acube, mip: [~, level], index: f32}
      - {mode: unified, shape: cube, geometry: cube, mip: grad, index: f32, needs: ptx43}
      - {mode: unified, shape: cube, array: array, geometry: acube, mip: grad, index: f32, needs: ptx43}

  - intrinsic: llvm.nvvm.tld4.{mode.name}.{channel}.2d.v4{texel}.f32
    args: {d: out 4 of <texel>, texture: u64, sampler: u64 if <mode> is independent, at: 2 x f32}
    ptx: tld4.{channel}.2d.v4.{texel}.f32
    variants:
      - {mode: [unified, independent], channel: [r, g, b, a], texel: [f32, s32, u32]}

  - intrinsic: llvm.nvvm.{op}.{shape}.{array}.{vector.name}{type}.{edge}
    args: {surface: u64, layer: s32 if <array>, at: <shape.count> x s32, value: <vector.count> x <type.held>}
    ptx: "{op}.{geometry}.{vector.name}.{type.ptx}.{edge}"
    effects: side-effect
    each: {op: [suld, sust.b], vector: [scalar, v2, v4], type: [i8, i16, i32], edge: [clamp, trap, zero]}
    variants:
      - {shape: [1d, 2d, 3d], geometry: "{shape}"}
      - {shape: [1d, 2d], array: array, geometry: "{shape.layered}"}
      - {shape: [1d, 2d, 3d], geometry: "{shape}", vector: [scalar, v2], type: i64}
      - {shape: [1d, 2d], array: array, geometry: "{shape.layered}", vector: [scalar, v2], type: i64}
      - {op: sust.p, edge: trap, shape: [1d, 2d, 3d], geometry: "{shape}"}
      - {op: sust.p, edge: trap, shape: [1d, 2d], array: array, geometry: "{shape.layered}", needs: [sm_30, ptx41]}
    rules:
      - {when: {vector: scalar}, intrinsic: "llvm.nvvm.{op}.{shape}.{array}.{type}.{edge}"}
      - when: {op: suld}
        args: {d: out <vector.count> of <type.held>, surface: u64, layer: s32 if <array>, at: <shape.count> x s32}
        ptx: suld.b.{geometry}.{vector.name}.{type.ptx}.{edge}
        effects: none
      - {when: {op: sust.p, type: [i8, i16]}, needs: never, why: a formatted store takes 32-bit channels alone}

  - intrinsic: llvm.nvvm.{op}.{property}
    returns: s32
    args: {handle: u64}
    ptx: "{op}.{property.ptx}.b32"
    variants:
      - {op: [txq, suq], property: [width, height, depth, channel.order, channel.data.type]}
      - {op: [txq, suq], property: array.size, needs: ptx41}
      - {op: txq, property: num.mipmap.levels, needs: ptx41}
      - {op: txq, property: num.samples, needs: [sm_30, ptx41]}

  - intrinsic: llvm.nvvm.istypep.{object}
    returns: pred
    args: {handle: u64}
    ptx: istypep.{object.ptx}
    needs: [sm_30, ptx40]
    variants:
      - {object: [texture, sampler, surface]}

rules:
  - {when: {mode: independent}, target-option: texmode_independent, needs: [sm_30, ptx43]}

unmodelled:
  llvm.nvvm.texsurf.handle: it takes metadata, and is no instruction
  llvm.nvvm.texsurf.handle.internal: the back end makes it from a texture variable
