# The functions of the generated __clang_cuda_intrinsics.h. Each stands for one builtin or one
# instruction, or calls another of its own overloads. One that says what it `means` is also a
# wrapper, which `check` tries in the header of every release. See docs/headers.md for the keys.
format: 2
first-release: 19

# The headers that `sync --adopt-header` may replace, by `nvptxgen.files.checksum`.
stock:
  - c29d8246934a  # 19.1.0 to 20.1.0
  - 756093ceaa1a  # 20.1.8
  - f8313c77eb17  # 21 and 22
  - e1ac7df6c46c  # 23

replaces: [__SM_30_INTRINSICS_H__, __SM_30_INTRINSICS_HPP__, __SM_32_INTRINSICS_H__, __SM_32_INTRINSICS_HPP__]

# The template defines the last two as integers with the size of a long.
aliases: {dim3: vector(3) u32, cuuint32_t: u32, __long_bits: s64, __ulong_bits: u64}

# What the template writes out, since it is no one builtin or instruction.
in-template:
  - __cluster_map_shared_multicast
  - atomic(CAS|Exch)(|_block|_system)<>
  - scalbln(|f)
  - std::scalbln
  - __(sin|cos|sincos)2pif
  - nan(|f)
  - __signbit
  - __prof_trigger
  - __vi(max|min)3_u32
  - __viadd(max|min)_u32
  - __vib(max|min)_u32
  - tex2Dgather<>

words:
  # What CUDA calls a structure of each type.
  s16: {structure: short}
  s32: {structure: int, sign: s}
  s64: {structure: longlong}
  u8: {structure: uchar}
  u16: {structure: ushort}
  u32: {structure: uint, sign: u}
  u64: {structure: ulonglong}
  f32: {structure: float}
  f64: {structure: double}
  "2": {vector: v2}
  "4": {vector: v4}
  idx: {lane: s32}
  up: {lane: u32}
  down: {lane: u32}
  bfly: {lane: s32}
  sync: {mask: u32, version: "9.0"}
  # The first release whose own header has the loads, and the stores, with each cache hint.
  ca: {loads: 23}
  cg: {loads: 21, stores: 23}
  cs: {loads: 21, stores: 23}
  cv: {loads: 21}
  lu: {loads: 23}
  wb: {stores: 23}
  wt: {stores: 21}
  l: {mode: wrap}
  r: {mode: wrap}
  lc: {direction: l, mode: clamp}
  rc: {direction: r, mode: clamp}
  rd: {ptx: rm}
  ru: {ptx: rp}
  block: {ptx: cta}
  system: {ptx: sys}
  Min: {ptx: min}
  Max: {ptx: max}
  clusterDim: {sreg: cluster_nctaid}
  clusterRelativeBlockIdx: {sreg: cluster_ctaid}
  clusterGridDimInClusters: {sreg: nclusterid}
  clusterIdx: {sreg: clusterid}

