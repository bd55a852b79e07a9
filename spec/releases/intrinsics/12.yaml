format: 2

remove:
  - __nvvm_mma_*
