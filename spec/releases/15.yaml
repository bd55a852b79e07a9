format: 2
llvm: 16

targets:
  lacks: [sm_87..sm_90, ptx76..ptx78]

override:
  - {match: __bmma_m8n8k128_mma_and_popc_b1, table-gate: [sm_75, ptx71], why: ptxas demands sm_80}

defects:
  early-gates-abort:
    match: __bmma_m8n8k128_mma_and_popc_b1
    where: unsupported
    stage: back-end
    symptom: Cannot select
    why: the gate admits SMs that lack the instruction, and the back end aborts on them

  wmma-load-sunk:
    match: ["__?mma_*_ld_*", __mma_*_ld_*, __nvvm_ldmatrix_*]
    stage: convergence
    cause: sunk
    why: the intrinsic is not convergent, so the load sinks to the lanes that use its result
