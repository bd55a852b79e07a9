format: 2
family: fma
title: Fused multiply-add
defaults: {operands: in-order, effects: none}

builtins:
  - name: __nvvm_fma_{rnd}_{ftz}_{clamp}_{type.suffix}
    returns: <type>
    args: [<type>, <type>, <type>]
    ptx: fma.{rnd}.{ftz}.{clamp}.{type}
    commutes: yes
    variants:
      - {type: f32, rnd: [rn, rz, rm, rp], ftz: [~, ftz], clamp: [~, sat]}
      - {type: f64, rnd: [rn, rz, rm, rp]}
      - {type: [f16, f16x2], rnd: rn, ftz: [~, ftz], clamp: [~, sat, relu], needs: [sm_53, ptx42]}
      - {type: [bf16, bf16x2], rnd: rn, clamp: [~, relu], needs: [sm_80, ptx70]}
    rules:
      - {when: {clamp: relu}, needs: [sm_80, ptx70]}
