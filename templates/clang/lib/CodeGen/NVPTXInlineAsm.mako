## The parts of NVPTXBuiltinLowering.inc that only a builtin with `lower: {as: asm}` needs.
<%def name="helpers()">\
/// What an instruction does besides computing its results.
enum NVPTXAsmFlags {
  AsmPure = 0,
  /// It reads memory. If it has side effects, it may also write to it.
  AsmMemory = 1,
  AsmSideEffects = 2,
  AsmConvergent = 4,
};

/// The operands of one inline assembly call. Outputs are added first.
struct NVPTXAsmOperands {
  explicit NVPTXAsmOperands(const llvm::DataLayout &DL) : DL(DL) {}

  /// A vector of whole words has a register for each element.
  unsigned getNumRegisters(llvm::Type *Ty) const {
    if (!Ty->isVectorTy() || Ty->getScalarSizeInBits() < 32)
      return 1;
    return getBits(Ty) / Ty->getScalarSizeInBits();
  }

  /// PTX keeps bytes, halves and packed vectors in untyped registers.
  llvm::Type *getRegisterType(llvm::Type *Ty) const {
    if (getNumRegisters(Ty) > 1)
      return Ty->getScalarType();
    if (Ty->isIntegerTy(1) || Ty->isPointerTy() || Ty->isFloatTy() ||
        Ty->isDoubleTy())
      return Ty;
    return llvm::IntegerType::get(Ty->getContext(), std::max(getBits(Ty), 16u));
  }

  void addOutput(unsigned Arg, llvm::Type *Ty) {
    add(Arg, "=" + getConstraint(Ty));
    Outputs.push_back(Ty);
  }
  void addInput(unsigned Arg, llvm::Value *V) {
    add(Arg, getConstraint(V->getType()));
    Inputs.push_back(V);
  }
  void addConstant(unsigned Arg, llvm::Value *V) {
    add(Arg, "n");
    Inputs.push_back(V);
  }
  /// Gives an output's register the value that the instruction finds there.
  void addTiedInput(unsigned Output, llvm::Value *V) {
    Constraints.push_back(std::to_string(Output));
    Inputs.push_back(V);
  }

  const llvm::DataLayout &DL;
  SmallVector<llvm::Type *, 4> Outputs;
  SmallVector<llvm::Value *, 8> Inputs;
  SmallVector<std::string, 8> Constraints;
  /// For each argument, its operands as the assembly names them: "$0, $1".
  std::map<unsigned, std::string> Names;

private:
  unsigned getBits(llvm::Type *Ty) const { return DL.getTypeSizeInBits(Ty); }

  std::string getConstraint(llvm::Type *Ty) const {
    switch (getBits(Ty)) {
    case 1:
      return "b";
    case 16:
      return "h";
    case 32:
      return Ty->isFloatTy() ? "f" : "r";
    case 64:
      return Ty->isDoubleTy() ? "d" : "l";
    case 128:
      return "q";
    }
    llvm_unreachable("PTX has no register of this width");
  }

  void add(unsigned Arg, std::string Constraint) {
    std::string &Name = Names[Arg];
    Name += (Name.empty() ? "$" : ", $") + std::to_string(Constraints.size());
    Constraints.push_back(Constraint);
  }
};

</%def>\
<%def name="methods()">\

  /// For emitAsm, which has no callee to take these types from.
  void castToAddrSpace(unsigned Arg, unsigned AS) { AddrSpaces[Arg] = AS; }
  void storePredicate(unsigned Arg) {
    storeResult(Arg);
    Predicates.push_back(Arg);
  }

  /// Emits one instruction as inline assembly. In Text, "$N" stands for the
  /// registers of argument N, "#N" for its value as a constant, and "$result"
  /// for the registers that the builtin returns. Only arrays and results in
  /// memory need to be declared first.
  llvm::Value *emitAsm(StringRef Text, unsigned Flags) {
    emitArgs();
    if (Results.empty() && Text.contains("$result"))
      returnResult();
    NVPTXAsmOperands Asm(CGF.CGM.getDataLayout());
    addAsmOutputs(Asm);
    addAsmArrays(Asm);
    std::string Code = addAsmArguments(Asm, Text);
    if (Flags & AsmMemory)
      Asm.Constraints.push_back("~{memory}");
    return emitAsmResults(Asm, emitAsmCall(Asm, Code, Flags));
  }
