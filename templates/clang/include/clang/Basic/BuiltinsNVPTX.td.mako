<%namespace file="/banner.mako" import="banner"/>\
${heading("BuiltinsNVPTX.td - NVPTX builtin functions", "tablegen")}
//
${banner(command)}
//
//===----------------------------------------------------------------------===//

include "clang/Basic/BuiltinsBase.td"

// A list of architectures. SM_80 is sm_80 and all that came after it; a name
// with a suffix, such as SM_90a, is that architecture alone.
class SMFeatures {
  string Features;
}

class SM<string version, list<SMFeatures> newer> : SMFeatures {
  let Features = !interleave(
      !listconcat(["sm_" # version], !foreach(sm, newer, sm.Features)), "|");
}

% for link in chains[0]:
${link_text(link)}
% endfor

// A PTX version and all that came after it.
class PTXFeatures {
  string Features;
}

class PTX<string version, PTXFeatures newer> : PTXFeatures {
  let Features = "ptx" # version # "|" # newer.Features;
}

% for link in chains[1]:
${link_text(link)}
% endfor
% for gate in gates:

${gate_comment(gate)}
${gate_text(gate)}
% endfor

class NVPTXBuiltin<string prototype> : TargetBuiltin {
  let Prototype = prototype;
  let Spellings = [NAME];
}

class NVPTXBuiltinSM<string prototype, SMFeatures sm>
    : NVPTXBuiltin<prototype> {
  let Features = sm.Features;
}

class NVPTXBuiltinPTX<string prototype, PTXFeatures ptx>
    : NVPTXBuiltin<prototype> {
  let Features = ptx.Features;
}

class NVPTXBuiltinSMAndPTX<string prototype, SMFeatures sm, PTXFeatures ptx>
    : NVPTXBuiltin<prototype> {
  let Features = "(" # sm.Features # "),(" # ptx.Features # ")";
}
% for title, groups in families:

${comment(title)}
% for attributes, entries in groups:

% if attributes:
let Attributes = [${attributes}] in {
% for entry in entries:
  ${entry}
% endfor
}
% else:
% for entry in entries:
${entry}
% endfor
% endif
% endfor
% endfor
