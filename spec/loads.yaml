format: 2
family: loads
title: Loads through the read-only (ldg) and uniform (ldu) caches
defaults: {operands: in-order, effects: none}

words:
  ldg: {ptx: ld.global.nc}
  ldu: {ptx: ldu.global}

builtins:
  - name: __nvvm_{op}_{tag}{lanes}
    returns: ext(<lanes>) <type>
    args: {ptr: const ext(<lanes>) <type>*}
    ptx: "{op.ptx}.b{type.bits}"
    points-to: global
    variants:
      - {op: [ldg, ldu], type: [char, s8, u8, s16, u16, s32, u32, f32], tag: "{type.suffix}", lanes: [~, 2, 4]}
      - {op: [ldg, ldu], type: [long, ulong, s64, u64, f64], tag: "{type.suffix}", lanes: [~, 2]}
      - {op: [ldg, ldu], type: f16, tag: h, lanes: [~, 2]}
    rules:
      - {when: {lanes: [2, 4]}, ptx: "{op.ptx}.v{lanes}.b{type.bits}"}
      - when: {op: ldg}
        native: sm_32
        lower: {as: invariant-load, operands: ptr as global ext(<lanes>) <type>*}
      - when: {op: ldu}
        intrinsic: llvm.nvvm.ldu.global.{type.class}
        overload: [returns, ptr]
        lower: {operands: [ptr, alignof(ptr)]}
