<%namespace file="/banner.mako" import="banner"/>\
<%def name="test(access, lines, value, pointer, generic)">\
<% volatile = "volatile " if access.is_volatile else ""; address = "%generic" if access.space else "%ptr" %>\
; CHECK-LABEL: .func {{.*}}${access.name}(
% for prefix, pattern in lines:
; ${prefix}: ${pattern}
% endfor
; CHECK: ret;
% if access.is_store:
define void @${access.name}(${pointer} %ptr, ${value} %value) {
% else:
define ${value} @${access.name}(${pointer} %ptr) {
% endif
% if access.space:
  ${address} = addrspacecast ${pointer} %ptr to ${generic}
% endif
% if access.is_store:
  store ${volatile}${value} %value, ${generic} ${address}
  ret void
% else:
  ${"%value"} = load ${volatile}${value}, ${generic} ${address}
  ret ${value} %value
% endif
}
</%def>\
${banner(command, "; ")}
;
; Loads and stores of each type, through a generic pointer into each address space.

% for triple, prefix in prefixes.items():
; RUN: llc < %s -mtriple=${triple} -mcpu=${sm} | FileCheck --check-prefixes=CHECK,${prefix} %s
% endfor
% for text in tests:

${text}\
% endfor
