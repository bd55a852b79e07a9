# Right entries that are lowered to LLVM's atomics, which no shipped overlay has. wrong_entries.py
# changes their orders and their scopes.
format: 2
defaults: {returns: <type>, needs: [sm_70, ptx63], each: {type: [u32, u64]}}
words: {u32: {bitwise: b32}, u64: {bitwise: b64}}
builtins:
  - name: __acme_add_{type}
    args: {ptr: <type>*, value: <type>}
    lower: {as: atomicrmw, op: add, order: relaxed, scope: device}
    ptx: atom.add.{type}
  - name: __acme_max_{type}
    args: {ptr: <type>*, value: <type>}
    lower: {as: atomicrmw, op: umax, order: relaxed, scope: device}
    ptx: atom.max.{type}
  - name: __acme_cas_{type}
    args: {ptr: <type>*, expected: <type>, value: <type>}
    lower: {as: cmpxchg, order: relaxed, scope: device}
    ptx: atom.cas.{type.bitwise}
