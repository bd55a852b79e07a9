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
<%def name="checks(builtins, text, diagnostics)">\
#include "clang/Sema/Sema.h"

using namespace clang;

namespace nvptxgen {
/// A tree declares these in DiagnosticSemaKinds.td. A plugin cannot add to that
/// table, so here they are IDs that check() registers with the compiler.
namespace diag {
using namespace clang::diag;
% for name, _ in diagnostics:
static unsigned ${name};
% endfor
} // namespace diag

${numbering(builtins)}
${text}
bool check(StringRef Name, Sema &S, CallExpr *Call) {
% for name, message in diagnostics:
  diag::${name} = S.getDiagnostics().getCustomDiagID(
      DiagnosticsEngine::Error, "${message}");
% endfor
  return checkNVPTXBuiltin(S, idOf(Name), Call);
}
} // namespace nvptxgen
</%def>\
## Each array ends in an empty element that is not counted, since C++ has no empty array.
<%def name="table(builtins, edits)">\
#include "plugin.h"

namespace nvptxgen {
const Entry Entries[] = {
% for builtin in builtins:
<% row = builtin.row %>\
    {"${row.name}", "${row.type}", "${row.attributes}", "${row.features}", ${"true" if builtin.either_sign else "false"}},
% endfor
    {}};
const unsigned NumEntries = ${len(builtins)};

const Entry StockRows[] = {
% for row in edits.rows:
    {"${row.name}", "${row.type}", "${row.attributes}", "${row.features}"},
% endfor
% for name in edits.removed:
    {"${name}"},
% endfor
    {}};
const unsigned NumStockRows = ${len(edits.rows) + len(edits.removed)};

const CallAttribute CallAttributes[] = {
% for intrinsic, attribute in edits.attributes:
    {"${intrinsic}", "${attribute}"},
% endfor
    {}};
const unsigned NumCallAttributes = ${len(edits.attributes)};

const VolatileRead VolatileReads[] = {
% for intrinsic, (text, constraint) in edits.assembly.items():
    {"${intrinsic}", "${text}", "${constraint}"},
% endfor
    {}};
const unsigned NumVolatileReads = ${len(edits.assembly)};
} // namespace nvptxgen
</%def>\
