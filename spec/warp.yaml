format: 2
family: warp
title: Shuffles, votes, matches and reductions across a warp
defaults: {operands: in-order, effects: convergent}

types:
  i32: {c: int}

words:
  umin: {ptx: min}
  umax: {ptx: max}
  fmin: {ptx: min}
  fmax: {ptx: max}
  abs: {flag: "true"}
  NaN: {flag: "true"}
  # What CUDA calls each shuffle, and the last lane of a segment that it may read. Only a shuffle
  # upwards stops at the first.
  idx: {cuda: ~, last: 31}
  up: {last: 0}
  down: {last: 31}
  bfly: {cuda: xor, last: 31}
  sync: {members: ", $mask"}

builtins:
  - name: __nvvm_shfl_{sync}_{mode}_{type}
    returns: <type>
    ptx: shfl.{sync}.{mode}.b32
    needs: sm_30
    variants:
      - {mode: [down, up, bfly, idx], type: [i32, f32], args: {value: <type>, lane: s32, clamp: s32}}
      - {sync: sync, mode: [down, up, bfly, idx], type: [i32, f32], args: {mask: u32, value: <type>, lane: s32, clamp: s32}}
    rules:
      - when: {sync: sync}
        operands: [value, lane, clamp, mask]
        mlir: "nvvm.shfl.sync {mode} $mask, $value, $lane, $clamp : {type} -> {type}"

  - name: __nvvm_vote_{mode}_{sync}
    returns: pred
    args: {predicate: pred}
    ptx: vote.{sync}.{mode}.pred
    variants:
      - {mode: [all, any, uni], sync: [~, sync]}
      - {mode: ballot, sync: [~, sync], returns: u32, ptx: "vote.{sync}.ballot.b32"}
    rules:
      - when: {sync: sync}
        args: {mask: u32, predicate: pred}
        operands: [predicate, mask]
        mlir: nvvm.vote.sync {mode} $mask, $predicate -> type($result)

  - name: __nvvm_match_{mode}_sync_i{type.bits}{predicate}
    returns: u32
    args: {mask: u32, value: <type>}
    ptx: match.{mode}.sync.b{type.bits}
    operands: [value, mask]
    needs: [sm_70, ptx60]
    variants:
      - {mode: any, type: [u32, int64_t]}
      - {mode: all, type: [u32, int64_t], predicate: p}
    rules:
      - when: {mode: all}
        args: {mask: u32, value: <type>, same: out s32*}
        lower: {results: [returns, same as pred]}

  - name: __nvvm_redux_sync_{op}_{abs}_{nan}
    returns: <type>
    args: {value: <type>, mask: s32}
    ptx: redux.sync.{op.ptx}.{abs}.{nan}.{type}
    mlir:
      op: "nvvm.redux.sync {op} $value, $mask attr-dict : type($value) -> type($result)"
      attributes: {abs: "{abs.flag}", nan: "{nan.flag}"}
    needs: [sm_80, ptx70]
    variants:
      - {op: [add, min, max], type: s32}
      - {op: [umin, umax], type: u32}
      - {op: [and, or, xor], type: s32, ptx: "redux.sync.{op}.b32"}
      - {op: [fmin, fmax], type: f32, abs: [~, abs], nan: [~, NaN], needs: [sm_100f, ptx86]}

  - {name: __nvvm_activemask, returns: u32, attributes: nothrow, ptx: activemask.b32, effects: [convergent, volatile], needs: [sm_30, ptx62]}

intrinsics:
  # These also say whether the source lane was in range.
  - intrinsic: llvm.nvvm.shfl.{sync}.{mode}.{type}p
    returns: <type>
    args: {mask: u32, value: <type>, lane: s32, clamp: s32, in_range: out s32*}
    lower: {results: [returns, in_range as pred]}
    ptx: shfl.sync.{mode}.b32
    operands: [value, lane, clamp, mask]
    mlir:
      op: "nvvm.shfl.sync {mode} $mask, $value, $lane, $clamp attr-dict : {type} -> !llvm.struct<({type}, i1)>"
      attributes: {return_value_and_is_valid: unit}
    variants:
      - {sync: sync, mode: [down, up, bfly, idx], type: [i32, f32]}

rules:
  - {when: {sync: sync}, needs: [sm_30, ptx60]}
  # Each of these waits for the lanes in its mask, which wait for it in turn.
  - {match: "*_sync*", effects: [convergent, side-effect]}
  - {when: {sync: ~}, until: [sm_70, ptx64], why: "from PTX 6.4, ptxas demands .sync on sm_70 and later"}
