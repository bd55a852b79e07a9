format: 1
llvm: 11

targets:
  lacks: [sm_80, ptx65..ptx70]

not-yet-broken: [division-approximated, root-approximated]
