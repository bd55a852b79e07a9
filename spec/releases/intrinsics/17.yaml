format: 2

remove:
  - __nvvm_cp_*
  - __nvvm_mulhi_*
  - __nvvm_sad_*
  - __nvvm_setmaxnreg_*
  - __nvvm_tex_unified_cube*_grad_*
