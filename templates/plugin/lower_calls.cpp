// The plugin's LLVM half: a pass, run before all others, that replaces the calls
// which CodeGen left for the new builtins.
#include "NVPTXTableLowering.h"
#include "plugin.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace nvptxgen {

using Reporter = std::function<void(unsigned RawLocation, StringRef Message)>;

namespace {
struct LowerCalls : PassInfoMixin<LowerCalls> {
  Reporter Report;
  explicit LowerCalls(Reporter Report) : Report(std::move(Report)) {}

  static bool isRequired() { return true; }

  void replace(CallInst &Call, const nvptx_table::Row &Row) {
    IRBuilder<> B(&Call);
    SmallVector<Value *, 16> Args(Call.args());
    Expected<Value *> Result = nvptx_table::lower(B, Row, Args, Call.getType());
    if (!Result) {
      MDNode *Location = Call.getMetadata("srcloc");
      Report(Location ? mdconst::extract<ConstantInt>(Location->getOperand(0))
                            ->getZExtValue()
                      : 0,
             toString(Result.takeError()));
      Result = PoisonValue::get(Call.getType()->isVoidTy() ? B.getInt1Ty()
                                                           : Call.getType());
    }
    if (Result && !Call.use_empty())
      Call.replaceAllUsesWith(*Result);
    Call.eraseFromParent();
  }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    for (const Entry &E : ArrayRef(Entries, NumEntries)) {
      Function *Placeholder =
          M.getFunction((Twine(CallPrefix) + E.Lowering->Name).str());
      if (!Placeholder)
        continue;
      // Clang lets a builtin be called, and nothing else.
      while (!Placeholder->use_empty())
        replace(*cast<CallInst>(Placeholder->user_back()), *E.Lowering);
      Placeholder->eraseFromParent();
    }
    return PreservedAnalyses::none();
  }
};
} // namespace

void registerLowering(PassBuilder &PB, Reporter Report) {
  PB.registerPipelineStartEPCallback(
      [Report](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(LowerCalls(Report));
      });
}

} // namespace nvptxgen
