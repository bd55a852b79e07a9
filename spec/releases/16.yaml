format: 2
llvm: 17
style: {registers: floats-and-halves}

targets:
  lacks: [ptx80..ptx81]

# Before clang had __bf16, these builtins took and returned its bits.
types:
  bf16: {c: unsigned short}
  bf16x2: {code: ZUi}

remove:
  - "*cluster*"
  - __nvvm_(mapa|getctarank)
  - __nvvm_f(min|max)_ftz_*bf16*
  - __nvvm_ldu_*
  - __reduce_*
  - __nvvm_ldg_(sc|sc2|sc4|h|h2|l2|ul2)

override:
  - {match: __nvvm_f2bf16_*, returns: raw(ZUs)}
  - {match: "__nvvm_cp_async_c?_shared_global_*", optional: {}, clang-builtin: yes}
  - {match: __nvvm_(ex2|fma|fmin|fmax)*_f16*, clang-builtin: yes}

fixed: bf16-fma-flushes
