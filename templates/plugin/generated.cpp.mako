<%def name="numbering(builtins)">\
namespace NVPTX {
enum : unsigned {
% for builtin in builtins:
  BI${builtin.name},
% endfor
};
} // namespace NVPTX

static unsigned idOf(llvm::StringRef Name) {
  static const char *const Names[] = {
% for builtin in builtins:
      "${builtin.name}",
% endfor
      ""};
  return llvm::find(Names, Name) - Names;
}
</%def>\
<%def name="lowering(builtins, text)">\
#include "stand_in.h"

namespace nvptxgen::stand_in {
${numbering(builtins)}
${text}
llvm::Value *lower(StringRef Name, CodeGenFunction &CGF, const CallExpr *E) {
  return emitNVPTXBuiltin(CGF, idOf(Name), E);
}
} // namespace nvptxgen::stand_in
</%def>\
<%def name="checks(builtins, text)">\
#include "clang/Sema/Sema.h"

using namespace clang;

namespace nvptxgen {
${numbering(builtins)}
${text}
bool check(StringRef Name, Sema &S, CallExpr *Call) {
  return checkNVPTXBuiltin(S, idOf(Name), Call);
}
} // namespace nvptxgen
</%def>\
<%def name="table(builtins)">\
#include "plugin.h"

const nvptxgen::Entry nvptxgen::Entries[] = {
% for builtin in builtins:
<% row = builtin.row %>\
    {"${row.name}", "${row.type}", "${row.attributes}", "${row.features}", ${"true" if builtin.either_sign else "false"}},
% endfor
};
const unsigned nvptxgen::NumEntries = ${len(builtins)};
</%def>\
