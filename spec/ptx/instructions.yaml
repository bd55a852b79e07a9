# What the PTX ISA says of each instruction: its effects, its operands and their legal constants.
# No entry can contradict this table. docs/isa-table.md explains its keys and its operand syntax.
format: 2

# What a word adds to any opcode that has it, whether it is written or is the default.
modifiers:
  sync aligned: {effects: convergent}
  # `cc` writes the carry flag, which is no operand.
  cc: {effects: volatile}
  # LLVM keeps two accesses in order only if they may write, so these count as writes.
  volatile cv relaxed: {effects: volatile, memory: [reads, writes]}
  release: {effects: volatile, memory: [reads, writes, elsewhere]}
  # A fence between proxies, or a restricted one, does not show other threads' plain stores.
  acquire acq_rel sc: {effects: [volatile, barrier], memory: [reads, writes, elsewhere], unless: [proxy, sync_restrict]}
  async mmio: {memory: elsewhere}
  min max: {by-sign: yes}

# A key is a regular expression. The value of a `volatile` register changes while a thread runs.
registers:
  # The first row that matches holds. `values` are those of the newest targets.
  '%tid\.[xy]': {type: u32, values: 0..1023, within-launch-bounds: yes}
  '%tid\.z': {type: u32, values: 0..63, within-launch-bounds: yes}
  '%ntid\.[xy]': {type: u32, values: 1..1024, within-launch-bounds: yes}
  '%ntid\.z': {type: u32, values: 1..64, within-launch-bounds: yes}
  '%(ctaid|clusterid)\.x': {type: u32, values: 0..2147483646}
  '%(ctaid|clusterid)\.[yz]': {type: u32, values: 0..65534}
  '%n(ctaid|clusterid)\.x': {type: u32, values: 1..2147483647}
  '%n(ctaid|clusterid)\.[yz]': {type: u32, values: 1..65535}
  '%laneid': {type: u32, values: 0..31}
  WARP_SZ: {type: u32, values: 32}
  '%n?(tid|ctaid|clusterid)\.[xyzw]|%cluster_n?ctaid\.[xyzw]|%cluster_n?ctarank': {type: u32}
  '%nwarpid|%nsmid|%lanemask_(eq|le|lt|ge|gt)': {type: u32}
  '%(total|aggr|dynamic)_smem_size': {type: u32}
  '%envreg[0-9]+|%reserved_smem_offset\w+': {type: b32}
  '%gridid|%current_graph_exec': {type: u64}
  '%is_explicit_cluster': {type: pred}
  '%smid|%warpid|%clock|%clock_hi|%globaltimer_(lo|hi)|%pm[0-7]': {type: u32, effects: volatile}
  '%clock64|%globaltimer|%pm[0-7]_64': {type: u64, effects: volatile}

# What an operand's name stands for, unless the instruction's `where` says otherwise.
operands:
  d: out first
  p: out pred
  a: last
  b: last
  c: last
  addr: pointer alias ptr|address|barrier|bar|mbar
  dst: pointer alias dst_mem|to
  src: const pointer alias src_mem|from
  mbar: pointer alias barrier|bar|smem_bar
  size: u32
  membermask: u32 alias mask
  cache_policy: u64 if L2::cache_hint alias policy|hint
  cta_mask: u16 if multicast::cluster alias mask|blocks
  byte_mask: u16 if cp_mask
  n: constant u32 in 0..2147483647 alias pending
  tensor_map: const generic pointer alias map
  tensor_coords: 1|2|3|4|5 x s32 alias at|coords|coordinates
  im2col_info: 1|2|3 x u16 if im2col alias offsets
  override_address: global pointer if override::global_address alias address
  override_size: 1|2|3|4|5 x u16 if override::global_dim|override::global_dim_stride alias sizes
  override_lower_stride: 1|2|3|4 x u32 if override::global_dim_stride alias low_strides
  override_upper_stride: u16 if override::global_dim_stride alias high_strides
  endpoint: u32 alias le_id|src_le_id|dst_le_id
  data_offset: u64 alias offset|src_data_off|dst_data_off
  counter_offset: u64 if counted::bytes alias counter|dst_counter_off
  taddr: tensor pointer alias address
  d_tmem: tensor pointer alias d
  a_tmem: tensor pointer alias a|a_address
  a_desc: u64 alias a|a_descriptor
  b_desc: u64 alias b|b_descriptor
  idesc: u32 alias instruction
  sp_meta_tmem: tensor pointer if sp alias metadata
  enable_input_d: pred alias accumulate
  imm_half_splitoff: constant u32 in 0..2147483647 if 16x32bx2 alias half_offset

