# No release lowers these, so the opcodes have not been held against a compiler.
format: 2
family: image
title: OpenCL images
defaults: {operands: in-order, effects: none}

builtins:
  - name: __builtin_ptx_read_image{dimensions}D{texel.suffix}{index.suffix}_
    returns: vector(4) <texel>
    ptx: tex.{dimensions}d.v4.{texel}.{index}
    variants:
      - {dimensions: 2, texel: [f32, s32], index: [f32, s32], args: [s32, s32, <index>, <index>]}
      - {dimensions: 3, texel: [f32, s32], index: [f32, s32], args: [s32, s32, <index>, <index>, <index>, <index>]}

  - name: __builtin_ptx_write_image2D{texel.suffix}_
    args: [s32, s32, s32, <texel>, <texel>, <texel>, <texel>]
    ptx: sust.p.2d.v4.b32.trap
    effects: side-effect
    variants:
      - {texel: [f32, s32, u32]}

  - name: __builtin_ptx_get_image_{property}i_
    returns: s32
    args: {image: s32}
    ptx: txq.{property}.b32
    variants:
      - {property: [depth, height, width, channel_data_type, channel_order]}

rules:
  - {intrinsic: ~}
