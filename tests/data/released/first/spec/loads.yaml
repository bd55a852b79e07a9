format: 1
family: loads
title: Loads through the read-only (ldg) and uniform (ldu) caches

words:
  ldg: {ptx: ld.global.nc}
  ldu: {ptx: ldu.global}

builtins:
  - builtin: __nvvm_{op}_{tag}{lanes}
    returns: ext(lanes) type
    args: {ptr: const ext(lanes) type*}
    ptx: "{op.ptx}.?{type.bits}"
    variants:
      - {op: [ldg, ldu], type: [char, s8, u8, s16, u16, s32, u32, f32], tag: "{type.suffix}", lanes: [~, 2, 4]}
      - {op: [ldg, ldu], type: [long, ulong, s64, u64, f64], tag: "{type.suffix}", lanes: [~, 2]}
      - {op: [ldg, ldu], type: f16, tag: h, lanes: [~, 2]}
    rules:
      # A vector may be loaded as its elements or packed into wider words.
      - {when: {lanes: 2, type: [char, s8, u8]}, ptx: "{op.ptx}.(v2.?8|?16)"}
      - {when: {lanes: 4, type: [char, s8, u8]}, ptx: "{op.ptx}.(v4.?8|?32)"}
      - {when: {lanes: 2, type: [s16, u16, f16]}, ptx: "{op.ptx}.(v2.?16|?32)"}
      - {when: {lanes: 4, type: [s16, u16]}, ptx: "{op.ptx}.(v4.?16|v2.?32|?64)"}
      - {when: {lanes: 2, type: [s32, u32, f32]}, ptx: "{op.ptx}.(v2.?32|?64)"}
      - {when: {lanes: 4, type: [s32, u32, f32]}, ptx: "{op.ptx}.(v4.?32|v2.?64)"}
      - {when: {lanes: 2, type: [long, ulong, s64, u64, f64]}, ptx: "{op.ptx}.v2.?64"}
      - when: {op: ldg}
        native: sm_32
        ir: ["%global = addrspacecast $ptr to ptr addrspace(1)", "%result = load *, ptr addrspace(1) %global, *!invariant.load"]
      - when: {op: ldu}
        intrinsic: llvm.nvvm.ldu.global.{type.class}
        overload: [returns, ptr]
        ir: "%result = call *@($ptr, i32 *)"
