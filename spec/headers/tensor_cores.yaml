# How each chip adds up the products of a floating-point mma. The host mode of nvptx_mma.h and the
# references of `run` follow these rules, which docs/numerics.md explains.
#
# The last rule that fits an instruction and a chip holds.
#   from      the first chip for which it holds
#   inputs    the types of A
#   result    the type of D; by default, any
#   shape     by default, any
#   method    aligned, widened, scalar or fused
#   block     how many products are added up at once; a sparse form counts those that it holds
#   bits      how many bits a term keeps below the largest exponent of its block
#   floor     the least value that this exponent takes
#   truncate  how many bits of mantissa a block's sum keeps; by default it is rounded to nearest
#   recorded  the chips on which recordings confirm the dense forms; any other borrows the rule
#   sparse    the same, for the sparse forms
#
# The blocks, bits and floors are from F. A. Khattak and M. Mikaitis, "Accurate Models of NVIDIA
# Tensor Cores", and the models and dot products that they publish at
# github.com/north-numerical-computing/MATLAB-tensor-core. The methods `widened` and `scalar` are
# what ptxas 13.5 writes for an instruction that the chip's tensor cores lack.
format: 2

default: sm_90

rules:
  # Volta
  - {from: sm_70, inputs: f16, result: f32, method: aligned, block: 4, bits: 23, truncate: 23, recorded: sm_70}
  - {from: sm_70, inputs: f16, result: f16, method: aligned, block: 4, bits: 23, floor: -19, recorded: sm_70}

  # Ampere and Ada. Turing borrows these for the shape that it brought.
  - {from: sm_75, inputs: [f16, bf16], result: f32, shape: [m16n8k8, m16n8k16, m16n8k32], method: aligned, block: 8, bits: 24, floor: -132, truncate: 23, recorded: [sm_80, sm_86, sm_89]}
  - {from: sm_75, inputs: f16, result: f16, shape: [m16n8k8, m16n8k16, m16n8k32], method: aligned, block: 8, bits: 24, floor: -20, recorded: [sm_80, sm_86, sm_89]}
  - {from: sm_80, inputs: tf32, method: aligned, block: 4, bits: 24, floor: -132, truncate: 23, recorded: [sm_80, sm_86, sm_89]}
  - {from: sm_89, inputs: [e4m3, e5m2], result: f32, method: aligned, block: 16, bits: 13, floor: -132, truncate: 13, recorded: sm_89}
  - {from: sm_89, inputs: [e4m3, e5m2], result: f16, method: aligned, block: 16, bits: 13, floor: -132, recorded: sm_89}

  # Hopper and Blackwell
  - {from: sm_90, inputs: [f16, bf16], result: f32, method: aligned, block: 16, bits: 25, floor: -133, truncate: 23, recorded: [sm_90, sm_100]}
  - {from: sm_90, inputs: f16, result: f16, method: aligned, block: 16, bits: 25, floor: -21, recorded: [sm_90, sm_100]}
  - {from: sm_90, inputs: tf32, method: aligned, block: 8, bits: 25, floor: -133, truncate: 23, recorded: [sm_90, sm_100]}
  - {from: sm_90, inputs: [e4m3, e5m2], result: f32, method: widened, bits: 25, floor: -133, truncate: 23, recorded: sm_100}
  - {from: sm_90, inputs: [e4m3, e5m2], result: f16, method: widened, bits: 25, floor: -21, recorded: [sm_90, sm_100]}

  # From sm_120, fp8 runs on the tensor cores again. This is the published model, with no recording.
  - {from: sm_120, inputs: [e4m3, e5m2], result: f32, method: aligned, block: 32, bits: 25, floor: -133, truncate: 23}
  - {from: sm_120, inputs: [e4m3, e5m2], result: f16, method: aligned, block: 32, bits: 25, floor: -133}

  # Volta's shape is a subroutine from Ampere on.
  - {from: sm_80, inputs: f16, result: f32, shape: m8n8k4, method: scalar, block: 4}
  - {from: sm_80, inputs: f16, result: f16, shape: m8n8k4, method: scalar, block: 2}

  - {from: sm_80, inputs: f64, method: fused}
