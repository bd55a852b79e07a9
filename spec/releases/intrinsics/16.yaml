format: 2

remove:
  - __nvvm_bf2h_*
  - __nvvm_fma*_ftz_*
  - __nvvm_fma_*
  - __nvvm_fmin_*

unmodelled:
  llvm.nvvm.ldu.global.(f|i): the spec has it with its builtins, which came later
