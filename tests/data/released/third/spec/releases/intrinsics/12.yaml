format: 1

remove:
  - __nvvm_mma_*
