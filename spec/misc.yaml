format: 2
family: misc
title: Control, profiling and compiler queries
defaults: {operands: in-order, effects: side-effect}

builtins:
  - {name: __nvvm_exit, attributes: noreturn, ptx: exit}

  - name: __nvvm_nanosleep
    args: {nanoseconds: u32}
    attributes: nothrow
    ptx: nanosleep.u32
    needs: [sm_70, ptx63]

  - name: __nvvm_pm_event_mask
    args: {mask: u16}
    immediates: {mask: 0..65535}
    attributes: nothrow
    ptx: pmevent.mask

  # LLVM replaces the call by its answer, so there is no instruction.
  - name: __nvvm_reflect
    returns: u32
    args: {query: const char*}
    reflection:
      strings: {query: __CUDA_FTZ}
      folds-to: 0
      asks-chip: __CUDA_ARCH
    effects: none
    attributes: nothrow

  - name: __nvvm_compiler_{severity}
    args: {message: const constant char*}
    attributes: nothrow
    overload: message
    variants:
      - {severity: [error, warn]}

  - {name: __nvvm_memcpy, args: {dst: u8*, src: u8*, size: size_t, align: s32}, intrinsic: ~}
  - {name: __nvvm_memset, args: {dst: u8*, value: u8, size: size_t, align: s32}, intrinsic: ~}
