# LLVM's own atomic operations, which C++ atomics and clang's atomic builtins become. `audit` and
# `check --suite llvm` try each with every order and scope, in every address space.
format: 2

atomic-operations:
  # The PTX memory model, with its orders and scopes, begins here.
  needs: [sm_70, ptx60]
  cluster-needs: [sm_90, ptx78]
  spaces: [generic, global, shared, local]
  # What each does to a 32-bit value, apart from its order and its scope.
  means:
    atomicrmw.xchg: "atom.exch.b32 $result, [$ptr], $value"
    atomicrmw.add: "atom.add.u32 $result, [$ptr], $value"
    atomicrmw.sub: ["neg.s32 negated, $value", "atom.add.u32 $result, [$ptr], negated"]
    atomicrmw.and: "atom.and.b32 $result, [$ptr], $value"
    atomicrmw.or: "atom.or.b32 $result, [$ptr], $value"
    atomicrmw.xor: "atom.xor.b32 $result, [$ptr], $value"
    atomicrmw.max: "atom.max.s32 $result, [$ptr], $value"
    atomicrmw.min: "atom.min.s32 $result, [$ptr], $value"
    atomicrmw.umax: "atom.max.u32 $result, [$ptr], $value"
    atomicrmw.umin: "atom.min.u32 $result, [$ptr], $value"
    cmpxchg: "atom.cas.b32 $result, [$ptr], $value, $other"
    load: "ld.b32 $result, [$ptr]"
    store: "st.b32 [$ptr], $value"
    fence: fence.sc.sys
