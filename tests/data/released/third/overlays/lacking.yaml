format: 1
remove: [__nvvm_elect_sync, __nvvm_bmsk_*, __nvvm_setmaxnreg_*]
