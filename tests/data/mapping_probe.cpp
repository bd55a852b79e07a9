// Uses the generated tables as EmitNVPTXBuiltinExpr does, and prints for each
// builtin and choice of constants: the intrinsic, then how many results and
// operands the table implies, then how many the intrinsic has.
#include "clang/Basic/TargetBuiltins.h"
#include "llvm/IR/DerivedTypes.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/Support/raw_ostream.h"
#include <array>

using namespace clang;
using namespace llvm;

namespace {
#define GET_NVPTX_MMA_INFO
#include "NVPTXMmaBuiltins.inc"
} // namespace

static void print(StringRef Name, int Layout, int Satf, unsigned ID,
                  unsigned Results, unsigned Operands) {
  if (!ID)
    return;
  LLVMContext Context;
  SmallVector<Type *, 1> Overloads;
  if (Intrinsic::isOverloaded(ID))
    Overloads.push_back(PointerType::get(Context, 0));
  FunctionType *FT = Intrinsic::getType(Context, ID, Overloads);
  Type *Ret = FT->getReturnType();
  outs() << Name << ' ' << Layout << ' ' << Satf << ' '
         << Intrinsic::getBaseName(ID) << ' ' << Results << ' ' << Operands << ' '
         << (Ret->isStructTy() ? Ret->getStructNumElements() : !Ret->isVoidTy())
         << ' ' << FT->getNumParams() << '\n';
}

static void probe(StringRef Name, unsigned BuiltinID) {
  switch (BuiltinID) {
#define GET_NVPTX_MMA_LOAD_CASES
#include "NVPTXMmaBuiltins.inc"
  {
    NVPTXMmaLdstInfo Info = getNVPTXMmaLdstInfo(BuiltinID);
    print(Name, 0, 0, Info.IID_row, Info.NumResults, 2);
    return print(Name, 1, 0, Info.IID_col, Info.NumResults, 2);
  }
#define GET_NVPTX_MMA_STORE_CASES
#include "NVPTXMmaBuiltins.inc"
  {
    NVPTXMmaLdstInfo Info = getNVPTXMmaLdstInfo(BuiltinID);
    print(Name, 0, 0, Info.IID_row, 0, Info.NumResults + 2);
    return print(Name, 1, 0, Info.IID_col, 0, Info.NumResults + 2);
  }
#define GET_NVPTX_MMA_MMA_CASES
#include "NVPTXMmaBuiltins.inc"
  {
    NVPTXMmaInfo Info = getNVPTXMmaInfo(BuiltinID);
    for (int Layout = -1; Layout <= 4; ++Layout)
      for (int Satf : {0, 1})
        print(Name, Layout, Satf, Info.getMMAIntrinsic(Layout, Satf), Info.NumEltsD,
              Info.NumEltsA + Info.NumEltsB + Info.NumEltsC);
  }
  }
}

int main() {
#define BUILTIN(ID, TYPE, ATTRS) probe(#ID, NVPTX::BI##ID);
#include "BuiltinsNVPTX.def"
}
