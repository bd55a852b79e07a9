## What contexts.cu cannot express. `site` is an IrCall of probe/contexts.py.
<%def name="typed(ctype)">${ctype.ir(typed_pointers=site.typed_pointers)}</%def>\
<%def name="pointer_to(type)">${f"{type}*" if site.typed_pointers else "ptr"}</%def>\
## Makes the call, and leaves the low 32 bits of its first result in %word.
<%def name="called()">\
<%
  first, value = site.first_result, "%first" if site.returns.startswith("{") else "%result"
  bits = first and (1 if first.is_bool else 8 * first.size)
%>\
% if not first:
  ${site.call}
% else:
  ${"%result"} = ${site.call}
% if value == "%first":
  ${"%first"} = extractvalue ${site.returns} %result, 0
% endif
  ${"%bits"} = ${"ptrtoint" if first.is_pointer else "bitcast"} ${typed(first)} ${value} to i${bits}
  ${"%word"} = ${"zext" if bits < 32 else "trunc" if bits > 32 else "bitcast"} i${bits} %bits to i32
% endif
</%def>\
<%def name="plain(linkage='', attributes='')">\
define ${linkage}${"i32" if site.first_result else "void"} @${name}(${", ".join(site.parameters)}) ${attributes}convergent {
${called()}\
  ret ${"i32 %word" if site.first_result else "void"}
}
</%def>\
<%def name="inlined()">${plain("internal ", "alwaysinline ")}</%def>\
<%def name="loaded_handles()">\
<% table, word = capture(pointer_to, "i64"), capture(pointer_to, "i32") %>\
define ptx_kernel void @${name}(${", ".join([*site.parameters[handles:], word + " %out_", table + " noalias readonly %table_"])}) {
% for index in range(handles):
  ${"%place"}${index} = getelementptr i64, ${table} %table_, i32 ${index}
  ${"%arg"}${index} = load i64, ${table} %place${index}, align 8
% endfor
${called()}\
% if site.first_result:
  store volatile i32 %word, ${word} %out_
% endif
  ret void
}
</%def>\
## A kernel that stores a special register. Its metadata takes numbers that no other probe has.
<%def name="launched()">\
<%
  import zlib
  first, word = zlib.crc32(name.encode()) // 8 * 4, capture(pointer_to, "i32")
  kernel = capture(pointer_to, f"void ({word})")
  annotations = [("kernel", 1), *((f"maxntid{axis}", size) for axis, size in zip("xyz", bounds))]
%>\
define void @${name}(${word} %out_) {
${called()}\
  store volatile i32 %word, ${word} %out_
  ret void
}
!nvvm.annotations = !{${", ".join(f"!{first + index}" for index in range(len(annotations)))}}
% for key, value in annotations:
!${first + loop.index} = !{${kernel} @${name}, !"${key}", i32 ${value}}
% endfor
</%def>\
<%def name="in_a_small_block()">${launched()}</%def>\
<%def name="in_a_huge_block()">${launched()}</%def>\
