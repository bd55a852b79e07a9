format: 1

remove:
  - __nvvm_shfl_*
