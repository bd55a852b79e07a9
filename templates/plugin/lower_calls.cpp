// The plugin's LLVM half: two passes that run before all others. One replaces
// the calls which CodeGen left for the plugin's builtins. The other corrects
// what the optimiser may assume of the calls of some intrinsics.
#include "plugin.h"
#include "stand_in.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace nvptxgen {
namespace {

Type *pointeeOf(const Parameter &P, LLVMContext &Context) {
  Type *Ty = P.Float ? Type::getFloatingPointTy(Context, *P.Float)
                     : IntegerType::get(Context, P.Bits);
  return P.Lanes ? FixedVectorType::get(Ty, P.Lanes) : Ty;
}

/// Clang reads back whatever a builtin gave as the type that it was to return.
Value *reinterpret(IRBuilder<> &Builder, Value *V, Type *Ty) {
  if (V->getType() == Ty)
    return V;
  BasicBlock &Entry = Builder.GetInsertBlock()->getParent()->getEntryBlock();
  Value *Slot = IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(Ty);
  Builder.CreateStore(V, Slot);
  return Builder.CreateLoad(Ty, Slot);
}

struct LowerCalls : PassInfoMixin<LowerCalls> {
  const FrontEnd &Clang;
  explicit LowerCalls(const FrontEnd &Clang) : Clang(Clang) {}

  static bool isRequired() { return true; }

  /// A call that returns no float has no flags to say what pragmas allow.
  FastMathFlags flagsAt(CallInst &Call) const {
    if (isa<FPMathOperator>(Call))
      return Call.getFastMathFlags();
    FastMathFlags Flags;
    Flags.setAllowReassoc(Clang.allows(FrontEnd::Reassoc));
    Flags.setNoNaNs(Clang.allows(FrontEnd::NoNaNs));
    Flags.setNoInfs(Clang.allows(FrontEnd::NoInfs));
    Flags.setNoSignedZeros(Clang.allows(FrontEnd::NoSignedZeros));
    Flags.setAllowReciprocal(Clang.allows(FrontEnd::Reciprocal));
    Flags.setApproxFunc(Clang.allows(FrontEnd::Approx));
    Flags.setAllowContract(Clang.allows(FrontEnd::Contract));
    return Flags;
  }

  void replace(CallInst &Call, unsigned Index) {
    stand_in::CallExpr E{{}, {Call.getType()}};
    for (Value *V : Call.args()) {
      Parameter P = Clang.getParameter(Index, E.getNumArgs());
      Type *Pointee = pointeeOf(P, Call.getContext());
      E.Args.push_back({V, {V->getType(), Pointee, {P.Alignment}}, P.IsUnsigned});
    }
    stand_in::CodeGenFunction CGF(&Call);
    CGF.Builder.setFastMathFlags(flagsAt(Call));
    Value *Result = stand_in::lower(Entries[Index].Name, CGF, &E);
    if (!Result) {
      MDNode *Location = Call.getMetadata("srcloc");
      Clang.reportError(
          Location ? mdconst::extract<ConstantInt>(Location->getOperand(0))
                         ->getZExtValue()
                   : 0,
          "cannot compile this builtin function yet");
    }
    if (!Call.use_empty())
      Call.replaceAllUsesWith(
          Result ? reinterpret(CGF.Builder, Result, Call.getType())
                 : PoisonValue::get(Call.getType()));
    Call.eraseFromParent();
  }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    for (unsigned I = 0; I != NumEntries; ++I) {
      Function *Placeholder =
          M.getFunction((Twine(CallPrefix) + Entries[I].Name).str());
      if (!Placeholder)
        continue;
      // Clang lets a builtin be called, and nothing else.
      while (!Placeholder->use_empty())
        replace(*cast<CallInst>(Placeholder->user_back()), I);
      Placeholder->eraseFromParent();
    }
    return PreservedAnalyses::none();
  }
};

struct CorrectIntrinsics : PassInfoMixin<CorrectIntrinsics> {
  static bool isRequired() { return true; }

  /// Reading bitcode resets an intrinsic's attributes, so each call has its own.
  static void addAttribute(Function &Callee, StringRef Name) {
    Attribute::AttrKind Kind = Attribute::getAttrKindFromName(Name);
    Callee.addFnAttr(Kind);
    for (User *Call : Callee.users())
      cast<CallBase>(Call)->addFnAttr(Kind);
  }

  static void makeVolatile(Function &Callee, const VolatileRead &Read) {
    InlineAsm *Asm = InlineAsm::get(Callee.getFunctionType(), Read.Text,
                                    Read.Constraint, /*hasSideEffects=*/true);
    while (!Callee.use_empty()) {
      auto *Old = cast<CallInst>(Callee.user_back());
      CallInst *New = IRBuilder<>(Old).CreateCall(Asm);
      New->setDoesNotThrow();
      New->setOnlyAccessesInaccessibleMemory();
      Old->replaceAllUsesWith(New);
      Old->eraseFromParent();
    }
  }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    for (Function &F : M) {
      if (!F.getIntrinsicID())
        continue;
      StringRef Name = Intrinsic::getBaseName(F.getIntrinsicID());
      for (const CallAttribute &A : ArrayRef(CallAttributes, NumCallAttributes))
        if (Name == A.Intrinsic)
          addAttribute(F, A.Attribute);
      for (const VolatileRead &Read : ArrayRef(VolatileReads, NumVolatileReads))
        if (Name == Read.Intrinsic)
          makeVolatile(F, Read);
    }
    return PreservedAnalyses::none();
  }
};
} // namespace

void registerLowering(PassBuilder &PB, const FrontEnd &Clang) {
  PB.registerPipelineStartEPCallback(
      [&Clang](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(LowerCalls(Clang));
        Passes.addPass(CorrectIntrinsics());
      });
}

} // namespace nvptxgen
