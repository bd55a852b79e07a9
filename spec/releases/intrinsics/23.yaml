format: 2

override:
  - match: __nvvm_tcgen05_ld_(16x64b|32x32b|16x32bx2)_x1
    returns: vector(1) s32
  - match: __nvvm_tcgen05_st_(16x64b|32x32b|16x32bx2)_x1
    args: {address: tensor void*, half_offset: u64 if <split>, value: vector(1) s32, packed: immediate pred}

defects:
  loaded-handle-replaced:
    match: __nvvm_(tex|tld4|txq|suld|sust|suq)_*
    stage: loaded-handle
    symptom: "*"
    finding: fails-in-context
    place: llvm/lib/Target/NVPTX/NVPTXReplaceImageHandles.cpp
    why: a handle from ld.global.nc is taken for a global variable's, so the pass crashes or names a stray symbol
