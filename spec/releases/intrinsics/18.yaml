format: 2

remove:
  - __nvvm_ptr_param_to_gen
  - __nvvm_rsqrt_approx_ftz_d

unmodelled:
  llvm.nvvm.reflect: LLVM replaces it by its answer

defects:
  wide-rotation-wraps-early:
    match: __nvvm_rotate_(|right_)b64
    stage: operands
    cause: value
    why: the count is taken modulo 32 where there is a funnel shift, and not reduced at all elsewhere
