# What `audit --headers` must know of CUDA's device functions beyond their declarations. The list
# of functions is the SDK's own, so a function that is not named here is audited all the same.
format: 2

# The headers that a program includes for itself. Their functions are audited beside those that
# every program has.
included: [cuda_fp16.h, cuda_bf16.h, cuda_fp8.h, mma.h, cuda_pipeline_primitives.h]

# The classes that hold one float. A structure of two of them, such as __half2, follows from that.
float-classes: {__half: f16, __nv_bfloat16: bf16}

# Each is tried with each list of arguments on a kernel, or on a kernel's parameter of each type.
kernel-attributes:
  - {name: __launch_bounds__, arguments: ["128", "256, 2", "128, 2, 4"]}
  - {name: __maxnreg__, arguments: ["32"]}
  - {name: __cluster_dims__, arguments: ["2, 1, 1", "2, 2", "4"]}
  - {name: __block_size__, arguments: ["(128, 1, 1), (2, 1, 1)"]}
  - {name: __grid_constant__, parameters: [int, double, float4]}

left-out:
  - {files: "*.hpp", why: What only these files declare is the SDK's private means to its functions.}
  - {files: [cuda_pipeline_helpers.h, "cuda_awbarrier_*.h"], why: The pipeline's header includes these for its own use.}
  - {match: "nvcuda::wmma::(fill_fragment|__get_storage_value)", why: These are plain C++ on a fragment's array.}
  - {match: "(cuda|__cuda)*", why: Both compilers leave these to the same runtime library.}
  - match: ["operator *", printf, "(malloc|free)", "mem(cpy|set)", __assert_fail, __nv_aligned_device_malloc]
    why: These are the C and C++ library, which the driver provides.
  - {match: ["std::__*", "__u128Atomic*"], why: Only the SDK's own templates call these.}

# Of a template that lists no types of its own, such as the 128-bit atomicCAS.
any-type: uint4

# CUDA states an error bound for these. All others have one right result.
inexact:
  - files: math_functions.h
    unless:
      - (|std::)(sqrt|fma|fdim|fabs|copysign|nextafter|fmin|fmax|nan)(|f)
      - (|std::)(ceil|floor|trunc|nearbyint|rint|lrint|llrint|round|lround|llround)(|f)
      - (|std::)(fmod|remainder|remquo|modf|frexp|ldexp|scalbn|scalbln|logb|ilogb)(|f)
      - (|std::)(abs|labs|llabs)
      - (|u|ll|ull)(min|max)
      - (__|std::)(isnan|isinf|isfinite|finite|signbit)*
  - match: [__fdividef, "__(sin|cos|sincos|tan|tanh|exp|exp10|log|log2|log10|pow)f", "__(sin|cos|sincos)2pif"]

# By the SDK's names for the parameters. Any other takes every value of its type.
arguments:
  - {match: ["__*_sync", __syncwarp], name: mask, values: members}
  - {match: "__shfl*", name: width, values: [1, 2, 4, 8, 16, 32]}
  - {match: __fns, name: base, values: [0, 1, 7, 16, 30, 31]}
  - {match: __fns, name: offset, values: [-33, -5, -2, -1, 0, 1, 2, 3, 9, 33]}
  - {match: "__barrier_sync*", name: id, values: [0, 1, 15]}
  - {match: "__barrier_sync*", name: cnt, values: [32, 64, 1024]}
  - {match: "(j|y)n(|f)", name: n, values: [0, 1, 2, 3, 5]}
  - {match: "(|r)norm(|f)", name: dim, values: [1, 2, 3, 4]}
  - {match: tex2Dgather, name: comp, values: [0, 1, 2, 3]}
  - {match: __prof_trigger, name: arg0, values: [0, 1, 2, 3, 4, 5, 6, 7]}
  - {match: "__is*", name: ptr, values: any-space}
  - {match: [__cvta_generic_to_shared, "__cluster_*"], name: ptr, values: shared}
  - {match: __cvta_generic_to_constant, name: ptr, values: const}
  - {match: __cvta_generic_to_local, name: ptr, values: local}
  - {match: "__cvta_*_to_generic", unless: __cvta_global_to_generic, name: rawbits, values: [0, 16, 4096, 49148]}
  - {match: "__nv_memcpy_async_*", name: dst, values: shared}
  - {match: "__nv_memcpy_async_*", name: src_size, values: [0, 1, 4]}
  - {match: "__pipeline_*", name: [dst_shared, barrier], values: shared}
  # These choose the instruction.
  - {match: __pipeline_memcpy_async, name: size_and_align, values: [4, 8, 16], constant: yes}
  - {match: __pipeline_memcpy_async, name: zfill, values: [0, 3], constant: yes}
  - {match: __pipeline_wait_prior, name: prior, values: [0, 1, 8, 9], constant: yes}
  - {match: "nvcuda::wmma::*", name: [layout, satf], values: [0, 1], constant: yes}
  - {match: nvcuda::wmma::bmma_sync, name: arg4, values: [1, 2], constant: yes}
  - {match: nvcuda::wmma::bmma_sync, name: arg5, values: [1], constant: yes}

# nvcc is a witness and not the law. These differences are reported, and ranked last.
allowed:
  - match: "atomicAdd*"
    cause: loop
    instead-of: atom.add.f32
    why: atom.add.f32 flushes denormals in global memory
    link: https://github.com/llvm/llvm-project/pull/200732
  - cause: [stronger, loop]
    why: CUDA promises an atomic or a fence a least order and scope, and no particular instruction
  - match: clock
    cause: value
    why: CUDA does not say how wide the counter is
  - match: "surf*read*"
    cause: merged
    why: CUDA does not keep a surface coherent within a kernel, so two reads may give one value
  - match: [nan, nanf]
    cause: kept
    why: LLVM cannot tell that libdevice's loops over the string end, and no header can change that
  - match: "tex2Dgather*"
    cause: kept
    why: the fetch is removed, and LLVM leaves only a comparison that nothing reads
  - match: texCubemapLayeredGrad<short>
    cause: value
    why: the fault is nvcc's, which gives the instruction dPdx.y in place of dPdy.z
