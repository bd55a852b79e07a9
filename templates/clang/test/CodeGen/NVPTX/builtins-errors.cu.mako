<%namespace file="/banner.mako" import="banner"/>\
<%def name="opening(params)">\
__device__ void refused(${(",\n" + " " * 24).join(params)}) {
</%def>\
${banner(command)}
//
${comment(title + ": calls that must be refused.")}
// CodeGen stops after the first function that has any error, and does not start
// after one from Sema. So each run has one function, with one kind of error.

${prelude_text}\
% for group in groups:

// ${group.title}
% for target in group.targets:
% for line in flags:
// RUN: ${"%clang_cc1" if loop.first else " "} ${line} ${"\\"}
% endfor
// RUN:   ${target_flags(target)} -D${group.macro} ${"\\"}
// RUN:   -emit-llvm-only -Wno-unused-value -verify %s
% endfor
#ifdef ${group.macro}
${opening(shared_params(error.call for error in group.errors))}\
% for error in group.errors:
  // ${directive(error.messages)}
  ${error.call.shared_expression};
% endfor
}
#endif
% endfor
