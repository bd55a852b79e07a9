## One of LLVM's atomic operations, as a probe in IR and as the PTX that it must agree with.
<%def name="probe()">\
<%
  operation, space = case.operation, case.space.number
  generic = "i32*" if typed_pointers else "ptr"
  own = generic
  if space:
      own = f"i32 addrspace({space})*" if typed_pointers else f"ptr addrspace({space})"
  at = f"{own} %at" if space else f"{generic} %ptr"
  ordering = (f'syncscope("{case.scope}") ' if case.scope else "") + case.order
  has_result = operation.instruction not in ("store", "fence")
%>\
define ${"i32" if has_result else "void"} @${case.function}(${generic} %ptr, i32 %value, i32 %other) {
% if space:
  ${"%at"} = addrspacecast ${generic} %ptr to ${own}
% endif
% if operation.instruction == "atomicrmw":
  ${"%result"} = ${operation.name.replace(".", " ")} ${at}, i32 %value ${ordering}
% elif operation.instruction == "cmpxchg":
  ${"%both"} = cmpxchg ${at}, i32 %value, i32 %other ${ordering} ${order_on_failure(case.order)}
  ${"%result"} = extractvalue { i32, i1 } %both, 0
% elif operation.instruction == "load":
  ${"%result"} = load atomic i32, ${at} ${ordering}, align 4
% elif operation.instruction == "store":
  store atomic i32 %value, ${at} ${ordering}, align 4
% else:
  fence ${ordering}
% endif
  ret ${"i32 %result" if has_result else "void"}
}
</%def>\
<%def name="meaning()">\
<% has_result = any("$result" in line for line in lines) %>\
.func ${"(.reg .b32 $result)" if has_result else ""} meaning(.reg .b64 $ptr, .reg .b32 $value, .reg .b32 $other) {
% for line in lines:
  ${line};
% endfor
  ret;
}
</%def>\
