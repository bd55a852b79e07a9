format: 1

unmodelled:
  llvm.nvvm.isspacep.*: the spec has it with its builtins, which came later
