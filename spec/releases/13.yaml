format: 1
llvm: 14

targets:
  lacks: [ptx73..ptx75]

remove:
  - __nvvm_(ff2|f2bf16|f2tf32|isspacep|ldmatrix)*