</%def>\
<%def name="private_methods(api)">\
  /// Stands for the returned value among the numbers of the arguments.
  enum : unsigned { ReturnedArg = ~0u };

  llvm::Type *getAsmResultType(const Part &P) const {
    if (P.Kind == Part::Returned)
      return CGF.ConvertType(E->getType());
    bool IsPredicate = llvm::is_contained(Predicates, P.Arg);
    return IsPredicate ? Builder.getInt1Ty() : Args[P.Arg].Pointee;
  }

  void addAsmOutputs(NVPTXAsmOperands &Asm) {
    for (const Part &P : Results) {
      llvm::Type *Ty = getAsmResultType(P);
      unsigned Arg = P.Kind == Part::Returned ? unsigned(ReturnedArg) : P.Arg;
      FirstOutputs.insert({Arg, Asm.Outputs.size()});
      for (unsigned I = 0; I != Asm.getNumRegisters(Ty); ++I)
        Asm.addOutput(Arg, Asm.getRegisterType(Ty));
    }
  }

  /// An array that is also stored is updated in its registers.
  void addAsmArrays(NVPTXAsmOperands &Asm) {
    for (unsigned I = 0; I != Operands.size(); ++I) {
      const Part &P = Operands[I];
      llvm::Value *V = emitOperand(I, Asm.getRegisterType(Args[P.Arg].Pointee));
      if (FirstOutputs.count(P.Arg))
        Asm.addTiedInput(FirstOutputs[P.Arg] + P.Number, V);
      else
        Asm.addInput(P.Arg, V);
    }
  }

  void addAsmValue(NVPTXAsmOperands &Asm, unsigned Arg) {
    llvm::Value *V = Args[Arg].V;
    if (AddrSpaces.count(Arg))
% if api.has_only_opaque_pointers:
      V = convert(V, Builder.getPtrTy(AddrSpaces[Arg]));
% else:
      V = convert(V, Builder.getInt8PtrTy(AddrSpaces[Arg]));
% endif
    unsigned Count = Asm.getNumRegisters(V->getType());
    llvm::Type *Ty = Asm.getRegisterType(V->getType());
    bool IsSigned = llvm::is_contained(SignedArgs, Arg);
    if (Count == 1)
      return Asm.addInput(Arg, convert(V, Ty, IsSigned));
    for (unsigned I = 0; I != Count; ++I)
      Asm.addInput(Arg, Builder.CreateExtractElement(V, I));
  }

  /// Adds each other argument that Text names, and returns the assembly.
  std::string addAsmArguments(NVPTXAsmOperands &Asm, StringRef Text) {
    std::string Code;
    for (size_t At; (At = Text.find_first_of("$#")) != StringRef::npos;) {
      Code += Text.take_front(At).str();
      bool IsConstant = Text[At] == '#';
      Text = Text.drop_front(At + 1);
      unsigned Arg = ReturnedArg;
      if (!Text.consume_front("result"))
        Text.consumeInteger(10, Arg);
      if (!Asm.Names.count(Arg) && IsConstant)
        Asm.addConstant(Arg, Builder.getInt64(getConstant(Arg)));
      else if (!Asm.Names.count(Arg))
        addAsmValue(Asm, Arg);
      Code += Asm.Names[Arg];
    }
    return Code + Text.str();
  }

  llvm::Value *emitAsmCall(const NVPTXAsmOperands &Asm, StringRef Code,
                           unsigned Flags) {
    llvm::LLVMContext &Context = Builder.getContext();
    llvm::Type *Returned = Builder.getVoidTy();
    if (Asm.Outputs.size() == 1)
      Returned = Asm.Outputs[0];
    else if (!Asm.Outputs.empty())
      Returned = llvm::StructType::get(Context, Asm.Outputs);
    SmallVector<llvm::Type *, 8> Params;
    for (llvm::Value *V : Asm.Inputs)
      Params.push_back(V->getType());
    auto *Ty = llvm::FunctionType::get(Returned, Params, /*isVarArg=*/false);
    auto *Callee = llvm::InlineAsm::get(
        Ty, Code, llvm::join(Asm.Constraints, ","), Flags & AsmSideEffects);
    llvm::CallInst *Call = Builder.CreateCall(Ty, Callee, Asm.Inputs);

    if (!(Flags & AsmSideEffects)) {
      // Without this, a call whose results are unused would stay.
      Call->setAttributes(
          llvm::AttributeList::get(Context, llvm::AttributeList::FunctionIndex,
                                   {llvm::Attribute::WillReturn}));
      if (Flags & AsmMemory)
        Call->setOnlyReadsMemory();
      else
        Call->setDoesNotAccessMemory();
    }
    if (Flags & AsmConvergent)
      Call->setConvergent();
    Call->setDoesNotThrow();
    return Call;
  }

  llvm::Value *emitAsmResults(const NVPTXAsmOperands &Asm, llvm::Value *All) {
    unsigned Next = 0;
    auto TakeRegister = [&] {
      bool IsWhole = Asm.Outputs.size() == 1;
      return IsWhole ? All : Builder.CreateExtractValue(All, Next++);
    };
    llvm::Value *Returned = All;
    for (const Part &P : Results) {
      llvm::Type *Ty = getAsmResultType(P);
      unsigned Count = Asm.getNumRegisters(Ty);
      llvm::Value *V = llvm::Constant::getNullValue(Ty);
      if (Count == 1)
        V = convert(TakeRegister(), Ty);
      else
        for (unsigned I = 0; I != Count; ++I)
          V = Builder.CreateInsertElement(V, TakeRegister(), I);
      if (P.Kind == Part::Returned)
        Returned = V;
      else
        emitStore(P, convert(V, Args[P.Arg].Pointee));
    }
    return Returned;
  }

  std::map<unsigned, unsigned> AddrSpaces, FirstOutputs;
  SmallVector<unsigned, 1> Predicates;

</%def>\
