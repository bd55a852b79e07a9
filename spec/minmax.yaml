format: 2
family: minmax
title: Minimum and maximum
defaults: {operands: in-order, effects: none}

words:
  nan: {ptx: NaN}
  xorsign_abs: {ptx: xorsign.abs}

builtins:
  - name: __nvvm_f{op}_{ftz}_{nan}_{xorsign}_{type.suffix}
    returns: <type>
    args: [<type>, <type>]
    ptx: "{op}.{ftz}.{nan.ptx}.{xorsign.ptx}.{type}"
    commutes: yes
    variants:
      - {op: [min, max], type: [f32, f16, f16x2], ftz: [~, ftz], nan: [~, nan], xorsign: [~, xorsign_abs]}
      - {op: [min, max], type: [bf16, bf16x2], nan: [~, nan], xorsign: [~, xorsign_abs]}
      - {op: [min, max], type: [bf16, bf16x2], ftz: ftz, nan: [~, nan], needs: never, why: "ptxas refuses .ftz on bf16"}
      - {op: [min, max], type: f64}
    rules:
      - {when: {type: [f16, f16x2, bf16, bf16x2]}, needs: [sm_80, ptx70]}
      - {when: {nan: nan}, needs: [sm_80, ptx70]}
      - {when: {xorsign: xorsign_abs}, needs: [sm_86, ptx72]}