# A key lists opcodes by their mnemonic and any of their other words. Each fact comes from the
# matching row with the most words that gives it.
instructions:
  # Arithmetic, logic and comparisons.
  abs neg not cnot brev rcp sqrt rsqrt sin cos lg2 ex2 tanh: {effects: none, operands: "d, a"}
  add sub mul mul24 div rem and or xor copysign: {effects: none, operands: "d, a, b"}
  mad mad24 fma sad clmad: {effects: none, operands: "d, a, b, c", where: {c: first}}
  add sub: {where: {b: first}}
  mul.wide mad.wide: {where: {d: out wide, c: wide}}
  min max: {effects: none, operands: ["d, a, b", "d, a, b, c"]}
  addc subc: {effects: volatile, operands: "d, a, b"}
  madc: {effects: volatile, operands: "d, a, b, c"}
  popc clz bfind: {effects: none, operands: "d, a", where: {d: out u32}}
  fns: {effects: none, operands: "d, mask, base, offset", where: {mask: u32, base: u32, offset: s32}}
  bfe:
    effects: none
    operands: d, a, b, c
    where: {a: last alias value, b: u32 alias start|pos|position, c: u32 alias length|len}
  bfi:
    effects: none
    operands: f, a, b, c, d
    where: {f: out last, a: last alias field, b: last alias into|base, c: u32 alias start|pos|position, d: u32 alias length|len}
  szext shl shr: {effects: none, operands: "d, a, b", where: {a: last alias value, b: u32 alias bits|count|amount}}
  bmsk: {effects: none, operands: "d, a, b", where: {a: u32 alias start|pos|position, b: u32 alias width|length}}
  shf: {effects: none, operands: "d, a, b, c", where: {a: last alias low|lo, b: last alias high|hi, c: u32 alias bits|count|amount}}
  prmt: {effects: none, operands: "d, a, b, c", where: {c: last alias selector}}
  dp4a dp2a: {effects: none, operands: "d, a, b, c", where: {a: first, c: first}}
  dp4a.s32 dp2a.s32: {where: {d: out s32, c: s32}}
  lop3:
    effects: none
    operands: d, a, b, c, imm_lut
    where: {imm_lut: constant u32 in 0..255 alias table|lut}
  lop3.and lop3.or: {operands: "d|p, a, b, c, imm_lut, q", where: {q: pred}}
  testp: {effects: none, operands: "p, a"}
  set: {effects: none, operands: "d, a, b, c", where: {c: pred if and|or|xor}}
  setp: {effects: none, operands: "p|q, a, b, c", where: {q: optional out pred, c: pred if and|or|xor}}
  selp: {effects: none, operands: "d, a, b, c", where: {c: pred}}
  slct: {effects: none, operands: "d, a, b, c", where: {a: first, b: first}}
  vadd vsub vabsdiff vmin vmax vshl vshr vmad vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2 vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4:
    {effects: none, operands: "d, a, b, c", where: {a: second, c: optional first}}
  vset vset2 vset4: {effects: none, operands: "d, a, b, c", where: {d: out u32, a: first, c: optional u32}}
  # These give other results for `.s32` than for `.u32`, so a builtin's C types must have that sign.
  abs min max mul mad mul24 mad24 sad div rem shr bfe bfind szext dp4a dp2a setp cvt: {by-sign: yes}

  # Moves and conversions.
  mov: {effects: none, operands: "d, a"}
  cvt:
    effects: none
    operands: ["d, a, rbits, scale_factor", "d, a, b, rbits, scale_factor", "d, values, rbits"]
    where: {a: last alias high|hi, b: last alias low|lo, values: 4 x last, rbits: u32 if rs, scale_factor: u16 if scaled alias scales}
  cvt.pack:
    operands: d, a, b, c
    where: {d: out u32, a: second alias high|hi, b: second alias low|lo, c: u32 if b32 alias rest}
  cvta: {effects: none, operands: "d, a"}
  isspacep: {effects: none, operands: "p, a", where: {a: const generic pointer}}
  mapa: {effects: none, operands: "d, a, b", where: {a: last alias address|ptr, b: u32 alias rank|block}}
  getctarank: {effects: none, operands: "d, a", where: {d: out u32}}
  createpolicy: {effects: none, operands: "d, access_property", where: {access_property: u64}}
  createpolicy.fractional: {operands: ["d, fraction", d], where: {fraction: f32}}
  createpolicy.range:
    operands: d, [a], primary_size, total_size
    where: {a: const pointer alias start, primary_size: u32, total_size: u32}

  # Loads, stores and atomics.
  ld ldu:
    effects: none
    memory: reads
    operands: d, [a], cache_policy
    where: {d: out vector last, a: const pointer alias from|ptr|address}
  st red:
    effects: side-effect
    operands: "[a], b, cache_policy"
    where: {a: pointer alias to|ptr|address, b: vector last alias value}
  st: {memory: writes}
  red: {memory: [reads, writes]}
  st.async red.async: {operands: "[a], b, [mbar]", where: {mbar: "pointer if mbarrier::complete_tx alias barrier|bar"}}
  st.bulk: {operands: "[a], size, initval", where: {size: u64, initval: constant u64 in 0}}
  atom:
    effects: [volatile, side-effect]
    memory: [reads, writes]
    operands: d, [a], b, cache_policy
    where: {d: out vector last, a: pointer alias ptr|address, b: vector last alias value}
  atom.cas: {operands: "d, [a], b, c", where: {b: last alias expected|compare, c: last alias value|desired}}
  multimem:
    effects: side-effect
    memory: [reads, writes, elsewhere]
    operands: "[a], b"
    where: {a: pointer alias to, b: vector last alias value}
  multimem.st: {memory: [writes, elsewhere]}
  # Another device may store between two loads.
  multimem.ld_reduce:
    effects: volatile
    memory: [reads, elsewhere]
    operands: d, [a]
    where: {d: out vector last, a: const pointer alias from}
  multimem.cp: {operands: "[dst], [src], size, byte_mask"}
  prefetch prefetchu: {effects: side-effect, memory: [reads, elsewhere], operands: "[a]", where: {a: const pointer}}
  applypriority: {effects: side-effect, memory: [reads, writes, elsewhere]}
  discard: {effects: side-effect, memory: [writes, elsewhere]}
  applypriority discard: {operands: "[a], size", where: {a: pointer alias ptr, size: constant u32 in 128}}
  applypriority.bulk: {where: {size: u32}}
  stacksave: {effects: volatile, operands: d}
  stackrestore: {effects: side-effect, operands: a}
  alloca: {effects: [volatile, side-effect], operands: "d, size, imm_align", where: {size: last, imm_align: optional constant u32}}

  # Asynchronous copies.
  cp fabric tensormap clusterlaunchcontrol: {effects: side-effect, memory: [reads, writes, elsewhere]}
  cp.async.ca cp.async.cg: {operands: "[dst], [src], cp_size, src_size, cache_policy", where: {src_size: optional u32 alias source_size}}
  cp.async.ca: {where: {cp_size: constant u32 in 4|8|16}}
  cp.async.cg: {where: {cp_size: constant u32 in 16}}
  cp.async.commit_group cp.async.bulk.commit_group: {operands: none}
  cp.async.wait_all: {effects: [side-effect, barrier], operands: none}
  cp.async.wait_group cp.async.bulk.wait_group: {effects: [side-effect, barrier], operands: n}
  cp.async.mbarrier.arrive: {operands: "[addr]"}
  cp.async.bulk:
    operands: "[dst], [src], size, ignore_bytes_left, ignore_bytes_right, [mbar], cta_mask, cache_policy, byte_mask"
    where:
      mbar: pointer if mbarrier::complete_tx alias barrier|bar|smem_bar
      ignore_bytes_left: u32 if ignore_oob alias ignored_left
      ignore_bytes_right: u32 if ignore_oob alias ignored_right
  cp.async.bulk.prefetch: {operands: "[src], size, cache_policy"}
  cp.async.bulk.tensor:
    operands: >-
      [dst], [tensor_map, override_address, override_size, override_lower_stride, override_upper_stride, tensor_coords],
      [mbar], im2col_info, cta_mask, cache_policy
  cp.async.bulk.tensor.bulk_group:
    operands: >-
      [tensor_map, override_address, override_size, override_lower_stride, override_upper_stride, tensor_coords],
      [src], cache_policy
    where: {src: const shared pointer alias src_mem|from}
  cp.async.bulk.prefetch.tensor:
    operands: >-
      [tensor_map, override_address, override_size, override_lower_stride, override_upper_stride, tensor_coords],
      im2col_info, cache_policy
  cp.async.bulk.multicast::cluster::32b mbarrier.multicast::cluster::32b tcgen05.multicast::cluster::32b:
    where: {cta_mask: u32 alias mask|blocks}
  tensormap.replace:
    operands: "[addr], ord, new_val"
    where:
      ord: constant u32 in 0..4 if box_dim|global_dim|global_stride|element_stride alias ordinal
      new_val: last alias value
  tensormap.replace.elemtype tensormap.replace.interleave_layout tensormap.replace.swizzle_mode tensormap.replace.swizzle_atomicity tensormap.replace.fill_mode:
    where: {new_val: constant u32 alias value}
  tensormap.cp_fenceproxy: {operands: "[dst], [src], size", where: {size: constant u32 in 128}}
  clusterlaunchcontrol.try_cancel: {operands: "[addr], [mbar]", where: {addr: pointer alias response}}
  clusterlaunchcontrol.query_cancel:
    {effects: none, memory: none, operands: "d, response", where: {d: out vector first, response: b128}}
  fabric.submit: {operands: none}
  fabric.wait: {effects: [side-effect, barrier], operands: [none, n]}
  fabric.try_get fabric.try_pullred:
    operands: "[dst], [endpoint, data_offset], size, [mbar], cache_policy, membermask"
    where: {membermask: constant u32 in 4294967295 if sync}
  fabric.try_put fabric.try_red:
    operands: "[endpoint, data_offset, counter_offset], [src], size, [mbar], cache_policy, byte_mask"
  fabric.try_atom: {operands: "[endpoint, data_offset], [dst], [src], [mbar], cache_policy"}
  fabric.try_get.tensor:
    operands: >-
      [dst], [tensor_map, endpoint, data_offset, override_size, override_lower_stride, override_upper_stride, tensor_coords],
      [mbar], cache_policy
  fabric.try_put.tensor fabric.try_red.tensor:
    operands: >-
      [tensor_map, endpoint, data_offset, counter_offset, override_size, override_lower_stride, override_upper_stride, tensor_coords],
      [src], size, [mbar], cache_policy

  # Textures and surfaces, through handles.
  tex tld4 txq suld suq: {effects: none, memory: [reads, elsewhere]}
  tex tld4:
    operands: d|p, [handle, coordinates], lod, dpdx, dpdy
    where:
      d: out vector first
      p: optional out pred
      handle: u64
      coordinates: 1|2|4 x last
      lod: last if level
      dpdx: 1|2|4 x f32 if grad
      dpdy: 1|2|4 x f32 if grad
  # The first coordinate of an array is an integer, whatever the type of the others.
  tex.a1d tex.a2d tex.acube tex.a2dms tld4.a2d tld4.acube: {where: {coordinates: 2|4 x b32}}
  txq suq: {operands: "d, [handle], lod", where: {handle: u64, lod: s32 if level}}
  istypep: {effects: none, operands: "p, handle", where: {handle: u64}}
  suld: {operands: "d, [handle, coordinates]", where: {d: out 1|2|4 x last, handle: u64, coordinates: 1|2|4 x s32}}
  sust: {memory: [writes, elsewhere], where: {value: 1|2|4 x last}}
  sured: {memory: [reads, writes, elsewhere], where: {value: last}}
  sust sured: {effects: side-effect, operands: "[handle, coordinates], value", where: {handle: u64, coordinates: 1|2|4 x s32}}

  # Warps. With `.sync` a lane waits for the others, so a call must stay if its result is unused.
  shfl:
    effects: convergent
    operands: d|p, a, b, c, membermask
    where: {p: optional out pred, a: last alias value, b: u32 alias lane|offset|delta, c: u32 alias clamp, membermask: u32 if sync alias mask}
  vote: {effects: convergent, operands: "d, a, membermask", where: {a: pred alias predicate, membermask: u32 if sync alias mask}}
  shfl.sync vote.sync match redux elect: {effects: [convergent, side-effect]}
  match: {operands: "d|p, a, membermask", where: {d: out u32, p: out pred if all, a: last alias value}}
  redux: {operands: "d, src, membermask", where: {src: last alias value}}
  elect: {operands: "d|p, membermask", where: {d: out u32}}
  activemask: {effects: [convergent, volatile], operands: d}

  # Barriers and fences.
  bar barrier:
    effects: [convergent, side-effect, barrier]
    memory: [reads, writes, elsewhere]
    operands: a, b
    where: {a: u32 in 0..15 alias id|barrier, b: optional u32 alias threads|count}
  bar.arrive barrier.arrive: {effects: [convergent, side-effect]}
  bar.red barrier.red: {operands: "d, a, b, c", where: {c: pred alias predicate}}
  bar.warp: {operands: membermask}
  barrier.cluster: {operands: none}
  membar: {effects: [side-effect, barrier], memory: [reads, writes, elsewhere], operands: none}
  membar.proxy: {effects: side-effect}
  fence griddepcontrol: {effects: side-effect, memory: [reads, writes, elsewhere], operands: none}
  fence.proxy.tensormap::generic.acquire:
    {operands: "[addr], size", where: {addr: const generic pointer alias map, size: constant u32 in 128}}
  griddepcontrol.wait: {effects: [side-effect, barrier]}
  mbarrier: {effects: side-effect, memory: [reads, writes, elsewhere], operands: "[addr]"}
  mbarrier.init: {operands: "[addr], count", where: {count: u32}}
  mbarrier.arrive mbarrier.arrive_drop:
    effects: [volatile, side-effect]
    operands: state, [addr], count, cta_mask
    where: {state: out u64, count: optional u32 alias tx_count|bytes}
  mbarrier.arrive.shared::cluster mbarrier.arrive_drop.shared::cluster: {operands: "_, [addr], count, cta_mask"}
  mbarrier.expect_tx mbarrier.complete_tx: {operands: "[addr], tx_count, cta_mask", where: {tx_count: u32 alias bytes|count}}
  mbarrier.test_wait mbarrier.try_wait:
    effects: volatile
    operands: p|report_seen, report_value, [addr], state, suspend_time_hint
    where:
      report_seen: optional out pred if phase_type
      report_value: optional out u8 if phase_type
      state: u64 alias token
      suspend_time_hint: optional u32 if try_wait alias nanoseconds|time_limit|timeout
  mbarrier.test_wait.parity mbarrier.try_wait.parity:
    operands: p|report_seen, report_value, [addr], phase_parity, suspend_time_hint
    where: {phase_parity: u32 alias parity|phase}
  mbarrier.check_layout: {effects: volatile, operands: "p, [addr]"}
  mbarrier.pending_count: {effects: none, memory: none, operands: "d, state", where: {d: out u32, state: u64}}

  # Matrices. How many registers a fragment has follows from the shape, and ptxas knows it.
  ldmatrix wmma.load: {effects: convergent, memory: reads}
  stmatrix wmma.store: {effects: [convergent, side-effect], memory: writes}
  ldmatrix: {operands: "r, [p]", where: {r: out 1|2|4 x b32, p: const pointer}}
  stmatrix: {operands: "[p], r", where: {p: pointer alias row, r: 1|2|4 x b32}}
  movmatrix: {effects: convergent, operands: "d, a", where: {d: out b32, a: b32}}
  wmma.load: {operands: ["r, [p], stride", "r, [p]"], where: {r: out 1|2|4|8 x packed last, p: const pointer, stride: u32 alias ldm}}
  wmma.store: {operands: ["[p], r, stride", "[p], r"], where: {p: pointer, r: 2|4|8 x packed last, stride: u32 alias ldm}}
  mma wmma.mma:
    effects: convergent
    operands: d, a, b, c, e, f, scale_a, scale_a_ids, scale_b, scale_b_ids
    where:
      d: out 2|4|8 x packed first
      a: 1|2|4|8 x b32
      b: 1|2|4|8 x b32
      c: 2|4|8 x packed last
      e: b32 if sp alias metadata
      f: constant u32 in 0..3 if sp alias selector
      scale_a: b32 if block_scale
      scale_a_ids: 2 x u16 if block_scale
      scale_b: b32 if block_scale
      scale_b_ids: 2 x u16 if block_scale
  mma.block_scale: {where: {c: 4 x f32}}
  mma.f64 wmma.mma.f64: {where: {a: 1|2|4|8 x f64, b: 1|2|4 x f64}}
  wgmma: {effects: [convergent, side-effect], memory: [reads, writes, elsewhere], operands: none}
  wgmma.wait_group: {operands: n}
  wgmma.mma_async:
    operands:
      - d, a_desc, b_desc, sp_meta, sp_sel, scale_d, imm_scale_a, imm_scale_b, imm_trans_a, imm_trans_b
      - d, a, b_desc, sp_meta, sp_sel, scale_d, imm_scale_a, imm_scale_b, imm_trans_b
      - d, a_desc, b_desc, sp_meta, sp_sel, scale_d, imm_scale_a, imm_scale_b
      - d, a, b_desc, sp_meta, sp_sel, scale_d, imm_scale_a, imm_scale_b
    where:
      d: inout 2..128 step 2 x packed first
      a: 4 x b32
      sp_meta: b32 if sp alias metadata
      sp_sel: constant u32 in 0..1 if sp alias selector
      scale_d: pred alias accumulate
      imm_scale_a: constant s32 in -1|1 if f16|f32 alias scale_a
      imm_scale_b: constant s32 in -1|1 if f16|f32 alias scale_b
      imm_trans_a: constant u32 in 0..1 if f16|bf16 alias transpose_a
      imm_trans_b: constant u32 in 0..1 if f16|bf16 alias transpose_b

  # Tensor memory.
  tcgen05: {effects: side-effect, memory: [reads, writes, elsewhere], operands: none}
  tcgen05.alloc: {operands: "[dst], n_cols", where: {n_cols: u32 alias columns}}
  tcgen05.dealloc: {operands: "taddr, n_cols", where: {taddr: u32 alias address, n_cols: u32 alias columns}}
  tcgen05.commit: {operands: "[mbar], cta_mask"}
  tcgen05.shift: {operands: "[taddr]"}
  tcgen05.cp: {operands: "[taddr], s_desc", where: {s_desc: u64}}
  # A load is asynchronous, as are the writes of other warps, so two loads may differ.
  tcgen05.ld:
    effects: volatile
    memory: [reads, elsewhere]
    operands: r, redval, [taddr], imm_half_splitoff
    where: {r: out 1|2|4|8|16|32|64|128 x last, redval: out last if red}
  tcgen05.ld.spcompress:
    operands: mdata, cdata, redval, [taddr]
    where: {mdata: out 1|2|4 x b32, cdata: out 2|4|8|16|32|64 x f32, redval: out f32 if red}
  tcgen05.st:
    memory: [writes, elsewhere]
    operands: "[taddr], imm_half_splitoff, r"
    where: {r: 1|2|4|8|16|32|64|128 x b32}
  tcgen05.mma:
    operands:
      - "[d_tmem], a_desc, b_desc, [sp_meta_tmem], idesc, disable_output_lane, enable_input_d, scale_input_d"
      - "[d_tmem], [a_tmem], b_desc, [sp_meta_tmem], idesc, disable_output_lane, enable_input_d, scale_input_d"
    where: {disable_output_lane: optional 4|8 x b32, scale_input_d: optional constant u32 in 0..15 alias scale}
  tcgen05.mma.block_scale:
    operands:
      - "[d_tmem], a_desc, b_desc, [sp_meta_tmem], idesc, [scale_a_tmem], [scale_b_tmem], enable_input_d"
      - "[d_tmem], [a_tmem], b_desc, [sp_meta_tmem], idesc, [scale_a_tmem], [scale_b_tmem], enable_input_d"
    where: {scale_a_tmem: tensor pointer alias scale_a, scale_b_tmem: tensor pointer alias scale_b}
  tcgen05.mma.ws:
    operands:
      - "[d_tmem], a_desc, b_desc, [sp_meta_tmem], idesc, enable_input_d, zero_column_mask_desc"
      - "[d_tmem], [a_tmem], b_desc, [sp_meta_tmem], idesc, enable_input_d, zero_column_mask_desc"
    where: {zero_column_mask_desc: optional u64}

  # Control of the thread.
  exit trap brkpt: {effects: side-effect, operands: none}
  nanosleep: {effects: side-effect, operands: t, where: {t: u32}}
  pmevent: {effects: side-effect, operands: a, where: {a: constant u32 in 0..15}}
  pmevent.mask: {where: {a: constant u32 in 0..65535 alias mask}}
  setmaxnreg:
    {effects: side-effect, operands: imm_reg_count, where: {imm_reg_count: constant u32 in 24..256 step 8 alias registers}}
  bra brx ret: {effects: side-effect}
  call: {effects: [convergent, volatile, side-effect, barrier], memory: [reads, writes, elsewhere]}