sections:
  - title: Warp shuffles
    about: >-
      A warp is cut into segments of __width lanes. Each lane reads __value from another lane of its
      own segment, or keeps its own if there is no such lane.
    functions:
      - name: __shfl_{mode.cuda}_{sync}
        each: {sync: [~, sync], mode: [idx, up, down, bfly]}
        returns: <type>
        args: {mask: <sync.mask>, value: <type>, lane: <mode.lane>, width: s32}
        default-args: {width: warpSize}
        operands: [mask, value, lane, "clamp width {mode.last}"]
        cuda: "{sync.version}"
        means:
          - sub.s32 segments, 32, $width
          - shl.b32 segments, segments, 8
          - or.b32 clamp, segments, {mode.last}
          - shfl.{sync}.{mode}.b32 $result, $value, $lane, clamp{sync.members}
        variants:
          - {type: [s32, u32], calls: "__nvvm_shfl_{sync}_{mode}_i32"}
          - {type: f32, calls: "__nvvm_shfl_{sync}_{mode}_f32"}
          - type: s64
            split: s32
            means:
              - sub.s32 segments, 32, $width
              - shl.b32 segments, segments, 8
              - or.b32 clamp, segments, {mode.last}
              - mov.b64 {{low, high}}, $value
              - shfl.{sync}.{mode}.b32 low, low, $lane, clamp{sync.members}
              - shfl.{sync}.{mode}.b32 high, high, $lane, clamp{sync.members}
              - mov.b64 $result, {{low, high}}
          - {type: [u64, f64], cast: s64}
          - {type: [long, ulong], cast: __long_bits}

  - title: Votes and barriers
    defaults: {cuda: "9.0"}
    functions:
      - name: __{mode}_sync
        args: {mask: u32, predicate: s32}
        calls: __nvvm_vote_{mode}_sync
        means:
          - setp.ne.s32 holds, $predicate, 0
          - vote.sync.{mode}.{type} $result, holds, $mask
        variants:
          - {mode: [all, any, uni], returns: s32, type: pred}
          - {mode: ballot, returns: u32, type: b32}
      - {name: __syncwarp, args: {mask: u32}, default-args: {mask: "0xffffffff"}, calls: __nvvm_bar_warp_sync, means: builtin}
      - {name: __barrier_sync, args: {barrier: u32}, calls: __nvvm_barrier_sync}
      - {name: __barrier_sync_count, args: {barrier: u32, threads: u32}, calls: __nvvm_barrier_sync_cnt, means: builtin}
      - {name: __fns, returns: u32, args: {mask: u32, base: u32, offset: s32}, calls: __nvvm_fns}
      - name: __activemask
        returns: u32
        variants:
          - {calls: __nvvm_vote_ballot, operands: [1], until-cuda: "9.2"}
          - {calls: __nvvm_activemask, cuda: "9.2"}

  - title: Warp matches
    about: The SDK builds __match_any_sync and __match_all_sync for every type on these.
    defaults: {cuda: "9.0", returns: u32, means: builtin}
    then-includes: crt/sm_70_rt.hpp
    functions:
      - name: __match{type.bits}_any_sync
        each: {type: [u32, u64]}
        args: {mask: u32, value: <type>}
        calls: __nvvm_match_any_sync_i{type.bits}
        serves: __match_any_sync
      - name: __match{type.bits}_all_sync
        each: {type: [u32, u64]}
        args: {mask: u32, value: <type>, same: s32*}
        calls: __nvvm_match_all_sync_i{type.bits}p
        serves: __match_all_sync

  - title: Warp reductions
    about: The builtins take the value before the mask.
    functions:
      - name: __reduce_{op}_sync
        returns: <type>
        args: {mask: u32, value: <type>}
        operands: [value, mask]
        means: builtin
        cuda: "11.0"
        variants:
          - {op: [min, max], type: s32, calls: "__nvvm_redux_sync_{op}"}
          - {op: [min, max], type: u32, calls: "__nvvm_redux_sync_u{op}"}
          - {op: [add, and, or, xor], type: u32, calls: "__nvvm_redux_sync_{op}"}

  - title: Loads of read-only data
    about: >-
      A structure is loaded by inline PTX. LLVM may split a builtin's vector load into plain loads,
      and those do not go through the read-only cache.
    functions:
      - name: __ldg
        returns: vector(<lanes>) <type>
        args: {ptr: const vector(<lanes>) <type>*}
        needs: sm_32
        effects: none
        ptx: ld.global.nc.{lanes.vector}.{type.ptx}
        variants:
          - {type: [char, s8, u8, s16, u16, s32, u32, long, ulong, s64, u64, f32, f64], calls: "__nvvm_ldg_{type.suffix}"}
          - {type: [char, u8, s16, u16, s32, u32, f32], lanes: [2, 4]}
          - {type: [s64, u64, f64], lanes: 2}

  - title: Loads with a cache hint
    about: Each call is a load of its own, and sees every store before it.
    functions:
      - name: __ld{hint}
        each: {hint: [ca, cg, cs, lu, cv]}
        returns: vector(<lanes>) <type>
        args: {ptr: const vector(<lanes>) <type>*}
        needs: sm_32
        effects: volatile
        ptx: ld.global.{hint}.{lanes.vector}.{type.ptx}
        in-stock-from: "{hint.loads}"
        variants:
          - {type: [char, s8, u8, s16, u16, s32, u32, s64, u64, f32, f64]}
          - {type: long, cast: __long_bits}
          - {type: ulong, cast: __ulong_bits, in-stock-from: 23}
          - {type: [char, u8, s16, u16, s32, u32, f32], lanes: [2, 4]}
          - {type: [s64, u64, f64], lanes: 2}

  - title: Stores with a cache hint
    functions:
      - name: __st{hint}
        each: {hint: [wb, cg, cs, wt]}
        args: {ptr: vector(<lanes>) <type>*, value: vector(<lanes>) <type>}
        needs: sm_32
        effects: volatile
        ptx: st.global.{hint}.{lanes.vector}.{type.ptx}
        in-stock-from: "{hint.stores}"
        variants:
          - {type: [char, s8, u8, s16, u16, s32, u32, s64, u64, f32, f64]}
          - {type: long, cast: __long_bits, in-stock-from: 23}
          - {type: ulong, cast: __ulong_bits, in-stock-from: 23}
          - {type: [char, u8, s16, u16, s32, u32, f32], lanes: [2, 4]}
          - {type: [s64, u64, f64], lanes: 2}

  - title: Funnel shifts
    functions:
      - name: __funnelshift_{kind}
        each: {kind: [l, lc, r, rc]}
        returns: u32
        args: {low: u32, high: u32, count: u32}
        ptx: shf.{kind.direction}.{kind.mode}.b32
        effects: none
        needs: sm_32

  - title: Byte swaps and dot products
    about: The SDK declares these, and leaves their definitions to the compiler.
    defaults: {interposes: extern-c, cuda: "11.0"}
    functions:
      - name: __nv_bswap{type.bits}_impl
        each: {type: [u16, u32, u64]}
        returns: <type>
        args: {value: <type>}
        calls: __builtin_bswap{type.bits}
        serves: __nv_bswap{type.bits}
      - name: __nv_i{op}_{half}_{type.sign}_{type.sign}_impl
        returns: <type>
        args: {a: <type>, b: <type>, c: <type>}
        ptx: "{op}.{half}.{type}.{type}"
        effects: none
        needs: sm_61
        serves: __{op}_{half}
        variants:
          - {op: dp4a, type: [s32, u32]}
          - {op: dp2a, half: [lo, hi], type: [s32, u32]}

  - title: Address spaces
    about: The SDK builds __cvta_generic_to_shared and its like on these.
    defaults: {extern-c: yes, cuda: "11.0"}
    functions:
      - name: __nv_cvta_generic_to_{where}_impl
        each: {where: [global, shared, constant, local]}
        returns: size_t
        args: {ptr: const void*}
        space: "{where}"
        serves: __cvta_generic_to_{where}
      - name: __nv_cvta_{where}_to_generic_impl
        each: {where: [global, shared, constant, local]}
        returns: void*
        args: {address: size_t}
        space: "{where}"
        serves: __cvta_{where}_to_generic
      - {name: __nvvm_get_smem_pointer, returns: cuuint32_t, args: {ptr: void*}, space: shared}

  - title: Asynchronous copies and access properties
    about: An access property is only a hint, so the pointer comes back as it is.
    defaults: {cuda: "11.0"}
    functions:
      - name: __nv_memcpy_async_shared_global_{size}
        each: {size: [4, 8, 16]}
        args: {dst: void*, src: const void*, src_size: u32}
        calls: __nvvm_cp_async_ca_shared_global_{size}
      - {name: __nv_associate_access_property, returns: void*, args: {ptr: const void*, property: u64}, space: generic, needs: sm_80}

  - title: Clusters
    defaults: {cuda: "11.0", needs: sm_90}
    functions:
      - {name: __isCtaShared, returns: u32, args: {ptr: const void*}, calls: __nvvm_isspacep_shared}
      - {name: __isClusterShared, returns: u32, args: {ptr: const void*}, calls: __nvvm_isspacep_shared_cluster}
      - {name: __cluster_map_shared_rank, returns: void*, args: {ptr: const void*, rank: u32}, calls: __nvvm_mapa}
      - {name: __cluster_query_shared_rank, returns: u32, args: {ptr: const void*}, calls: __nvvm_getctarank}
      - {name: __clusterDimIsSpecified, returns: u32, calls: __nvvm_is_explicit_cluster}
      - name: __{name}
        each: {name: [clusterDim, clusterRelativeBlockIdx, clusterGridDimInClusters, clusterIdx]}
        returns: dim3
        calls: ["__nvvm_read_ptx_sreg_{name.sreg}_x", "__nvvm_read_ptx_sreg_{name.sreg}_y", "__nvvm_read_ptx_sreg_{name.sreg}_z"]
      - {name: __clusterRelativeBlockRank, returns: u32, calls: __nvvm_read_ptx_sreg_cluster_ctarank}
      - {name: __clusterSizeInBlocks, returns: u32, calls: __nvvm_read_ptx_sreg_cluster_nctarank}
      - {name: "__cluster_barrier_{step}", each: {step: [arrive, arrive_relaxed, wait]}, calls: "__nvvm_barrier_cluster_{step}"}
      - {name: __threadfence_cluster, calls: __nvvm_fence_sc_cluster}

  - title: Atomic addition of vectors
    about: Each element is added atomically, and the vector as a whole is not.
    functions:
      - name: atomicAdd_{scope}
        each: {scope: [~, block, system], lanes: [2, 4]}
        returns: vector(<lanes>) f32
        args: {ptr: vector(<lanes>) f32*, value: vector(<lanes>) f32}
        ptx: atom.{scope.ptx}.add.{lanes.vector}.f32
        effects: volatile
        needs: sm_90
        cuda: "11.0"

  - title: Packed single-precision arithmetic
    defaults: {returns: vector(2) f32, effects: none, needs: sm_100, cuda: "12.8", in-stock-from: never}
    functions:
      - name: __f{op}2_{rounding}
        each: {op: [add, mul], rounding: [rn, rz, rd, ru]}
        args: {a: vector(2) f32, b: vector(2) f32}
        ptx: "{op}.{rounding.ptx}.f32x2"
      - name: __ffma2_{rounding}
        each: {rounding: [rn, rz, rd, ru]}
        args: {a: vector(2) f32, b: vector(2) f32, c: vector(2) f32}
        ptx: fma.{rounding.ptx}.f32x2

  - title: Conversions and arithmetic that clang's other headers lack
    about: The SDK declares the conversions with a default rounding mode, and clang reads only their definitions.
    defaults: {cuda: "11.0", in-stock-from: never}
    functions:
      - {name: __tanhf, returns: f32, args: {x: f32}, ptx: tanh.approx.f32, effects: none, needs: sm_75}
      - {name: "d{op}", each: {op: [add, mul]}, returns: f64, args: {a: f64, b: f64}, calls: "__nvvm_{op}_rn_d"}
      - {name: dsub, returns: f64, args: {a: f64, b: f64}, ptx: sub.rn.f64, effects: none}
      - name: double2{name}
        returns: <type>
        args: {value: f64}
        calls: __nvvm_d2{type.suffix}_rz
        variants: [{name: int, type: s32}, {name: uint, type: u32}, {name: ll, type: s64}, {name: ull, type: u64}]
      - name: "{name}2double"
        returns: f64
        args: {value: <type>}
        calls: __nvvm_{type.suffix}2d_rn
        variants: [{name: int, type: s32}, {name: uint, type: u32}, {name: ll, type: s64}, {name: ull, type: u64}]
      - {name: float2double, returns: f64, args: {value: f32}, ptx: cvt.f64.f32, effects: none}

  - title: Square root
    about: >-
      The square root in libdevice is approximate unless the compiler asks it not to be, which clang does not do.
      With this definition libdevice's is not linked, and sqrtf is correctly rounded except under
      -ffast-math. Unlike __builtin_sqrtf, this builtin is no library call under -fmath-errno.
    functions:
      - {name: __nv_sqrtf, returns: f32, args: {x: f32}, calls: __builtin_elementwise_sqrt, interposes: extern-c, serves: sqrtf}

  - title: Unsigned atomic minimum and maximum with a scope
    about: Clang's own call builtins that compare as signed.
    functions:
      - name: atomic{op}_{scope}
        each: {op: [Min, Max], scope: [block, system], type: [u32, u64]}
        returns: <type>
        args: {ptr: <type>*, value: <type>}
        ptx: atom.{scope.ptx}.{op.ptx}.{type}
        effects: volatile
        needs: sm_60
        interposes: static
