format: 1
builtins: [{builtin: __nvvm_mul24_i, returns: s32, args: [s32, s32], needs: sm_70}]
override: [{match: __nvvm_fns, gate: ptx63}]
