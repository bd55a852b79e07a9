<%namespace file="/banner.mako" import="banner"/>\
${heading("NVPTXBuiltinChecks.inc - Checks of NVPTX builtin calls", "C++")}
//
${banner(command)}
//
// Include this in Sema, and call checkNVPTXBuiltin once the constant arguments
// are known to be constant.
% if lists_values or reads_features or counts_registers:
// DiagnosticSemaKinds.td must declare each err_nvptx_builtin_* that it uses.
% endif
//
//===----------------------------------------------------------------------===//

namespace {
/// Diagnoses one call of a builtin. A check returns true if it gave an error.
struct NVPTXBuiltinChecker {
  Sema &S;
  CallExpr *TheCall;

  int64_t getConstant(unsigned Arg) const {
    auto Result = TheCall->getArg(Arg)->EvaluateKnownConstInt(S.Context);
    return Result.extOrTrunc(64).getSExtValue();
  }

  bool checkRange(unsigned Arg, int64_t Low, int64_t High) const {
    int64_t Value = getConstant(Arg);
    if (Low <= Value && Value <= High)
      return false;
    return S.Diag(TheCall->getBeginLoc(), diag::err_argument_invalid_range)
           << std::to_string(Value) << std::to_string(Low)
           << std::to_string(High) << TheCall->getArg(Arg)->getSourceRange();
  }

  bool checkMultiple(unsigned Arg, int64_t Step) const {
    if (getConstant(Arg) % Step == 0)
      return false;
    return S.Diag(TheCall->getBeginLoc(), diag::err_argument_not_multiple)
           << std::to_string(Step) << TheCall->getArg(Arg)->getSourceRange();
  }
% if lists_values:

  bool mustBe(unsigned Arg, StringRef Name, StringRef Legal) const {
    return error(Arg, diag::err_nvptx_builtin_arg_value, Name, Legal);
  }
% endif
% if reads_features:

  /// The host side of a compilation does not know the device's features.
  bool needs(unsigned Arg, StringRef Name, StringRef Features) const {
    if (S.Context.BuiltinInfo.isAuxBuiltinID(TheCall->getBuiltinCallee()))
      return false;
    llvm::StringMap<bool> Enabled;
    S.Context.getFunctionFeatureMap(Enabled, S.getCurFunctionDecl());
    if (Builtin::evaluateRequiredTargetFeatures(Features, Enabled))
      return false;
    unsigned DiagID = diag::err_nvptx_builtin_arg_needs_feature;
    return error(Arg, DiagID, Name, Features);
  }
% endif

  bool takesAtMost(unsigned Count) const {
% if api.sema_counts_arguments:
    return S.checkArgCountAtMost(TheCall, Count);
% else:
    if (TheCall->getNumArgs() <= Count)
      return false;
    return S.Diag(TheCall->getArg(Count)->getBeginLoc(),
                  diag::err_typecheck_call_too_many_args_at_most)
           << /*function call*/ 0 << Count << TheCall->getNumArgs()
           << /*is non object*/ 0;
% endif
  }
% if converts_arguments:

  /// Converts the arguments of a builtin that has custom type checking as those
  /// of any call, but that some may point to integers of the other sign.
  bool convertArguments(ArrayRef<unsigned> EitherSign) const {
    ASTContext::GetBuiltinTypeError Error;
    QualType Ty = S.Context.GetBuiltinType(TheCall->getBuiltinCallee(), Error);
    const auto *Proto = Ty->castAs<FunctionProtoType>();
    SmallVector<Expr *, 8> Args(TheCall->arg_begin(), TheCall->arg_end());
    for (unsigned I : EitherSign)
      if (I < Args.size())
        Args[I] = withSignOf(Proto->getParamType(I)->getPointeeType(), Args[I]);
    // Told which builtin this is, Sema would leave the arguments as they are.
    return S.ConvertArgumentsForCall(TheCall, TheCall->getCallee(),
                                     /*FDecl=*/nullptr, Proto, Args,
                                     TheCall->getRParenLoc());
  }

