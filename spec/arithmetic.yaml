format: 2
family: arithmetic
title: Arithmetic
defaults: {operands: in-order, effects: none}

words:
  floor: {ptx: rmi}
  ceil: {ptx: rpi}
  round: {ptx: rni}
  trunc: {ptx: rzi}
  saturate: {ptx: sat}
  mulhi: {ptx: mul.hi}
  mul24: {ptx: mul24.lo}

builtins:
  - name: __nvvm_{op}_{rnd}_{ftz}_{sat}_{type.suffix}
    returns: <type>
    args: [<type>, <type>]
    ptx: "{op}.{rnd}.{ftz}.{sat}.{type}"
    variants:
      - {op: add, type: f32, rnd: [rn, rz, rm, rp], ftz: [~, ftz], sat: [~, sat]}
      - {op: mul, type: f32, rnd: [rn, rz, rm, rp], ftz: [~, ftz]}
      - {op: div, type: f32, rnd: [rn, rz, rm, rp, approx], ftz: [~, ftz]}
      - {op: [add, mul, div], type: f64, rnd: [rn, rz, rm, rp]}
    rules:
      - {when: {op: [add, mul]}, commutes: yes}

  - name: __nvvm_{op}_{rnd}_{ftz}_{type.suffix}
    returns: <type>
    args: [<type>]
    ptx: "{op}.{rnd}.{ftz}.{type}"
    variants:
      - {op: [rcp, sqrt], type: f32, rnd: [rn, rz, rm, rp], ftz: [~, ftz]}
      - {op: [rcp, sqrt], type: f64, rnd: [rn, rz, rm, rp]}
      - {op: rcp, type: [f32, f64], rnd: approx, ftz: ftz}
      - {op: [sqrt, rsqrt, sin, cos, lg2, ex2], type: f32, rnd: approx, ftz: [~, ftz]}
      - {op: rsqrt, type: f64, rnd: approx}
      - {op: [lg2, ex2], type: f64, rnd: approx, needs: never, why: "ptxas knows no f64 lg2 or ex2"}
      - {op: ex2, type: [f16, f16x2], rnd: approx, needs: [sm_75, ptx70]}
    rules:
      - {when: {op: ex2}, intrinsic: "llvm.nvvm.ex2.approx.{ftz}", overload: returns}
      - {when: {op: rcp, rnd: approx, type: f32}, mlir: "nvvm.rcp.approx.ftz.f $a : f32"}

  # Rounding to an integer and clamping to [0, 1] are conversions of a type to itself.
  - name: __nvvm_{op}_{ftz}_{type.suffix}
    returns: <type>
    args: [<type>]
    ptx: cvt.{op.ptx}.{ftz}.{type}.{type}
    variants:
      - {op: [floor, ceil, round, trunc, saturate], type: f32, ftz: [~, ftz]}
      - {op: [floor, ceil, round, trunc, saturate], type: f64}

  - name: __nvvm_{op}_{ftz}_{type.suffix}
    returns: <type>
    args: [<type>]
    intrinsic: llvm.nvvm.fabs.{ftz}
    overload: returns
    ptx: abs.{ftz}.{type}
    variants:
      - {op: fabs, type: f32, ftz: [~, ftz]}
      - {op: fabs, type: f64, intrinsic: llvm.fabs, overload: returns}
      - {op: fabs, type: [f16, f16x2], ftz: [~, ftz], needs: [sm_53, ptx65]}
      - {op: abs, type: [bf16, bf16x2], needs: [sm_80, ptx70]}

  - name: __nvvm_neg_{type}
    returns: <type>
    args: [<type>]
    ptx: neg.{type}
    variants:
      - {type: [bf16, bf16x2], needs: [sm_80, ptx70]}

  - name: __nvvm_{op}_{type.suffix}
    returns: <type>
    args: [<type>, <type>]
    ptx: "{op.ptx}.{type}"
    commutes: yes
    variants:
      - {op: mulhi, type: [s32, u32, s64, u64]}
      - {op: mul24, type: [s32, u32]}
      - {op: sad, type: [s32, u32], args: [<type>, <type>, <type>]}

  - {name: __nvvm_prmt, returns: u32, args: [u32, u32, u32], ptx: prmt.b32}

  - name: __nvvm_fns
    returns: u32
    args: {mask: u32, base: u32, offset: s32}
    attributes: nothrow
    ptx: fns.b32
    needs: [sm_30, ptx60]
