<%namespace file="/banner.mako" import="banner"/>\
<%def name="function(case, checks, error, params, constants)">\
% for suffix, pattern in checks:
// CHECK${suffix}: ${pattern}
% endfor
llvm.func @${case.function}(${", ".join(params)})${" -> " + case.result_type if case.result_type else ""} {
% for name, value in constants.items():
  ${"%" + name} = llvm.mlir.constant(${value} : i32) : i32
% endfor
% if error:
  // expected-error @below {{${error}}}
% endif
% if case.result_type:
  ${"%result"} = ${case.operation}
  llvm.return %result : ${case.result_type}
% else:
  ${case.operation}
  llvm.return
% endif
}
</%def>\
<%def name="module(case, checks, error, params, constants)">\
% for suffix, pattern in checks:
// CHECK${suffix}: ${pattern}
% endfor
% if error:
// expected-error @below {{${error}}}
% endif
${case.mlir.text.rstrip()}
</%def>\
${banner(command)}

// RUN: ${run}
% for why in left_out:

// FIXME: A known defect keeps some operations out of these tests.
${comment(why)}
% endfor
% for text in parts:

% if not loop.first:
// -----

% endif
${text}\
% endfor
