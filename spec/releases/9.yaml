format: 2
llvm: 10

remove:
  - __nvvm_mma_*
  - __refused_*
  - __nvvm_shfl_*32p

defects:
  shuffle-copies-backwards:
    match: __shfl*
    when: {type: [long, ulong, s64, f64]}
    stage: wrapper
    cause: value
    why: the header copies its temporary over the value, and shuffles what was never set

  loose-gate-aborts:
    match: [__nvvm_fns, __nvvm_vote_*_sync, __nvvm_bar_warp_sync]
    where: unsupported
    stage: back-end
    symptom: Cannot select
    why: the gate admits sm_20, and the back end aborts on it

  ungated-shfl:
    match: __nvvm_shfl_*
    where: unsupported
    stage: ptxas
    symptom: Instruction 'shfl'
    why: the gate admits targets that lack the instruction, and ptxas refuses it on them
