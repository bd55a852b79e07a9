// The plugin's clang half. It appends the generated entries to the target's
// builtin table, so that Sema checks calls as it does any builtin's.
#include "NVPTXTableLowering.h"
#include "plugin.h"
#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTMutationListener.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/TargetInfo.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "llvm/Support/StringSaver.h"

using namespace clang;
using nvptx_table::Operand;

namespace nvptxgen {

void registerLowering(llvm::PassBuilder &,
                      std::function<void(unsigned, StringRef)>);

namespace {

/// Builtin::Context takes its table from a TargetInfo and from nowhere else, so
/// this one holds the real target's builtins and ours. It has no other use.
class ExtendedTable : public TargetInfo {
  std::vector<Builtin::Info> Infos;

  /// With 'F', CodeGen emits an ordinary call, which the pass can find.
  static std::string attributesOf(const Entry &E) {
    return std::string(E.Attributes) + "F";
  }

#if LLVM_VERSION_MAJOR >= 21
  char Characters[1 << 22] = {};
  unsigned Used = 1;
  llvm::StringTable Strings{Characters};
  SmallVector<Builtin::InfosShard> Shards;

  unsigned intern(StringRef Text) {
    if (Used + Text.size() + 1 >= sizeof(Characters))
      llvm::report_fatal_error("nvptxgen: too many builtins for one plugin");
    llvm::copy(Text, Characters + Used);
    return std::exchange(Used, Used + Text.size() + 1);
  }

public:
  explicit ExtendedTable(const TargetInfo &Real)
      : TargetInfo(Real.getTriple()), Shards(Real.getTargetBuiltins()) {
    for (const Entry &E : ArrayRef(Entries, NumEntries))
      Infos.push_back({{intern(E.Lowering->Name), intern(E.Type),
                        intern(attributesOf(E)), intern(E.Features)}});
    Shards.push_back({&Strings, Infos});
  }
  SmallVector<Builtin::InfosShard> getTargetBuiltins() const override {
    return Shards;
  }
#else
  llvm::BumpPtrAllocator Storage;

public:
  explicit ExtendedTable(const TargetInfo &Real)
      : TargetInfo(Real.getTriple()), Infos(Real.getTargetBuiltins()) {
    for (const Entry &E : ArrayRef(Entries, NumEntries)) {
      StringRef Attributes = llvm::StringSaver(Storage).save(attributesOf(E));
      Infos.push_back({"", E.Type, Attributes.data(), E.Features,
                       HeaderDesc::NO_HEADER, ALL_LANGUAGES});
      static_cast<StringRef &>(Infos.back().Name) = E.Lowering->Name;
    }
  }
  ArrayRef<Builtin::Info> getTargetBuiltins() const override { return Infos; }
#endif

private:
  ArrayRef<const char *> getGCCRegNames() const override { return {}; }
  ArrayRef<GCCRegAlias> getGCCRegAliases() const override { return {}; }
  std::string_view getClobbers() const override { return {}; }
  void getTargetDefines(const LangOptions &, MacroBuilder &) const override {}
  bool validateAsmConstraint(const char *&, ConstraintInfo &) const override {
    return false;
  }
  BuiltinVaListKind getBuiltinVaListKind() const override {
    return VoidPtrBuiltinVaList;
  }
};

void reportError(DiagnosticsEngine &Diags, SourceLocation Where,
                 StringRef Message) {
  Diags.Report(Where, Diags.getCustomDiagID(DiagnosticsEngine::Error, "%0"))
      << Message;
}

class PrepareCalls : public ASTConsumer, public ASTMutationListener {
  ASTContext &Context;
  llvm::StringMap<const nvptx_table::Row *> Rows;
  llvm::DenseSet<const CallExpr *> Seen;

  const nvptx_table::Row *rowOf(const FunctionDecl *F) const {
    bool IsBuiltin = F && F->getIdentifier() && F->getBuiltinID();
    return IsBuiltin ? Rows.lookup(F->getName()) : nullptr;
  }

  /// An ordinary call would work a constant out at run time, so fold it now.
  void settleConstants(CallExpr &Call, const nvptx_table::Row &Row) {
    if (Call.isInstantiationDependent() || Call.containsErrors() ||
        Call.getNumArgs() != Row.NumOperands || !Seen.insert(&Call).second)
      return;
    SmallVector<int64_t, 16> Constants(Row.NumOperands);
    for (unsigned I = 0; I != Row.NumOperands; ++I) {
      if (Row.Operands[I].Kind < Operand::Range)
        continue;
      Expr *Arg = Call.getArg(I);
      std::optional<llvm::APSInt> Value = Arg->getIntegerConstantExpr(Context);
      if (!Value)
        return; // Sema has said so.
      Constants[I] = Value->getExtValue();
      Call.setArg(I, IntegerLiteral::Create(Context, *Value, Arg->getType(),
                                            Arg->getExprLoc()));
    }
    if (llvm::Error Illegal = nvptx_table::select(Row, Constants).takeError())
      reportError(Context.getDiagnostics(), Call.getExprLoc(),
                  toString(std::move(Illegal)));
  }

