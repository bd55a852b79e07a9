format: 2
family: atomics
title: Atomic operations on generic addresses
defaults: {operands: in-order, effects: [volatile, side-effect]}

words:
  xchg: {ptx: exch}
  inc: {ir: uinc_wrap}
  dec: {ir: udec_wrap}
  cta: {ir: block}
  sys: {ir: system}

# An atomic is relaxed and has the scope of the device unless it says otherwise.
builtins:
  - name: __nvvm_atom_{scope}_{op}_gen_{type.suffix}
    returns: <type>
    args: {ptr: volatile <type>*, value: <type>}
    attributes: nothrow
    lower: {as: atomicrmw, op: "{op.ir}", order: relaxed, scope: device}
    ptx: atom.{scope}.{op.ptx}.{type.ptx}
    points-to: [global, shared, local]
    variants:
      - {scope: [~, cta, sys], op: add, type: [s32, long, s64, f32, f64]}
      - {scope: [~, cta, sys], op: [min, max], type: [s32, u32, long, ulong, s64, u64]}
      - {scope: [~, cta, sys], op: [inc, dec], type: u32}
      - {scope: [~, cta, sys], op: [and, or, xor, xchg, cas], type: [s32, long, s64]}
      - {scope: [~, cta, sys], op: cas, type: u16, needs: [sm_70, ptx63]}
      - {op: sub, type: [s32, long, s64], why: PTX subtracts by adding the negated value}
    rules:
      - {when: {op: [min, max], type: [u32, ulong, u64]}, lower: {op: "u{op}"}}
      - {when: {type: [f32, f64]}, lower: {op: fadd}}
      - {when: {op: [add, sub], type: [s32, long, s64]}, ptx: "atom.{scope}.add.u{type.bits}"}
      - when: {op: sub}
        means:
          - neg.s{type.bits} negated, $value
          - atom.add.u{type.bits} $result, [$ptr], negated
      - {when: {op: [and, or, xor, xchg]}, ptx: "atom.{scope}.{op.ptx}.b{type.bits}"}
      - {when: {type: f64}, needs: sm_60}
      - {when: {op: [and, or, xor, min, max], type: [long, ulong, s64, u64]}, native: sm_32}
      - when: {op: cas}
        args: {ptr: volatile <type>*, expected: <type>, value: <type>}
        lower: {as: cmpxchg, order: relaxed, scope: device}
        ptx: atom.{scope}.cas.b{type.bits}
      - {when: {scope: [cta, sys]}, needs: sm_60, lower: {scope: "{scope.ir}"}}
