# The instructions up to PTX 9.0 that clang and the other three overlays have no builtin for.
# Where LLVM has a sound intrinsic, that is exposed. The rest are inline assembly.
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
# how an opcode spells a word that a name cannot.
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
  v2: {count: 2}
  v4: {count: 4}
  v8: {count: 8}
  x1: {count: 1}
  x2: {count: 2}
  x4: {count: 4}
  x8: {count: 8}
  x16: {count: 16}
  x32: {count: 32}
  x64: {count: 64}
  x128: {count: 128}
  L1_evict_unchanged: {qualifier: "L1::evict_unchanged"}
  L1_evict_first: {qualifier: "L1::evict_first"}
  L1_evict_last: {qualifier: "L1::evict_last"}
  L1_no_allocate: {qualifier: "L1::no_allocate"}
  L2_evict_normal: {qualifier: "L2::evict_normal"}
  L2_evict_unchanged: {qualifier: "L2::evict_unchanged"}
  L2_evict_first: {qualifier: "L2::evict_first"}
  L2_evict_last: {qualifier: "L2::evict_last"}
  L2_cache_hint: {qualifier: "L2::cache_hint"}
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
      - {vector: v4, type: b64, l2: [~, L2_evict_first, L2_evict_last], needs: [sm_100, ptx88]}
      - {operator: [ca, cg, cs], l1: ~, hint: ~, type: [b8, b16, b32, b64, b128]}
      - {operator: [ca, cg, cs], l1: ~, hint: ~, vector: v4, type: b32}
      - {operator: [lu, cv], nc: ~, l1: ~, hint: ~, type: [b8, b16, b32, b64, b128]}
      - {operator: [lu, cv], nc: ~, l1: ~, hint: ~, vector: v4, type: b32}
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
      - {vector: v4, type: b64, l2: [~, L2_evict_first, L2_evict_last], needs: [sm_100, ptx88]}
      - {operator: [wb, cg, cs, wt], l1: ~, hint: ~, type: [b8, b16, b32, b64, b128]}
      - {operator: [wb, cg, cs, wt], l1: ~, hint: ~, vector: v4, type: b32}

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
      # A store moves bits, so f32 stands for every type in a vector.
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

  # On a byte, ptxas wants a register of 8 bits, which LLVM does not have.
  - name: __nvvm_{access}_async_{mmio}_release_{scope}_global_{op}_{type}
    args: {to: void*, value: <type.carrier>}
    lower: {operands: to as global void*}
    ptx: "{access}.async.{mmio}.release.{scope}.global.{op}.{type}"
    effects: side-effect
    needs: [sm_100, ptx87]
    variants:
      - {access: st, scope: [gpu, sys], type: [b16, b32, b64]}
      - {access: st, mmio: mmio, scope: sys, type: [b16, b32, b64]}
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
    intrinsic: llvm.nvvm.ldmatrix.sync.aligned.{shape}.{tiles}.{trans}.{type}.{from}
    args: {d: out <tiles.count> of s32, row: const shared void*}
    overload: row
    ptx: ldmatrix.sync.aligned.{shape}.{tiles}.{trans}.shared.{type}.{from}
    operands: in-order
    effects: convergent
    each: {tiles: [x1, x2, x4]}
    variants:
      - {shape: m8n8, trans: [~, trans], type: b16, needs: [sm_75, ptx65]}
      - {shape: m8n16, type: b8x16, from: [b6x16_p32, b4x16_p64], needs: [sm_100f|sm_101f|sm_120f, ptx86]}

  - name: __nvvm_stmatrix_sync_aligned_{shape}_{tiles}_{trans}_shared_{type}
    intrinsic: llvm.nvvm.stmatrix.sync.aligned.{shape}.{tiles}.{trans}.{type}
    args: {row: shared void*, d: in <tiles.count> of s32}
    overload: row
    ptx: stmatrix.sync.aligned.{shape}.{tiles}.{trans}.shared.{type}
    operands: in-order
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

rules:
  - {when: {type: b128}, needs: [sm_70, ptx83]}
  - {when: {hint: L2_cache_hint}, needs: [sm_80, ptx74]}
  - {when: {l1: [L1_evict_unchanged, L1_evict_first, L1_evict_last, L1_no_allocate]}, needs: [sm_70, ptx74]}
