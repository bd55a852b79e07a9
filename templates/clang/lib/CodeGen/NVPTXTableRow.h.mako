<%namespace file="/banner.mako" import="banner"/>\
${heading("NVPTXTableRow.h - A builtin that is lowered by table", "C++")}
//
${banner(command)}
//
//===----------------------------------------------------------------------===//

#ifndef LLVM_CLANG_LIB_CODEGEN_NVPTXTABLEROW_H
#define LLVM_CLANG_LIB_CODEGEN_NVPTXTABLEROW_H

namespace nvptx_table {

/// What becomes of one argument.
struct Operand {
  enum OperandKind {
    Value,  ///< Passed on.
    In,     ///< Points to registers that are loaded and passed on.
    Out,    ///< Points to where the results are stored.
    Range,  ///< A constant from Min to Max, passed on.
    Choice, ///< A constant from 0 to Max that selects the intrinsic.
  };
  enum RegisterKind { None, I32, F32, F64, V2F16 };

  const char *Name;
  OperandKind Kind;
  RegisterKind Register;
  unsigned NumRegisters;
  long long Min, Max;
};

struct Row {
  const char *Name;
  const Operand *Operands;
  unsigned NumOperands;
  /// An intrinsic or null for each combination of choices, the last fastest.
  const char *const *Variants;
  unsigned NumVariants;
  /// Of a fragment in memory.
  unsigned Alignment;
};

} // namespace nvptx_table

#endif // LLVM_CLANG_LIB_CODEGEN_NVPTXTABLEROW_H
