<%namespace file="/banner.mako" import="banner"/>\
<%def name="function(name, operation, result_type, params, constants)">\
llvm.func @${name}(${", ".join(params)})${" -> " + result_type if result_type else ""} {
% for constant, value in constants.items():
  ${"%" + constant} = llvm.mlir.constant(${value} : i32) : i32
% endfor
% if result_type:
  ${"%result"} = ${operation}
  llvm.return %result : ${result_type}
% else:
  ${operation}
  llvm.return
% endif
}
</%def>\
${banner(command)}

// RUN: ${run}
% for why in left_out:

// FIXME: A known defect keeps some operations out of these tests.
${comment(why)}
% endfor
% for probe in parts:

% if not loop.first:
// -----

% endif
${probe.source}\
% endfor
