<%namespace file="/banner.mako" import="banner"/>\
<%def name="test(case, checks, params, moved, result_type, callee, arguments, out)">\
; CHECK-LABEL: .func {{.*}}${case.function}(
% for suffix, pattern in checks:
; CHECK${suffix}: ${pattern}
% endfor
define void @${case.function}(${", ".join(params)}) {
% if moved:
  ${"%moved"} = getelementptr ${moved}
% endif
  ${"%result = " if case.results else ""}call ${result_type} @${callee}(${", ".join(arguments)})
% if len(case.results) == 1:
  store volatile ${result_type} %result, ${out} %out
% else:
% for register in case.results:
  ${"%" + register.name} = extractvalue ${result_type} %result, ${loop.index}
  store volatile ${register.type.ir()} %${register.name}, ${out} %out
% endfor
% endif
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
