<%def name="gemm(name, gemm, mma, types, is_congruous, panel_chunks)">\
struct config_${name} {
  using A = ${types[0]};
  using B = ${types[1]};
  using C = ${types[2]};
  enum { M = ${gemm.block.m}, N = ${gemm.block.n}, K = ${gemm.block.k}, warp_m = ${gemm.warp[0]}, warp_n = ${gemm.warp[1]} };
  enum { congruous = ${int(is_congruous)}, panel = ${panel_chunks} };
  static DEVICE void mma(C &c, const A &a, const B &b) { ${mma}(c, a, b, c); }
};
KERNEL ${name}(const char *in, char *out) { gemm<config_${name}>(in, out); }
</%def>\
<%def name="registers(function, words, type_of)">\
KERNEL apply_${function.name}(const char *in, char *out) {
  const word *mine = reinterpret_cast<const word *>(in) + lane_id() * ${words};
% for param in function.variables:
% if param.fragment:
  ${type_of(param.fragment)} ${param.name};
% if not param.fragment.is_output:
  take(${param.name}.r, mine);
% endif
% else:
  const ${param.type.cxx(param.name)} = *mine++;
% endif
% endfor
  ${function.name}<${", ".join("0" for _ in function.constants)}>(${", ".join(p.name for p in function.variables)});
  give(d.r, out);
}
</%def>\
<%def name="tiles(function, words, type_of)">\
<% fragment = function.entry.fragments[0] %>\
KERNEL apply_${function.name}(const char *in, char *out) {
  const word *mine = reinterpret_cast<const word *>(in) + lane_id() * ${words};
  SHARED chunk tile[32];
  int d[${fragment.registers}];
  take(tile[lane_id()].words, mine);
  chunk *row = &tile[*mine++];
  sync_warp();
% if fragment.is_output:
  ${function.name}(d, row);
  give(d, out);
% else:
  take(d, mine);
  ${function.name}(row, d);
  sync_warp();
  give(tile[lane_id()].words, out);
% endif
}
</%def>\
<%def name="wmma(name, mma, constants, moves, slot)">\
KERNEL ${name}(const char *in, char *out) {
% for param, mover, stride, layout in moves:
<% register = param.fragment.register.cxx() %>\
  ${register} ${param.name}[${param.fragment.registers}];
% if not loop.first:
  ${mover.name}(${param.name}, reinterpret_cast<const ${register} *>(in + ${(loop.index - 1) * slot}), ${stride}, ${layout});
% endif
% endfor
<% param, mover, stride, layout = moves[0] %>\
  ${mma.name}(${", ".join([*(move[0].name for move in moves), *map(str, constants)])});
  ${mover.name}(reinterpret_cast<${param.fragment.register.cxx()} *>(out), ${param.name}, ${stride}, ${layout});
}
</%def>\
<%def name="values(name, call, count, typedefs, unsigned)">\
<% arguments = (f"__builtin_bit_cast({p.type.cxx()}, ({unsigned(p.type).cxx()})row[{i}])" for i, p in enumerate(call.params)) %>\
% for line in typedefs:
${line}
% endfor
KERNEL ${name}(const char *in, char *out) {
  for (int i = lane_id(); i < ${count}; i += 32) {
    const unsigned long long *row = reinterpret_cast<const unsigned long long *>(in) + i * ${len(call.params)};
    reinterpret_cast<unsigned long long *>(out)[i] =
        __builtin_bit_cast(${unsigned(call.entry.returns).cxx()}, ${call.entry.name}(${", ".join(arguments)}));
  }
}
</%def>\
<%def name="program(jobs, kernels)">\
#include "kernels.h"
% for source in dict.fromkeys(job.source for job in jobs):

${source}\
% endfor

#if NVPTX_MMA_HOST
const std::map<std::string, kernel_function> kernels = {
% for kernel in kernels:
    {"${kernel}", ${kernel}},
% endfor
};
int main() { return serve(kernels); }
#endif
</%def>\
