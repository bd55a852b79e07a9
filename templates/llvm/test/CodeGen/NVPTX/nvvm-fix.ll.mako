${comment(why, "; ")}

; RUN: opt -S -passes=early-cse,instcombine,sink < %s | FileCheck %s\
% for word in lost:
 ${"\\"}
; RUN:   --implicit-check-not='${word}'\
% endfor


target triple = "nvptx64-nvidia-cuda"
% for call in calls:

; CHECK: Function Attrs:
% for word in gained:
; CHECK-DAG: ${word}
% endfor
; CHECK: declare {{.*}}@${call.callee}(
declare ${call.result} @${call.callee}(${call.types})
% if stays_put and call.result != "void":

; The call must not sink to the lanes that use its result.
; CHECK-LABEL: define {{.*}}@${call.function}_in_all_lanes(
; CHECK: call {{.*}}@${call.callee}(
; CHECK: br i1 %is.mine
define ${call.result} @${call.function}_in_all_lanes(${", ".join([*call.params, "i1 %is.mine"])}) convergent {
  ${"%"}result = call ${call.result} @${call.callee}(${call.operands})
  br i1 %is.mine, label %mine, label %others
mine:
  ret ${call.result} %result
others:
  ret ${call.result} zeroinitializer
}
% endif
% if stays_twice and call.result != "void":

; Two calls must not become one.
; CHECK-LABEL: define {{.*}}@${call.function}_twice(
; CHECK: %first = call
; CHECK: %second = call
define ${call.result} @${call.function}_twice(${", ".join([*call.params, "i1 %which"])}) {
  ${"%"}first = call ${call.result} @${call.callee}(${call.operands})
  ${"%"}second = call ${call.result} @${call.callee}(${call.operands})
  ${"%"}either = select i1 %which, ${call.result} %first, ${call.result} %second
  ret ${call.result} %either
}
% endif
% endfor
