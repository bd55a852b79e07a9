format: 2
family: scalar
title: Arithmetic, registers and cache hints that clang has no builtin for
defaults: {operands: in-order, effects: none}

words:
  0: {shift: ~, half: lo}
  1: {shift: shiftamt, half: hi}
  fshl: {ptx: shf.l}
  fshr: {ptx: shf.r}
  sext: {ptx: szext, type: s32}
  zext: {ptx: szext, type: u32}
  bmsk: {type: b32}
  s: {word: s32}
  u: {word: u32}
  L2.evict.last: {ptx: "L2::evict_last"}
  L2.evict.normal: {ptx: "L2::evict_normal"}

intrinsics:
  - intrinsic: llvm.nvvm.{op}.{type.suffix}
    returns: <type>
    ptx: "{op.ptx}.{type}"
    commutes: yes
    variants:
      - {op: mulhi, type: [s16, u16], args: [<type>, <type>]}
      - {op: sad, type: [s16, u16, s64, u64], args: [<type>, <type>, <type>]}

  - intrinsic: llvm.nvvm.{op}.{mode}
    returns: u32
    args: {value: u32, bits: u32}
    variants:
      - {op: [bmsk, sext, zext], mode: [clamp, wrap], ptx: "{op.ptx}.{mode}.{op.type}", needs: [sm_70, ptx76]}
      - {op: prmt, mode: [rc8, ecl, ecr, rc16], args: {value: u32, selector: u32}, operands: [value, 0, selector], ptx: "prmt.b32.{mode}"}
      - {op: prmt, mode: [f4e, b4e], args: {low: u32, high: u32, selector: u32}, ptx: "prmt.b32.{mode}"}
      - {op: [fshl, fshr], mode: clamp, args: {high: u32, low: u32, bits: u32}, overload: returns, operands: [low, high, bits], ptx: "{op.ptx}.clamp.b32", needs: sm_32}

  - name: __nvvm_flo_{sign}_{wide}
    intrinsic: llvm.nvvm.flo.{sign}
    returns: u32
    args: {value: <type>, as_shift: immediate pred}
    overload: value
    ptx: bfind.{as_shift.shift}.{type}
    variants:
      - {sign: [s, u], type: "{sign}32"}
      - {sign: [s, u], type: "{sign}64", wide: i64}

  - intrinsic: llvm.nvvm.idp{width}.{left}.{right}
    returns: s32
    needs: [sm_61, ptx50]
    each: {left: [s, u], right: [s, u]}
    variants:
      - {width: 4a, args: [<left.word>, <right.word>, s32], ptx: "dp4a.{left.word}.{right.word}"}
      - {width: 2a, args: {a: <left.word>, b: <right.word>, upper: immediate pred, c: s32}, ptx: "dp2a.{upper.half}.{left.word}.{right.word}"}

  - {intrinsic: "llvm.nvvm.div.full.{ftz}", returns: f32, args: [f32, f32], ptx: "div.full.{ftz}.f32", variants: [{ftz: [~, ftz]}]}
  - {intrinsic: llvm.nvvm.sqrt.f, returns: f32, args: [f32], ptx: sqrt.rn.f32}
  - {intrinsic: llvm.nvvm.rsqrt.approx.ftz.d, returns: f64, args: [f64], ptx: rsqrt.approx.ftz.f64, needs: ptx40}

  - intrinsic: llvm.nvvm.bf2h.rn.{ftz}
    returns: u16
    args: [bf16]
    ptx: cvt.rn.{ftz}.f16.bf16
    variants:
      - {needs: [sm_90, ptx78]}
      - {ftz: ftz, needs: never, why: ".ftz needs an f32 on one side"}

  - intrinsic: llvm.nvvm.{op}.{modifiers}.{type}
    returns: <type>
    ptx: "{op.ptx}.{modifiers}.{type}"
    needs: never
    why: bf16 has neither .ftz nor .sat
    each: {type: [bf16, bf16x2]}
    variants:
      - {op: fma, modifiers: [rn.ftz, rn.sat, rn.ftz.relu, rn.ftz.sat], args: [<type>, <type>, <type>]}
      - {op: [fmin, fmax], modifiers: [ftz.xorsign.abs, ftz.nan.xorsign.abs], args: [<type>, <type>]}

  - intrinsic: llvm.nvvm.move.{name}
    returns: <type>
    args: [<type>]
    ptx: mov.b{bits}
    variants:
      - {name: i16, type: s16, bits: 16}
      - {name: i32, type: s32, bits: 32}
      - {name: i64, type: s64, bits: 64}
      - {name: float, type: f32, bits: 32}
      - {name: double, type: f64, bits: 64}
      - {name: ptr, bits: 64, returns: void*, args: [void*], overload: [returns, a]}

  - intrinsic: llvm.nvvm.ldu.global.p
    returns: void*
    args: {ptr: const global u64*}
    overload: [returns, ptr]
    lower: {operands: [ptr, 8]}
    ptx: ldu.global.b64

  - intrinsic: llvm.nvvm.read.ptx.sreg.{register}
    returns: u32
    ptx: mov.u32 $result, %{register}
    variants:
      - {tens: [~, 1, 2], units: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], register: "envreg{tens}{units}"}
      - {register: [envreg30, envreg31]}
      - {register: [total_smem_size, dynamic_smem_size], needs: ptx41}
      - {register: aggr_smem_size, needs: [sm_90, ptx81]}
      - {register: globaltimer.lo, ptx: "mov.u32 $result, %globaltimer_lo", effects: volatile, needs: sm_30}

  - intrinsic: llvm.nvvm.{op}.{space}.{level}
    args: {ptr: const <space> void*}
    ptx: "{op}.{space}.{level.ptx}"
    effects: side-effect
    variants:
      - {op: prefetch, space: [~, global, local], level: [L1, L2]}
      - {op: prefetchu, level: L1}
      - {op: prefetch, space: global, level: [L2.evict.last, L2.evict.normal], needs: [sm_80, ptx74]}
      - {op: prefetch, level: tensormap, overload: ptr, needs: [sm_90, ptx80]}
      - {op: applypriority, space: [~, global], level: L2.evict.normal}
      - {op: discard, space: [~, global], level: L2}
    rules:
      - {when: {op: [applypriority, discard]}, args: {ptr: <space> void*, size: u64}, immediates: {size: 128}, needs: [sm_80, ptx74]}

unmodelled:
  llvm.nvvm.internal.addrspace.wrap: the back end makes it for itself, and it is no instruction
