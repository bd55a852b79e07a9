format: 2

remove:
  - __nvvm_applypriority_*
  - __nvvm_barrier_*
  - __nvvm_bmsk_*
  - __nvvm_clusterlaunchcontrol_*
  - __nvvm_cp_async_bulk_shared_cta_to_global_bytemask
  - __nvvm_discard_*
  - __nvvm_prefetch_*
  - __nvvm_prefetchu_L1
  - __nvvm_prmt_*
  - __nvvm_sext_*
  - __nvvm_st_*
  - __nvvm_tcgen05_*
  - __nvvm_zext_*

address-spaces: {cluster: 3}
override:
  - {match: __nvvm_cp_async_bulk_tensor_g2s_*, immediates: {}}
  - {match: __nvvm_setmaxnreg_*, table-gate: [sm_90a, ptx80], why: the back end has it for sm_90a alone}

family: retired
title: Intrinsics that later releases drop, or give a builtin
defaults: {operands: in-order, effects: none}

intrinsics:
  - intrinsic: llvm.nvvm.f2tf32.{rnd}.{relu}.{satf}
    returns: s32
    args: [f32]
    ptx: cvt.{rnd}.{relu}.{satf}.tf32.f32
    variants:
      - {rnd: rna, satf: satfinite, needs: [sm_80, ptx81]}
      - {rnd: [rn, rz], relu: [~, relu], needs: [sm_90, ptx78]}
      - {rnd: [rn, rz], relu: [~, relu], satf: satfinite, needs: [sm_100, ptx86]}

  - {intrinsic: llvm.nvvm.barrier.n, args: {barrier: u32}, ptx: bar.sync, effects: [convergent, side-effect, barrier]}
  - {intrinsic: llvm.nvvm.swap.lo.hi.b64, returns: u64, args: [u64], means: ["mov.b64 {{low, high}}, $a", "mov.b64 $result, {{high, low}}"]}
  - {intrinsic: llvm.nvvm.ptr.gen.to.param, returns: param void*, args: [void*], overload: [returns, a]}
  - {intrinsic: llvm.nvvm.ptr.param.to.gen, returns: void*, args: [param void*], overload: [returns, a], ptx: cvta.param.u64, needs: [sm_70, ptx77]}

defects:
  early-tf32:
    match: __nvvm_f2tf32_rna_satfinite
    where: ..sm_87
    stage: back-end
    symptom: Cannot select
    why: the back end wants sm_89, though ptxas takes the instruction on sm_80

  hopper-only-registers:
    match: __nvvm_setmaxnreg_*
    where: sm_100
    stage: back-end
    symptom: Cannot select
    why: the back end wants sm_90a, though ptxas takes the instruction on the later families too
