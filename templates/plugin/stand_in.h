// The few members of CodeGenFunction and of the AST that the generated lowering
// uses, over a call that is already IR. No package ships CodeGenFunction.h.
#ifndef NVPTXGEN_STAND_IN_H
#define NVPTXGEN_STAND_IN_H

#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include <map>

// The lowering includes this header for one warning. Here every pointer has the
// alignment of its type, so that warning is never given.
#define LLVM_CLANG_FRONTEND_FRONTENDDIAGNOSTIC_H

namespace nvptxgen::stand_in {
using namespace llvm;
using CGBuilderBaseTy = IRBuilder<>;

struct ASTContext {};
struct SourceLocation {};
struct DiagnosticsEngine {
  void Report(SourceLocation, unsigned) {}
};
namespace diag {
enum { warn_sync_op_misaligned };
}

struct CharUnits {
  unsigned Bytes;
  unsigned getQuantity() const { return Bytes; }
};

struct QualType {
  llvm::Type *IR, *Pointee = nullptr;
  CharUnits PointeeAlignment = {1};

  const QualType *operator->() const { return this; }
  bool isPointerType() const { return IR->isPointerTy(); }
  QualType getPointeeType() const { return {Pointee}; }
};

struct Expr {
  llvm::Value *V;
  QualType Ty;
  bool IsUnsigned;

  QualType getType() const { return Ty; }
  bool isIntegerConstantExpr(ASTContext &) const { return isa<ConstantInt>(V); }
  APSInt EvaluateKnownConstInt(ASTContext &) const {
    return APSInt(cast<ConstantInt>(V)->getValue(), IsUnsigned);
  }
};

struct CallExpr {
  SmallVector<Expr, 8> Args;
  QualType Ty;

  unsigned getNumArgs() const { return Args.size(); }
  const Expr *getArg(unsigned I) const { return &Args[I]; }
  QualType getType() const { return Ty; }
  SourceLocation getBeginLoc() const { return {}; }
};

struct CodeGenFunction;

struct Address {
  const Expr *E;

  llvm::Value *getPointer() const { return E->V; }
  llvm::Value *emitRawPointer(CodeGenFunction &) const { return E->V; }
  llvm::Type *getElementType() const { return E->Ty.Pointee; }
  CharUnits getAlignment() const { return E->Ty.PointeeAlignment; }
};

struct CodeGenModule {
  Module &M;
  DiagnosticsEngine Diags;

  Function *getIntrinsic(unsigned ID, ArrayRef<llvm::Type *> Overloads = {}) {
#if LLVM_VERSION_MAJOR >= 20
    return Intrinsic::getOrInsertDeclaration(&M, ID, Overloads);
#else
    return Intrinsic::getDeclaration(&M, ID, Overloads);
#endif
  }
  const DataLayout &getDataLayout() const { return M.getDataLayout(); }
  DiagnosticsEngine &getDiags() { return Diags; }
  CharUnits getNaturalPointeeTypeAlignment(QualType Ty) const {
    return Ty.PointeeAlignment;
  }
};

struct CodeGenFunction {
  CGBuilderBaseTy Builder;
  CodeGenModule CGM;
  ASTContext Context;

  explicit CodeGenFunction(Instruction *Before)
      : Builder(Before), CGM{*Before->getModule(), {}} {}

  ASTContext &getContext() { return Context; }
  llvm::Type *ConvertType(QualType Ty) { return Ty.IR; }
  llvm::Value *EmitScalarExpr(const Expr *E) { return E->V; }
  Address EmitPointerWithAlignment(const Expr *E) { return {E}; }
  llvm::Value *EmitNVPTXBuiltinExpr(unsigned BuiltinID, const CallExpr *E);
};

/// Returns null if the constants select nothing.
llvm::Value *lower(StringRef Name, CodeGenFunction &CGF, const CallExpr *E);

} // namespace nvptxgen::stand_in

#endif // NVPTXGEN_STAND_IN_H
