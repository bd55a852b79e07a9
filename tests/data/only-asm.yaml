# Operands that inline assembly can take, and a new intrinsic cannot.
format: 1
defaults: {lower: {as: asm}, effects: none}
builtins:
  - builtin: __acme_load_wide
    returns: u128
    args: {from: const global void*}
    ptx: ld.global.b128 $result, [$from+16]
    needs: [sm_70, ptx83]
  - {builtin: __acme_load_vector, returns: vector(4) f32, args: [const global void*], ptx: ld.global.v4.f32}
  - {builtin: __acme_store_vector, args: [global void*, vector(2) u64], ptx: st.global.v2.b64}
  - {builtin: __acme_to_shared, returns: shared void*, args: [void*], ptx: cvta.to.shared.u64}
  - {builtin: __acme_to_fp4, returns: u8, args: [f32, f32], ptx: cvt.rn.satfinite.e2m1x2.f32, needs: [sm_100a, ptx86]}
  - {builtin: __acme_from_fp4, returns: f16x2, args: [u8], ptx: cvt.rn.f16x2.e2m1x2, needs: [sm_100a, ptx86]}
  - {builtin: __acme_pack_bytes, returns: u16, args: [u8, s8], ptx: "mov.b16 $result, {{$a, $b}}"}
