<%namespace file="/banner.mako" import="banner"/>\
<%def name="table(operand_lists, rows)">\
% for operands in operand_lists:
static const Operand Operands${loop.index}[] = {
% for operand in operands:
    {${operand}},
% endfor
};
% endfor

static const char *const Variants[] = {
% for row in rows:
% for variant in row.variants:
    ${variant},
% endfor
% endfor
};

static const Row Rows[] = {
% for row in rows:
    {"${row.builtin.name}",
     ${row.operands}, ${len(row.builtin.params)}, Variants + ${row.first_variant}, ${len(row.variants)}, ${row.alignment}},
% endfor
};
</%def>\
${heading("NVPTXTableRows.inc - Builtins that are lowered by table", "C++")}
//
${banner(command)}
//
//===----------------------------------------------------------------------===//

namespace nvptx_table {

${table(operand_lists, rows)}
/// Returns null for a builtin that is lowered some other way.
static const Row *findRow(unsigned BuiltinID) {
  switch (BuiltinID) {
% for row in rows:
  case clang::NVPTX::BI${row.builtin.name}:
    return &Rows[${loop.index}];
% endfor
  default:
    return nullptr;
  }
}

} // namespace nvptx_table
