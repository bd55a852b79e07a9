<%namespace file="/banner.mako" import="banner"/>\
${heading("NVPTXBuiltinChecks.inc - Checks of NVPTX builtin calls", "C++")}
//
${banner(command)}
//
// Include this in Sema, and call checkNVPTXBuiltin once the constant arguments
// are known to be constant.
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

  bool mustBe(unsigned Arg, StringRef Name, StringRef Legal) const {
    return error(Arg, "argument '%0' to %1 must be %2", Name, Legal);
  }
% if reads_features:

  /// The host side of a compilation does not know the device's features.
  bool needs(unsigned Arg, StringRef Name, StringRef Features) const {
    if (S.Context.BuiltinInfo.isAuxBuiltinID(TheCall->getBuiltinCallee()))
      return false;
    llvm::StringMap<bool> Enabled;
    S.Context.getFunctionFeatureMap(Enabled, S.getCurFunctionDecl());
    if (Builtin::evaluateRequiredTargetFeatures(Features, Enabled))
      return false;
    static const char Message[] =
        "this value of argument '%0' to %1 needs target feature %2";
    return error(Arg, Message, Name, Features);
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

  template <unsigned N>
  bool error(unsigned Arg, const char (&Message)[N], StringRef Name,
             StringRef Detail) const {
    DiagnosticsEngine &Diags = S.getDiagnostics();
    unsigned ID = Diags.getCustomDiagID(DiagnosticsEngine::Error, Message);
    SourceRange Range = TheCall->getArg(Arg)->getSourceRange();
    const NamedDecl *Callee = TheCall->getDirectCallee();
    S.Diag(TheCall->getExprLoc(), ID) << Name << Callee << Detail << Range;
    return true;
  }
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
