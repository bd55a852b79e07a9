format: 1
llvm: 14
style: {and: bare}

targets:
  lacks: [sm_80..sm_86, ptx65..ptx75]

remove:
  - when: {unit: [dmma, mma, mma_bf16, mma_tf32]}
  - __nvvm_(mma|ldmatrix)_*
  - __refused_*
  - when: {op: and_popc}
  - __nvvm_(ff2|f2bf16|f2tf32|redux|mbarrier|isspacep|cp_async)*

override:
  - {when: {op: xor_popc}, intrinsic: "llvm.nvvm.wmma.{shape}.mma.{layout}.b1"}

defects:
  loose-gate-aborts:
    match: [__nvvm_fns, __nvvm_vote_*_sync, __nvvm_bar_warp_sync]
    targets: unsupported
    stage: back-end
    symptom: Cannot select
    why: the gate admits sm_20, and the back end aborts on it

  ungated-shfl:
    match: __nvvm_shfl_*
    targets: unsupported
    stage: ptxas
    symptom: Instruction 'shfl'
    why: the gate admits targets that lack the instruction, and ptxas refuses it on them
