<%namespace file="/banner.mako" import="banner"/>\
<%def name="load_store_case(name, registers, row_major, column_major)">\
  case NVPTX::BI${name}:
    return {${registers}, ${column_major},
            ${row_major}};
</%def>\
<%def name="mma_case(name, registers, variants)">\
  case NVPTX::BI${name}:
    return {${", ".join(map(str, registers))}, {{
% for variant in variants:
        ${variant},
% endfor
    }}};
</%def>\
${heading("NVPTXMmaBuiltins.inc - WMMA builtins to intrinsics", "C++")}
//
${banner(command)}
//
// Define one of these macros, then include this file:
//
//   GET_NVPTX_MMA_INFO         the lookup functions, at namespace scope
//   GET_NVPTX_MMA_LOAD_CASES   case labels for EmitNVPTXBuiltinExpr
//   GET_NVPTX_MMA_STORE_CASES
//   GET_NVPTX_MMA_MMA_CASES
//
//===----------------------------------------------------------------------===//

#ifdef GET_NVPTX_MMA_INFO
#undef GET_NVPTX_MMA_INFO

/// How to lower a load or a store. A layout that has no intrinsic is 0.
struct NVPTXMmaLdstInfo {
  unsigned NumResults; ///< Registers in the fragment.
  unsigned IID_col;
  unsigned IID_row;
};

static NVPTXMmaLdstInfo getNVPTXMmaLdstInfo(unsigned BuiltinID) {
  switch (BuiltinID) {
% for row in load_store_rows:
${row}\
% endfor
  default:
    llvm_unreachable("not a WMMA load or store");
  }
}

/// How to lower a multiply-accumulate.
struct NVPTXMmaInfo {
  unsigned NumEltsA;
  unsigned NumEltsB;
  unsigned NumEltsC;
  unsigned NumEltsD;
  /// row.row, row.col, col.row and col.col; then the same with .satfinite.
  std::array<unsigned, 8> Variants;

  /// Returns 0 if no intrinsic has this combination.
  unsigned getMMAIntrinsic(int Layout, bool Satf) const {
    return Layout < 0 || Layout > 3 ? 0 : Variants[Layout + 4 * Satf];
  }
};

static NVPTXMmaInfo getNVPTXMmaInfo(unsigned BuiltinID) {
  // clang-format off
  switch (BuiltinID) {
% for row in mma_rows:
${row}\
% endfor
  default:
    llvm_unreachable("not a WMMA multiply-accumulate");
  }
  // clang-format on
}

#endif // GET_NVPTX_MMA_INFO
% for role, builtins in cases.items():

#ifdef GET_NVPTX_MMA_${role}_CASES
#undef GET_NVPTX_MMA_${role}_CASES
% for builtin in builtins:
case NVPTX::BI${builtin.name}:
% endfor
#endif // GET_NVPTX_MMA_${role}_CASES
% endfor
