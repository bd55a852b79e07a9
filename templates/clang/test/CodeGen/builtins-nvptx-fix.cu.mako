<%def name="run(target)">\
// RUN: %clang_cc1 ${flags} ${"\\"}
// RUN:   ${target_flags(target)} ${"\\"}
</%def>\
<%def name="opening(calls)">\
<% params = shared_params(calls) %>\
__device__ void test(${(", " if len(", ".join(params)) < 56 else ",\n" + " " * 21).join(params)}) {
</%def>\
${comment(why)}

% for target, _ in runs:
${run(target)}\
// RUN:   -D${target.sm.macro}_${target.ptx.macro} -emit-llvm-only -Wno-unused-value -verify %s
% endfor
% if lowerings or declarations:
${run(home)}\
// RUN:   ${"-emit-llvm -o -" if lowerings else "-Wno-unused-value -ast-dump"} %s | FileCheck %s
% endif

${prelude_text}\
% for target, cases in runs:

#ifdef ${target.sm.macro}_${target.ptx.macro}
% if not any(message for _, message in cases):
// expected-no-diagnostics
% endif
${opening(call for call, _ in cases)}\
% for call, message in cases:
% if message:
  // expected-error@+1 {{${message}}}
% endif
  ${call.shared_expression};
% endfor
}
#endif
% endfor
% for text in lowerings:

${text}\
% endfor
% if declarations:

${opening(calls)}\
% for call in calls:
  ${call.shared_expression};
% endfor
}
% for name, checks in declarations:

// CHECK-LABEL: implicit used ${name}
% for suffix, word in checks:
// CHECK${suffix}: ${word}
% endfor
% endfor
% endif
