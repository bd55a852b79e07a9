# One entry for each way in which an instruction can take its operands.
format: 2
defaults: {lower: {as: asm}, operands: in-order}
builtins:
  - name: __nvvm_lop3
    returns: u32
    args: {a: u32, b: u32, c: u32, table: immediate u32}
    immediates: {table: 0..255}
    ptx: lop3.b32
    effects: none
    needs: [sm_50, ptx43]
  - name: __nvvm_red_async_add
    args: {to: cluster u32*, value: u32, barrier: cluster u64*}
    ptx: red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32
    effects: side-effect
    needs: [sm_90, ptx81]
  - name: __acme_lop3_and
    returns: u32
    args: {is_set: out pred*, a: u32, b: u32, c: u32, table: immediate u8, also: pred}
    immediates: {table: 0..255}
    ptx: lop3.and.b32
    effects: none
    needs: [sm_70, ptx82]
  - name: __acme_below_unless
    returns: pred
    args: {a: f64, b: f64, veto: pred}
    ptx: setp.lt.and.f64 $result, $a, $b, !$veto
    effects: none
  - name: __acme_load_byte
    returns: u8
    args: {from: const void*}
    lower: {operands: from as const global void*}
    ptx: ld.global.{cache}.b8
    immediates: {cache: [ca, cg, cs]}
    effects: none
  - name: __acme_load_four
    args: {values: out 4 of f32, from: const shared f32*}
    ptx: ld.shared.v4.f32
    effects: none
  - name: __acme_load_acquire
    returns: u32
    args: {from: const u32*}
    ptx: ld.acquire.gpu.u32
    effects: none
    needs: [sm_70, ptx60]
  - name: __acme_store_pair
    args: {to: global u32*, first: u32}
    ptx: st.global.v2.u32 [$to], {{$first, 7}}
    effects: none
  - name: __acme_accumulate
    args: {sum: inout f32*, a: f32, b: f32}
    ptx: fma.rn.f32 $sum, $a, $b, $sum
    effects: none
  - name: __acme_add_halves
    returns: f16x2
    args: [f16x2, f16x2]
    ptx: add.rn.f16x2
    commutes: yes
    effects: none
    needs: [sm_53, ptx42]
  - name: __acme_clock_hi
    returns: u32
    ptx: mov.u32 $result, %clock_hi
    effects: volatile
    needs: ptx50
  - name: __acme_transpose
    returns: u32
    args: {tile: u32}
    ptx: movmatrix.sync.aligned.m8n8.trans.b16
    effects: none
    needs: [sm_75, ptx78]
  - name: __acme_wgmma
    args: {d: inout 4 of s32, a: in 4 of s32, b: u64, accumulate: pred}
    ptx: wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8
    effects: [convergent, side-effect]
    needs: [sm_90a, ptx80]
