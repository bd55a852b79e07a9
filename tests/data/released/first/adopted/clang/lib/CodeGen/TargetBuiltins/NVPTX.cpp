// nvptxgen begin table-includes: generated, do not edit (format 1, checksum c4a30acbfb9b)
#include "NVPTXTableLowering.h"
#include "NVPTXTableRows.inc"
// nvptxgen end table-includes
// The shape of clang's NVPTX lowering, in small. The tests compile it against
// the plugin's stand-in for CodeGenFunction.

namespace {
// nvptxgen begin mma-info: generated, do not edit (format 1, checksum 528adb1d855e)
#define GET_NVPTX_MMA_INFO
#include "NVPTXMmaBuiltins.inc"
// nvptxgen end mma-info

// A string that names what would be called, and is no "}".
static Value *byHand(CodeGenFunction &CGF, unsigned IID) {
  return CGF.Builder.CreateGlobalString(Intrinsic::getBaseName(IID), "hand");
}
} // namespace

Value *
CodeGenFunction::EmitNVPTXBuiltinExpr(unsigned BuiltinID, const CallExpr *E) {
// nvptxgen begin table-lowering: generated, do not edit (format 1, checksum 5c5e1fda0d23)
  if (const nvptx_table::Row *Row = nvptx_table::findRow(BuiltinID)) {
    SmallVector<llvm::Value *, 16> Args;
    for (unsigned I = 0; I != Row->NumOperands; ++I)
      Args.push_back(
          Row->Operands[I].Kind >= nvptx_table::Operand::Range
              ? Builder.getInt(E->getArg(I)->EvaluateKnownConstInt(getContext()))
              : EmitScalarExpr(E->getArg(I)));
    llvm::Type *ResultType =
        E->getType()->isVoidType() ? VoidTy : ConvertType(E->getType());
    llvm::IRBuilder<> B(Builder.GetInsertBlock(), Builder.GetInsertPoint());
    B.SetCurrentDebugLocation(Builder.getCurrentDebugLocation());
    auto Result = nvptx_table::lower(B, *Row, Args, ResultType);
    if (Result)
      return *Result;
    CGM.Error(E->getExprLoc(), llvm::toString(Result.takeError()));
    return llvm::UndefValue::get(ConvertType(E->getType()));
  }
// nvptxgen end table-lowering
  switch (BuiltinID) {
  case NVPTX::BI__nvvm_atom_add_gen_d:
    return byHand(*this, Intrinsic::trap);

  // Loads
// nvptxgen begin load-cases: generated, do not edit (format 1, checksum 89683b2f5527)
#define GET_NVPTX_MMA_LOAD_CASES
#include "NVPTXMmaBuiltins.inc"
// nvptxgen end load-cases
  {
    NVPTXMmaLdstInfo Info = getNVPTXMmaLdstInfo(BuiltinID);
    return byHand(*this, Info.IID_col);
  }
// nvptxgen begin store-cases: generated, do not edit (format 1, checksum 4096558fb276)
#define GET_NVPTX_MMA_STORE_CASES
#include "NVPTXMmaBuiltins.inc"
// nvptxgen end store-cases
    return byHand(*this, getNVPTXMmaLdstInfo(BuiltinID).IID_col);
// nvptxgen begin mma-cases: generated, do not edit (format 1, checksum 500deeda7de8)
#define GET_NVPTX_MMA_MMA_CASES
#include "NVPTXMmaBuiltins.inc"
// nvptxgen end mma-cases
    return byHand(*this, getNVPTXMmaInfo(BuiltinID).Variants[1]);
  default:
    return nullptr;
  }
}
