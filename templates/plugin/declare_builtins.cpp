// The plugin's clang half. It appends the generated entries to the target's
// builtin table, so that Sema checks calls as it does any builtin's, and edits
// the table's own rows where an overlay corrects them.
#include "plugin.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTMutationListener.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/TargetInfo.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/SemaConsumer.h"
#include "llvm/Support/StringSaver.h"

using namespace clang;

namespace nvptxgen {

/// The generated checks. Returns true if they gave an error.
bool check(StringRef Name, Sema &S, CallExpr *Call);

namespace {

/// Builtin::Context takes its table from a TargetInfo and from nowhere else, so
/// this one holds the real target's builtins and ours. It has no other use.
class ExtendedTable : public TargetInfo {
  std::vector<Builtin::Info> Infos;

  /// With 'F', CodeGen emits an ordinary call, which the pass can find. With
  /// 't', Sema would leave the arguments to checks that here come too late.
  static std::string attributesOf(const Entry &E) {
    std::string Attributes = E.Attributes;
    if (E.TakesEitherSign)
      llvm::erase(Attributes, 't');
    return Attributes + "F";
  }

  static llvm::StringMap<const Entry *> getStockRowsByName() {
    llvm::StringMap<const Entry *> Rows;
    for (const Entry &E : ArrayRef(StockRows, NumStockRows))
      Rows[E.Name] = &E;
    return Rows;
  }

  /// A builtin's ID is its place in the table, so a removed one keeps its row,
  /// under a name that no program can spell.
  static constexpr char RemovedName[] = "nvptxgen.removed";

#if LLVM_VERSION_MAJOR >= 21
  char Characters[1 << 22] = {};
  unsigned Used = 1;
  llvm::StringTable Strings{Characters};
  SmallVector<Builtin::InfosShard> Shards;
  llvm::StringMap<unsigned> Offsets;

  unsigned intern(StringRef Text) {
    if (!Offsets.try_emplace(Text, Used).second)
      return Offsets[Text];
    if (Used + Text.size() + 1 >= sizeof(Characters))
      llvm::report_fatal_error("nvptxgen: too many builtins for one plugin");
    llvm::copy(Text, Characters + Used);
    return std::exchange(Used, Used + Text.size() + 1);
  }

