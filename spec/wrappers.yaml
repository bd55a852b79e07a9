format: 2
family: wrappers
title: Functions of clang's CUDA header that stand for one warp-wide builtin
defaults: {operands: in-order}

words:
  idx: {cuda: ~, last: 31}
  bfly: {cuda: xor, last: 31}
  up: {last: 0}
  down: {last: 31}
  sync: {members: ", $mask"}

wrappers:
  - name: __shfl_{mode.cuda}_{sync}
    returns: <type>
    ptx: shfl.{sync}.{mode}.b32
    each: {mode: [idx, up, down, bfly], type: [s32, u32, long, ulong, s64, u64, f32, f64]}
    variants:
      - {args: {value: <type>, lane: s32, width: s32}, needs: sm_30, until: [sm_70, ptx64]}
      - {sync: sync, args: {mask: u32, value: <type>, lane: s32, width: s32}, operands: [value, lane, width, mask], needs: [sm_30, ptx60]}
    # The warp is cut into segments of `width` lanes, and no lane reads past the end of its own.
    means:
      - sub.s32 segments, 32, $width
      - shl.b32 segments, segments, 8
      - or.b32 clamp, segments, {mode.last}
      - shfl.{sync}.{mode}.b32 $result, $value, $lane, clamp{sync.members}
    rules:
      - when: {type: [long, ulong, s64, u64, f64]}
        means:
          - sub.s32 segments, 32, $width
          - shl.b32 segments, segments, 8
          - or.b32 clamp, segments, {mode.last}
          - mov.b64 {{low, high}}, $value
          - shfl.{sync}.{mode}.b32 low, low, $lane, clamp{sync.members}
          - shfl.{sync}.{mode}.b32 high, high, $lane, clamp{sync.members}
          - mov.b64 $result, {{low, high}}

  - name: __{mode}_sync
    args: {mask: u32, predicate: s32}
    operands: [predicate, mask]
    ptx: vote.sync.{mode}.{type}
    means:
      - setp.ne.s32 holds, $predicate, 0
      - vote.sync.{mode}.{type} $result, holds, $mask
    needs: [sm_30, ptx60]
    variants:
      - {mode: [all, any, uni], returns: s32, type: pred}
      - {mode: ballot, returns: u32, type: b32}

  - name: __match{type.bits}_{mode}_sync
    returns: u32
    ptx: match.{mode}.sync.b{type.bits}
    operands: [value, mask]
    needs: [sm_70, ptx60]
    variants:
      - {mode: any, type: [u32, u64], args: {mask: u32, value: <type>}}
      - {mode: all, type: [u32, u64], args: {mask: u32, value: <type>, same: out s32*}}

  - name: __reduce_{op}_sync
    returns: <type>
    args: {mask: u32, value: <type>}
    operands: [value, mask]
    needs: [sm_80, ptx70]
    variants:
      - {op: [min, max], type: [s32, u32], ptx: "redux.sync.{op}.{type}"}
      - {op: add, type: u32, ptx: redux.sync.add.u32}
      - {op: [and, or, xor], type: u32, ptx: "redux.sync.{op}.b32"}

  - {name: __syncwarp, args: {mask: u32}, ptx: bar.warp.sync, needs: [sm_30, ptx60]}
  - {name: __barrier_sync_count, args: {barrier: u32, threads: u32}, ptx: barrier.sync, needs: [sm_30, ptx60]}
