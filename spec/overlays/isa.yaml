# The instructions up to PTX 9.5 that clang and the other three overlays have no builtin for.
# Where LLVM has a sound intrinsic, that is exposed. The rest are inline assembly.
# A release gets the builtins for which it has a target, or for which an overlay gives it one.
format: 2
family: isa
title: Instructions that LLVM has no intrinsic for
defaults: {lower: {as: asm}, if-available: yes}

expose: [{first: sm_20..sm_89, but: [mma, matrix_moves, wmma]}]

override:
  # Their neighbours in clang's table are allowed on SMs that lack shfl.sync.
  - {match: __nvvm_shfl_sync_*_(i32p|f32p), isa-gate: [sm_30, ptx60]}
  # Clang's own builtins on a barrier then take an unsigned one too, as the new ones do.
  - {match: __nvvm_mbarrier_(init|inval|arrive|arrive_drop|test_wait)(|_shared), checked: yes}
  - {match: __nvvm_mbarrier_arrive(|_drop)_noComplete(|_shared), checked: yes}
  - {match: __nvvm_cp_async_mbarrier_arrive(|_noinc)(|_shared), checked: yes}

# `carrier` is the C type that holds a type of PTX, `count` the length of a vector, and `qualifier`
# how an opcode spells a word that a name cannot. `passed-in` is the address space of the pointer
# that a builtin takes for a state space, and `adds` has the operands that a word brings with it.
words:
  b8: {carrier: u8}
  b16: {carrier: u16}
  b32: {carrier: u32}
  b64: {carrier: u64}
  b128: {carrier: u128}
  f16x2: {carrier: u32}
  bf16x2: {carrier: u32}
  e4m3x4: {carrier: u32}
  e5m2x4: {carrier: u32}
  f32x2: {carrier: u64}
  u8x4: {carrier: u32}
  s8x4: {carrier: u32}
  u16x2: {carrier: u32}
  s16x2: {carrier: u32}
  e2m1x2: {carrier: u8}
  e2m3x2: {carrier: u16}
  e3m2x2: {carrier: u16}
  e4m3x2: {carrier: u16}
  e5m2x2: {carrier: u16}
  s2f6x2: {carrier: u16}
  global: {passed-in: ~}
  shared_cta: {qualifier: "shared::cta", passed-in: shared}
  shared_cluster: {qualifier: "shared::cluster", passed-in: cluster}
  v2: {count: 2}
  v4: {count: 4}
  v8: {count: 8}
  x1: {count: 1, doubled: 2}
  x2: {count: 2, doubled: 4}
  x4: {count: 4, kept: 2, metadata-words: 1}
  x8: {count: 8, kept: 4, metadata-words: 1}
  x16: {count: 16, kept: 8, metadata-words: 1}
  x32: {count: 32, kept: 16, metadata-words: 1}
  x64: {count: 64, kept: 32, metadata-words: 2}
  x128: {count: 128, kept: 64, metadata-words: 4}
  L1_evict_unchanged: {qualifier: "L1::evict_unchanged"}
  L1_evict_first: {qualifier: "L1::evict_first"}
  L1_evict_last: {qualifier: "L1::evict_last"}
  L1_no_allocate: {qualifier: "L1::no_allocate"}
  L2_evict_normal: {qualifier: "L2::evict_normal"}
  L2_evict_unchanged: {qualifier: "L2::evict_unchanged"}
  L2_evict_first: {qualifier: "L2::evict_first"}
  L2_evict_last: {qualifier: "L2::evict_last", adds: ~}
  L2_cache_hint: {qualifier: "L2::cache_hint", adds: ", $policy"}
  L2_64B: {qualifier: "L2::64B"}
  L2_128B: {qualifier: "L2::128B"}
  L2_256B: {qualifier: "L2::256B"}
  acc_f16: {qualifier: "acc::f16"}
  acc_f32: {qualifier: "acc::f32"}
  scale_vec_1X: {qualifier: "scale_vec::1X"}
  scale_vec_2X: {qualifier: "scale_vec::2X"}
  scale_vec_4X: {qualifier: "scale_vec::4X"}
  tile_gather4: {qualifier: "tile::gather4"}
  and_popc: {qualifier: and.popc}
  nan: {qualifier: NaN}
  ld: {ordered: acquire}
  st: {ordered: release}
  scaled: {qualifier: "scaled::n2::ue8m0"}
  tile_scatter4: {qualifier: "tile::scatter4"}
  multicast32: {qualifier: "multicast::cluster::32b", passed-in: cluster}
  sp_ordered_metadata: {qualifier: "sp::ordered_metadata", adds: ", $metadata, $selector"}
  primary: {adds: "|$has_report"}
  conditional: {adds: ~}
  cp_mask: {adds: ", $byte_mask"}
  counted: {qualifier: "counted::bytes", adds: ", $counter"}
  arrive_expect_tx: {qualifier: arrive.expect_tx}
  arrive_drop_expect_tx: {qualifier: arrive_drop.expect_tx}
  timed: {adds: ", $nanoseconds"}
  report_value: {adds: ", $report"}
  after_a: {qualifier: "sync_restrict::shared::read::mma::a"}
  # What an mbarrier is told of the data that a copy brings.
  report_disabled: {qualifier: "mbarrier::report::disabled"}
  report_8: {qualifier: "mbarrier::report::validity::per_16bytes::8"}
  report_80: {qualifier: "mbarrier::report::validity::per_16bytes::80"}
  report_8000: {qualifier: "mbarrier::report::validity::per_16bytes::8000"}
  report_80000000: {qualifier: "mbarrier::report::validity::per_16bytes::80000000"}
  report_ff: {qualifier: "mbarrier::report::validity::per_element::ff"}
  # The fields of a tensor map that one copy replaces. Each replaces at least its address.
  override_address: {qualifier: "override::global_address", address: ", $address", adds: ~}
  override_dim: {qualifier: "override::global_address.override::global_dim", address: ", $address", adds: ", $sizes"}
  override_dim_stride:
    qualifier: "override::global_address.override::global_dim_stride"
    address: ", $address"
    adds: ", $sizes, $low_strides, $high_strides"
  1d: {rank: 1}
  2d: {rank: 2, strides: 1}
  3d: {rank: 3, strides: 2}
  4d: {rank: 4, strides: 3}
  5d: {rank: 5, strides: 4}

