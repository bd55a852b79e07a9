<%namespace file="/banner.mako" import="banner"/>\
${banner(command)}
//
// Each WMMA builtin calls the right intrinsic:
// RUN: %clang_cc1 -triple nvptx64-unknown-unknown -fcuda-is-device ${"\\"}
// RUN:   -target-cpu ${target.sm} -target-feature +${target.ptx} ${"\\"}
// RUN:   -DPTX=${target.ptx.number} -DSM=${target.sm.number} -emit-llvm -o - -x cuda %s ${"\\"}
// RUN:   | FileCheck -check-prefixes=${",".join(prefix for _, prefix, _ in groups)} %s
% for old in below:
//
// Each is refused on an older target:
// RUN: %clang_cc1 -triple nvptx64-unknown-unknown -fcuda-is-device ${"\\"}
// RUN:   -target-cpu ${old.sm} -target-feature +${old.ptx} ${"\\"}
// RUN:   -DPTX=${target.ptx.number} -DSM=${target.sm.number} -emit-llvm-only -x cuda -verify %s
% endfor

#define __device__ __attribute__((device))

__device__ void test_wmma_builtins(${(",\n" + " " * 35).join(params)}) {
% for first, prefix, calls in groups:

#if (PTX >= ${first.ptx.number}) && (SM >= ${first.sm.number})
% for call in calls:

  // ${prefix}: call {{.*}}${callee(call)}
  // expected-error@+1 {{${error(call)}}}
  ${call.shared_expression};
% endfor

#endif // (PTX >= ${first.ptx.number}) && (SM >= ${first.sm.number})
% endfor
}
