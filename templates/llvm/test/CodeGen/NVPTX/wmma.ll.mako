<%namespace file="/banner.mako" import="banner"/>\
<%def name="test(function, checks, params, moved, operation, pair, stores)">\
; CHECK-LABEL: .func {{.*}}${function}(
% for suffix, pattern in checks:
; CHECK${suffix}: ${pattern}
% endfor
define void @${function}(${", ".join(params)}) {
% if moved:
  ${"%at.offset"} = getelementptr ${moved}
% endif
  ${"%all.results = " if stores else ""}${operation}
% for type, place in stores:
% if pair.startswith("{"):
  ${"%result."}${loop.index} = extractvalue ${pair} %all.results, ${loop.index}
  store volatile ${type} %result.${loop.index}, ${place}
% else:
  store volatile ${type} %all.results, ${place}
% endif
% endfor
  ret void
}
</%def>\
${banner(command, "; ")}
;
; Each register is traced from a parameter into the instruction, and from the
; instruction to a store.

; RUN: llc < %s -mtriple=nvptx64 -mcpu=${target.sm} -mattr=+${target.ptx} | FileCheck %s

% for line in declarations:
${line}\
% endfor
% for text in tests:

${text}\
% endfor
% if listed:

; The intrinsics tested above, each with its instruction and its oldest target.
; PTXnn and SMnn check that what a version brings is among them, and PTXnnU and
; SMnnU that nothing later is.

; INTRINSICS: {{^; INTRINSICS_LIST_BEGIN}}
% for prefix, pattern in self_checks:
; ${prefix}: ${pattern.rstrip()}
% endfor

; INTRINSICS_LIST_BEGIN
% for name, opcode, first in listed:
;  ${name} -> ${opcode} (${first})
% endfor
; INTRINSICS_LIST_END
; INTRINSICS: ; INTRINSICS_LIST_END
% endif
