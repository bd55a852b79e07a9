<%namespace file="/banner.mako" import="banner"/>\
${heading("NVPTXTableLowering.h - Builtins to intrinsics, by table", "C++")}
//
${banner(command)}
<%text>//
// Lowers a builtin that is one intrinsic: fragments are loaded from and stored
// to memory, constants pick the intrinsic or are passed on, and other values go
// straight through. It needs LLVM's public headers and nothing of clang's.
//
//===----------------------------------------------------------------------===//

#ifndef LLVM_CLANG_LIB_CODEGEN_NVPTXTABLELOWERING_H
#define LLVM_CLANG_LIB_CODEGEN_NVPTXTABLELOWERING_H

#include "NVPTXTableRow.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace nvptx_table {

inline llvm::Error failure(const llvm::Twine &Message) {
  return llvm::make_error<llvm::StringError>(Message,
                                             llvm::inconvertibleErrorCode());
}

/// Returns the name of the intrinsic that a call's constants select.
/// \p Constants has an entry for every argument; only the constant ones count.
inline llvm::Expected<const char *> select(const Row &R,
                                           llvm::ArrayRef<int64_t> Constants) {
  unsigned First = 0, Count = R.NumVariants;
  for (unsigned I = 0; I != R.NumOperands; ++I) {
    const Operand &Op = R.Operands[I];
    std::string Legal;
    if (Op.Kind == Operand::Range) {
      if (Constants[I] >= Op.Min && Constants[I] <= Op.Max)
        continue;
      Legal = Op.Min == Op.Max
                  ? std::to_string(Op.Min)
                  : llvm::formatv("from {0} to {1}", Op.Min, Op.Max).str();
    } else if (Op.Kind == Operand::Choice) {
      // Each choice narrows the variants to one slice of those left.
      Count /= Op.Max + 1;
      int64_t Chosen = Op.Max == 1 ? Constants[I] != 0 : Constants[I];
      bool Found = false;
      for (int64_t Value = 0; Value <= Op.Max; ++Value) {
        const char *const *Slice = R.Variants + First + Value * Count;
        if (std::none_of(Slice, Slice + Count, [](const char *V) { return V; }))
          continue;
        Found |= Value == Chosen;
        Legal += (Legal.empty() ? "" : " or ") + std::to_string(Value);
      }
      if (Found) {
        First += Chosen * Count;
        continue;
      }
    } else {
      continue;
    }
    return failure(llvm::formatv("argument '{0}' to '{1}' must be {2}", Op.Name,
                                 R.Name, Legal));
  }
  return R.Variants[First];
}

inline llvm::Type *memoryType(const Operand &Op, llvm::LLVMContext &Context) {
  if (Op.Register == Operand::F32)
    return llvm::Type::getFloatTy(Context);
  if (Op.Register == Operand::F64)
    return llvm::Type::getDoubleTy(Context);
  return llvm::Type::getInt32Ty(Context);
}

inline llvm::Type *registerType(const Operand &Op, llvm::LLVMContext &Context) {
  if (Op.Register == Operand::V2F16)
    return llvm::VectorType::get(llvm::Type::getHalfTy(Context), 2,
                                 /*Scalable=*/false);
  return memoryType(Op, Context);
}

/// Declares the intrinsic, unless its type is not the one that the row implies.
inline llvm::Expected<llvm::Function *>
declare(llvm::Module &M, const Row &R, const char *Name,
        llvm::ArrayRef<llvm::Value *> Args, llvm::Type *ResultType) {
  using namespace llvm;
  SmallVector<Type *, 32> Results, Params;
  for (unsigned I = 0; I != R.NumOperands; ++I) {
    const Operand &Op = R.Operands[I];
    if (Op.Kind == Operand::In || Op.Kind == Operand::Out)
      (Op.Kind == Operand::In ? Params : Results)
          .append(Op.NumRegisters, registerType(Op, M.getContext()));
    else if (Op.Kind != Operand::Choice)
      Params.push_back(Args[I]->getType());
  }
  if (!Results.empty())
    ResultType = Results.size() == 1 ? Results[0]
                                     : StructType::get(M.getContext(), Results);
  FunctionType *Implied = FunctionType::get(ResultType, Params, false);

#if LLVM_VERSION_MAJOR >= 20
  Intrinsic::ID ID = Intrinsic::lookupIntrinsicID(Name);
#else
  Intrinsic::ID ID = Function::lookupIntrinsicID(Name);
#endif
  if (ID == Intrinsic::not_intrinsic)
    return failure(formatv("'{0}' maps to {1}, which is not an intrinsic of "
                           "this LLVM", R.Name, Name));
  SmallVector<Intrinsic::IITDescriptor, 32> Table;
  Intrinsic::getIntrinsicInfoTableEntries(ID, Table);
  ArrayRef<Intrinsic::IITDescriptor> Unmatched = Table;
  SmallVector<Type *, 2> Overloads;
  if (Intrinsic::matchIntrinsicSignature(Implied, Unmatched, Overloads) !=
          Intrinsic::MatchIntrinsicTypes_Match ||
      !Unmatched.empty())
    return failure(formatv("'{0}' would call {1} as '{2}', which is not its "
                           "type", R.Name, Name, *Implied));
#if LLVM_VERSION_MAJOR >= 20
  return Intrinsic::getOrInsertDeclaration(&M, ID, Overloads);
#else
  return Intrinsic::getDeclaration(&M, ID, Overloads);
#endif
}

