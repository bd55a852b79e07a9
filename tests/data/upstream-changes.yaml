# Three changes that upstream merged after LLVM 21, as one entry each.
format: 2
llvm: 21
builtins:
  # llvm-project pull request 167641
  - title: the remaining conversions from float to half precision
    description: >
      These round one float, or two, to f16 or bf16. With relu a negative result becomes zero, and
      with satfinite an overflow gives the largest finite number.
    name: __nvvm_{from}2{type}_{rnd}_{relu}_{satfinite}
    new-intrinsic: yes
    returns: <type>
    args: {a: f32, b: f32 if <from> is ff}
    ptx: cvt.{rnd}.{relu}.{satfinite}.{type}.f32
    effects: none
    needs: [sm_80, ptx70]
    each: {rnd: [rn, rz], relu: [~, relu]}
    variants:
      - {from: ff, type: [bf16x2, f16x2], satfinite: satfinite}
      - {from: f, type: bf16, satfinite: satfinite}
      - {from: f, type: f16, satfinite: [~, satfinite]}
    rules:
      - {when: {satfinite: satfinite}, needs: ptx81}

intrinsics:
  # llvm-project pull request 190109
  - title: the movmatrix intrinsic
    description: >
      The lanes of a warp together hold an 8x8 matrix of 16-bit elements, two to a register. Each
      lane passes its register, and gets the same two places of the transposed matrix.
    intrinsic: llvm.nvvm.movmatrix.sync.aligned.m8n8.trans.b16
    new-intrinsic: yes
    returns: u32
    args: {src: u32}
    ptx: movmatrix.sync.aligned.m8n8.trans.b16
    effects: convergent
    needs: [sm_75, ptx78]

  # llvm-project pull request 200768
  - title: asynchronous store intrinsics
    description: |
      Each of these starts a store of a value, and returns before the store is done.

      A store to the shared memory of a cluster is weak, and counts its bytes on an mbarrier when it
      completes. A store to global memory releases at the scope in the intrinsic's name.
    intrinsic: llvm.nvvm.st.async.{mmio}.{scope}
    new-intrinsic: yes
    overload: value
    args: {dest: <space> void*, value: <type>, mbar: cluster u64* if <space> is cluster}
    ptx: st.async.{mmio}.release.{scope}.global.b{type.bits}
    effects: side-effect
    variants:
      - {space: cluster, type: [u32, u64], needs: [sm_90, ptx81],
         ptx: "st.async.shared::cluster.mbarrier::complete_tx::bytes.b{type.bits}"}
      - {space: global, scope: [sys, gpu], type: [u16, u32, u64], needs: [sm_100, ptx87]}
      - {space: global, mmio: mmio, scope: sys, type: [u16, u32, u64], needs: [sm_100, ptx87]}
