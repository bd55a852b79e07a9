# What each function of clang's gpuintrin.h means, as PTX. An argument is `$name`, and the result is
# `$result`. A clang is asked only about those that it declares.
format: 2
header: gpuintrin.h
public: {match: "__gpu_*", unless: "*_impl"}

words:
  num_blocks: {sreg: nctaid, beyond: 1}
  block_id: {sreg: ctaid, beyond: 0}
  num_threads: {sreg: ntid, beyond: 1}
  thread_id: {sreg: tid, beyond: 0}
  # The header's uint64_t is an unsigned long.
  ulong: {tag: u64}
  local: {space: shared}
  private: {space: local}
  # Each operation's instruction, and which lanes give a value to the lane that asks.
  minnum: {opcode: min}
  maxnum: {opcode: max}
  lane: {givers: "-1"}
  prefix_scan: {givers: "%lanemask_le"}
  suffix_scan: {givers: "%lanemask_ge"}
  scan: {givers: "%lanemask_le"}

arguments:
  - {match: "__gpu_*", name: mask, values: members}
  - {match: "__gpu_*", name: dimension, values: [-1, 0, 1, 2, 3]}
  - {match: "__gpu_shuffle_*", name: width, values: [8, 16, 32]}
  - {match: "__gpu_shuffle_*", name: index, values: [0, 1, 2, 3, 6, 7]}
  - {match: "__gpu_is_ptr_*", name: pointer, values: any-space}
  # The order of a sum is not promised, so no sum may round.
  - {match: "__gpu_*(sum|add|scan|num)_f(32|64)", name: x, values: small}

