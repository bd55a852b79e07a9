# Types, under their PTX names where they have one.
#   c, lanes     the C type, and its length if it is a vector
#   bits         the size of a matrix element
#   encoding     signed, unsigned, or a float's exponent and mantissa bits (fn: no infinity)
#   register     what C code keeps a fragment's registers in, if not the type itself
#   ir-register  what the intrinsics take them as, if that differs again
# Any other key is a spelling for patterns: {type.suffix}, {type.ptx}.
format: 2

types:
  void: {c: void}
  pred: {c: bool}

  char: {c: char, suffix: c, ptx: s8, bits: 8, class: i}
  s8: {c: signed char, suffix: sc, bits: 8, register: s32, class: i, encoding: signed}
  u8: {c: unsigned char, suffix: uc, bits: 8, register: s32, class: i, encoding: unsigned}
  s16: {c: short, suffix: s, bits: 16, class: i}
  u16: {c: unsigned short, suffix: us, bits: 16, class: i}
  s32: {c: int, suffix: i, bits: 32, class: i, encoding: signed}
  u32: {c: unsigned int, suffix: ui, bits: 32, class: i}
  long: {c: long, suffix: l, ptx: s64, bits: 64, class: i}
  ulong: {c: unsigned long, suffix: ul, ptx: u64, bits: 64, class: i}
  s64: {c: long long, suffix: ll, bits: 64, class: i}
  u64: {c: unsigned long long, suffix: ull, bits: 64, class: i}
  u128: {c: __uint128_t}
  int32_t: {c: int32_t}
  uint32_t: {c: uint32_t}
  int64_t: {c: int64_t, bits: 64}
  size_t: {c: size_t}

  f16: {c: __fp16, bits: 16, register: s32, ir-register: f16x2, class: f, encoding: e5m10}
  f16x2: {c: __fp16, lanes: 2}
  bf16: {c: __bf16, bits: 16, register: s32, encoding: e8m7}
  bf16x2: {c: __bf16, lanes: 2}
  f32: {c: float, suffix: f, bits: 32, class: f, encoding: e8m23}
  f64: {c: double, suffix: d, bits: 64, class: f, encoding: e11m52}

  # C has no such types, so builtins carry them in integers.
  b1: {c: int, bits: 1, encoding: unsigned}
  s4: {c: int, bits: 4, encoding: signed}
  u4: {c: int, bits: 4, encoding: unsigned}
  tf32: {c: int, bits: 32, encoding: e8m10}
  e4m3: {c: int, bits: 8, encoding: e4m3fn}
  e5m2: {c: int, bits: 8, encoding: e5m2}
  e3m2: {c: int, bits: 6, encoding: e3m2fn}
  e2m3: {c: int, bits: 6, encoding: e2m3fn}
  e2m1: {c: int, bits: 4, encoding: e2m1fn}
  b8: {c: int, bits: 8}
  b16: {c: int, bits: 16}

address-spaces: {generic: 0, global: 1, shared: 3, constant: 4, local: 5, tensor: 6, cluster: 7, param: 101}

# TableGen's name for each attribute, and its letter in the table.
attribute-letters: {
  NoThrow: n, Const: c, NoReturn: r, Pure: U, ReturnsTwice: j, Constexpr: E,
  CustomTypeChecking: t, IgnoreSignature: T, UnevaluatedArguments: u, RequireDeclaration: h,
  FunctionWithBuiltinPrefix: F, ConstIgnoringErrnoAndExceptions: e, ConstIgnoringExceptions: g,
}

# An added builtin gets this attribute so that its fragments and barriers may be signed or unsigned.
either-sign: CustomTypeChecking
