  if (const nvptx_table::Row *Row = nvptx_table::findRow(BuiltinID)) {
    SmallVector<llvm::Value *, 16> Args;
    for (unsigned I = 0; I != Row->NumOperands; ++I)
      Args.push_back(
          Row->Operands[I].Kind >= nvptx_table::Operand::Range
              ? Builder.getInt(E->getArg(I)->EvaluateKnownConstInt(getContext()))
              : EmitScalarExpr(E->getArg(I)));
    llvm::Type *ResultType =
        E->getType()->isVoidType() ? VoidTy : ConvertType(E->getType());
    llvm::IRBuilder<> B(Builder.GetInsertBlock(), Builder.GetInsertPoint());
    B.SetCurrentDebugLocation(Builder.getCurrentDebugLocation());
    auto Result = nvptx_table::lower(B, *Row, Args, ResultType);
    if (Result)
      return *Result;
    CGM.Error(E->getExprLoc(), llvm::toString(Result.takeError()));
    return llvm::UndefValue::get(ConvertType(E->getType()));
  }
