<%namespace file="/banner.mako" import="banner"/>\
<%namespace name="asm" file="NVPTXInlineAsm.mako"/>\
<%def name="align(bytes)">${f"llvm::Align({bytes})" if api.has_align_type else bytes}</%def>\
${heading("NVPTXBuiltinLowering.inc - NVPTX builtins to IR", "C++")}
//
${banner(command)}
//
// Include this before EmitNVPTXBuiltinExpr, and call emitNVPTXBuiltin from it.
// A builtin that is a ClangBuiltin of its intrinsic needs no case here.
//
//===----------------------------------------------------------------------===//
% if api.warns_of_misaligned_atomics:

#include "clang/Frontend/FrontendDiagnostic.h"
% endif
% if has_asm:

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include <map>
% endif

namespace {
% if has_asm:
${asm.helpers()}\
% endif
/// Emits one call of a builtin as one IR operation. Say where its operands come
/// from and where its results go, then emit it. Until then nothing is emitted.
/// Unless told otherwise, the builtin returns the operation's value as it is.
struct NVPTXBuiltinEmitter {
  NVPTXBuiltinEmitter(CodeGenFunction &CGF, const CallExpr *E)
      : CGF(CGF), Builder(CGF.Builder), E(E) {}

  int64_t getConstant(unsigned Arg) const {
    llvm::APSInt Result = E->getArg(Arg)->EvaluateKnownConstInt(getContext());
    return Result.extOrTrunc(64).getSExtValue();
  }

  void addArg(unsigned Arg) { Operands.push_back({Part::Whole, Arg, 0}); }
  void addArgs() {
    for (unsigned Arg = 0; Arg != E->getNumArgs(); ++Arg)
      addArg(Arg);
  }
  void addLiteral(int64_t N) { Operands.push_back({Part::Literal, 0, N}); }
  void addAlignmentOf(unsigned Arg) { addLiteral(getPointeeAlignment(Arg)); }
  /// Passes each element of the array that an argument points to.
  void addRegisters(unsigned Arg, unsigned Count) {
    for (unsigned I = 0; I != Count; ++I)
      Operands.push_back({Part::Element, Arg, I});
  }

  void returnResult() { Results.push_back({Part::Returned, 0, 0}); }
  void storeResult(unsigned Arg) { Results.push_back({Part::Whole, Arg, 0}); }
  void storeRegisters(unsigned Arg, unsigned Count) {
    for (unsigned I = 0; I != Count; ++I)
      Results.push_back({Count == 1 ? Part::Only : Part::Element, Arg, I});
  }

% if methods & {"signExtendArg", "signExtendResult"}:
  /// A narrow integer is otherwise extended with zeros.
  void signExtendArg(unsigned Arg) { SignedArgs.push_back(Arg); }
  void signExtendResult(unsigned I) { SignedResults.push_back(I); }

% endif
  void overloadOnReturnType() { overloadOn(E->getType()); }
  void overloadOnArg(unsigned Arg) { overloadOn(E->getArg(Arg)->getType()); }
% if "overloadOnPointee" in methods:
  void overloadOnPointee(unsigned Arg) {
    overloadOn(E->getArg(Arg)->getType()->getPointeeType());
  }
% endif

  /// Registers in memory are otherwise taken to be naturally aligned.
  void limitAlignment(unsigned Bytes) { MaxAlignment = Bytes; }
  void setOrdering(AtomicOrdering Order) { Ordering = Order; }
  void setScope(StringRef Name) { Scope = Name; }
% if has_convergent:
  /// For an intrinsic that a warp must run together, and that does not say so.
  void setConvergent() { IsConvergent = true; }
% endif

  /// Each constant is one more digit of the index that emitVariant looks up.
  void selectBy(unsigned Arg, unsigned NumValues) {
    uint64_t Digit = getConstant(Arg);
    HasVariant &= Digit < NumValues;
    Variant = Variant * NumValues + Digit;
  }
  void selectByFlag(unsigned Arg) {
    Variant = Variant * 2 + (getConstant(Arg) != 0);
  }

  llvm::Value *emitVariant(ArrayRef<Intrinsic::ID> Variants) {
    if (!HasVariant || Variant >= Variants.size() || !Variants[Variant])
      return nullptr;
    return emitCall(Variants[Variant]);
  }

  llvm::Value *emitCall(Intrinsic::ID ID) {
    emitArgs();
    llvm::Function *Callee = CGF.CGM.getIntrinsic(ID, Overloads);
    llvm::FunctionType *Ty = Callee->getFunctionType();
    SmallVector<llvm::Value *, 32> Values;
    for (unsigned I = 0; I != Operands.size(); ++I)
      Values.push_back(emitOperand(I, Ty->getParamType(I)));
% if has_convergent:
    llvm::CallInst *Call = Builder.CreateCall(Callee, Values);
    if (IsConvergent)
      Call->setConvergent();
    return emitResults(Call);
% else:
    return emitResults(Builder.CreateCall(Callee, Values));
% endif
  }

