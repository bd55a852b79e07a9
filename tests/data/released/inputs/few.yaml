format: 1
remove: [{unless: __nvvm_fma_rn_f}]
