// What the plugin's generated table gives to its two fixed parts.
#ifndef NVPTXGEN_PLUGIN_H
#define NVPTXGEN_PLUGIN_H

#include "NVPTXTableRow.h"

namespace nvptxgen {

struct Entry {
  const nvptx_table::Row *Lowering;
  const char *Type, *Attributes, *Features;
};

extern const Entry Entries[];
extern const unsigned NumEntries;

/// CodeGen calls a builtin by this prefix and its name, and the pass lowers that.
constexpr char CallPrefix[] = "nvptxgen.";

} // namespace nvptxgen

#endif // NVPTXGEN_PLUGIN_H
