## The contexts in which a call is compiled. Each has a row, and a judge, in judge/checks.py.
##
## `site` is the call, as probe/contexts.py describes it. A context that uses only `site` suits every
## kind of callee. One that uses `call` is for builtins. For a header function the context is joined
## into one line, so write `_Pragma("unroll 1")` and not `#pragma`.
<%def name="head(*params, kind='device', suffix='')">extern "C" __attribute__((${kind})) void ${name}${suffix}(${", ".join(params)}) {</%def>\
<%def name="on_arguments(*more, kind='device')">${head(*(each.declaration for each in site.arguments), *more, kind=kind)}</%def>\
##
## Contexts of effects. The function takes the call's inputs, a pointer for what it finds, and a flag
## that is set in half of the lanes.
<%def name="on_inputs(out, **options)">\
${head(*(each.declaration for each in site.inputs), out, "bool mine_", **options)}
% for line in site.locals:
  ${line}
% endfor
</%def>\
<%def name="kept(variable)">${f"auto {variable} = " if site.has_result else ""}${site.result};</%def>\
<%def name="both_stored()">\
% if site.has_result:
  auto *both_ = (decltype(first_) *)out_;
  both_[0] = first_, both_[1] = second_;
% endif
</%def>\
<%def name="sunk()">\
${on_inputs("void *out_")}\
  ${kept("result_")}
  if (mine_)
    *(decltype(result_) *)out_ = result_;
}
</%def>\
## With no loads between the branches, the call alone is small enough to be copied into each arm.
<%def name="threaded()">\
${on_inputs("volatile int *out_")}\
  if (mine_)
    out_[0] = 1;
  ${site.result};
  if (mine_)
    out_[1] = 2;
}
</%def>\
<%def name="twice()">\
${on_inputs("void *out_")}\
  ${kept("first_")}
  ${kept("second_")}
${both_stored()}\
}
</%def>\
<%def name="unused()">\
${on_inputs("void *out_")}\
  (void)${site.result};
}
</%def>\
<%def name="shared()">\
${on_inputs("int *out_")}\
  static __attribute__((shared)) int flag_;
  flag_ = 1;
  (void)${site.result};
  if (mine_)
    flag_ = 9;
  out_[1] = 1;
  (void)${site.result};
  out_[0] = flag_ + out_[1];
}
</%def>\
<%def name="waited()">\
${on_inputs("int *out_", kind="device, noinline", suffix="_helper")}\
  unsigned char done_;
  do {
    ${kept("result_")}
    done_ = *(unsigned char *)&result_;
  } while (!done_);
}
${head(*(each.declaration for each in site.inputs), "int *out_", "bool mine_")}
  ${name}_helper(${", ".join([*(each.name for each in site.inputs), "out_", "mine_"])});
  *out_ = 1;
}
</%def>\
<%def name="between_stores()">\
${on_inputs("char *out_")}\
  auto *byte_ = (unsigned char *)${site.arguments[pointer].name};
  *byte_ = 1;
  ${kept("first_")}
  unsigned char seen_ = *byte_;
  *byte_ = 2;
  ${kept("second_")}
  *out_ = seen_, out_ += 64;
${both_stored()}\
}
</%def>\
##
## Contexts in which the pointer has a known origin. An address takes a signed offset of 32 bits, so
## the offsets are the first beyond that, the lowest within it, and the end of 48 KB of shared memory.
<%def name="placed(origin, offset, declaration='')">\
% if declaration.startswith("extern"):
${declaration}
% endif
${on_arguments("long long index_", "void **where_", "void *out_", kind="global")}
% if declaration.startswith("__attribute__"):
  ${declaration}
% endif
  char *at_ = (char *)${origin} + index_ + ${offset};
  *where_ = at_;
  ${site.arguments[pointer].name} = (decltype(${site.arguments[pointer].name}))at_;
  asm volatile("" ::: "memory");
% if site.returns_value:
  auto result_ = ${site.call};
  *(decltype(result_) *)out_ = result_;
% else:
  ${site.call};
% endif
  asm volatile("" ::: "memory");
}
</%def>\
<%def name="from_argument()">${placed(site.arguments[pointer].name, "0x80000000ll")}</%def>\
<%def name="from_global()">${placed("in_global_", "-0x80000000ll", "extern __attribute__((device)) char in_global_[];")}</%def>\
<%def name="from_shared()">${placed("in_shared_", "0xBC00", "extern __attribute__((shared)) char in_shared_[];")}</%def>\
<%def name="from_stack()">${placed("on_stack_", "16", "__attribute__((aligned(32))) char on_stack_[64];")}</%def>\
<%def name="stored_through()">\
<% space = call.entry.returns.address_space %>\
${on_arguments()}
  *(${f"__attribute__((address_space({space}))) " if space else ""}int *)${site.call} = 1;
}
</%def>\
##
## Contexts of arithmetic.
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
##
## Contexts for the front end. All but the last make their own comparison, and fail to compile if it fails.
<%def name="on_host()">\
${on_arguments(kind="host")} (void)${site.call}; }
</%def>\
<%def name="isa_types()">\
<% own, returns = call.entry.returns, isa.result_type(reference) %>\
${head(*(isa.argument_type(reference, param).cxx(param.c_name) for param in call.variables))}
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
${on_host()}\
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
##
## A plain call that stores its result, since releases differ in how they return a narrow one.
<%def name="stored()">\
% if site.returns_value:
${on_arguments(call.entry.returns.suffixed("*").cxx("result_"))}
  *result_ = ${site.call};
% else:
${on_arguments()}
  ${site.call};
% endif
}
</%def>\
##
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