builtins:
  # Warpgroup matrix multiplication. B is a descriptor of shared memory, and so is A in the `ss`
  # form; in the `rs` form A is in registers. Each of the four warps holds 16 of the 64 rows.
  - name: __nvvm_wgmma_mma_async_m64n{n}k{k}_{satfinite}_{d}_{a}_{b}_{op}_{form}
    args: {d: inout D of <d>, a_descriptor: u64 if <form> is ss, a: in A of <a> if <form> is rs, b_descriptor: u64, accumulate: pred}
    ptx: wgmma.mma_async.sync.aligned.m64n{n}k{k}.{satfinite}.{d}.{a}.{b}.{op.qualifier}
    effects: [convergent, side-effect]
    needs: [sm_90a, ptx80]
    each:
      form: [ss, rs]
      n: [8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128,
          136, 144, 152, 160, 168, 176, 184, 192, 200, 208, 216, 224, 232, 240, 248, 256]
    variants:
      - {k: 16, a: f16, b: f16, d: [f16, f32], shape: "m16n{n}k{k}"}
      - {k: 16, a: bf16, b: bf16, d: f32, shape: "m16n{n}k{k}"}
      - {k: 8, a: tf32, b: tf32, d: f32, shape: "m16n{n}k{k}"}
      - {k: 32, a: [e4m3, e5m2], b: [e4m3, e5m2], d: [f16, f32], shape: "m16n{n}k{k}"}
      - {k: 32, a: [s8, u8], b: [s8, u8], d: s32, satfinite: [~, satfinite], shape: "m16n{n}k{k}",
         n: [8, 16, 24, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256]}
      - {k: 256, a: b1, b: b1, d: s32, op: and_popc, shape: "m16n{n}k{k}",
         n: [8, 16, 24, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256]}
    rules:
      - {when: {d: [f16, f32]}, immediates: {scale_a: -1|1, scale_b: -1|1}}
      - {when: {a: [f16, bf16], form: rs}, immediates: {scale_a: -1|1, scale_b: -1|1, transpose_b: 0..1}}
      - {when: {a: [f16, bf16], form: ss}, immediates: {scale_a: -1|1, scale_b: -1|1, transpose_a: 0..1, transpose_b: 0..1}}
      - {when: {a: s8, b: u8}, needs: ptx84}
      - {when: {a: u8, b: s8}, needs: ptx84}

  - name: __nvvm_wgmma_mma_async_sp_m64n{n}k{k}_{satfinite}_{d}_{a}_{b}_{form}
    args: {d: inout D of <d>, a_descriptor: u64 if <form> is ss, a: in A of <a> if <form> is rs, b_descriptor: u64,
           metadata: u32, selector: s32, accumulate: pred}
    fragments: {arrangement: {A: sparse}}
    immediates: {selector: 0}
    ptx: wgmma.mma_async.sp.sync.aligned.m64n{n}k{k}.{satfinite}.{d}.{a}.{b}
    effects: [convergent, side-effect]
    needs: [sm_90a, ptx82]
    each:
      form: [ss, rs]
      n: [8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128,
          136, 144, 152, 160, 168, 176, 184, 192, 200, 208, 216, 224, 232, 240, 248, 256]
    variants:
      - {k: 32, a: f16, b: f16, d: [f16, f32], shape: "m16n{n}k{k}"}
      - {k: 32, a: bf16, b: bf16, d: f32, shape: "m16n{n}k{k}"}
      - {k: 16, a: tf32, b: tf32, d: f32, shape: "m16n{n}k{k}"}
      - {k: 64, a: [e4m3, e5m2], b: [e4m3, e5m2], d: [f16, f32], shape: "m16n{n}k{k}"}
      - {k: 64, a: [s8, u8], b: [s8, u8], d: s32, satfinite: [~, satfinite], shape: "m16n{n}k{k}",
         n: [8, 16, 24, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256]}
    rules:
      - {when: {a: [e4m3, e5m2]}, immediates: {selector: 0, scale_a: -1|1, scale_b: -1|1}}
      - {when: {a: tf32}, immediates: {selector: 0..1, scale_a: -1|1, scale_b: -1|1}}
      - {when: {a: [f16, bf16], form: rs}, immediates: {selector: 0..1, scale_a: -1|1, scale_b: -1|1, transpose_b: 0..1}}
      - {when: {a: [f16, bf16], form: ss}, immediates: {selector: 0..1, scale_a: -1|1, scale_b: -1|1, transpose_a: 0..1, transpose_b: 0..1}}
      - {when: {a: s8, b: u8}, needs: ptx84}
      - {when: {a: u8, b: s8}, needs: ptx84}

  # LLVM takes a result of wgmma to be ready at once, and may move a use of it above the wait, or
  # what sets it below the fence. It moves neither across this copy of a register to itself.
  - name: __nvvm_wgmma_pin_{type}
    args: {value: inout <type>*}
    ptx: mov.b32 $value, $value
    effects: [volatile, side-effect]
    variants:
      - {type: [f32, s32]}

  # Loads and stores of global memory, with hints to the caches.
  - name: __nvvm_ld_global_{operator}_{nc}_{l1}_{l2}_{hint}_{prefetch}_{vector}_{type}
    returns: vector(<vector.count>) <type.carrier>
    args: {from: const void*, policy: u64 if <hint>}
    lower: {operands: from as const global void*}
    ptx: ld.global.{operator}.{nc}.{l1.qualifier}.{l2.qualifier}.{hint.qualifier}.{prefetch.qualifier}.{vector}.{type}
    effects: none
    each: {nc: [~, nc], hint: [~, L2_cache_hint], l1: [~, L1_evict_unchanged, L1_evict_first, L1_evict_last, L1_no_allocate]}
    variants:
      - {type: [b8, b16, b32, b64, b128], prefetch: [~, L2_64B, L2_128B, L2_256B]}
      - {vector: v4, type: b32, prefetch: [~, L2_64B, L2_128B, L2_256B]}
      - {vector: v2, type: [b32, b64], prefetch: [~, L2_128B, L2_256B]}
      - {vector: v4, type: s32, prefetch: [~, L2_256B]}
      - {vector: v4, type: b64, l2: [~, L2_evict_first, L2_evict_last], needs: [sm_100, ptx88]}
      - {vector: v8, type: b32, needs: [sm_100, ptx88]}
      - {operator: [ca, cg, cs], l1: ~, hint: ~, type: [b8, b16, b32, b64, b128]}
      - {operator: [ca, cg, cs], l1: ~, hint: ~, vector: [v2, v4], type: b32}
      - {operator: [lu, cv], nc: ~, l1: ~, hint: ~, type: [b8, b16, b32, b64, b128]}
      - {operator: [lu, cv], nc: ~, l1: ~, hint: ~, vector: [v2, v4], type: b32}
    rules:
      - {when: {nc: nc}, needs: sm_32}
      - {when: {operator: cv}, effects: volatile}
      - {when: {prefetch: [L2_64B, L2_128B]}, needs: [sm_75, ptx74]}
      - {when: {prefetch: L2_256B}, needs: [sm_80, ptx74]}

  - name: __nvvm_st_global_{operator}_{l1}_{l2}_{hint}_{vector}_{type}
    args: {to: void*, value: vector(<vector.count>) <type.carrier>, policy: u64 if <hint>}
    lower: {operands: to as global void*}
    ptx: st.global.{operator}.{l1.qualifier}.{l2.qualifier}.{hint.qualifier}.{vector}.{type}
    effects: side-effect
    each: {hint: [~, L2_cache_hint], l1: [~, L1_evict_unchanged, L1_evict_first, L1_evict_last, L1_no_allocate]}
    variants:
      - {type: [b8, b16, b32, b64, b128]}
      - {vector: v4, type: b32}
      - {vector: v2, type: [b32, b64]}
      - {vector: v4, type: b64, l2: [~, L2_evict_first, L2_evict_last], needs: [sm_100, ptx88]}
      - {vector: v8, type: b32, needs: [sm_100, ptx88]}
      - {operator: [wb, cg, cs, wt], l1: ~, hint: ~, type: [b8, b16, b32, b64, b128]}
      - {operator: [wb, cg, cs, wt], l1: ~, hint: ~, vector: [v2, v4], type: b32}

  # Loads and stores that are volatile, or have an order and a scope. A weak one is an ordinary
  # access that LLVM neither splits nor joins with another.
  - name: __nvvm_{access}_{mmio}_{order}_{scope}_{space}_{l1}_{vector}_{type}
    ptx: "{access}.{mmio}.{order}.{scope}.{space.qualifier}.{l1.qualifier}.{vector}.{type}"
    each: {access: [ld, st]}
    variants:
      - {order: weak, space: [~, shared, shared_cluster], type: [b8, b16, b32, b64, b128]}
      - {order: weak, space: [~, shared, shared_cluster], vector: v2, type: [b32, b64]}
      - {order: weak, space: [~, shared, shared_cluster], vector: v4, type: b32}
      - {order: volatile, space: [~, global, shared], type: [b8, b16, b32, s32, b64, b128]}
      - {order: volatile, space: [~, global, shared], vector: v2, type: [b32, b64]}
      - {order: volatile, space: [~, global, shared], vector: v4, type: b32}
      - {order: volatile, space: local, type: [b8, b16, b32, b64], needs: ptx91}
      - {mmio: mmio, order: relaxed, scope: sys, space: global, type: [b8, b16, b32, b64], needs: ptx82}
      - {mmio: mmio, order: "{access.ordered}", scope: sys, space: global, type: [b8, b16, b32, b64], needs: ptx93}
      - {order: [relaxed, "{access.ordered}"], scope: [cta, cluster, gpu, sys], space: [~, global], type: [b8, b16, b32, s32, b64, b128]}
      - {order: [relaxed, "{access.ordered}"], scope: [cta, cluster, gpu, sys], space: [~, global], vector: v2, type: [b32, b64]}
      - {order: [relaxed, "{access.ordered}"], scope: [cta, cluster, gpu, sys], space: [~, global], vector: v4, type: b32}
      - {order: [relaxed, "{access.ordered}"], scope: [cta, cluster], space: [shared, shared_cluster], type: [b32, b64]}
      - {order: [relaxed, "{access.ordered}"], scope: [gpu, sys], space: global, l1: L1_no_allocate, type: [b8, b16, b32, b64]}
      - {order: [relaxed, "{access.ordered}"], scope: [gpu, sys], space: global, l1: L1_no_allocate, vector: v4, type: b32}
    rules:
      - when: {access: ld}
        returns: vector(<vector.count>) <type.carrier>
        args: {address: const <space.passed-in> void*}
        effects: volatile
      - when: {access: st}
        args: {address: <space.passed-in> void*, value: vector(<vector.count>) <type.carrier>}
        effects: side-effect
      - {when: {space: global}, lower: {operands: address as global void*}}
      - {when: {access: ld, order: weak}, effects: none}
      - {when: {order: acquire}, effects: [volatile, barrier]}
      - {when: {order: [weak, relaxed, acquire, release]}, needs: [sm_70, ptx60]}
      - {when: {scope: cluster}, needs: [sm_90, ptx78]}
      - {when: {space: shared_cluster}, needs: [sm_90, ptx78]}
      - {when: {scope: sys, type: b128}, needs: ptx84}

  # Atomics with an order and a scope. `red` is `atom` with no result, and cannot acquire.
  - name: __nvvm_{access}_{order}_{scope}_{space}_{op}_{type}
    args: {address: <space.passed-in> <type.carrier>*, expected: <type.carrier> if <op> is cas, value: <type.carrier>}
    ptx: "{access}.{order}.{scope}.{space.qualifier}.{op}.{noftz}.{type}"
    effects: side-effect
    needs: [sm_70, ptx60]
    each: {access: atom, order: [relaxed, acquire, release, acq_rel], scope: [cta, cluster, gpu, sys], space: [~, global]}
    variants:
      - {op: add, type: [u32, u64, f32, f64]}
      - {op: add, noftz: noftz, type: [f16x2, bf16x2]}
      - {op: [min, max], type: [u32, s32, u64, s64]}
      - {op: [inc, dec], type: u32}
      - {op: [and, or, xor], type: [b32, b64]}
      - {op: [exch, cas], type: [b32, b64, b128]}
      - {scope: [cta, cluster], space: [shared, shared_cluster], op: add, type: [u32, u64]}
      - {scope: [cta, cluster], space: [shared, shared_cluster], op: [exch, cas], type: [b32, b64]}
      - {access: red, order: [relaxed, release], op: add, type: [u32, u64, f32, f64]}
      - {access: red, order: [relaxed, release], op: add, noftz: noftz, type: [f16x2, bf16x2]}
      - {access: red, order: [relaxed, release], op: [min, max], type: [u32, s32, u64, s64]}
      - {access: red, order: [relaxed, release], op: [inc, dec], type: u32}
      - {access: red, order: [relaxed, release], op: [and, or, xor], type: [b32, b64]}
      - {access: red, order: [relaxed, release], scope: [cta, cluster], space: [shared, shared_cluster], op: add, type: [u32, u64]}
    rules:
      - {when: {access: atom}, returns: <type.carrier>, effects: [volatile, side-effect]}
      - {when: {order: [acquire, acq_rel]}, effects: [volatile, side-effect, barrier]}
      - {when: {space: global}, lower: {operands: address as global void*}}
      - {when: {scope: cluster}, needs: [sm_90, ptx78]}
      - {when: {space: shared_cluster}, needs: [sm_90, ptx78]}
      - {when: {type: f16x2}, needs: ptx62}
      - {when: {type: [bf16x2, b128]}, needs: [sm_90, ptx78]}
      - {when: {scope: sys, type: b128}, needs: ptx84}

  # clang has these copies without their hints. The `s` forms copy `source_size` bytes, and fill the rest with zeros.
  - name: __nvvm_cp_async_{operator}_shared_global_{hint}_{prefetch}_{size}_{partial}
    args: {dst: shared void*, src: const global void*, source_size: u32 if <partial>, policy: u64 if <hint>}
    ptx: cp.async.{operator}.shared.global.{hint.qualifier}.{prefetch.qualifier} [$dst], [$src], {size}{hint.adds}
    effects: side-effect
    needs: [sm_80, ptx74]
    each: {partial: [~, s], hint: [~, L2_cache_hint], prefetch: [L2_64B, L2_128B, L2_256B]}
    variants:
      - {operator: ca, size: [4, 8, 16]}
      - {operator: cg, size: 16}
      - {operator: ca, size: [4, 8, 16], hint: L2_cache_hint, prefetch: ~}
      - {operator: cg, size: 16, hint: L2_cache_hint, prefetch: ~}
    rules:
      - when: {partial: s}
        ptx: cp.async.{operator}.shared.global.{hint.qualifier}.{prefetch.qualifier} [$dst], [$src], {size}, $source_size{hint.adds}

  # LLVM selects its intrinsics for these only from sm_90.
  - name: __nvvm_{op}_{space}_{level}
    args: {ptr: const <space> void*}
    ptx: "{op}.{space}.{level.qualifier}"
    effects: side-effect
    variants:
      - {op: prefetch, space: [~, global, local], level: [L1, L2]}
      - {op: prefetchu, level: L1}
      - {op: prefetch, space: global, level: [L2_evict_last, L2_evict_normal], needs: [sm_80, ptx74]}

  # These make the `policy` that an instruction with L2_cache_hint takes.
  - name: __nvvm_createpolicy_{how}_{primary}_{secondary}
    returns: u64
    effects: none
    needs: [sm_80, ptx74]
    each: {primary: [L2_evict_last, L2_evict_normal, L2_evict_first, L2_evict_unchanged], secondary: [~, L2_evict_first]}
    variants:
      - {how: fractional, args: {fraction: f32}, ptx: "createpolicy.fractional.{primary.qualifier}.{secondary.qualifier}.b64"}
      - how: range
        args: {start: const void*, primary_size: u32, total_size: u32}
        ptx: createpolicy.range.{primary.qualifier}.{secondary.qualifier}.b64
      - {how: cvt, primary: ~, secondary: ~, args: {access_property: u64}, ptx: createpolicy.cvt.L2.b64}

  # One address that stands for memory on several devices.
  - name: __nvvm_multimem_ld_reduce_{order}_{scope}_{op}_{precision}_{vector}_{type}
    returns: vector(<vector.count>) <type.carrier>
    args: {from: const void*}
    lower: {operands: from as const global void*}
    ptx: multimem.ld_reduce.{order}.{scope}.global.{op}.{precision.qualifier}.{vector}.{type}
    effects: volatile
    needs: [sm_90, ptx81]
    each: {order: [relaxed, acquire], scope: [cta, cluster, gpu, sys]}
    variants:
      - {op: [min, max], type: [u32, s32, u64, s64]}
      - {op: add, type: [u32, s32, u64, f64]}
      - {op: [and, or, xor], type: [b32, b64]}
      - {op: add, vector: [~, v2, v4], type: f32}
      - {op: [min, max, add], vector: [~, v2, v4], type: [f16x2, bf16x2, e4m3x4, e5m2x4]}
      - {op: add, precision: acc_f32, vector: [~, v2, v4], type: [f16x2, bf16x2], needs: ptx82}
      - {op: add, precision: acc_f16, vector: [~, v2, v4], type: [e4m3x4, e5m2x4]}
      - {order: weak, scope: ~, op: [min, max], type: [u32, s32, u64, s64]}
      - {order: weak, scope: ~, op: add, type: [u32, s32, u64, f64]}
      - {order: weak, scope: ~, op: [and, or, xor], type: [b32, b64]}
      - {order: weak, scope: ~, op: add, vector: [~, v2, v4], type: f32}
      - {order: weak, scope: ~, op: [min, max, add], vector: [~, v2, v4], type: [f16x2, bf16x2, e4m3x4, e5m2x4]}
      - {order: weak, scope: ~, op: add, precision: acc_f32, vector: [~, v2, v4], type: [f16x2, bf16x2], needs: ptx82}
      - {order: weak, scope: ~, op: add, precision: acc_f16, vector: [~, v2, v4], type: [e4m3x4, e5m2x4]}
    rules:
      - {when: {order: acquire}, effects: [volatile, barrier]}
      - {when: {type: [e4m3x4, e5m2x4]}, needs: [sm_100f|sm_101f|sm_120a|sm_121a, ptx86]}

  - name: __nvvm_multimem_{access}_{order}_{scope}_{op}_{vector}_{type}
    args: {to: void*, value: vector(<vector.count>) <type.carrier>}
    lower: {operands: to as global void*}
    ptx: multimem.{access}.{order}.{scope}.global.{op}.{vector}.{type}
    effects: side-effect
    needs: [sm_90, ptx81]
    each: {order: [relaxed, release], scope: [cta, cluster, gpu, sys]}
    variants:
      # A store moves bits, so f32 stands for every type in a vector, and b32 for every word.
      - {access: st, type: [b32, b64]}
      - {access: st, vector: [v2, v4], type: f32}
      - {access: st, order: weak, scope: ~, type: [b32, b64]}
      - {access: st, order: weak, scope: ~, vector: [v2, v4], type: f32}
      - {access: red, op: [min, max], type: [u32, s32, u64, s64]}
      - {access: red, op: add, type: [u32, s32, u64, f64]}
      - {access: red, op: [and, or, xor], type: [b32, b64]}
      - {access: red, op: add, vector: [~, v2, v4], type: [f32, f16x2, bf16x2]}

  # A store or a reduction in another block's shared memory, whose bytes a barrier there counts.
  - name: __nvvm_red_async_{op}_{type}
    args: {to: cluster void*, value: <type.carrier>, barrier: cluster int64_t*}
    ptx: red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.{op}.{type}
    effects: side-effect
    needs: [sm_90, ptx81]
    variants:
      - {op: [inc, dec], type: u32}
      - {op: [min, max], type: [u32, s32]}
      - {op: [and, or, xor], type: b32}
      - {op: add, type: [u32, s32, u64]}

  - name: __nvvm_st_async_{vector}_{type}
    args: {to: cluster void*, value: vector(<vector.count>) <type.carrier>, barrier: cluster int64_t*}
    ptx: st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.{vector}.{type}
    effects: side-effect
    needs: [sm_90, ptx81]
    variants:
      - {vector: [~, v2], type: [b32, b64]}
      - {vector: v4, type: b32}
      - {type: b128, needs: ptx92}

  - name: __nvvm_{access}_async_{mmio}_release_{scope}_global_{op}_{type}
    args: {to: void*, value: <type.carrier>}
    lower: {operands: to as global void*}
    ptx: "{access}.async.{mmio}.release.{scope}.global.{op}.{type}"
    effects: side-effect
    needs: [sm_100, ptx87]
    variants:
      - {access: st, scope: [gpu, sys], type: [b8, b16, b32, b64]}
      - {access: st, mmio: mmio, scope: sys, type: [b8, b16, b32, b64]}
      - {access: red, scope: [gpu, sys], op: add, type: [u32, s32, u64, s64]}
      - {access: red, mmio: mmio, scope: sys, op: add, type: [u32, s32, u64, s64]}

  # Bulk reductions of shared memory into another block's, and into global memory.
  - name: __nvvm_cp_reduce_async_bulk_shared_cluster_{op}_{type}
    args: {dst: cluster void*, src: const shared void*, size: u32, barrier: cluster int64_t*}
    ptx: cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.{op}.{type}
    effects: side-effect
    needs: [sm_90, ptx80]
    variants:
      - {op: [inc, dec], type: u32}
      - {op: [min, max], type: [u32, s32]}
      - {op: [and, or, xor], type: b32}
      - {op: add, type: [u32, s32, u64]}

  - name: __nvvm_cp_reduce_async_bulk_global_{hint}_{op}_{type}
    args: {dst: global void*, src: const shared void*, size: u32, policy: u64 if <hint>}
    ptx: cp.reduce.async.bulk.global.shared::cta.bulk_group.{hint.qualifier}.{op}.{noftz}.{type}
    effects: side-effect
    needs: [sm_90, ptx80]
    each: {hint: [~, L2_cache_hint]}
    variants:
      - {op: [inc, dec], type: u32}
      - {op: [min, max], type: [u32, s32, u64, s64, f16, bf16]}
      - {op: [and, or, xor], type: [b32, b64]}
      - {op: add, type: [u32, s32, u64, f32, f64]}
      - {op: add, noftz: noftz, type: [f16, bf16]}

  # A tensor copy into this block's memory, whose barrier may be in the other block of a pair.
  - name: __nvvm_cp_async_bulk_tensor_g2s_cta_{mode}_{dims}_{hint}_cg{group}
    args: {dst: shared void*, barrier: cluster int64_t*, map: const void*, at: in <coordinates> of s32, policy: u64 if <hint>}
    ptx: cp.async.bulk.tensor.{dims}.shared::cta.global.{mode.qualifier}.mbarrier::complete_tx::bytes.cta_group::{group} [$dst], [$map, $at], [$barrier]
    effects: side-effect
    needs: [sm_100f|sm_101f, ptx86]
    each: {group: [1, 2], hint: [~, L2_cache_hint]}
    variants:
      - {mode: tile, coordinates: [1, 2, 3, 4, 5], dims: "{coordinates}d"}
      - {mode: tile_gather4, coordinates: 5, dims: 2d}
    rules:
      - when: {hint: L2_cache_hint}
        ptx: cp.async.bulk.tensor.{dims}.shared::cta.global.{mode.qualifier}.mbarrier::complete_tx::bytes.cta_group::{group}.L2::cache_hint [$dst], [$map, $at], [$barrier], $policy

  - name: __nvvm_clusterlaunchcontrol_query_cancel_get_first_ctaid_v4
    returns: vector(4) u32
    args: {response: u128}
    ptx: clusterlaunchcontrol.query_cancel.get_first_ctaid.v4.b32.b128
    effects: none
    needs: [sm_100, ptx86]

  # The builtins of mma-sync take a generic pointer, which ptxas converts each time.
  - name: __nvvm_ldmatrix_sync_aligned_{shape}_{tiles}_{trans}_shared_{type}_{from}
    args: {d: out <tiles.count> of s32, row: const shared void*}
    ptx: ldmatrix.sync.aligned.{shape}.{tiles}.{trans}.shared.{type}.{from}
    effects: convergent
    each: {tiles: [x1, x2, x4]}
    variants:
      - {shape: m8n8, trans: [~, trans], type: b16, needs: [sm_75, ptx65]}
      - {shape: m8n16, type: b8x16, from: [b6x16_p32, b4x16_p64]}
      - {shape: m16n16, tiles: [x1, x2], trans: trans, type: b8x16, from: [b6x16_p32, b4x16_p64]}
      - {shape: m16n16, tiles: [x1, x2], trans: trans, type: b8}
    rules:
      - {when: {shape: m16n16}, args: {d: out <tiles.doubled> of s32, row: const shared void*}}
      - {when: {type: [b8, b8x16]}, needs: [sm_100f|sm_101f|sm_120f, ptx86]}

  - name: __nvvm_stmatrix_sync_aligned_{shape}_{tiles}_{trans}_shared_{type}
    args: {row: shared void*, d: in <tiles.count> of s32}
    ptx: stmatrix.sync.aligned.{shape}.{tiles}.{trans}.shared.{type}
    effects: [convergent, side-effect]
    each: {tiles: [x1, x2, x4]}
    variants:
      - {shape: m8n8, trans: [~, trans], type: b16, needs: [sm_90, ptx78]}
      - {shape: m16n8, trans: trans, type: b8, needs: [sm_100f|sm_101f|sm_120f, ptx86]}

  # Atomic reductions of a vector, each element on its own.
  - name: __nvvm_red_{scope}_global_{op}_{vector}_{type}
    args: {to: void*, value: vector(<vector.count>) <type.carrier>}
    lower: {operands: to as global void*}
    ptx: red.relaxed.{scope}.global.{op}.{noftz}.{vector}.{type}
    effects: side-effect
    needs: [sm_90, ptx81]
    each: {scope: [cta, cluster, gpu, sys], vector: [v2, v4]}
    variants:
      - {op: add, type: f32}
      - {op: [add, min, max], noftz: noftz, type: [f16x2, bf16x2]}

  # clang has fence.sc.cluster.
  - name: __nvvm_fence_{order}_{scope}
    ptx: fence.{order}.{scope}
    effects: [side-effect, barrier]
    variants:
      - {order: [sc, acq_rel], scope: [cta, gpu, sys], needs: [sm_70, ptx60]}
      - {order: acq_rel, scope: cluster, needs: [sm_90, ptx78]}
      - {order: [acquire, release], scope: [cta, cluster, gpu, sys], needs: [sm_90, ptx86]}

  - name: __nvvm_tensormap_cp_fenceproxy_release_{scope}
    args: {dst: global void*, src: const shared void*}
    immediates: {size: 128}
    ptx: tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.{scope}.sync.aligned
    effects: [convergent, side-effect]
    needs: [sm_90, ptx83]
    variants:
      - {scope: [cta, cluster, gpu, sys]}

  # A load of tensor memory that also returns the least or the greatest of a lane's values.
  - name: __nvvm_tcgen05_ld_red_{tile}_{times}_{op}_{abs}_{nan}_{type}
    returns: <type>
    args: {values: out <times.count> of <type>, address: tensor void*}
    ptx: tcgen05.ld.red.sync.aligned.{tile}.{times}.{op}.{abs}.{nan.qualifier}.{type} $values, $result, [$address]
    effects: [convergent, volatile]
    needs: [sm_101f|sm_103f, ptx88]
    each: {tile: [32x32b, 16x32bx2], times: [x2, x4, x8, x16, x32, x64, x128], op: [min, max]}
    variants:
      - {type: [u32, s32]}
      - {type: f32, abs: [~, abs], nan: [~, nan]}
    rules:
      - when: {tile: 16x32bx2}
        immediates: {half_offset: 0..2147483647}
        ptx: tcgen05.ld.red.sync.aligned.{tile}.{times}.{op}.{abs}.{nan.qualifier}.{type} $values, $result, [$address], $half_offset

  # LLVM has the block16 and block32 spellings of these, which need a later PTX version.
  - name: __nvvm_tcgen05_mma_{sparse}_{home}_{mix}_block_scale_{scales}
    args: {d: tensor void*, a: u64 if <home> is shared, a_address: tensor void* if <home> is tensor, b: u64, instruction: u32, accumulate: pred,
           metadata: tensor void* if <sparse>, scale_a: tensor void*, scale_b: tensor void*}
    immediates: {cta_group: 1..2, collector: {discard: 0, lastuse: 1, fill: 2, use: 3}}
    ptx: tcgen05.mma.{sparse}.cta_group::{cta_group}.kind::{mix}.block_scale.{scales.qualifier}.collector::a::{collector}
    operands: [d, a, a_address, b, metadata, instruction, scale_a, scale_b, accumulate]
    effects: side-effect
    needs: [sm_100a|sm_101a|sm_103a|sm_107a|sm_110a, ptx86]
    each: {sparse: [~, sp], home: [shared, tensor]}
    variants:
      - {mix: mxf8f6f4, scales: scale_vec_1X}
      - {mix: mxf4, scales: scale_vec_2X}
      - {mix: mxf4nvf4, scales: [scale_vec_2X, scale_vec_4X], needs: ptx87}

  # Unlike C's, these shifts are defined for any count.
  - name: __nvvm_{op}_{type}
    returns: <type.carrier>
    args: {value: <type.carrier>, bits: u32}
    ptx: "{op}.{type}"
    effects: none
    variants:
      - {op: [shl, shr], type: [b16, b32, b64]}
      - {op: shr, type: [s16, s32, s64]}

  - name: __nvvm_{op}_{type}
    returns: <type.carrier>
    ptx: "{op}.{type}"
    effects: none
    variants:
      - {op: bfe, type: [u32, s32, u64, s64], args: {value: <type>, start: u32, length: u32}}
      - {op: bfi, type: [b32, b64], args: {field: <type.carrier>, into: <type.carrier>, start: u32, length: u32}}
      - {op: lop3, type: b32, args: {a: u32, b: u32, c: u32}, immediates: {table: 0..255}, needs: [sm_50, ptx43]}

  - name: __nvvm_cvt_pack_sat_{to}
    returns: u32
    effects: none
    needs: [sm_72, ptx65]
    variants:
      - {to: [u16, s16], args: {high: s32, low: s32}, ptx: "cvt.pack.sat.{to}.s32"}
      - {to: [u8, s8, u4, s4, u2, s2], args: {high: s32, low: s32, rest: u32}, ptx: "cvt.pack.sat.{to}.s32.b32"}
    rules:
      - {when: {to: [u4, s4, u2, s2]}, needs: sm_75}

  - name: __nvvm_movmatrix_m8n8_trans_b16
    returns: u32
    args: {tile: u32}
    ptx: movmatrix.sync.aligned.m8n8.trans.b16
    effects: convergent
    needs: [sm_75, ptx78]

  - name: __nvvm_read_ptx_sreg_{register}
    returns: <type>
    ptx: mov.{type} $result, %{register}
    variants:
      - {register: gridid, type: u64, effects: none}
      - {register: clock_hi, type: u32, effects: volatile, needs: ptx50}
      - {register: globaltimer_hi, type: u32, effects: volatile, needs: sm_30}
      - {register: current_graph_exec, type: u64, effects: none, needs: [sm_50, ptx80]}
    rules:
      - {when: {register: gridid}, name: __nvvm_read_ptx_sreg_gridid64, why: "__nvvm_read_ptx_sreg_gridid gives only its low half"}

  # Arithmetic. An f32x2 is two floats in 64 bits, with the first in the low half.
  - name: __nvvm_tanh_approx_{type}
    returns: <type>
    args: [<type>]
    ptx: tanh.approx.{type}
    effects: none
    variants:
      - {type: [f32, f16, f16x2], needs: [sm_75, ptx70]}
      - {type: [bf16, bf16x2], needs: [sm_90, ptx78]}

  - name: __nvvm_{op}_{rounding}_{ftz}_{type}
    returns: <type.carrier>
    args: {a: <type.carrier>, b: <type.carrier>, c: <type.carrier> if <op> is fma}
    ptx: "{op}.{rounding}.{ftz}.{type}"
    effects: none
    needs: [sm_100, ptx86]
    each: {type: f32x2, ftz: [~, ftz]}
    variants:
      # With no rounding, ptxas may fuse a product and a sum.
      - {op: [add, sub, mul], rounding: [~, rn, rz, rm, rp]}
      - {op: fma, rounding: [rn, rz, rm, rp]}

  - name: __nvvm_{op}_{rounding}_{sat}_f32_{type}
    returns: f32
    args: {a: <type>, b: <type> if <op> is fma, c: f32}
    ptx: "{op}.{rounding}.{sat}.f32.{type}"
    effects: none
    needs: [sm_100, ptx86]
    variants:
      - {op: [add, sub, fma], rounding: [rn, rz, rm, rp], sat: [~, sat], type: [f16, bf16]}

  - name: __nvvm_{op}_{half}_{type}
    returns: <type>
    args: [<type>, <type>, <type>]
    ptx: "{op}.{half}.{type}"
    effects: none
    each: {half: [lo, hi]}
    variants:
      - {op: mad, type: [u32, s32, u64, s64]}
      - {op: clmad, type: u64, needs: [sm_80, ptx93]}

  - name: __nvvm_{op}_{clamp}_{type}
    returns: <type.carrier>
    args: {a: <type.carrier>, b: <type.carrier> if <op> is not neg}
    ptx: "{op}.{clamp}.{type}"
    effects: none
    needs: [sm_107f|sm_120f, ptx92]
    variants:
      - {op: [add, sub], clamp: [~, sat], type: [u8x4, s8x4]}
      - {op: add, clamp: sat, type: [u16x2, s16x2, u32]}
      - {op: [min, max], type: [u8x4, s8x4]}
      - {op: [min, max], clamp: relu, type: s8x4}
      - {op: neg, type: s8x4}

  - name: __nvvm_cvt_{rounding}_sat_{to}_{from}
    returns: <to>
    args: [<from>]
    ptx: cvt.{rounding}.sat.{to}.{from}
    effects: none
    variants:
      - {rounding: [rni, rzi], to: [s8, u8], from: [f32, f16]}

  # Conversions to and from a pair of narrow floats. A pair of FP4 values is one byte.
  - name: __nvvm_cvt_{rounding}_satfinite_{relu}_{scaled}_{to}_{from}
    returns: <to.carrier>
    args: {high: f32 if <from> is f32, low: f32 if <from> is f32, pair: <from> if <from> is not f32, scales: u16 if <scaled>}
    ptx: cvt.{rounding}.satfinite.{relu}.{scaled.qualifier}.{to}.{from}
    effects: none
    needs: [sm_100f|sm_101f|sm_120f, ptx86]
    each: {rounding: rn, relu: [~, relu]}
    variants:
      - {to: e2m1x2, from: f32}
      - {to: [e2m1x2, e2m3x2, e3m2x2], from: [f16x2, bf16x2], needs: ptx91}
      - {to: [e4m3x2, e5m2x2], from: bf16x2, needs: ptx91}
      - {to: s2f6x2, from: [f32, bf16x2], scaled: [~, scaled], needs: [sm_100a|sm_103a|sm_107a|sm_110a|sm_120a|sm_121a, ptx91]}
      - {to: [e2m1x2, e2m3x2, e3m2x2, e4m3x2, e5m2x2], from: [f32, f16x2, bf16x2], rounding: rz, needs: [sm_107f, ptx94]}

  - name: __nvvm_cvt_rn_{satfinite}_{relu}_{scaled}_{to}_{from}
    returns: <to>
    args: {pair: <from.carrier>, scales: u16 if <scaled>}
    ptx: cvt.rn.{satfinite}.{relu}.{scaled.qualifier}.{to}.{from}
    effects: none
    needs: [sm_100f|sm_101f|sm_120f, ptx86]
    each: {relu: [~, relu], satfinite: [~, satfinite], scaled: [~, scaled]}
    variants:
      - {to: f16x2, from: e2m1x2, satfinite: ~, scaled: ~}
      - {to: bf16x2, from: [e2m1x2, e2m3x2, e3m2x2, e4m3x2, e5m2x2], needs: ptx92}
      - {to: bf16x2, from: s2f6x2, needs: [sm_100a|sm_103a|sm_107a|sm_110a|sm_120a|sm_121a, ptx91]}

  # clang's __nvvm_mapa_shared_cluster takes a pointer. This takes the 32 bits of a shared address.
  - {name: __nvvm_mapa_shared_cluster_u32, returns: u32, args: {address: u32, block: u32}, ptx: "mapa.shared::cluster.u32", effects: none, needs: [sm_90, ptx78]}

  - name: __nvvm_{op}
    ptx: "{op}"
    effects: side-effect
    variants:
      - {op: [trap, brkpt]}

  # The entries from here on need PTX 9.1 or later.

  - name: __nvvm_mma_{sparse}_block_scale_{shape}_row_col_mxf4nvf4_scale_4x_f32_e2m1_e2m1_f32_ue8m0
    args: {d: out D of f32, a: in A of e2m1, b: in B of e2m1, c: in C of f32, metadata: u32 if <sparse>, selector: s32 if <sparse>,
           scale_a: u32, byte_a: u16, thread_a: u16, scale_b: u32, byte_b: u16, thread_b: u16}
    ptx: mma.{sparse.qualifier}.sync.aligned.{shape}.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue8m0
      $d, $a, $b, $c{sparse.adds}, $scale_a, {{$byte_a, $thread_a}}, $scale_b, {{$byte_b, $thread_b}}
    effects: convergent
    variants:
      - {shape: m16n8k64, needs: [sm_120f, ptx91]}
      - {shape: m16n8k128, sparse: sp_ordered_metadata, immediates: {selector: 0}, fragments: {arrangement: {A: sparse}}, needs: [sm_120a|sm_121a, ptx91]}

  # Bulk copies and reductions of shared memory into that of several devices.
  - name: __nvvm_multimem_cp_async_bulk_{masked}
    args: {dst: global void*, src: const shared void*, size: u32, byte_mask: u16 if <masked>}
    ptx: multimem.cp.async.bulk.global.shared::cta.bulk_group.{masked}
    effects: side-effect
    variants:
      - {needs: [sm_90, ptx91]}
      - {masked: cp_mask, needs: [sm_100, ptx91]}

  - name: __nvvm_multimem_cp_reduce_async_bulk_{op}_{type}
    args: {dst: global void*, src: const shared void*, size: u32}
    ptx: multimem.cp.reduce.async.bulk.global.shared::cta.bulk_group.{op}.{noftz}.{type}
    effects: side-effect
    needs: [sm_90, ptx91]
    variants:
      - {op: [inc, dec], type: u32}
      - {op: [min, max], type: [u32, s32, u64, s64, f16, bf16]}
      - {op: [and, or, xor], type: [b32, b64]}
      - {op: add, type: [u32, s32, u64, f32, f64]}
      - {op: add, noftz: noftz, type: [f16, bf16]}

  - name: __nvvm_multimem_{access}_async_release_{scope}_{op}_{type}
    args: {to: void*, value: <type.carrier>}
    lower: {operands: to as global void*}
    ptx: multimem.{access}.async.release.{scope}.global.{op}.{type}
    effects: side-effect
    needs: [sm_100, ptx93]
    each: {scope: [gpu, sys]}
    variants:
      - {access: st, type: [b32, b64]}
      - {access: red, op: add, type: [u32, s32, u64]}

  # Bulk copies from global memory. `blocks` has a bit for each block that gets the data.
  - name: __nvvm_cp_async_bulk_g2s_cta_{hint}_ignore_oob
    args: {dst: shared void*, src: const global void*, size: u32, ignored_left: u32, ignored_right: u32, barrier: shared int64_t*, policy: u64 if <hint>}
    ptx: cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes.{hint.qualifier}.ignore_oob
    effects: side-effect
    needs: [sm_90, ptx92]
    variants:
      - {hint: [~, L2_cache_hint]}

  - name: __nvvm_cp_async_bulk_g2s_{space}_{multicast}_{report}
    args: {dst: <space.passed-in> void*, src: const global void*, size: u32, barrier: <space.passed-in> int64_t*, blocks: u32 if <multicast>}
    ptx: cp.async.bulk.{space.qualifier}.global.mbarrier::complete_tx::bytes.{multicast.qualifier}.{report.qualifier}
    effects: side-effect
    needs: [sm_107f, ptx94]
    each: {report: [report_8, report_80, report_8000, report_80000000, report_ff]}
    variants:
      - {space: [shared_cta, shared_cluster]}
      - {space: shared_cluster, multicast: multicast32}
      - {space: shared_cluster, multicast: multicast32, report: ~}

  - name: __nvvm_{name}
    args: {src: const global void*, size: u32}
    effects: side-effect
    needs: [sm_107f, ptx94]
    variants:
      - {name: cp_async_bulk_prefetch_L2_evict_last, ptx: "cp.async.bulk.prefetch.L2.global.L2::evict_last"}
      - {name: applypriority_async_bulk_L2_evict_normal, ptx: "applypriority.async.bulk.global.bulk_group.L2::evict_normal"}

  - {name: __nvvm_prefetch_global_L1_32B_valid_addr, args: {ptr: const global void*}, ptx: "prefetch.global.L1::32B.valid_addr", effects: side-effect, needs: [sm_90, ptx94]}

  # Tensor copies that report on their data, reach 32 blocks, or replace fields of their tensor map.
  - name: __nvvm_cp_async_bulk_tensor_g2s_{to}_{mode}_{dims}_{override}_report
    args: {dst: <to.passed-in> void*, barrier: cluster int64_t*, map: const void*, address: const global void* if <override>, sizes: in <dims.rank> of u16 if <sized>,
           low_strides: in <dims.strides> of u32 if <override> is override_dim_stride, high_strides: u16 if <override> is override_dim_stride,
           at: in <coordinates> of s32, blocks: u32 if <to> is multicast32}
    immediates: {cta_group: 1..2, report: {report_disabled: 0, report_8: 1, report_80: 2, report_8000: 3, report_80000000: 4, report_ff: 5}}
    effects: side-effect
    needs: [sm_107f, ptx94]
    each: {to: [shared_cta, multicast32]}
    variants:
      - {dims: [1d, 2d, 3d, 4d, 5d], mode: tile, coordinates: "{dims.rank}", override: [~, override_address]}
      - {dims: 1d, mode: tile, coordinates: 1, override: override_dim, sized: yes}
      - {dims: [2d, 3d, 4d, 5d], mode: tile, coordinates: "{dims.rank}", override: override_dim_stride, sized: yes}
      - {dims: 2d, mode: tile_gather4, coordinates: 5, override: [~, override_address]}
    rules:
      - when: {to: shared_cta}
        ptx: cp.async.bulk.tensor.{dims}.shared::cta.global.{mode.qualifier}.mbarrier::complete_tx::bytes.cta_group::{cta_group}.{report.qualifier}.{override.qualifier}
          [$dst], [$map{override.address}{override.adds}, $at], [$barrier]
      - when: {to: multicast32}
        ptx: cp.async.bulk.tensor.{dims}.shared::cluster.global.{mode.qualifier}.mbarrier::complete_tx::bytes.cta_group::{cta_group}.multicast::cluster::32b.{report.qualifier}.{override.qualifier}
          [$dst], [$map{override.address}{override.adds}, $at], [$barrier], $blocks

  - name: __nvvm_cp_async_bulk_tensor_s2g_{mode}_{dims}_{hint}_{override}
    args: {src: const shared void*, map: const void*, address: global void*, sizes: in <dims.rank> of u16 if <sized>,
           low_strides: in <dims.strides> of u32 if <override> is override_dim_stride, high_strides: u16 if <override> is override_dim_stride,
           at: in <coordinates> of s32, policy: u64 if <hint>}
    ptx: cp.async.bulk.tensor.{dims}.global.shared::cta.{mode.qualifier}.bulk_group.{hint.qualifier}.{override.qualifier}
      [$map, $address{override.adds}, $at], [$src]{hint.adds}
    effects: side-effect
    needs: [sm_107f, ptx94]
    each: {hint: [~, L2_cache_hint]}
    variants:
      - {dims: [1d, 2d, 3d, 4d, 5d], mode: tile, coordinates: "{dims.rank}", override: override_address}
      - {dims: 1d, mode: tile, coordinates: 1, override: override_dim, sized: yes}
      - {dims: [2d, 3d, 4d, 5d], mode: tile, coordinates: "{dims.rank}", override: override_dim_stride, sized: yes}
      - {dims: 2d, mode: tile_scatter4, coordinates: 5, override: override_address}

  - name: __nvvm_cp_reduce_async_bulk_tensor_{op}_{mode}_{dims}_{override}
    args: {src: const shared void*, map: const void*, address: global void*, sizes: in <dims.rank> of u16 if <sized>,
           low_strides: in <dims.strides> of u32 if <override> is override_dim_stride, high_strides: u16 if <override> is override_dim_stride,
           at: in <coordinates> of s32}
    ptx: cp.reduce.async.bulk.tensor.{dims}.global.shared::cta.{op}.{mode}.{override.qualifier}.bulk_group
      [$map, $address{override.adds}, $at], [$src]
    effects: side-effect
    needs: [sm_107f, ptx94]
    each: {op: [add, min, max, inc, dec, and, or, xor]}
    variants:
      - {dims: [1d, 2d, 3d, 4d, 5d], mode: tile, coordinates: "{dims.rank}", override: override_address}
      - {dims: 1d, mode: tile, coordinates: 1, override: override_dim, sized: yes}
      - {dims: [2d, 3d, 4d, 5d], mode: tile, coordinates: "{dims.rank}", override: override_dim_stride, sized: yes}

  - name: __nvvm_cp_async_bulk_tensor_prefetch_{mode}_{dims}_{hint}_{override}
    args: {map: const void*, address: const global void* if <override>, sizes: in <dims.rank> of u16 if <sized>,
           low_strides: in <dims.strides> of u32 if <override> is override_dim_stride, high_strides: u16 if <override> is override_dim_stride,
           at: in <coordinates> of s32, policy: u64 if <hint> is L2_cache_hint}
    ptx: cp.async.bulk.prefetch.tensor.{dims}.L2.global.{mode.qualifier}.{hint.qualifier}.{override.qualifier}
      [$map{override.address}{override.adds}, $at]{hint.adds}
    effects: side-effect
    needs: [sm_107f, ptx94]
    each: {hint: [~, L2_cache_hint, L2_evict_last]}
    variants:
      - {dims: [1d, 2d, 3d, 4d, 5d], mode: tile, coordinates: "{dims.rank}", override: override_address}
      - {dims: 1d, mode: tile, coordinates: 1, override: override_dim, sized: yes}
      - {dims: [2d, 3d, 4d, 5d], mode: tile, coordinates: "{dims.rank}", override: override_dim_stride, sized: yes}
      - {dims: 2d, mode: tile_gather4, coordinates: 5, override: override_address}
      - {dims: [1d, 2d, 3d, 4d, 5d], mode: tile, coordinates: "{dims.rank}", hint: L2_evict_last}
      - {dims: 2d, mode: tile_gather4, coordinates: 5, hint: L2_evict_last}

  # Copies and atomics over the fabric. Remote memory is a logical endpoint and an offset in it.
  - name: __nvvm_fabric_try_get
    args: {dst: shared void*, endpoint: u32, offset: u64, size: u32, barrier: shared int64_t*}
    ptx: fabric.try_get.async.shared::cta.mbarrier::complete_tx::bytes.mbarrier::report::fabric.relaxed.sys.b128
      [$dst], [$endpoint, $offset], $size, [$barrier]
    effects: side-effect
    needs: [sm_100, ptx93]

  - name: __nvvm_fabric_try_put_{multimem}_{counted}_{masked}
    args: {endpoint: u32, offset: u64, counter: u64 if <counted>, src: const shared void*, size: u32, barrier: shared int64_t*, byte_mask: u16 if <masked>}
    ptx: fabric.try_put.async.{multimem}.shared::cta.mbarrier::complete_tx::16B.mbarrier::report::fabric.{counted.qualifier}.{masked}.relaxed.sys.b128
      [$endpoint, $offset{counted.adds}], [$src], $size, [$barrier]{masked.adds}
    effects: side-effect
    needs: [sm_100, ptx93]
    each: {multimem: [~, multimem]}
    variants:
      - {counted: [~, counted]}
      - {masked: cp_mask}

  - name: __nvvm_fabric_try_red_{multimem}_{counted}_{op}_{type}
    args: {endpoint: u32, offset: u64, counter: u64 if <counted>, src: const shared void*, size: u32, barrier: shared int64_t*}
    ptx: fabric.try_red.async.{multimem}.shared::cta.mbarrier::complete_tx::16B.mbarrier::report::fabric.{counted.qualifier}.relaxed.sys.{op}.{type}
      [$endpoint, $offset{counted.adds}], [$src], $size, [$barrier]
    effects: side-effect
    needs: [sm_100, ptx93]
    each: {multimem: [~, multimem], counted: [~, counted]}
    variants:
      - {op: [and, or, xor], type: [b32, b64]}
      - {op: [min, max], type: [u32, s32, u64, s64, f16, bf16]}
      - {op: add, type: [u32, u64, f16, bf16, f32, f64]}

  # The whole warp makes one request.
  - name: __nvvm_fabric_try_pullred_{op}_{precision}_{type}
    args: {dst: shared void*, endpoint: u32, offset: u64, size: u32, barrier: shared int64_t*}
    ptx: fabric.try_pullred.async.multimem.shared::cta.mbarrier::complete_tx::bytes.mbarrier::report::fabric.relaxed.sys.{op}.{precision.qualifier}.{type}.sync
      [$dst], [$endpoint, $offset], $size, [$barrier], 0xFFFFFFFF
    effects: [convergent, side-effect]
    needs: [sm_100, ptx93]
    variants:
      - {op: [and, or, xor], type: [b32, b64]}
      - {op: [min, max], type: [u32, s32, u64, s64, f16, bf16]}
      - {op: add, type: [u32, u64, f16, bf16, f32]}
      - {op: add, precision: acc_f32, type: [f16, bf16], needs: sm_100f|sm_110f|sm_120f}

  - name: __nvvm_fabric_try_atom_{hint}_{op}_{type}
    args: {endpoint: u32, offset: u64, dst: shared void*, src: const shared void*, barrier: shared int64_t*, policy: u64 if <hint>}
    ptx: fabric.try_atom.async.shared::cta.mbarrier::complete_tx::16B.mbarrier::report::fabric.{hint.qualifier}.relaxed.sys.{op}.{type}
      [$endpoint, $offset], [$dst], [$src], [$barrier]{hint.adds}
    effects: side-effect
    needs: [sm_100, ptx94]
    each: {hint: [~, L2_cache_hint]}
    variants:
      - {op: [and, or, xor], type: [b32, b64]}
      - {op: [exch, cas], type: [b32, b64, b128]}
      - {op: [min, max], type: [u32, u64, f16x2, bf16x2]}
      - {op: add, type: [u32, u64, f16x2, bf16x2, f32, f64]}

  - name: __nvvm_fabric_try_get_tensor_{mode}_{dims}_{hint}_{override}
    args: {dst: shared void*, barrier: shared int64_t*, map: const void*, endpoint: u32, offset: u64, sizes: in <dims.rank> of u16 if <sized>,
           low_strides: in <dims.strides> of u32 if <override> is override_dim_stride, high_strides: u16 if <override> is override_dim_stride,
           at: in <coordinates> of s32, policy: u64 if <hint>}
    ptx: fabric.try_get.async.tensor.{dims}.shared::cta.{mode}.mbarrier::complete_tx::bytes.mbarrier::report::fabric.{hint.qualifier}.{override.qualifier}.relaxed.sys.b128
      [$dst], [$map, $endpoint, $offset{override.adds}, $at], [$barrier]{hint.adds}
    effects: side-effect
    needs: [sm_107f, ptx94]
    each: {hint: [~, L2_cache_hint]}
    variants:
      - {dims: [1d, 2d, 3d, 4d, 5d], mode: tile, coordinates: "{dims.rank}", override: override_address}
      - {dims: 1d, mode: tile, coordinates: 1, override: override_dim, sized: yes}
      - {dims: [2d, 3d, 4d, 5d], mode: tile, coordinates: "{dims.rank}", override: override_dim_stride, sized: yes}

  - name: __nvvm_fabric_try_put_tensor_{multimem}_{mode}_{dims}_{counted}_{hint}_{override}
    args: {src: const shared void*, size: u32, barrier: shared int64_t*, map: const void*, endpoint: u32, offset: u64, counter: u64 if <counted>,
           sizes: in <dims.rank> of u16 if <sized>,
           low_strides: in <dims.strides> of u32 if <override> is override_dim_stride, high_strides: u16 if <override> is override_dim_stride,
           at: in <coordinates> of s32, policy: u64 if <hint>}
    ptx: fabric.try_put.async.tensor.{multimem}.{dims}.shared::cta.{mode}.mbarrier::complete_tx::16B.mbarrier::report::fabric.{counted.qualifier}.{hint.qualifier}.{override.qualifier}.relaxed.sys.b128
      [$map, $endpoint, $offset{counted.adds}{override.adds}, $at], [$src], $size, [$barrier]{hint.adds}
    effects: side-effect
    needs: [sm_107f, ptx94]
    each: {multimem: [~, multimem], counted: [~, counted], hint: [~, L2_cache_hint]}
    variants:
      - {dims: [1d, 2d, 3d, 4d, 5d], mode: tile, coordinates: "{dims.rank}", override: override_address}
      - {dims: 1d, mode: tile, coordinates: 1, override: override_dim, sized: yes}
      - {dims: [2d, 3d, 4d, 5d], mode: tile, coordinates: "{dims.rank}", override: override_dim_stride, sized: yes}

  # Submissions to the fabric, and waits until at most `pending` groups still read their sources.
  - name: __nvvm_{name}
    effects: [side-effect, barrier]
    variants:
      - {name: fabric_submit, ptx: fabric.submit, needs: [sm_100, ptx93]}
      - {name: fabric_submit_fetching, ptx: "fabric.submit.op_restrict::fetching", needs: [sm_100, ptx93]}
      - {name: fabric_submit_commit_group, ptx: fabric.submit.commit_group, needs: [sm_100, ptx95]}
      - {name: fabric_wait_reads, ptx: "fabric.wait.sync_restrict::reads", needs: [sm_100, ptx93]}
      - {name: fabric_wait_group_read, ptx: "fabric.wait.sync_restrict::read", immediates: {pending: 0..2147483647}, needs: [sm_100, ptx95]}
      - name: cp_async_bulk_wait_group_proxy_async
        ptx: cp.async.bulk.wait_group.sync_restrict::proxy::async
        immediates: {pending: 0..2147483647}
        needs: [sm_90, ptx95]

  - name: __nvvm_fence_{proxy}_{order}_{scope}
    effects: [side-effect, barrier]
    each: {order: [acquire, release], scope: sys}
    variants:
      - {to: [generic, fabric], proxy: "proxy_{to}_fabric", ptx: "fence.proxy.{to}::fabric.alias.{order}.{scope}", needs: [sm_100, ptx93]}
      - {proxy: proxy_fabric_generic, ptx: "fence.proxy.fabric::generic.alias.{order}.{scope}", needs: [sm_100, ptx93]}
      - {proxy: proxy_alias, ptx: "fence.proxy.alias.{order}.{scope}", needs: [sm_90, ptx94]}
      - {proxy: alias_read, order: release, ptx: "fence.alias.sync_restrict::read.{order}.{scope}", needs: [sm_90, ptx95]}
      - proxy: proxy_async_generic_read
        order: release
        scope: [cta, cluster]
        ptx: fence.proxy.async::generic.{order}.sync_restrict::shared::cluster::read.{scope}
        needs: [sm_90, ptx94]

  # An mbarrier of layout v1 can carry a report from the copies that complete on it.
  - name: __nvvm_mbarrier_{op}_layout_{layout}
    args: {barrier: shared int64_t*, count: u32 if <op> is init}
    needs: [sm_90, ptx93]
    each: {layout: [v0, v1]}
    variants:
      - {op: init, ptx: "mbarrier.init.layout::{layout}.shared.b64", effects: side-effect}
      - {op: check, returns: pred, ptx: "mbarrier.check_layout.layout::{layout}.shared::cta.b64", effects: volatile}

  - name: __nvvm_mbarrier_{op}_{parity}_{phase_type}_{timed}_{reported}_{order}_{scope}
    returns: pred
    args: {has_report: out pred* if <phase_type> is primary, report: out u8* if <reported>, barrier: shared int64_t*,
           state: int64_t if <parity> is ~, phase: u32 if <parity>, nanoseconds: u32 if <timed>}
    ptx: mbarrier.{op}.{parity}.phase_type::{phase_type}.{order}.{scope}.shared::cta.b64
      $result{phase_type.adds}{reported.adds}, [$barrier], {awaited}{timed.adds}
    effects: volatile
    needs: [sm_90, ptx93]
    each: {order: [acquire, relaxed], scope: [cta, cluster]}
    variants:
      - {op: test_wait, phase_type: primary, reported: [~, report_value], awaited: $state}
      - {op: test_wait, phase_type: primary, reported: [~, report_value], parity: parity, awaited: $phase}
      - {op: test_wait, phase_type: conditional, parity: parity, awaited: $phase}
      - {op: try_wait, timed: [~, timed], phase_type: primary, reported: [~, report_value], awaited: $state}
      - {op: try_wait, timed: [~, timed], phase_type: primary, reported: [~, report_value], parity: parity, awaited: $phase}
      - {op: try_wait, timed: [~, timed], phase_type: conditional, parity: parity, awaited: $phase}
    rules:
      - {when: {order: acquire}, effects: [volatile, barrier]}

  - name: __nvvm_mbarrier_{op}_{order}_{scope}_multicast32
    args: {barrier: cluster int64_t*, count: u32, blocks: u32}
    ptx: mbarrier.{op.qualifier}.{order}.{scope}.shared::cluster.multicast::cluster::32b.b64
    effects: side-effect
    needs: [sm_107f, ptx94]
    each: {scope: [cta, cluster]}
    variants:
      - {op: [arrive, arrive_drop, arrive_expect_tx, arrive_drop_expect_tx], order: [relaxed, release]}
      - {op: [expect_tx, complete_tx], order: relaxed}

  - name: __nvvm_tcgen05_{op}_exclusive_cg{group}
    effects: [convergent, side-effect]
    needs: [sm_100f|sm_110f, ptx94]
    each: {group: [1, 2]}
    variants:
      - {op: alloc, args: {address: shared u32*, columns: u32}, ptx: "tcgen05.alloc.exclusive.cta_group::{group}.sync.aligned.shared::cta.b32"}
      - {op: dealloc, args: {address: tensor void*, columns: u32}, ptx: "tcgen05.dealloc.exclusive.cta_group::{group}.sync.aligned.b32"}

  # With `after_a`, the barrier is told once the multiplications have read A from shared memory.
  - name: __nvvm_tcgen05_commit_{early}_{multicast}_cg{group}
    args: {barrier: cluster int64_t*, blocks: u32 if <multicast>}
    ptx: tcgen05.commit.cta_group::{group}.mbarrier::arrive::one.{early.qualifier}.shared::cluster.{multicast.qualifier}.b64
    effects: side-effect
    needs: [sm_107f, ptx94]
    each: {group: [1, 2]}
    variants:
      - {early: after_a, multicast: [~, multicast32]}
      - {multicast: multicast32}

  # A load of tensor memory that keeps two of each four values, and says which in `metadata`.
  - name: __nvvm_tcgen05_ld_{reduces}_spcompress_32x32b_{times}_{op}_{abs}_f32
    args: {metadata: out <times.metadata-words> of u32, values: out <times.kept> of f32, address: tensor void*}
    effects: [convergent, volatile]
    needs: [sm_107a, ptx94]
    each: {times: [x4, x8, x16, x32, x64, x128], op: [min, max], abs: [~, abs]}
    variants:
      - {ptx: "tcgen05.ld.spcompress.sync.aligned.32x32b.{times}.{op}.sp::2:4.{abs}.f32.b2 $metadata, $values, [$address]"}
      - reduces: red
        returns: f32
        ptx: tcgen05.ld.red.spcompress.sync.aligned.32x32b.{times}.{op}.sp::2:4.{abs}.f32.b2 $metadata, $values, $result, [$address]

rules:
  - {when: {type: b128}, needs: [sm_70, ptx83]}
  - {when: {hint: L2_cache_hint}, needs: [sm_80, ptx74]}
  - {when: {l1: [L1_evict_unchanged, L1_evict_first, L1_evict_last, L1_no_allocate]}, needs: [sm_70, ptx74]}
