<%namespace file="/banner.mako" import="banner"/>\
${heading("BuiltinsNVPTX.def - NVPTX builtin functions", "C++")}
//
${banner(command)}
//
// Define BUILTIN(ID, TYPE, ATTRS) before including this file. Builtins.def
// explains the type and attribute letters.
//
//===----------------------------------------------------------------------===//

#if defined(BUILTIN) && !defined(TARGET_BUILTIN)
#define TARGET_BUILTIN(ID, TYPE, ATTRS, FEATURE) BUILTIN(ID, TYPE, ATTRS)
#endif

% for chain in filter(None, chains):
% for link in chain:
#pragma push_macro("${link.version.macro}")
% endfor
% for link in chain:
${link_text(link)}
% endfor

% endfor
% for gate in gates:
${gate_comment(gate)}
#pragma push_macro("${gate.name}")
${gate_text(gate)}

% endfor
#pragma push_macro("AND")
% if parentheses:
#define AND(a, b) "(" a "),(" b ")"
% else:
#define AND(a, b) a "," b
% endif
% for title, entries in families:

${comment(title)}

% for entry in entries:
${entry}
% endfor
% endfor

#undef BUILTIN
#undef TARGET_BUILTIN
#pragma pop_macro("AND")
% for name in reversed([link.version.macro for chain in chains for link in chain] + [gate.name for gate in gates]):
#pragma pop_macro("${name}")
% endfor
