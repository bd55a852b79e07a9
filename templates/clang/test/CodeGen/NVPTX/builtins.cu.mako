<%namespace file="/banner.mako" import="banner"/>\
${banner(command)}
//
${comment(title + ": the IR of each builtin, on the oldest target that allows it.")}

% for target, prefix, _ in groups:
% for line in flags:
// RUN: ${"%clang_cc1" if loop.first else " "} ${line} ${"\\"}
% endfor
// RUN:   ${target_flags(target)} -D${prefix} -emit-llvm -o - %s ${"\\"}
// RUN:   | FileCheck --check-prefix=${prefix} %s
% endfor
% for why, names in untested.items():

// FIXME: Not tested here, because of a known defect.
${comment(why)}
${comment(", ".join(dict.fromkeys(names)), "//   ")}
% endfor

${prelude_text}\
% for _, prefix, tests in groups:

#ifdef ${prefix}
% for text in tests:

${text}\
% endfor

#endif // ${prefix}
% endfor
