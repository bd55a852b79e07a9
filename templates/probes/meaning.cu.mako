## Small functions in which a builtin must keep its meaning. In each, lanes differ in `mine_`.
<%def name="head(name, *params)">extern "C" __device__ void ${name}(${", ".join(params)}) {</%def>\
<%def name="folded(name, call, params, rows, unsigned)">\
<% bits = unsigned(call.builtin.returns) %>\
${head(name, "volatile " + bits.cxx("*out"))}
% for row in rows:
<% arguments = (f"__builtin_bit_cast({p.type.cxx()}, ({unsigned(p.type).cxx()}){word:#x})" for p, word in zip(call.params, row)) %>\
  out[${loop.index}] = __builtin_bit_cast(${bits.cxx()}, ${call.builtin.name}(${", ".join(arguments)}));
% endfor
}
</%def>\
<%def name="fused(name, call, params, operation)">\
<% type, (a, b) = call.builtin.returns, (param.c_name for param in call.params) %>\
${head(name, *params, type.cxx("c_"), type.cxx("*out_"))}
% if operation == "mul":
  *out_ = ${call} + c_;
% else:
  *out_ = ${call.builtin.name}(${a} * ${b}, c_);
% endif
}
</%def>\
<%def name="with_results(name, call, type)">\
<% inputs = [param.type.cxx(param.c_name) for param in call.variables if not param.is_output] %>\
${head(name, *inputs, *([type.cxx("*out_"), "bool mine_"] if type else []))}
% for param in call.variables:
% if param.is_output:
  ${param.type.pointee.cxx(param.c_name)}[${param.memory.length if param.memory else 1}];
% endif
% endfor
</%def>\
<%def name="sunk(name, call, params)">\
<% first = call.variant.lowering.results[0].param %>\
${with_results(name, call, first.type.pointee if first else call.builtin.returns)}\
  ${"" if first else "auto result_ = "}${call};
  if (mine_)
    *out_ = ${first.c_name + "[0]" if first else "result_"};
}
</%def>\
<%def name="threaded(name, call, params)">\
${head(name, *params, "volatile int *out_", "bool mine_")}
## With no loads between the branches, the call alone is small enough to be copied.
% for param in call.variables:
% if param.memory:
  ${param.type.pointee.cxx("held_" + param.c_name)}[${param.memory.length}];
  __builtin_memcpy(held_${param.c_name}, ${param.c_name}, sizeof held_${param.c_name});
% endif
% endfor
  if (mine_)
    out_[0] = 1;
  ${call.expression(lambda param: "held_" * bool(param.memory) + param.c_name)};
  if (mine_)
    out_[1] = 2;
}
</%def>\
<%def name="twice(name, call, params)">\
${head(name, *params, call.builtin.returns.cxx("*out_"))}
  auto first_ = ${call}, second_ = ${call};
  out_[0] = first_, out_[1] = second_;
}
</%def>\
<%def name="unused(name, call, params)">\
${with_results(name, call, None)}\
  (void)${call};
}
</%def>\
<%def name="shared(name, call, params)">\
${head(name, *params, "int *other_", "int *out_", "bool mine_")}
  static __attribute__((shared)) int flag_;
  flag_ = 1;
  (void)${call};
  if (mine_)
    flag_ = 9;
  *other_ = 1;
  (void)${call};
  *out_ = flag_ + *other_;
}
</%def>\
<%def name="cuda_header()">\
## As much of the CUDA SDK as clang's header needs.
#define CUDA_VERSION 11000
#define memcpy __builtin_memcpy
#define VECTORS(T, N) struct N##2 { T x, y; }; struct N##4 { T x, y, z, w; };
#define BOTH(T, N) VECTORS(T, N) VECTORS(unsigned T, u##N)
BOTH(char, char) BOTH(short, short) BOTH(int, int) BOTH(long long, longlong)
VECTORS(float, float) VECTORS(double, double)
typedef __SIZE_TYPE__ size_t;
typedef unsigned uint32_t, cuuint32_t;
constexpr int warpSize = 32;
#include <__clang_cuda_intrinsics.h>
</%def>\
