format: 2
llvm: 13

targets:
  lacks: [sm_86, ptx71..ptx72]

remove:
  - when: {unit: [dmma, mma, mma_bf16, mma_tf32]}
  - when: {op: and_popc}
  - __nvvm_(redux|mbarrier|cp_async)*
  - {match: __nvvm_mma_*, unless: __nvvm_mma_m8n8k4_*_f(16|32)}

override:
  - {when: {op: xor_popc}, intrinsic: "llvm.nvvm.wmma.{shape}.mma.{layout}.b1"}

defects:
  exchange-on-the-stack:
    match: __nvvm_atom_(add|sub|and|or|xor|xchg|min|max|cas)_gen_*
    stage: stack-pointer
    cause: stops
    symptom: Cannot select
    why: the back end aborts on any atomicrmw or cmpxchg on the stack

  rmw-on-the-stack:
    match: atomicrmw.*
    stage: memory-order
    cause: stops
    symptom: Cannot select
    why: the back end aborts on an atomicrmw on the stack
