// A small table in the style of clang 21, with a fork's additions.
include "clang/Basic/BuiltinsBase.td"

class SMFeatures { string Features; }
class PTXFeatures { string Features; }
class SM<string n, list<SMFeatures> rest> : SMFeatures {
  let Features = !interleave(!listconcat(["sm_" # n], !foreach(r, rest, r.Features)), "|");
}
class PTX<string n, PTXFeatures rest> : PTXFeatures { let Features = "ptx" # n # "|" # rest.Features; }

let Features = "sm_75" in def SM_75 : SMFeatures;
def SM_72 : SM<"72", [SM_75]>;
def SM_70 : SM<"70", [SM_72]>;
def SM_62 : SM<"62", [SM_70]>;
def SM_61 : SM<"61", [SM_62]>;
def SM_60 : SM<"60", [SM_61]>;
let Features = "ptx64" in def PTX64 : PTXFeatures;
def PTX63 : PTX<"63", PTX64>;
def PTX61 : PTX<"61", PTX63>;
def PTX60 : PTX<"60", PTX61>;

class NVPTXBuiltin<string p> : TargetBuiltin { let Spellings = [NAME]; let Prototype = p; }
class NVPTXBuiltinSM<string p, SMFeatures s> : NVPTXBuiltin<p> { let Features = s.Features; }
class NVPTXBuiltinPTX<string p, PTXFeatures v> : NVPTXBuiltin<p> { let Features = v.Features; }
class NVPTXBuiltinSMAndPTX<string p, SMFeatures s, PTXFeatures v> : NVPTXBuiltin<p> {
  let Features = "(" # s.Features # "),(" # v.Features # ")";
}

// Out of alphabetical order, on purpose.
def __nvvm_prmt : NVPTXBuiltin<"unsigned int(unsigned int, unsigned int, unsigned int)">; // A trailing comment.
def __nvvm_membar_gl : NVPTXBuiltin<"void()">;
let Attributes = [NoThrow] in {
  // def __nvvm_fns : NVPTXBuiltin<"void()">; is commented out.
  def __nvvm_fns : NVPTXBuiltinPTX<"unsigned int(unsigned int, unsigned int, int)",
                                   PTX60>;
  def __nvvm_atom_add_gen_d : NVPTXBuiltinSM<"double(double volatile *, double)", SM_60>;
}

foreach name = ["tanh"] in {
  let Attributes = [NoThrow, Const] in
  def __acme_#name#_f : NVPTXBuiltinSM<"float(float)", SM_70>;
  def __acme_#name#_v : NVPTXBuiltinSMAndPTX<"void(_Vector<2, float const *>, _Constant unsigned short)", SM_75, PTX63>;
}

def __hmma_m16n16k16_ld_a : NVPTXBuiltinSMAndPTX<"void(int *, int const *, unsigned int, _Constant int)", SM_70, PTX60>;
def __hmma_m16n16k16_st_c_f32 : NVPTXBuiltinSMAndPTX<"void(float *, float const *, unsigned int, _Constant int)", SM_70, PTX60>;
def __imma_m8n8k32_mma_s4 : NVPTXBuiltinSMAndPTX<"void(int *, int const *, int const *, int const *, _Constant int, _Constant int)", SM_75, PTX63>;
// nvptxgen begin builtins: do not edit (format 3, checksum 4ab534154799)
def __acme_mma_u4
    : NVPTXBuiltinSMAndPTX<"void(int *, int const *, int const *, int const *, _Constant int, _Constant int)", SM_75,
    PTX63>;
def __acme_ld_b : NVPTXBuiltinSMAndPTX<"void(int *, int const *, unsigned int, _Constant int)", SM_72, PTX63>;
def __nvvm_mul24_i : NVPTXBuiltin<"int(int, int)">;
// nvptxgen end builtins
