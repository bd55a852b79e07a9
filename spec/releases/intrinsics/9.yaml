format: 2

remove:
  - __nvvm_shfl_*