  void visit(Stmt *Root) {
    for (SmallVector<Stmt *, 32> Work = {Root}; !Work.empty();) {
      Stmt *S = Work.pop_back_val();
      if (!S)
        continue;
      if (auto *Call = dyn_cast<CallExpr>(S))
        if (const nvptx_table::Row *Row = rowOf(Call->getDirectCallee()))
          settleConstants(*Call, *Row);
      if (auto *Default = dyn_cast<CXXDefaultInitExpr>(S))
        Work.push_back(Default->getExpr());
      llvm::append_range(Work, S->children());
    }
  }

  void visit(Decl *D) {
    if (auto *F = dyn_cast<FunctionDecl>(D)) {
      if (F->isTemplated())
        return;
      visit(F->getBody());
      if (auto *Constructor = dyn_cast<CXXConstructorDecl>(F))
        for (CXXCtorInitializer *Initializer : Constructor->inits())
          visit(Initializer->getInit());
    } else if (auto *Scope = dyn_cast<DeclContext>(D)) {
      for (Decl *Member : Scope->decls())
        visit(Member);
    }
  }

public:
  explicit PrepareCalls(ASTContext &Context) : Context(Context) {
    for (const Entry &E : ArrayRef(Entries, NumEntries))
      Rows[E.Lowering->Name] = E.Lowering;
  }

  ASTMutationListener *GetASTMutationListener() override { return this; }

  /// Sema declares a builtin when it first meets the name.
  void AddedVisibleDecl(const DeclContext *, const Decl *D) override {
    auto *F = const_cast<FunctionDecl *>(dyn_cast<FunctionDecl>(D));
    if (!rowOf(F) || F->hasAttr<AsmLabelAttr>())
      return;
    const std::string Symbol = (CallPrefix + F->getName()).str();
    Attr *Attributes[] = {
#if LLVM_VERSION_MAJOR >= 22
        AsmLabelAttr::CreateImplicit(Context, Symbol),
#else
        AsmLabelAttr::CreateImplicit(Context, Symbol, false),
#endif
        // CodeGen checks the gate of a function that has both of these.
        TargetAttr::CreateImplicit(Context, "default"),
        AlwaysInlineAttr::CreateImplicit(Context),
        // This gives each call a source location, and stops one that is left.
        ErrorAttr::CreateImplicit(Context, "the nvptxgen pass did not run",
                                  SourceRange(), ErrorAttr::GNU_error),
        NoThrowAttr::CreateImplicit(Context)};
    for (Attr *A : Attributes)
      F->addAttr(A);
  }

  void HandleInlineFunctionDefinition(FunctionDecl *F) override { visit(F); }
  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (Decl *D : Group)
      visit(D);
    return true;
  }
};

/// The table must outlive every use of the AST, so it is never freed.
const TargetInfo *extended(const TargetInfo *Target) {
  bool IsNVPTX = Target && Target->getTriple().isNVPTX();
  return IsNVPTX ? new ExtendedTable(*Target) : Target;
}

class Plugin : public PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef) override {
    // Clang gives identifiers their builtin IDs after this, in table order, so
    // an entry of ours shadows a stock one of the same name.
    Builtin::Context &Builtins = Compiler.getASTContext().BuiltinInfo;
    Builtins = Builtin::Context();
    Builtins.InitializeTarget(*extended(&Compiler.getTarget()),
                              extended(Compiler.getAuxTarget()));
    auto Report = [&Diags = Compiler.getDiagnostics()](unsigned Location,
                                                       StringRef Message) {
      reportError(Diags, SourceLocation::getFromRawEncoding(Location), Message);
    };
    Compiler.getCodeGenOpts().PassBuilderCallbacks.push_back(
        [Report](llvm::PassBuilder &PB) { registerLowering(PB, Report); });
    return std::make_unique<PrepareCalls>(Compiler.getASTContext());
  }
};

FrontendPluginRegistry::Add<Plugin> Registered("nvptxgen",
                                               "generated NVPTX builtins");
} // namespace
} // namespace nvptxgen
