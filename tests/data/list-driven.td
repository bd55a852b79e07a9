// Gates in the manner of releases after 22: names come from one list of numbers,
// and each list has the plain SMs, then the f ones, then the a ones.
include "clang/Basic/BuiltinsBase.td"

class SMFeatures { string Features; }
class PTXFeatures { string Features; }
class Joined<list<string> names> { string Features = !interleave(names, "|"); }
class From<int first, int least, list<int> all, string before, string after> {
  list<string> Names = !foldl([]<string>, all, found, n,
      !if(!and(!ge(n, first), !ge(n, least)), !listconcat([before # n # after], found), found));
}
// A family is every f and a target of its decade, so that of sm_100 has sm_101.
class Decade<int n, list<int> all> {
  list<string> Names = !foldl([]<string>, all, found, m,
      !if(!eq(!div(m, 10), !div(n, 10)), !listconcat(["sm_" # m # "f", "sm_" # m # "a"], found), found));
}
multiclass SM_Instantiate<list<int> all> {
  foreach n = all in {
    def _#n : SMFeatures, Joined<!listconcat(From<n, 0, all, "sm_", "">.Names,
        From<n, 100, all, "sm_", "f">.Names, From<n, 90, all, "sm_", "a">.Names)>;
    if !ge(n, 90) then def _#n#a : SMFeatures, Joined<["sm_" # n # "a"]>;
    if !ge(n, 100) then def _#n#f : SMFeatures, Joined<Decade<n, all>.Names>;
  }
}
multiclass PTX_InstantiateLoop<list<int> all> {
  foreach n = all in def NAME#n : PTXFeatures, Joined<From<n, 0, all, "ptx", "">.Names>;
}
class SMa<list<int> all> : SMFeatures, Joined<!foreach(n, all, "sm_" # n # "a")>;

defm SM : SM_Instantiate<[120, 100, 90, 86, 80]>;
defm PTX : PTX_InstantiateLoop<[88, 86, 78, 70]>;

class NVPTXBuiltinSM<string p, SMFeatures sm> : TargetBuiltin {
  let Spellings = [NAME];
  let Prototype = p;
  let Features = sm.Features;
}
class NVPTXBuiltinSMAndPTX<string p, SMFeatures sm, PTXFeatures ptx> : NVPTXBuiltinSM<p, sm> {
  let Features = "(" # sm.Features # "),(" # ptx.Features # ")";
}

def __nvvm_redux_sync_add : NVPTXBuiltinSMAndPTX<"int(int, int)", SM_80, PTX70>;
def __nvvm_redux_sync_min : NVPTXBuiltinSMAndPTX<"int(int, int)", SM_80, PTX70>;
def __nvvm_mapa : NVPTXBuiltinSMAndPTX<"void *(void *, int)", SM_90, PTX78>;
def __nvvm_redux_sync_fmin : NVPTXBuiltinSMAndPTX<"float(float, int)", SMa<[100, 120]>, PTX86>;