  /// Qualifiers and the address space stay, for the conversion to judge.
  Expr *withSignOf(QualType Wanted, Expr *Arg) const {
    ASTContext &Context = S.Context;
    QualType Ty = Arg->getType();
    if (Ty->isArrayType())
      Ty = Context.getArrayDecayedType(Ty);
    if (!Ty->isPointerType())
      return Arg;
    QualType Given = Ty->getPointeeType();
    if (!Given->isIntegerType() ||
        Context.getTypeSize(Given) != Context.getTypeSize(Wanted))
      return Arg;
    ExprResult Pointer = S.DefaultFunctionArrayLvalueConversion(Arg);
    if (Pointer.isInvalid())
      return Arg;
    Ty = Context.getPointerType(Context.getQualifiedType(
        Wanted.getUnqualifiedType(), Given.getQualifiers()));
    return S.ImpCastExprToType(Pointer.get(), Ty, CK_BitCast).get();
  }
% endif
% if counts_registers:

  /// Refuses a pointer that is seen to have too little room behind it.
  bool needsRegisters(unsigned Arg, unsigned Count) const {
    const Expr *Pointer = TheCall->getArg(Arg);
    int64_t Room = getBytesFrom(Pointer);
    int64_t Each = getBytes(Pointer->getType()->getPointeeType());
    if (Room < 0 || Room >= Count * Each)
      return false;
    return error(Arg, diag::err_nvptx_builtin_arg_too_small,
                 std::to_string(Room / Each), std::to_string(Count));
  }

  /// To the end of the array or the variable that Pointer is in, or else -1.
  int64_t getBytesFrom(const Expr *Pointer) const {
    Pointer = Pointer->IgnoreParenCasts();
    if (Pointer->getType()->isArrayType())
      return getBytes(Pointer->getType());
    const auto *Sum = dyn_cast<BinaryOperator>(Pointer);
    if (Sum && Sum->getOpcode() == BO_Add)
      return getBytesFrom(Sum->getLHS(), Sum->getRHS());
    const auto *AddrOf = dyn_cast<UnaryOperator>(Pointer);
    if (!AddrOf || AddrOf->getOpcode() != UO_AddrOf)
      return -1;
    const Expr *Object = AddrOf->getSubExpr()->IgnoreParens();
    if (const auto *Element = dyn_cast<ArraySubscriptExpr>(Object))
      return getBytesFrom(Element->getBase(), Element->getIdx());
    // A reference may be to the first of many.
    const auto *Name = dyn_cast<DeclRefExpr>(Object);
    return Name ? getBytes(Name->getDecl()->getType()) : -1;
  }

  int64_t getBytesFrom(const Expr *Base, const Expr *Index) const {
    Expr::EvalResult Steps;
    if (!Base->getType()->isPointerType() ||
        !Index->EvaluateAsInt(Steps, S.Context))
      return -1;
    int64_t Room = getBytesFrom(Base);
    int64_t Each = getBytes(Base->getType()->getPointeeType());
    if (Room < 0 || Each < 0)
      return -1;
    int64_t Number = Steps.Val.getInt().extOrTrunc(32).getSExtValue();
    return std::max<int64_t>(Room - Number * Each, 0);
  }

  /// -1 for a type that does not tell, as an array of no length does not.
  int64_t getBytes(QualType Ty) const {
    if (Ty->isReferenceType() || Ty->isIncompleteType() ||
        Ty->isDependentType() || !Ty->isConstantSizeType())
      return -1;
    int64_t Bytes = S.Context.getTypeSizeInChars(Ty).getQuantity();
    return Bytes ? Bytes : -1;
  }
% endif
% if lists_values or reads_features or counts_registers:

  bool error(unsigned Arg, unsigned ID, StringRef Name,
             StringRef Detail) const {
    SourceRange Range = TheCall->getArg(Arg)->getSourceRange();
    const NamedDecl *Callee = TheCall->getDirectCallee();
    S.Diag(TheCall->getExprLoc(), ID) << Name << Callee << Detail << Range;
    return true;
  }
% endif
};
} // namespace

/// Returns true if it gave an error.
static bool checkNVPTXBuiltin(Sema &S, unsigned BuiltinID, CallExpr *TheCall) {
  for (const Expr *Arg : TheCall->arguments())
    if (Arg->getType()->isIntegerType() && Arg->isValueDependent())
      return false;

  NVPTXBuiltinChecker Call{S, TheCall};
  switch (BuiltinID) {
${cases}\
  default:
    return false;
  }
}
