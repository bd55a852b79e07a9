// The little of LLVM's NVPTX target that a generated instruction uses.
include "llvm/Target/Target.td"

class Registers<list<ValueType> types, Register one> : RegisterClass<"NVPTX", types, 8, (add one)>;
foreach name = ["P", "H", "R", "L"] in
  def name : Register<name> { let Namespace = "NVPTX"; }
def B1 : Registers<[i1], P>;
def B16 : Registers<[i16, f16, bf16], H>;
def B32 : Registers<[i32, f32, v2f16, v2bf16, v2i16, v4i8], R>;
def B64 : Registers<[i64, f64], L>;

def addr : ComplexPattern<pAny, 2, "SelectADDR">;
def ADDR_base : Operand<pAny>;
def ADDR : Operand<pAny> { let MIOperandInfo = (ops ADDR_base, i32imm); }

class hasSM<int n> : Predicate<"Subtarget->getSmVersion() >= " # n>;
class hasPTX<int n> : Predicate<"Subtarget->getPTXVersion() >= " # n>;
def hasSM90a : Predicate<"Subtarget->getSmVersion() == 90 && Subtarget->hasArchAccelFeatures()">;

class NVPTXInst<dag outs, dag ins, string text, list<dag> pattern> : Instruction {
  let Namespace = "NVPTX";
  let OutOperandList = outs;
  let InOperandList = ins;
  let AsmString = text;
  let Pattern = pattern;
}

// LLVM's class of this name adds the operands to the opcode.
class BasicNVPTXInst<dag outs, dag ins, string opcode, list<dag> pattern>
    : NVPTXInst<outs, ins, opcode, pattern>;

def NVPTXInstrInfo : InstrInfo;
def NVPTX : Target { let InstructionSet = NVPTXInstrInfo; }
