format: 2

remove:
  - __nvvm_cp*_to_*
  - __nvvm_cp_async_bulk_prefetch_L2
  - __nvvm_cp_async_bulk_tensor_*
  - __nvvm_div_*
  - __nvvm_elect_sync
  - __nvvm_f2tf32_*
  - __nvvm_fence_*
  - __nvvm_flo_*
  - __nvvm_fshl_clamp
  - __nvvm_fshr_clamp
  - __nvvm_griddepcontrol_*
  - __nvvm_idp2a_*
  - __nvvm_idp4a_*

family: retired
title: Intrinsics that later releases drop, or give a builtin
defaults: {operands: in-order, effects: none}

intrinsics:
  - intrinsic: llvm.nvvm.ptr.{from}.to.{to}
    overload: [returns, a]
    each: {space: [global, shared, constant, local]}
    variants:
      - {from: "{space}", to: gen, returns: void*, args: [<space> void*], ptx: "cvta.{space.ptx}.u64"}
      - {from: gen, to: "{space}", returns: <space> void*, args: [void*], ptx: "cvta.to.{space.ptx}.u64"}

  - intrinsic: llvm.nvvm.rotate.{right}.b{type.bits}
    returns: <type>
    args: {value: <type>, bits: u32}
    variants:
      - {type: u32, means: ["shf.l.wrap.b32 $result, $value, $value, $bits"]}
      - {type: u64, onward: shl, back: shr}
      - {right: right, type: u64, onward: shr, back: shl}
    rules:
      - when: {type: u64}
        means:
          - and.b32 count, $bits, 63
          - sub.s32 rest, 64, count
          - "{onward}.b64 kept, $value, count"
          - "{back}.b64 wrapped, $value, rest"
          - or.b64 $result, kept, wrapped

  - {intrinsic: llvm.nvvm.ldg.global.p, returns: void*, args: [const global u64*], overload: [returns, a], lower: {operands: [a, 8]}, ptx: "ld.global.nc.b64", needs: sm_32}
  - {intrinsic: llvm.nvvm.read.ptx.sreg.warpsize, returns: s32, ptx: "mov.u32 $result, WARP_SZ"}

fixed: loaded-handle-replaced

defects:
  rotation-does-not-wrap:
    match: __nvvm_rotate_b32
    where: ..sm_30
    stage: operands
    cause: value
    why: with no funnel shift the count is not taken modulo 32, so a larger one gives 0

  wide-rotation-wraps-early:
    match: __nvvm_rotate_(|right_)b64
    where: sm_32
    stage: operands
    cause: value
    why: two funnel shifts take the count modulo 32, and the halves never change places
