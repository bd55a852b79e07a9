format: 2
llvm: 14

targets:
  lacks: [ptx73..ptx75]

remove:
  - __nvvm_(ff2|f2bf16|f2tf32|isspacep|ldmatrix)*

defects:
  half-a-fragment:
    match: __mma_tf32_m16n16k8_ld_b
    when: {layout: row}   # Registers are traced in the first variant alone.
    stage: ir
    symptom: ret void
    place: clang/lib/CodeGen/CGBuiltin.cpp
    why: clang stores two of the four registers that the instruction loads

  half-a-fragment-stored:
    match: __mma_tf32_m16n16k8_ld_b
    stage: operands
    cause: value
    place: clang/lib/CodeGen/CGBuiltin.cpp
    why: the last two words of the fragment are never written
