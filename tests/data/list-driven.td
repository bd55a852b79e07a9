// Gates in the manner of releases after 22: names come from one list of numbers,
// and each list has the plain SMs, then the f ones, then the a ones.
include "clang/Basic/BuiltinsBase.td"

class Gate<list<string> names> { string Features = !interleave(names, "|"); }
class From<int first, int least, list<int> all, string before, string after> {
  list<string> Names = !foreach(n, !filter(m, all, !and(!ge(m, first), !ge(m, least))), before # n # after);
}
multiclass SM_Instantiate<list<int> all> {
  foreach n = all in
    def _#n : Gate<!listconcat(From<n, 0, all, "sm_", "">.Names, From<n, 100, all, "sm_", "f">.Names,
                               From<n, 90, all, "sm_", "a">.Names)>;
}
multiclass PTX_Instantiate<list<int> all> {
  foreach n = all in def ""#n : Gate<From<n, 0, all, "ptx", "">.Names>;
}
class SMa<list<int> all> : Gate<!foreach(n, all, "sm_" # n # "a")>;

defm SM : SM_Instantiate<[80, 86, 90, 100, 120]>;
defm PTX : PTX_Instantiate<[70, 78, 86, 88]>;

class NVPTXBuiltinSMAndPTX<string p, Gate sm, Gate ptx> : TargetBuiltin {
  let Spellings = [NAME];
  let Prototype = p;
  let Features = "(" # sm.Features # "),(" # ptx.Features # ")";
}

def __nvvm_redux_sync_add : NVPTXBuiltinSMAndPTX<"int(int, int)", SM_80, PTX70>;
def __nvvm_redux_sync_min : NVPTXBuiltinSMAndPTX<"int(int, int)", SM_80, PTX70>;
def __nvvm_mapa : NVPTXBuiltinSMAndPTX<"void *(void *, int)", SM_90, PTX78>;
def __nvvm_redux_sync_fmin : NVPTXBuiltinSMAndPTX<"float(float, int)", SMa<[100, 120]>, PTX86>;
