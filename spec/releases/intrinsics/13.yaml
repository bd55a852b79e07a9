format: 2

unmodelled:
  llvm.nvvm.isspacep.*: the spec has it with its builtins, which came later
