# How LLVM 23 departs from 22. The names and types are those that its library declares, since no
# IntrinsicsNVVM.td of 23 was at hand. The gates are the ISA's, held against ptxas.
format: 2

remove:
  - __nvvm_fma_rn_(ftz|sat|ftz_relu|ftz_sat)_(bf16|bf16x2)

family: since23
title: Intrinsics that LLVM 23 brought
defaults: {operands: in-order, effects: none}

words:
  0: {keeps: min, abs: ~, nan: ~}
  1: {keeps: max, abs: abs, nan: NaN}
  ff: {ptx: f32}
  i32: {element: u32}
  b8: {value: u8, llvm: i8}
  b16: {value: u16, llvm: i16}
  b32: {value: u32, llvm: i32}
  b64: {value: u64, llvm: i64}
  b128: {value: u128, llvm: i128}

intrinsics:
  # Pairs of 8-, 6- and 4-bit floats, which are held in a short.
  - intrinsic: llvm.nvvm.{from}.to.{narrow}.rn.{relu}.satfinite
    returns: s16
    args: [<from>]
    ptx: cvt.rn.satfinite.{relu}.{narrow}.{from}
    needs: [sm_100f|sm_101f|sm_120f, ptx91]
    each: {relu: [~, relu]}
    variants:
      - {from: [f16x2, bf16x2], narrow: [e2m1x2, e2m3x2, e3m2x2]}
      - {from: bf16x2, narrow: [e4m3x2, e5m2x2]}

  - intrinsic: llvm.nvvm.{from}.to.s2f6x2.rn.{relu}.satfinite.scale.n2.ue8m0
    returns: s16
    ptx: cvt.rn.satfinite.{relu}.scaled::n2::ue8m0.s2f6x2.{from.ptx}
    needs: [sm_100a|sm_103a|sm_107a|sm_110a|sm_120a|sm_121a, ptx91]
    each: {relu: [~, relu]}
    variants:
      - {from: ff, args: {high: f32, low: f32, scales: u16}}
      - {from: bf16x2, args: {pair: bf16x2, scales: u16}}

  - intrinsic: llvm.nvvm.{narrow}.to.bf16x2.rn.{relu}.{satfinite}.scale.n2.ue8m0
    returns: bf16x2
    args: {pair: s16, scales: u16}
    ptx: cvt.rn.{relu}.{satfinite}.scaled::n2::ue8m0.bf16x2.{narrow}
    each: {relu: [~, relu], satfinite: [~, satfinite]}
    variants:
      - {narrow: [e2m1x2, e2m3x2, e3m2x2, e4m3x2, e5m2x2], needs: [sm_100f|sm_101f|sm_120f, ptx92]}
      - {narrow: s2f6x2, needs: [sm_100a|sm_103a|sm_107a|sm_110a|sm_120a|sm_121a, ptx91]}
    rules:
      # A pair of 4-bit floats is the low byte of its argument.
      - when: {narrow: e2m1x2}
        means:
          - and.b16 byte, $pair, 255
          - cvt.rn.{relu}.{satfinite}.scaled::n2::ue8m0.bf16x2.e2m1x2 $result, byte, $scales

  - intrinsic: llvm.nvvm.movmatrix.sync.aligned.m8n8.trans.b16
    returns: u32
    args: {tile: u32}
    ptx: movmatrix.sync.aligned.m8n8.trans.b16
    effects: convergent
    needs: [sm_75, ptx78]

  - intrinsic: llvm.nvvm.read.ptx.sreg.pm4
    returns: u32
    ptx: mov.u32 $result, %pm4
    effects: volatile

  - intrinsic: llvm.nvvm.read.ptx.sreg.reserved_smem_offset_{part}
    returns: u32
    ptx: mov.u32 $result, %reserved_smem_offset_{part}
    needs: [sm_80, ptx76]
    variants:
      - {part: [begin, end, cap, 0, 1]}

  - name: __nvvm_st_async_{type.llvm}
    intrinsic: llvm.nvvm.st.async
    args: {to: cluster void*, value: <type.value>, barrier: cluster int64_t*}
    overload: value
    ptx: st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.{type}
    effects: side-effect
    needs: [sm_90, ptx81]
    variants:
      - {type: [b32, b64]}
      - {type: b128, needs: ptx92}

  - name: __nvvm_st_async_{mmio}_{scope}_{type.llvm}
    intrinsic: llvm.nvvm.st.async.{mmio}.{scope}
    args: {to: global void*, value: <type.value>}
    overload: value
    ptx: st.async.{mmio}.release.{scope}.global.{type}
    effects: side-effect
    needs: [sm_100, ptx87]
    each: {type: [b8, b16, b32, b64]}
    variants:
      - {mmio: mmio, scope: sys}
      - scope: [gpu, sys]
        args: {to: global void*, value: <type.value>, is_multimem: immediate pred}
        operands: [to, value]
    rules:
      - {when: {is_multimem: 1}, ptx: "multimem.st.async.release.{scope}.global.{type}", needs: ptx93}

  # A load from tensor memory that also gives the least or the greatest of what it loaded.
  - intrinsic: llvm.nvvm.tcgen05.ld.red.{tile}.{times}.{type}
    returns: vector(<times.once>) <type.element>
    immediates: {operation: {min: 0, max: 1}}
    effects: [convergent, volatile, side-effect]
    needs: [sm_101f|sm_103f, ptx88]
    each: {tile: [32x32b, 16x32bx2], times: [x2, x4, x8, x16, x32, x64, x128]}
    variants:
      - type: i32
        args: {reduced: out u32*, address: tensor void*, half_offset: u64 if <tile> is 16x32bx2, operation: immediate u32}
        ptx: tcgen05.ld.red.sync.aligned.{tile}.{times}.{operation.keeps}.u32
      - type: f32
        args: {reduced: out f32*, address: tensor void*, half_offset: u64 if <tile> is 16x32bx2, operation: immediate u32,
               magnitude: immediate pred, keeps_nan: immediate pred}
        ptx: tcgen05.ld.red.sync.aligned.{tile}.{times}.{operation.keeps}.{magnitude.abs}.{keeps_nan.nan}.f32
    rules:
      - {when: {tile: 16x32bx2}, immediates: {half_offset: 0..2147483647}}

override:
  # These intrinsics name a ClangBuiltin that the table lacks, so an exposed one cannot avoid its defect.
  - {match: __nvvm_(sust|txq|suq)_*, clang-builtin: yes}
  - match: __nvvm_tcgen05_ld_(16x64b|32x32b|16x32bx2)_x1
    returns: vector(1) s32
  - match: __nvvm_tcgen05_st_(16x64b|32x32b|16x32bx2)_x1
    args: {address: tensor void*, half_offset: u64 if <split>, value: vector(1) s32, packed: immediate pred}

defects:
  counter-has-no-pattern:
    match: __nvvm_read_ptx_sreg_pm4
    stage: back-end
    symptom: Cannot select
    place: llvm/lib/Target/NVPTX/NVPTXIntrinsics.td
    why: the intrinsic is declared, and the back end has no instruction for it

  loaded-handle-replaced:
    match: __nvvm_(tex|tld4|txq|suld|sust|suq)_*
    stage: loaded-handle
    symptom: "*"
    finding: fails-in-context
    place: llvm/lib/Target/NVPTX/NVPTXReplaceImageHandles.cpp
    why: a handle from ld.global.nc is taken for a global variable's, so the pass crashes or names a stray symbol
