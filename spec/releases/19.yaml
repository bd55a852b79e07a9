format: 2
llvm: 20
style: {table: def, mlir: yes}

targets:
  lacks: [sm_100..sm_120a, ptx86..ptx87]

types:
  uint32_t: {code: ZUi}

remove:
  - __nvvm_atom_*cas_gen_us
  - when: {narrow: [e4m3, e5m2]}
  - __nvvm_read_ptx_sreg_warpsize

family: conversions
builtins:
  - name: __nvvm_bitcast_{from.suffix}2{to.suffix}
    returns: <to>
    args: [<from>]
    ptx: mov.b{to.bits}
    clang-builtin: yes
    operands: in-order
    effects: none
    variants:
      - {from: f32, to: s32}
      - {from: s32, to: f32}
      - {from: f64, to: s64}
      - {from: s64, to: f64}

override:
  - {match: __nvvm_f2tf32_rna, returns: uint32_t}
  - match: __nvvm_ldg_*
    intrinsic: llvm.nvvm.ldg.global.{type.class}
    overload: [returns, ptr]
    lower: {operands: [ptr, alignof(ptr)]}
    isa-gate: sm_32
    table-gate: []
    why: there is no plain load to fall back on, and ptxas demands sm_32

  # The NVVM dialect.
  - {match: [__nvvm_vote_(all|any|uni)_sync, __nvvm_read_ptx_sreg_globaltimer], mlir: ~}
  - {match: __nvvm_vote_ballot_sync, mlir: "nvvm.vote.ballot.sync $mask, $predicate : i32"}
  - {match: __nvvm_ldmatrix_*, mlir: {attributes: {shape: ~, eltType: ~}}}
  - {match: __nvvm_bar_sync, mlir: {intrinsic: llvm.nvvm.barrier.n}}
  - {match: __nvvm_wgmma_*, intrinsic: ~}
  - {match: __nvvm_mbarrier_init*, mlir: "nvvm.mbarrier.init.{space} $barrier, $count : type($barrier), i32"}
  - {match: __nvvm_mbarrier_inval*, mlir: "nvvm.mbarrier.inval.{space} $barrier : type($barrier)"}
  - match: __nvvm_mbarrier_arrive(|_shared)
    mlir:
      op: "nvvm.mbarrier.arrive.{space} $barrier : type($barrier) -> i64"
      intrinsic: llvm.nvvm.mbarrier.arrive.{space}
      ptx: mbarrier.arrive.{space}.b64
  - match: __nvvm_mbarrier_arrive_noComplete*
    mlir: "nvvm.mbarrier.arrive.nocomplete.{space} $barrier, $count : type($barrier), i32 -> i64"
  - match: __nvvm_mbarrier_test_wait*
    mlir:
      op: "nvvm.mbarrier.test.wait.{space} $barrier, $state : type($barrier), i64 -> i1"
      intrinsic: llvm.nvvm.mbarrier.test.wait.{space}
      ptx: mbarrier.test_wait.{space}.b64

fixed: [wmma-load-sunk, nan-to-integer]

defects:
  mlir-any-level:
    match: __attribute_target_level
    stage: refusal
    cause: accepted
    why: the target attribute takes any optimisation level

  mlir-bf16:
    match: __nvvm_mma_*_bf16
    stage: round-trip
    symptom: expected one of *xvector<2xf16>
    why: the verifier wants bf16 operands as pairs of f16, where the intrinsic takes i32

  mlir-any-layout:
    match: __refused_layout
    stage: refusal
    cause: accepted
    symptom: crashed
    why: the verifier takes layouts that have no intrinsic, and mlir-translate crashes on them

  mlir-mixed-accumulator:
    match: __refused_result
    stage: refusal
    cause: accepted
    why: an f16 accumulator with an f32 result gets as far as ptxas, which refuses it

  old-ldg:
    match: __nvvm_ldg_*
    where: unsupported
    stage: ptxas
    symptom: requires .target sm_32
    why: the gate admits targets before sm_32, and ptxas refuses ld.global.nc on them

  rz-becomes-rn:
    match: __nvvm_(i2f|ui2f|ll2f|ull2f|ll2d|ull2d)_rz
    stage: optimised
    symptom: cvt.rn
    why: the call becomes sitofp or uitofp, which round to nearest

  rz-folded-as-rn:
    match: __nvvm_(i2f|ui2f|ll2f|ull2f|ll2d|ull2d)_rz
    stage: folding
    cause: value
    why: the call becomes sitofp or uitofp, which round to nearest

  bf16-fma-flushes:
    match: __nvvm_fma_rn_(bf16|bf16x2)
    stage: flush-to-zero
    symptom: Illegal modifier
    why: the back end adds .ftz, which fma has not got for bf16

  reflect-guesses-a-chip:
    match: __nvvm_reflect
    stage: no-chip
    cause: value
    place: llvm/lib/Target/NVPTX/NVVMReflect.cpp
    why: with no chip the call is folded for the default one, so portable IR loses its newer paths

  reduce-arguments:
    match: __reduce_*
    stage: wrapper
    cause: operand-order
    why: the header passes the mask as the value, and the value as the mask

  mlir-register-type:
    match: __nvvm_(read_ptx_sreg_*|bar_warp_sync|mbarrier_arrive*|mbarrier_test*|shfl_sync_*_f32*)
    stage: wrong-type
    cause: accepted
    why: the verifier takes a scalar of any width, and the translation is invalid IR

  mlir-float-reduction:
    match: __nvvm_redux_sync_*
    stage: wrong-type
    cause: accepted
    why: the verifier takes a float for an integer reduction, and the translation is invalid IR

  mlir-any-chip:
    match: [
      "__?mma_*", __mma_*, __nvvm_read_ptx_sreg_*cluster*,
      __nvvm_(bar_warp|barrier_cluster|cp_async|fence|ldmatrix|mbarrier|mma|redux|shfl|vote|wgmma)_*,
    ]
    stage: old-chip
    cause: accepted
    why: no operation says which chips have it

  mlir-clock-merged:
    match: __nvvm_read_ptx_sreg_clock*
    stage: cse
    cause: merged
    why: the operation is marked pure

  mlir-any-result:
    match: __nvvm_(read_ptx_sreg_*|mbarrier_arrive*|mbarrier_test*|shfl_sync_*32|vote_ballot_sync|redux_sync_*)
    stage: wrong-result-type
    cause: accepted
    why: the verifier takes a pair where the intrinsic returns one value, and the translation is invalid IR

  mlir-pair-without-attribute:
    match: __nvvm_shfl_sync_*32p
    stage: missing-attribute
    cause: accepted
    why: the verifier takes a pair without return_value_and_is_valid, and the translation is invalid IR

  mlir-inline-ptx-copied:
    match: [__nvvm_bar_arrive, __nvvm_wgmma_*]
    stage: translated-convergence
    cause: copied
    why: the operation becomes inline PTX that is not convergent, so jump threading splits the warp at it

  ordered-access-aborts:
    match: [load, store, fence]
    stage: memory-order
    cause: stops
    symptom: Cannot select
    place: llvm/lib/Target/NVPTX/NVPTXISelDAGToDAG.cpp
    why: the back end has no fence, and no load or store that is stronger than relaxed