/// Emits a call to a builtin. On failure it has emitted nothing.
inline llvm::Expected<llvm::Value *> lower(llvm::IRBuilder<> &B, const Row &R,
                                           llvm::ArrayRef<llvm::Value *> Args,
                                           llvm::Type *ResultType) {
  using namespace llvm;
  SmallVector<int64_t, 16> Constants(Args.size());
  for (unsigned I = 0; I != R.NumOperands; ++I) {
    const Operand &Op = R.Operands[I];
    if (Op.Kind != Operand::Choice && Op.Kind != Operand::Range)
      continue;
    auto *C = dyn_cast<ConstantInt>(Args[I]);
    if (!C)
      return failure(formatv("argument '{0}' to '{1}' must be a constant "
                             "integer", Op.Name, R.Name));
    Constants[I] = Op.Min < 0 ? C->getSExtValue() : C->getZExtValue();
  }
  Expected<const char *> Name = select(R, Constants);
  if (!Name)
    return Name.takeError();
  Expected<Function *> Callee =
      declare(*B.GetInsertBlock()->getModule(), R, *Name, Args, ResultType);
  if (!Callee)
    return Callee.takeError();
  for (unsigned I = 0, Param = 0; I != R.NumOperands; ++I) {
    const Operand &Op = R.Operands[I];
    if (Op.Kind == Operand::Value &&
        (*Callee)->hasParamAttribute(Param, Attribute::ImmArg))
      return failure(formatv("{0} needs argument '{1}' of '{2}' to be declared "
                             "a constant", *Name, Op.Name, R.Name));
    if (Op.Kind != Operand::Out && Op.Kind != Operand::Choice)
      Param += Op.Kind == Operand::In ? Op.NumRegisters : 1;
  }

#if LLVM_VERSION_MAJOR >= 10
  const Align Alignment(R.Alignment);
#else
  const unsigned Alignment = R.Alignment;
#endif
  SmallVector<Value *, 32> Operands;
  for (unsigned I = 0; I != R.NumOperands; ++I) {
    const Operand &Op = R.Operands[I];
    if (Op.Kind == Operand::Value || Op.Kind == Operand::Range)
      Operands.push_back(Args[I]);
    if (Op.Kind != Operand::In)
      continue;
    Type *Stored = memoryType(Op, B.getContext());
    for (unsigned K = 0; K != Op.NumRegisters; ++K) {
      Value *Address = B.CreateGEP(Stored, Args[I], B.getInt32(K));
      Value *Loaded = B.CreateAlignedLoad(Stored, Address, Alignment);
      Operands.push_back(B.CreateBitCast(Loaded, registerType(Op, B.getContext())));
    }
  }
  Value *Result = B.CreateCall(*Callee, Operands);
  const bool Several = Result->getType()->isStructTy();
  for (unsigned I = 0, Next = 0; I != R.NumOperands; ++I) {
    const Operand &Op = R.Operands[I];
    if (Op.Kind != Operand::Out)
      continue;
    Type *Stored = memoryType(Op, B.getContext());
    for (unsigned K = 0; K != Op.NumRegisters; ++K) {
      Value *Register = Several ? B.CreateExtractValue(Result, Next++) : Result;
      Value *Bits = B.CreateBitCast(Register, Stored);
      Value *Address =
          Several ? B.CreateGEP(Stored, Args[I], B.getInt32(K)) : Args[I];
      B.CreateAlignedStore(Bits, Address, Alignment);
    }
  }
  return Result;
}

} // namespace nvptx_table

#endif // LLVM_CLANG_LIB_CODEGEN_NVPTXTABLELOWERING_H
</%text>\
