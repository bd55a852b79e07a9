## Small functions in which a builtin must keep its meaning. Each has its judge in judge/.
<%def name="head(*params, kind='device')">extern "C" __attribute__((${kind})) void ${name}(${", ".join(params)}) {</%def>\
<%def name="folded()">\
<% bits = unsigned(call.entry.returns) %>\
${head("volatile " + bits.cxx("*out"))}
% for row in rows:
<% arguments = (f"__builtin_bit_cast({p.type.cxx()}, ({unsigned(p.type).cxx()}){word:#x})" for p, word in zip(call.params, row)) %>\
  out[${loop.index}] = __builtin_bit_cast(${bits.cxx()}, ${call.entry.name}(${", ".join(arguments)}));
% endfor
}
</%def>\
<%def name="fused()">\
<% type, (a, b) = call.entry.returns, (param.c_name for param in call.params) %>\
${head(type.cxx(a), type.cxx(b), type.cxx("c_"), type.cxx("*out_"))}
% if operation == "mul":
  *out_ = ${call} + c_;
% else:
  *out_ = ${call.entry.name}(${a} * ${b}, c_);
% endif
}
</%def>\
## In these, lanes differ in `mine_`.
<%def name="on_inputs(out)">\
<% inputs = [param.type.cxx(param.c_name) for param in call.variables if not param.is_output] %>\
${head(*inputs, out, "bool mine_")}
% for param in call.variables:
% if param.is_output:
  ${param.type.pointee.cxx(param.c_name)}[${param.memory.length if param.memory else 1}]${" = {}" if param.is_updated else ""};
% endif
% endfor
</%def>\
<%def name="kept(result)">\
<% first = call.variant.lowering.results[0].param %>\
  ${call if first else f"auto {result} = {call}"};
% if first:
  auto ${result} = ${first.c_name}[0];
% endif
</%def>\
<%def name="sunk()">\
${on_inputs("void *out_")}\
${kept("result_")}\
  if (mine_)
    *(decltype(result_) *)out_ = result_;
}
</%def>\
<%def name="threaded()">\
${on_inputs("volatile int *out_")}\
## With no loads between the branches, the call alone is small enough to be copied.
% for param in call.variables:
% if param.memory:
  ${param.type.pointee.cxx("held_" + param.c_name)}[${param.memory.length}];
  __builtin_memcpy(held_${param.c_name}, ${param.c_name}, sizeof held_${param.c_name});
% endif
% endfor
  if (mine_)
    out_[0] = 1;
  ${call.expression(lambda param: f"held_{param.c_name}" if param.memory else param.c_name)};
  if (mine_)
    out_[1] = 2;
}
</%def>\
<%def name="twice()">\
${on_inputs("void *out_")}\
${kept("first_")}\
${kept("second_")}\
  auto *both_ = (decltype(first_) *)out_;
  both_[0] = first_, both_[1] = second_;
}
</%def>\
<%def name="unused()">\
${on_inputs("void *out_")}\
  (void)${call};
}
</%def>\
<%def name="shared()">\
${on_inputs("int *out_")}\
  static __attribute__((shared)) int flag_;
  flag_ = 1;
  (void)${call};
  if (mine_)
    flag_ = 9;
  out_[1] = 1;
  (void)${call};
  out_[0] = flag_ + out_[1];
}
</%def>\
## In these the pointer has a known origin. An address takes a signed offset of 32 bits, so the
## offsets are the first beyond that, the lowest within it, and the end of 48 KB of shared memory.
<%def name="variables()">\
extern __attribute__((device)) char in_global_[]; extern __attribute__((shared)) char in_shared_[];
</%def>\
<%def name="placed(origin, offset)">\
<% returns = call.entry.returns %>\
${head(*(param.type.cxx(param.c_name) for param in call.variables), "long long index_", "void **where_", returns.cxx("*out_"), kind="global")}
% if origin == "on_stack_":
  __attribute__((aligned(32))) char on_stack_[64];
% endif
  char *at_ = (char *)${origin} + index_ + ${offset};
  *where_ = at_;
  asm volatile("" ::: "memory");
  ${"" if returns.is_void else "*out_ = "}${call.expression(lambda param: f"({param.type.cxx()})at_" if param is pointer else param.c_name)};
  asm volatile("" ::: "memory");
}
</%def>\
<%def name="from_argument()">${placed(pointer.c_name, "0x80000000ll")}</%def>\
<%def name="from_global()">${placed("in_global_", "-0x80000000ll")}</%def>\
<%def name="from_shared()">${placed("in_shared_", "0xBC00")}</%def>\
<%def name="from_stack()">${placed("on_stack_", "16")}</%def>\
<%def name="stored_through()">\
<% space = call.entry.returns.address_space %>\
${head(*(param.type.cxx(param.c_name) for param in call.variables))}
  *(${f"__attribute__((address_space({space}))) " if space else ""}int *)${call} = 1;
}
</%def>\
## These are for the front end, and the first three make their own comparison.
<%def name="isa_types()">\
<% own, returns = call.entry.returns, isa.result_type(subject) %>\
${head(*(isa.argument_type(subject, param).cxx(param.c_name) for param in call.variables))}
% if own.is_void:
  ${call};
% else:
  ${returns.cxx("result_")} = ${call};
  static_assert(sizeof(${call}) >= sizeof result_, "the result is narrower than the instruction's");
% endif
}
</%def>\
<%def name="announced()">\
#if !__has_builtin(${call.entry.name})
#error __has_builtin denies it
#endif
</%def>\
<%def name="guarded()">\
#if __has_builtin(${call.entry.name})
${head(*(param.type.cxx(param.c_name) for param in call.variables), kind="host")} ${call}; }
#endif
</%def>\
<%def name="portable()">\
<%
  source, query = call.definition.replace(call.function, name), call.variant.meaning.asks_chip
  for param in call.params:
      if param.literal and query:
          source = source.replace(f'"{param.literal}"', f'"{query}"')
%>\
${source}\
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
