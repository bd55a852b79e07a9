# No sources or headers of LLVM 23 were at hand. Its table is what `nvptxgen import` reads from clang.
format: 2
llvm: 22
style: {lists: suffixes-last, mlir: no}

targets:
  sm: {sm_100f: ptx88, sm_101f: {since: ptx88, renamed: sm_110f}, sm_103f: ptx88, sm_110f: ptx90, sm_120f: ptx88, sm_121f: ptx88}
  ptx: [9.1, 9.2, 9.3]
  unlisted: ptx93

family: arithmetic
defaults: {operands: in-order, effects: none, returns: <type>, commutes: yes}

words:
  f16x2: {llvm: v2f16}
  sp.ordered.metadata: {name: sp_ordered_metadata}

builtins:
  - name: __nvvm_{op}_rn_{ftz}_sat_{type.llvm}
    args: [<type>, <type>]
    ptx: "{op}.rn.{ftz}.sat.{type}"
    needs: [sm_53, ptx42]
    clang-builtin: yes
    variants:
      - {op: [add, mul], ftz: [~, ftz], type: [f16, f16x2]}

  - name: __nvvm_fma_rn_oob_{relu}_{type}
    args: [<type>, <type>, <type>]
    intrinsic: llvm.nvvm.fma.rn.oob.{relu}
    overload: returns
    ptx: fma.rn.oob.{relu}.{type}
    needs: [sm_90, ptx81]
    variants:
      - {relu: [~, relu], type: [f16, f16x2, bf16, bf16x2]}

intrinsics:
  # The isa overlay has the names that would follow from these intrinsics, as inline assembly for any release.
  - name: __nvvm_mma_{sparse.name}_block_scale_{shape}_row_col_mxf4nvf4_4x_f32_e2m1_e2m1_f32_ue8m0
    intrinsic: llvm.nvvm.mma.{sparse}.block.scale.{shape}.row.col.mxf4nvf4.scale.4x.f32.e2m1.e2m1.f32.ue8m0
    returns: void
    args: {d: out D of f32, a: in A of e2m1, b: in B of e2m1, c: in C of f32, metadata: u32 if <sparse>, selector: s32 if <sparse>,
           scale_a: u32, byte_a: u16, thread_a: u16, scale_b: u32, byte_b: u16, thread_b: u16}
    ptx: mma.{sparse.ptx}.sync.aligned.{shape}.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue8m0
    effects: convergent
    commutes: no
    variants:
      - {shape: m16n8k64, needs: [sm_120f, ptx91]}
      - {shape: m16n8k128, sparse: sp.ordered.metadata, immediates: {selector: 0}, fragments: {arrangement: {A: sparse}}, needs: [sm_120a|sm_121a, ptx91]}

override:
  - match: __nvvm_atom_*
    lower: {as: atomicrmw, op: "{op.ir}", order: relaxed, scope: system}
    why: clang asks for system scope, where the instruction has that of the device
  - {match: __nvvm_atom_*(min|max)_gen_u*, lower: {op: "u{op}"}}
  - {match: __nvvm_atom_*add_gen_(f|d), lower: {op: fadd}}
  - {match: __nvvm_atom_*cas_gen_*, lower: {as: cmpxchg, order: relaxed, scope: system}}
  - {match: __nvvm_atom_cta_*, lower: {scope: block}}

fixed: [unsigned-scoped-atomics, fenced-exchange, signed-event-mask, launch-bounds-overflow, rmw-order-lost, rmw-scope-lost]

defects:
  # A defect of 22 covers only the entries of 22, and one of the same name here would replace it.
  added-matrices-not-convergent:
    match: __nvvm_mma_*_mxf4nvf4_4x_*
    stage: definition
    cause: not-convergent
    finding: not-convergent
    why: the whole warp must run these together, and their intrinsics do not say so

  system-scope:
    match: __nvvm_atom_(add|sub|and|or|xor|xchg|cas|min|max|inc|dec)_gen_*
    unless: [__nvvm_atom_add_gen_f, __nvvm_atom_cas_gen_us]
    where: sm_60
    stage: opcode
    cause: stronger
    symptom: .sys.
    why: clang asks for system scope, where the builtin has that of the device
    fix: {lower: {scope: device}}

  float-add-loops:
    match: __nvvm_atom_*add_gen_f
    stage: opcode
    cause: loop
    place: llvm/lib/Target/NVPTX/NVPTXISelLowering.cpp
    why: the back end expands an atomicrmw fadd of floats, though PTX has atom.add.f32
    deliberate: atom.add.f32 flushes denormals in global memory
    link: https://github.com/llvm/llvm-project/pull/200732

  narrow-exchange-loops:
    match: __nvvm_atom_*cas_gen_us
    stage: opcode
    cause: loop
    symptom: cas.b32
    why: the back end swaps the word that holds the value, though PTX has atom.cas.b16
    deliberate: ptxas makes the same loop of atom.cas.b16
    link: https://github.com/llvm/llvm-project/pull/120220

  exchange-on-the-stack:
    match: __nvvm_atom_*cas_gen_*
    stage: stack-pointer
    cause: stops
    symptom: State space incorrect
    place: llvm/lib/Target/NVPTX/NVPTXAtomicLower.cpp
    why: a cmpxchg on the stack becomes atom.local, which PTX lacks; other atomics become plain code

  mapa-remote-store:
    match: __nvvm_mapa_shared_cluster
    stage: returned-pointer
    cause: other-instruction
    symptom: st.shared.
    why: a store through its result goes to the block's own shared memory

  loose-gate-bad-ptx:
    match: [__nvvm_barrier_sync*, __nvvm_read_ptx_sreg_globaltimer]
    where: unsupported
    stage: ptxas
    symptom: requires
    why: the gate admits targets that lack the instruction, and ptxas refuses it on them
