format: 1
llvm: 20
style: {table: def}

targets:
  lacks: [sm_100..sm_120a, ptx86..ptx87]

types:
  uint32_t: {code: ZUi}

remove:
  - __nvvm_atom_*cas_gen_us
  - when: {narrow: [e4m3, e5m2]}
  - __nvvm_read_ptx_sreg_warpsize

family: conversions
builtins:
  - builtin: __nvvm_bitcast_{from.suffix}2{to.suffix}
    returns: to
    args: [from]
    ptx: mov.b{to.bits}
    variants:
      - {from: f32, to: s32}
      - {from: s32, to: f32}
      - {from: f64, to: s64}
      - {from: s64, to: f64}

override:
  - {match: __nvvm_f2tf32_rna, returns: uint32_t}
  - match: __nvvm_ldg_*
    intrinsic: llvm.nvvm.ldg.global.{type.class}
    overload: [returns, ptr]
    ir: "%result = call *@($ptr, i32 *)"
    needs: sm_32
    gate: []
    why: there is no plain load to fall back on, and ptxas demands sm_32

defects:
  old-ldg:
    match: __nvvm_ldg_*
    targets: unsupported
    stage: ptxas
    symptom: requires .target sm_32
    why: the gate admits targets before sm_32, and ptxas refuses ld.global.nc on them
