<%namespace file="/clang/lib/CodeGen/NVPTXTableRows.inc.mako" import="table"/>\
#include "plugin.h"

namespace nvptx_table {
${table(operand_lists, rows)}\
} // namespace nvptx_table

const nvptxgen::Entry nvptxgen::Entries[] = {
% for row in rows:
    {&nvptx_table::Rows[${loop.index}], "${row.builtin.row.type}", "${row.builtin.row.attributes}", "${row.builtin.row.features}"},
% endfor
};
const unsigned nvptxgen::NumEntries = ${len(rows)};
