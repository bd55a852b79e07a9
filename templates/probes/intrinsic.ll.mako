## The probes of meaning.cu, for an intrinsic that has no builtin. In each, lanes differ in %mine_.
<%def name="head()">define void @${name}(${", ".join([*params, "i64 %out_", "i32 %mine_"])}) convergent {</%def>\
<%def name="kept(result)">\
% if returns.startswith("{"):
  ${result}.first = extractvalue ${returns} ${result}, 0
% endif
  ${result}.place = inttoptr i64 %out_ to ${pointer_to(first)}
  store volatile ${first} ${result}${".first" if returns.startswith("{") else ""}, ${pointer_to(first)} ${result}.place
</%def>\
<%def name="sunk()">\
${head()}
  ${"%result_"} = ${call}
  ${"%is_mine_"} = icmp ne i32 %mine_, 0
  br i1 %is_mine_, label %use_, label %done_
use_:
${kept("%result_")}\
  br label %done_
done_:
  ret void
}
</%def>\
<%def name="twice()">\
${head()}
  ${"%first_"} = ${call}
  ${"%second_"} = ${call}
${kept("%first_")}\
${kept("%second_")}\
  ret void
}
</%def>\
<%def name="unused()">\
${head()}
  ${call}
  ret void
}
</%def>\
<%def name="shared()">\
<% word = pointer_to("i32") %>\
${head()}
  ${"%sum_"} = inttoptr i64 %out_ to ${word}
  ${"%other_"} = getelementptr i32, ${word} %sum_, i32 1
  store i32 1, ${word} %other_
  ${call}
  ${"%seen_"} = load i32, ${word} %other_
  ${"%twice_"} = add i32 %seen_, %seen_
  store i32 %twice_, ${word} %sum_
  ret void
}
</%def>\
<%def name="loaded_handles()">\
<% table = pointer_to("i64") %>\
define ptx_kernel void @${name}(${", ".join([*params[len(handles):], "i64 %out_", table + " noalias readonly %table_"])}) {
% for handle in handles:
  ${"%" + handle}.place = getelementptr i64, ${table} %table_, i32 ${loop.index}
  ${"%" + handle} = load i64, ${table} %${handle}.place, align 8
% endfor
% if first:
  ${"%result_"} = ${call}
${kept("%result_")}\
% else:
  ${call}
% endif
  ret void
}
</%def>\
