format: 2
family: conversions
title: Conversions
defaults: {operands: in-order, effects: none}

words:
  ff: {ptx: f32}
  f32x4: {ptx: f32}

builtins:
  - name: __nvvm_{from.suffix}2{to.suffix}_{rnd}_{ftz}
    returns: <to>
    args: [<from>]
    ptx: cvt.{rnd}.{ftz}.{to}.{from}
    variants:
      - {from: f64, to: f32, rnd: [rn, rz, rm, rp], ftz: [~, ftz]}
      - {from: [s32, u32, s64, u64], to: [f32, f64], rnd: [rn, rz, rm, rp]}
      - {from: f32, to: [s32, u32, s64, u64], rnd: [rn, rz, rm, rp], ftz: [~, ftz]}
      - {from: f64, to: [s32, u32, s64, u64], rnd: [rn, rz, rm, rp]}
    rules:
      - {when: {to: [s32, u32, s64, u64]}, ptx: "cvt.{rnd}i.{ftz}.{to}.{from}"}

  - name: __nvvm_f2h_rn_{ftz}
    returns: u16
    args: [f32]
    ptx: cvt.rn.{ftz}.f16.f32
    variants:
      - {ftz: [~, ftz]}

  # The two halves of a double.
  - {name: __nvvm_d2i_lo, returns: s32, args: [f64], ptx: "mov.b64 {{$result, _}}, $a"}
  - {name: __nvvm_d2i_hi, returns: s32, args: [f64], ptx: "mov.b64 {{_, $result}}, $a"}
  - {name: __nvvm_lohi_i2d, returns: f64, args: {lo: s32, hi: s32}, ptx: "mov.b64 $result, {{$lo, $hi}}"}

  - name: __nvvm_{from}2{to}_{rnd}_{relu}_{satf}
    returns: <to>
    ptx: cvt.{rnd}.{relu}.{satf}.{to}.f32
    variants:
      - {from: f, to: [f16, bf16], rnd: [rn, rz], relu: [~, relu], satf: [~, satfinite], args: [f32]}
      - {from: ff, to: [f16x2, bf16x2], rnd: [rn, rz, rs], relu: [~, relu], satf: [~, satfinite], args: [f32, f32]}
    rules:
      - {when: {to: [bf16, f16x2, bf16x2]}, needs: [sm_80, ptx70]}
      - {when: {relu: relu}, needs: [sm_80, ptx70]}
      - {when: {satf: satfinite}, needs: [sm_70, ptx81]}
      - {when: {rnd: rs}, args: {a: f32, b: f32, random: uint32_t}}

  - name: __nvvm_f2tf32_{rnd}_{relu}_{satf}
    returns: int32_t
    args: [f32]
    ptx: cvt.{rnd}.{relu}.{satf}.tf32.f32
    variants:
      - {rnd: rna, needs: [sm_80, ptx70]}
      - {rnd: rna, satf: satfinite, needs: [sm_80, ptx81]}
      - {rnd: [rn, rz], relu: [~, relu], needs: [sm_90, ptx78]}
      - {rnd: [rn, rz], relu: [~, relu], satf: satfinite, needs: [sm_100, ptx86]}

  # Pairs of 8-, 6- and 4-bit floats, which C holds in a short.
  - name: __nvvm_{from}_to_{narrow}x2_{rnd}_{relu}_{satf}
    returns: s16
    args: [<from>]
    ptx: cvt.{rnd}.{satf}.{relu}.{narrow}x2.{from.ptx}
    variants:
      - {from: [ff, f16x2], narrow: [e4m3, e5m2], rnd: rn, relu: [~, relu]}
      - {from: ff, narrow: [e2m1, e2m3, e3m2], rnd: rn, relu: [~, relu], satf: satfinite}
      - {from: [ff, bf16x2], narrow: ue8m0, rnd: [rz, rp], satf: [~, satfinite]}
    rules:
      - {when: {from: ff}, args: [f32, f32]}
      - when: {narrow: [e4m3, e5m2]}
        ptx: cvt.rn.satfinite.{relu}.{narrow}x2.{from.ptx}
        why: the 8-bit conversions always saturate, so their names do not say so

  - name: __nvvm_{narrow}x2_to_f16x2_rn_{relu}
    returns: f16x2
    args: [s16]
    ptx: cvt.rn.{relu}.f16x2.{narrow}x2
    variants:
      - {narrow: [e4m3, e5m2, e2m1, e2m3, e3m2], relu: [~, relu]}

  - name: __nvvm_{narrow}x2_to_bf16x2
    returns: bf16x2
    args: [s16]
    ptx: cvt.rn.bf16x2.{narrow}x2
    variants:
      - {narrow: ue8m0}

  - name: __nvvm_f32x4_to_{quad}x4_{rnd}_{relu}_satfinite
    returns: vector(4) char
    args: {a: vector(4) f32, random: uint32_t}
    ptx: cvt.{rnd}.{relu}.satfinite.{quad}x4.f32
    variants:
      - {quad: [e4m3, e5m2, e2m3, e3m2], rnd: rs, relu: [~, relu]}
      - {quad: e2m1, rnd: rs, relu: [~, relu], returns: s16}

rules:
  - {when: {rnd: rs}, needs: [sm_100a|sm_103a|sm_107a, ptx87]}
  - {when: {narrow: [e4m3, e5m2]}, needs: [[sm_89, ptx81], [sm_90, ptx78]]}
  - {when: {narrow: [e2m1, e2m3, e3m2, ue8m0]}, needs: [sm_100f|sm_101f|sm_120f, ptx86]}
