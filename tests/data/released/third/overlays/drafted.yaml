# Drafted by nvptxgen from LLVM 22.1.8. The types and ranges are TableGen's. The
# gates, opcodes, operand orders and other constants were observed in llc and
# ptxas: hold them against the PTX ISA, name the arguments, and then delete
# `observed`.
format: 1
family: drafted
defaults: {observed: yes}

builtins:
  - intrinsic: llvm.nvvm.bmsk.{op}
    returns: u32
    args: {a: u32, b: u32}
    operands: [a, b]
    ptx: "bmsk.{op}.b32"
    needs: [sm_70, ptx76]
    variants:
      - {op: [clamp, wrap]}

  - intrinsic: llvm.nvvm.elect.sync
    returns: u32
    args: {a: u32, result1: out pred*}
    effects: convergent
    ptx: elect.sync
    needs: [sm_90, ptx80]

  - intrinsic: llvm.nvvm.setmaxnreg.{op}.sync.aligned.u32
    args: {a: u32}
    immediates: {a: 24..256 step 8}
    effects: convergent
    ptx: "setmaxnreg.{op}.sync.aligned.u32"
    needs: [sm_90a|sm_100f|sm_101f|sm_120f]
    variants:
      - {op: [dec, inc]}