  /// Calls an intrinsic on all the arguments, in order.
  llvm::Value *forwardTo(Intrinsic::ID ID) {
    addArgs();
    return emitCall(ID);
  }

  llvm::Value *emitAtomicRMW(AtomicRMWInst::BinOp Op) {
    emitArgs();
    Argument Ptr = getAtomicPointer();
    llvm::Value *V = emitOperand(1, Ptr.Pointee);
% if api.atomics_take_alignment:
    llvm::Align A(Ptr.Alignment);
    return Builder.CreateAtomicRMW(Op, Ptr.V, V, A, Ordering, getScope());
% else:
    return Builder.CreateAtomicRMW(Op, Ptr.V, V, Ordering, getScope());
% endif
  }

  /// Returns the old value.
  llvm::Value *emitCmpXchg() {
    emitArgs();
    Argument Ptr = getAtomicPointer();
    llvm::Value *Old = emitOperand(1, Ptr.Pointee);
    llvm::Value *New = emitOperand(2, Ptr.Pointee);
    auto Failure = AtomicCmpXchgInst::getStrongestFailureOrdering(Ordering);
% if api.atomics_take_alignment:
    llvm::Align A(Ptr.Alignment);
% endif
    AtomicCmpXchgInst *Pair =
        Builder.CreateAtomicCmpXchg(Ptr.V, Old, New, ${"A, " if api.atomics_take_alignment else ""}Ordering, Failure);
    Pair->setSyncScopeID(getScope());
    return Builder.CreateExtractValue(Pair, 0);
  }

  llvm::Value *emitInvariantLoad(unsigned AddrSpace) {
    emitArgs();
    unsigned Arg = Operands[0].Arg;
    llvm::Type *Ty = Args[Arg].Pointee;
% if api.has_only_opaque_pointers:
    llvm::Value *Ptr = emitOperand(0, Builder.getPtrTy(AddrSpace));
% else:
    llvm::Value *Ptr = emitOperand(0, Ty->getPointerTo(AddrSpace));
% endif
    unsigned Bytes = getPointeeAlignment(Arg);
    auto *Load = Builder.CreateAlignedLoad(Ty, Ptr, ${align("Bytes")});
    llvm::MDNode *Empty = llvm::MDNode::get(Builder.getContext(), {});
    Load->setMetadata(llvm::LLVMContext::MD_invariant_load, Empty);
    return Load;
  }
% if has_asm:
${asm.methods()}\
% endif

private:
  /// Where one operand comes from, or one result goes.
  struct Part {
    enum { Whole, Element, Only, Literal, Returned } Kind;
    unsigned Arg;
    int64_t Number;
  };

  struct Argument {
    llvm::Value *V;
    llvm::Type *Pointee;
    unsigned Alignment;
  };

  ASTContext &getContext() const { return CGF.getContext(); }

  llvm::SyncScope::ID getScope() const {
    return Builder.getContext().getOrInsertSyncScopeID(Scope);
  }

  unsigned getPointeeAlignment(unsigned Arg) const {
    QualType Ty = E->getArg(Arg)->getType();
    return CGF.${"CGM." if api.has_module_alignment else ""}getNaturalPointeeTypeAlignment(Ty).getQuantity();
  }

  unsigned getRegisterAlignment(llvm::Type *Ty) const {
    uint64_t Bytes = CGF.CGM.getDataLayout().getTypeStoreSize(Ty);
    return std::min<uint64_t>(Bytes, MaxAlignment);
  }

  void overloadOn(QualType Ty) { Overloads.push_back(CGF.ConvertType(Ty)); }

  /// Each argument is evaluated once, and before any memory is read.
  void emitArgs() {
    for (unsigned I = 0; I != E->getNumArgs(); ++I) {
      const Expr *Arg = E->getArg(I);
      if (Arg->getType()->isPointerType()) {
        Address Ptr = CGF.EmitPointerWithAlignment(Arg);
        unsigned Bytes = Ptr.getAlignment().getQuantity();
        Args.push_back({Ptr.${"emitRawPointer(CGF)" if api.has_raw_pointers else "getPointer()"}, Ptr.getElementType(), Bytes});
      } else if (Arg->isIntegerConstantExpr(getContext())) {
        llvm::APSInt Constant = Arg->EvaluateKnownConstInt(getContext());
        Args.push_back({Builder.getInt(Constant), nullptr, 0});
      } else {
        Args.push_back({CGF.EmitScalarExpr(Arg), nullptr, 0});
      }
    }
  }

