// Runs a small tree's EmitNVPTXBuiltinExpr on the calls that Calls.inc lists, and
// prints the IR of each.
#include "stand_in.h"

namespace nvptxgen::stand_in {
namespace NVPTX {
enum {
#define CALL(NAME, ARGUMENTS) BI##NAME,
#include "Calls.inc"
#undef CALL
};
}
#include CODEGEN

// An argument is a pointer to int (p) or double (q), a variable int (i) or
// double (d), or the constant 1.
void print(const char *Name, unsigned ID, StringRef Arguments) {
  LLVMContext Context;
  Module M("", Context);
  Type *Int = Type::getInt32Ty(Context), *Double = Type::getDoubleTy(Context);
  FunctionType *Ty = FunctionType::get(Int, {PointerType::get(Context, 0), Int, Double}, false);
  Function *F = Function::Create(Ty, Function::ExternalLinkage, Name, M);
  CodeGenFunction CGF(new UnreachableInst(Context, BasicBlock::Create(Context, "", F)));
  CallExpr E{{}, {Int}};
  for (char Kind : Arguments) {
    Value *V = Kind == '1' ? cast<Value>(ConstantInt::get(Int, 1))
                           : F->getArg(Kind == 'i' ? 1 : Kind == 'd' ? 2 : 0);
    E.Args.push_back({V, {V->getType(), Kind == 'q' ? Double : Int, {8}}, false});
  }
  if (CGF.EmitNVPTXBuiltinExpr(ID, &E))
    outs() << "=== " << Name << "\n" << M;
}
} // namespace nvptxgen::stand_in

int main() {
  using namespace nvptxgen::stand_in;
#define CALL(NAME, ARGUMENTS) print(#NAME, NVPTX::BI##NAME, ARGUMENTS);
#include "Calls.inc"
}