  /// Replaces the real target's shards by rows of our own, in the same order.
  void editStockRows() {
    const llvm::StringMap<const Entry *> Edited = getStockRowsByName();
    for (const Builtin::InfosShard &Shard : Shards) {
      for (Builtin::Info Row : Shard.Infos) {
        const std::string Name = Row.getName(Shard);
        const Entry *E = Edited.lookup(Name);
        const auto &[_, Type, Attributes, Features] = Row.Offsets;
        const llvm::StringTable &Old = *Shard.Strings;
        if (E && E->Type)
          Row.Offsets = {intern(Name), intern(E->Type), intern(E->Attributes),
                         intern(E->Features)};
        else
          Row.Offsets = {intern(E ? RemovedName : StringRef(Name)),
                         intern(Old[Type]), intern(Old[Attributes]),
                         intern(Old[Features])};
        Infos.push_back(Row);
      }
    }
    Shards.clear();
  }

public:
  explicit ExtendedTable(const TargetInfo &Real)
      : TargetInfo(Real.getTriple()), Shards(Real.getTargetBuiltins()) {
    if (NumStockRows)
      editStockRows();
    for (const Entry &E : ArrayRef(Entries, NumEntries))
      Infos.push_back({{intern(E.Name), intern(E.Type),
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
    const llvm::StringMap<const Entry *> Edited = getStockRowsByName();
    for (Builtin::Info &Row : Infos) {
      const Entry *E = Edited.lookup(Row.Name);
      if (E && E->Type) {
        Row.Attributes = E->Attributes;
        Row.Features = E->Features;
      } else if (E) {
        static_cast<StringRef &>(Row.Name) = RemovedName;
      }
    }
    for (const Entry &E : ArrayRef(Entries, NumEntries)) {
      StringRef Attributes = llvm::StringSaver(Storage).save(attributesOf(E));
      Infos.push_back({"", E.Type, Attributes.data(), E.Features,
                       HeaderDesc::NO_HEADER, ALL_LANGUAGES});
      static_cast<StringRef &>(Infos.back().Name) = E.Name;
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

/// Keeps what the pass needs, since the AST may be gone by the time it runs.
class Facts : public FrontEnd {
  DiagnosticsEngine &Diags;
  FPOptions Options;
  std::vector<SmallVector<Parameter, 4>> Parameters{NumEntries};

  static Parameter describe(ASTContext &Context, QualType Ty) {
    Parameter P = {Ty->isUnsignedIntegerType(), nullptr, 8, 0, 1};
    if (!Ty->isPointerType() || Ty->isVoidPointerType())
      return P;
    Ty = Ty->getPointeeType();
    P.Alignment = Context.getTypeAlignInChars(Ty).getQuantity();
    if (auto *Vector = Ty->getAs<VectorType>()) {
      P.Lanes = Vector->getNumElements();
      Ty = Vector->getElementType();
    }
    P.Bits = Context.getTypeSize(Ty);
    if (Ty->isRealFloatingType())
      P.Float = &Context.getFloatTypeSemantics(Ty);
    return P;
  }

public:
  explicit Facts(CompilerInstance &Compiler)
      : Diags(Compiler.getDiagnostics()), Options(Compiler.getLangOpts()) {}

  void collect(ASTContext &Context) {
    for (unsigned I = 0; I != NumEntries; ++I) {
      ASTContext::GetBuiltinTypeError Error;
      unsigned ID = Context.Idents.get(Entries[I].Name).getBuiltinID();
      QualType Ty = ID ? Context.GetBuiltinType(ID, Error) : QualType();
      if (auto *Prototype = Ty.isNull() ? nullptr : Ty->getAs<FunctionProtoType>())
        for (QualType Param : Prototype->param_types())
          Parameters[I].push_back(describe(Context, Param));
    }
  }

  Parameter getParameter(unsigned Entry, unsigned Index) const override {
    bool IsOptional = Index >= Parameters[Entry].size();
    return IsOptional ? Parameter{false, nullptr, 8, 0, 1}
                      : Parameters[Entry][Index];
  }

  bool allows(FastMath Liberty) const override {
    const bool Allowed[] = {
        Options.getAllowFPReassociate(), Options.getNoHonorNaNs(),
        Options.getNoHonorInfs(),        Options.getNoSignedZero(),
        Options.getAllowReciprocal(),    Options.getAllowApproxFunc(),
        Options.allowFPContractAcrossStatement()};
    return Allowed[Liberty];
  }

  void reportError(unsigned RawLocation, const char *Message) const override {
    Diags.Report(SourceLocation::getFromRawEncoding(RawLocation),
                 Diags.getCustomDiagID(DiagnosticsEngine::Error, "%0"))
        << Message;
  }
};

class PrepareCalls : public SemaConsumer, public ASTMutationListener {
  ASTContext &Context;
  Facts &Known;
  Sema *S = nullptr;
  llvm::StringMap<const Entry *> Names;
  llvm::DenseSet<const CallExpr *> Seen;
  llvm::DenseMap<FunctionDecl *, QualType> TrueTypes;

  bool isOurs(const FunctionDecl *F) const {
    return F && F->getIdentifier() && F->getBuiltinID() &&
           Names.contains(F->getName());
  }

  /// An ordinary call would work a constant out at run time, so fold it now.
  void settleConstants(CallExpr &Call) {
    const FunctionDecl *F = Call.getDirectCallee();
    if (Call.isInstantiationDependent() || Call.containsErrors() ||
        Call.getNumArgs() < F->getNumParams() || !Seen.insert(&Call).second)
      return;
    ASTContext::GetBuiltinTypeError Error;
    unsigned Constants = 0;
    Context.GetBuiltinType(F->getBuiltinID(), Error, &Constants);
    for (unsigned I = 0; Constants; ++I, Constants >>= 1) {
      if (!(Constants & 1))
        continue;
      Expr *Arg = Call.getArg(I);
      std::optional<llvm::APSInt> Value = Arg->getIntegerConstantExpr(Context);
      if (!Value)
        return; // Sema has said so.
      QualType Ty = Arg->getType();
      SourceLocation Where = Arg->getExprLoc();
      if (Ty->isBooleanType())
        Call.setArg(I, new (Context) CXXBoolLiteralExpr(*Value != 0, Ty, Where));
      else
        Call.setArg(I, IntegerLiteral::Create(Context, *Value, Ty, Where));
    }
    checkAsWritten(Call);
  }

  /// Sema converts a call's arguments before a plugin sees it. So where the
  /// generated checks are to judge a pointer, it is first taken as a void *.
  void loosenPointers(FunctionDecl &F) {
    TrueTypes[&F] = F.getType();
    const auto *Proto = F.getType()->castAs<FunctionProtoType>();
    SmallVector<QualType, 8> Params(Proto->getParamTypes());
    for (QualType &Ty : Params)
      if (Ty->isPointerType() && Ty->getPointeeType()->isIntegerType())
        Ty = Context.getPointerType(Context.getQualifiedType(
            Context.VoidTy, Ty->getPointeeType().getQualifiers()));
    F.setType(Context.getFunctionType(Proto->getReturnType(), Params,
                                      Proto->getExtProtoInfo()));
  }

  /// The checks see those pointers before that conversion, and CodeGen after.
  void checkAsWritten(CallExpr &Call) {
    FunctionDecl *F = Call.getDirectCallee();
    const SmallVector<Expr *, 8> Converted(Call.arguments());
    for (unsigned I = 0; TrueTypes.count(F) && I != Converted.size(); ++I) {
      auto *Cast = dyn_cast<ImplicitCastExpr>(Converted[I]);
      if (Cast && Cast->getType()->isVoidPointerType())
        Call.setArg(I, Cast->getSubExpr());
    }
    check(F->getName(), *S, &Call);
    llvm::copy(Converted, Call.getArgs());
  }

  void visit(Stmt *Root) {
    for (SmallVector<Stmt *, 32> Work = {Root}; !Work.empty();) {
      Stmt *S = Work.pop_back_val();
      if (!S)
        continue;
      if (auto *Call = dyn_cast<CallExpr>(S))
        if (isOurs(Call->getDirectCallee()))
          settleConstants(*Call);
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
  PrepareCalls(ASTContext &Context, Facts &Known)
      : Context(Context), Known(Known) {
    for (const Entry &E : ArrayRef(Entries, NumEntries))
      Names[E.Name] = &E;
  }

  void InitializeSema(Sema &Real) override { S = &Real; }
  void HandleTranslationUnit(ASTContext &) override {
    for (auto [F, Ty] : TrueTypes)
      F->setType(Ty);
    Known.collect(Context);
  }
  ASTMutationListener *GetASTMutationListener() override { return this; }

  /// Sema declares a builtin when it first meets the name.
  void AddedVisibleDecl(const DeclContext *, const Decl *D) override {
    auto *F = const_cast<FunctionDecl *>(dyn_cast<FunctionDecl>(D));
    if (!isOurs(F) || F->hasAttr<AsmLabelAttr>())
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
    if (Names[F->getName()]->TakesEitherSign)
      loosenPointers(*F);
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
    Preprocessor &PP = Compiler.getPreprocessor();
    PP.setPredefines("#define __NVPTXGEN_PLUGIN__ 1\n" + PP.getPredefines());
    Facts &Known = *new Facts(Compiler); // It outlives the AST and this action.
    Compiler.getCodeGenOpts().PassBuilderCallbacks.push_back(
        [&Known](llvm::PassBuilder &PB) { registerLowering(PB, Known); });
    return std::make_unique<PrepareCalls>(Compiler.getASTContext(), Known);
  }
};

FrontendPluginRegistry::Add<Plugin> Registered("nvptxgen",
                                               "generated NVPTX builtins");
} // namespace
} // namespace nvptxgen