  /// An integer is taken to be naturally aligned, as by the __sync builtins.
  Argument getAtomicPointer() {
    Argument Ptr = Args[Operands[0].Arg];
    unsigned Bytes = CGF.CGM.getDataLayout().getTypeStoreSize(Ptr.Pointee);
    if (Ptr.Pointee->isIntegerTy() && Ptr.Alignment < Bytes) {
% if api.warns_of_misaligned_atomics:
      DiagnosticsEngine &Diags = CGF.CGM.getDiags();
      Diags.Report(E->getBeginLoc(), diag::warn_sync_op_misaligned);
% endif
      Ptr.Alignment = Bytes;
    }
    return Ptr;
  }

  llvm::Value *convert(llvm::Value *V, llvm::Type *Ty, bool IsSigned = false) {
    if (V->getType() == Ty)
      return V;
    if (Ty->isPointerTy())
      return Builder.CreatePointerBitCastOrAddrSpaceCast(V, Ty);
    if (Ty->isIntegerTy(1))
      return Builder.CreateIsNotNull(V);
    if (Ty->isIntegerTy() && V->getType()->isIntegerTy())
      return Builder.CreateIntCast(V, Ty, IsSigned);
    return Builder.CreateBitCast(V, Ty);
  }

  llvm::Value *emitAddress(const Part &P) {
    const Argument &Arg = Args[P.Arg];
    if (P.Kind != Part::Element)
      return Arg.V;
    return Builder.CreateGEP(Arg.Pointee, Arg.V, Builder.getInt32(P.Number));
  }

  llvm::Value *emitOperand(unsigned I, llvm::Type *Ty) {
    const Part &P = Operands[I];
    if (P.Kind == Part::Literal)
      return convert(Builder.getInt64(P.Number), Ty);
    bool IsSigned = llvm::is_contained(SignedArgs, P.Arg);
    if (P.Kind == Part::Whole)
      return convert(Args[P.Arg].V, Ty, IsSigned);
    llvm::Type *Held = Args[P.Arg].Pointee;
    ${"llvm::Align" if api.has_align_type else "unsigned"} A(getRegisterAlignment(Held));
    llvm::Value *V = Builder.CreateAlignedLoad(Held, emitAddress(P), A);
    return convert(V, Ty, IsSigned);
  }

  void emitStore(const Part &P, llvm::Value *V) {
    const Argument &Arg = Args[P.Arg];
    unsigned Bytes = Arg.Alignment;
    if (P.Kind != Part::Whole)
      Bytes = getRegisterAlignment(Arg.Pointee);
    Builder.CreateAlignedStore(V, emitAddress(P), ${align("Bytes")});
  }

  llvm::Value *emitResults(llvm::Value *All) {
    auto Get = [&](unsigned I, llvm::Type *Ty) {
      bool IsWhole = Results.size() == 1;
      llvm::Value *V = IsWhole ? All : Builder.CreateExtractValue(All, I);
      return convert(V, Ty, llvm::is_contained(SignedResults, I));
    };
    for (unsigned I = 0; I != Results.size(); ++I)
      if (Results[I].Kind != Part::Returned)
        emitStore(Results[I], Get(I, Args[Results[I].Arg].Pointee));
    for (unsigned I = 0; I != Results.size(); ++I)
      if (Results[I].Kind == Part::Returned)
        return Get(I, CGF.ConvertType(E->getType()));
    return All;
  }

% if has_asm:
${asm.private_methods(api)}\
% endif
  CodeGenFunction &CGF;
  CGBuilderBaseTy &Builder;
  const CallExpr *E;
  SmallVector<Argument, 8> Args;
  SmallVector<Part, 32> Operands, Results;
  SmallVector<llvm::Type *, 2> Overloads;
  SmallVector<unsigned, 2> SignedArgs, SignedResults;
  unsigned Variant = 0;
  bool HasVariant = true;
% if has_convergent:
  bool IsConvergent = false;
% endif
  unsigned MaxAlignment = ~0u;
  AtomicOrdering Ordering = AtomicOrdering::SequentiallyConsistent;
  StringRef Scope;
};
% if helpers:

// clang-format off
${"\n".join(helpers)}\
// clang-format on
% endif
} // namespace

/// Returns null for a builtin with no case, and for constants that select no
/// intrinsic.
static llvm::Value *emitNVPTXBuiltin(CodeGenFunction &CGF, unsigned BuiltinID,
                                     const CallExpr *E) {
  NVPTXBuiltinEmitter Call(CGF, E);
% if is_compact:
  using namespace Intrinsic;

  // clang-format off
% endif
% if forwards:
#define FORWARD(ID, IID) case ID: return Call.forwardTo(IID);
% endif
  switch (BuiltinID) {
% for title, cases in families:
${comment(title, "  // ")}
${cases}
% endfor
  default:
    return nullptr;
  }
% if forwards:
#undef FORWARD
% endif
% if is_compact:
  // clang-format on
% endif
}
