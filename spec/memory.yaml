# The plain loads and stores that `emit ld-st-addrspace` tests.
format: 2

words:
  constant: {ptx: const}

memory:
  types: [u8, u16, u32, u64, f16, f16x2, f32, f64]
  spaces: [generic, global, shared, constant, local, param]
  # Elsewhere no other thread can write, and PTX has no .volatile.
  volatile: [generic, global, shared]
  read-only: [constant]
