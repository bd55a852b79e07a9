format: 1
family: atomics
title: Atomic operations on generic addresses

words:
  xchg: {ptx: exch}
  inc: {ir: uinc_wrap}
  dec: {ir: udec_wrap}

# The * of an opcode is its memory order, which the back end adds on SMs that have one.
builtins:
  - builtin: __nvvm_atom_{scope}_{op}_gen_{type.suffix}
    returns: type
    args: {ptr: volatile type*, value: type}
    attributes: nothrow
    ir: "%result = atomicrmw {op.ir} $ptr, $value seq_cst"
    ptx: atom*.{scope}.{op.ptx}.{type.ptx}
    variants:
      - {scope: [~, cta, sys], op: add, type: [s32, long, s64, f32, f64]}
      - {scope: [~, cta, sys], op: [min, max], type: [s32, u32, long, ulong, s64, u64]}
      - {scope: [~, cta, sys], op: [inc, dec], type: u32}
      - {scope: [~, cta, sys], op: [and, or, xor, xchg, cas], type: [s32, long, s64]}
      - {scope: [~, cta, sys], op: cas, type: u16, needs: [sm_70, ptx63]}
      - {op: sub, type: [s32, long, s64], why: PTX subtracts by adding the negated value}
    rules:
      - {when: {op: [min, max], type: [u32, ulong, u64]}, ir: "%result = atomicrmw u{op} $ptr, $value seq_cst"}
      - {when: {type: [f32, f64]}, ir: "%result = atomicrmw fadd $ptr, $value seq_cst"}
      - {when: {op: [add, sub], type: [s32, long, s64]}, ptx: "atom*.{scope}.add.(s|u){type.bits}"}
      - {when: {op: [and, or, xor, xchg]}, ptx: "atom*.{scope}.{op.ptx}.b{type.bits}"}
      - {when: {type: f64}, needs: sm_60}
      - {when: {op: [and, or, xor, min, max], type: [long, ulong, s64, u64]}, native: sm_32}
      - when: {op: cas}
        args: {ptr: volatile type*, expected: type, value: type}
        ir: ["%pair = cmpxchg $ptr, $expected, $value seq_cst seq_cst", "%result = extractvalue * %pair, 0"]
        ptx: atom*.{scope}.cas.b{type.bits}
      - when: {scope: [cta, sys]}
        needs: sm_60
        intrinsic: llvm.nvvm.atomic.{op.ptx}.gen.i.{scope}
        overload: [returns, ptr]
      - when: {scope: [cta, sys], type: [f32, f64]}
        intrinsic: llvm.nvvm.atomic.add.gen.f.{scope}
        overload: [returns, ptr]