functions:
  - name: __gpu_{count}_{axis}
    each: {count: [num_blocks, block_id, num_threads, thread_id], axis: [x, y, z]}
    returns: u32
    means: mov.u32 $result, %{count.sreg}.{axis};

  - name: __gpu_{count}
    each: {count: [num_blocks, block_id, num_threads, thread_id]}
    returns: u32
    args: {dimension: s32}
    means: |
      setp.eq.s32 is_x, $dimension, 0;
      setp.eq.s32 is_y, $dimension, 1;
      setp.eq.s32 is_z, $dimension, 2;
      selp.u32 $result, %{count.sreg}.x, {count.beyond}, is_x;
      selp.u32 $result, %{count.sreg}.y, $result, is_y;
      selp.u32 $result, %{count.sreg}.z, $result, is_z;

  - {name: __gpu_num_lanes, returns: u32, means: "mov.u32 $result, WARP_SZ;"}
  - {name: __gpu_lane_id, returns: u32, means: "mov.u32 $result, %laneid;"}
  - {name: __gpu_lane_mask, returns: ulong, means: "activemask.b32 lanes; cvt.u64.u32 $result, lanes;"}
  - {name: __gpu_sync_threads, means: "bar.sync 0;"}
  - {name: __gpu_sync_lane, args: {mask: ulong}, means: "cvt.u32.u64 lanes, $mask; bar.warp.sync lanes;"}
  - {name: __gpu_thread_suspend, means: "nanosleep.u32 64;"}
  - {name: __gpu_exit, means: "exit;"}

  - name: __gpu_is_ptr_{kind}
    each: {kind: [local, private]}
    returns: pred
    args: {pointer: void*}
    means: isspacep.{kind.space} inside, $pointer; selp.u16 $result, 1, 0, inside;

  - name: __gpu_first_lane_id
    returns: ulong
    args: {mask: ulong}
    means: brev.b64 reversed, $mask; clz.b64 first, reversed; cvt.u64.u32 $result, first;

  - name: __gpu_is_first_in_lane
    returns: pred
    args: {mask: ulong}
    means: |
      brev.b64 reversed, $mask;
      clz.b64 first, reversed;
      setp.eq.u32 is_first, first, %laneid;
      selp.u16 $result, 1, 0, is_first;

  - name: __gpu_ballot
    returns: ulong
    args: {mask: ulong, x: pred}
    means: |
      cvt.u32.u64 lanes, $mask;
      setp.ne.u16 holds, $x, 0;
      vote.sync.ballot.b32 votes, holds, lanes;
      cvt.u64.u32 $result, votes;

  - name: __gpu_match_{mode}_{type.tag}
    each: {mode: [any, all], type: [u32, ulong]}
    returns: ulong
    args: {mask: ulong, x: <type>}
    means: |
      cvt.u32.u64 lanes, $mask;
      match.{mode}.sync.b{type.bits} same, $x, lanes;
      cvt.u64.u32 $result, same;

  # In these a value of any type crosses the warp as two words.
  - name: __gpu_read_first_lane_{type.tag}
    each: {type: [u32, ulong, f32, f64]}
    returns: <type>
    args: {mask: ulong, x: <type>}
    means: |
      cvt.u32.u64 lanes, $mask;
      brev.b32 reversed, lanes;
      clz.b32 first, reversed;
      cvt.u64.u{type.bits} wide, $x;
      mov.b64 {{low, high}}, wide;
      shfl.sync.idx.b32 low, low, first, 31, lanes;
      shfl.sync.idx.b32 high, high, first, 31, lanes;
      mov.b64 wide, {{low, high}};
      cvt.u{type.bits}.u64 $result, wide;

  - name: __gpu_shuffle_idx_{type.tag}
    each: {type: [u32, ulong, f32, f64]}
    returns: <type>
    args: {mask: ulong, index: u32, x: <type>, width: u32}
    means: |
      cvt.u32.u64 lanes, $mask;
      sub.u32 segments, 32, $width;
      mad.lo.u32 clamp, segments, 256, 31;
      cvt.u64.u{type.bits} wide, $x;
      mov.b64 {{low, high}}, wide;
      shfl.sync.idx.b32 low, low, $index, clamp, lanes;
      shfl.sync.idx.b32 high, high, $index, clamp, lanes;
      mov.b64 wide, {{low, high}};
      cvt.u{type.bits}.u64 $result, wide;

  # Each lane of the mask gives its value in turn. A lane combines its own with those of its givers.
  - name: __gpu_{prefix}_{name}_{type.tag}
    variants:
      - {prefix: lane, name: sum, reach: lane, op: add, type: [u32, ulong, f32, f64]}
      - {prefix: lane, name: scan, reach: scan, op: add, type: [u32, ulong, f32, f64]}
      - {prefix: [lane, prefix_scan, suffix_scan], name: [add, and, or, xor, min, max], type: [u32, ulong], reach: "{prefix}", op: "{name}"}
      - {prefix: [lane, prefix_scan, suffix_scan], name: [add, minnum, maxnum], type: [f32, f64], reach: "{prefix}", op: "{name.opcode}"}
    returns: <type>
    args: {mask: ulong, x: <type>}
    means: |
      cvt.u32.u64 lanes, $mask;
      cvt.u64.u{type.bits} wide, $x;
      mov.b64 {{own_low, own_high}}, wide;
      mov.b{type.bits} $result, $x;
      lop3.b32 givers, {reach.givers}, %lanemask_eq, 0, 0x30;
      mov.b32 left, lanes;
      next:
      bfind.u32 giver, left;
      shl.b32 bit, 1, giver;
      shfl.sync.idx.b32 low, own_low, giver, 31, lanes;
      shfl.sync.idx.b32 high, own_high, giver, 31, lanes;
      mov.b64 wide, {{low, high}};
      cvt.u{type.bits}.u64 given, wide;
      and.b32 wanted, givers, bit;
      setp.ne.b32 counts, wanted, 0;
      @counts {op}.{type.tag} $result, $result, given;
      xor.b32 left, left, bit;
      setp.ne.b32 more, left, 0;
      @more bra next;
