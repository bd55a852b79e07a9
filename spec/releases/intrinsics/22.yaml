# How LLVM 22 departs from spec/intrinsics/. A `table-gate` here is the one that a builtin would get.
format: 2

override:
  - {match: __nvvm_mbarrier_arrive(|_drop)_scope_cta_space_cta, table-gate: [sm_90, ptx80]}
  - {match: __nvvm_tensormap_replace_swizzle_atomicity*, table-gate: [sm_100f|sm_101f|sm_120f, ptx87]}

defects:
  counted-arrival-late:
    match: __nvvm_mbarrier_arrive(|_drop)_scope_cta_space_cta
    where: =ptx78
    stage: back-end
    symptom: Cannot select
    why: the back end wants PTX 8.0, and ptxas takes a count from 7.8

  atomicity-late:
    match: __nvvm_tensormap_replace_swizzle_atomicity*
    where: =ptx86
    stage: back-end
    symptom: Cannot select
    why: the back end wants PTX 8.7, and ptxas takes this field from 8.6

  prefetch-late:
    match: __nvvm_prefetch*_L*
    where: [[..sm_89], [..ptx78]]
    stage: back-end
    symptom: Cannot select
    why: the back end gives every prefetch the gate of prefetch.tensormap

  bf16-to-half:
    match: __nvvm_bf2h_rn
    stage: back-end
    symptom: Cannot select
    why: the back end has no pattern for it

  relaxed-waits-merged:
    match: __nvvm_mbarrier_(test|try)_wait_*relaxed_*
    stage: volatile
    cause: merged
    why: the intrinsic only reads memory, so two tests become one, though another thread can end the phase between them

  relaxed-wait-deleted:
    match: __nvvm_mbarrier_(test|try)_wait_*relaxed_*
    stage: wait
    cause: removed
    why: the intrinsic only reads memory, so a function that only waits on it seems to do nothing, and its call is deleted

  commit-takes-generic-as-shared:
    match: __nvvm_tcgen05_commit_(|mc_)cg?
    stage: opcode
    cause: other-instruction
    symptom: .shared::cluster
    place: llvm/lib/Target/NVPTX/NVPTXIntrinsics.td
    why: a generic address is given to the .shared::cluster form, with no conversion
    deliberate: ptxas uses the low 32 bits of the address for either form, so both reach the same barrier
    still-exposed: yes  # Programs may call these already, through the overlay blackwell.

  samplers-need-opencl:
    match: __nvvm_(tex|tld4)_*
    when: {mode: independent}
    stage: target-option
    cause: mismatch
    place: llvm/lib/Target/NVPTX/NVPTXAsmPrinter.cpp
    why: for CUDA, .target lacks texmode_independent, so ptxas reads the sampler as another operand
