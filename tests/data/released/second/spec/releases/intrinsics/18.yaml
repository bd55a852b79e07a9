format: 1

remove:
  - __nvvm_ptr_param_to_gen
  - __nvvm_rsqrt_approx_ftz_d

unmodelled:
  llvm.nvvm.reflect: LLVM replaces it by its answer
