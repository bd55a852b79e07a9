format: 2
llvm: 11

targets:
  lacks: [sm_80, ptx65..ptx70]

fixed: [division-approximated, root-approximated]
