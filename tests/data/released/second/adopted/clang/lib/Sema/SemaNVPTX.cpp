#include "clang/Sema/SemaNVPTX.h"
#include "clang/Basic/TargetBuiltins.h"
#include "clang/Sema/Sema.h"

namespace clang {

// nvptxgen begin adopted: do not edit (format 2, checksum 8b670c2545cb)
#include "NVPTXBuiltinChecks.inc"
// nvptxgen end adopted
bool SemaNVPTX::CheckNVPTXBuiltinFunctionCall(const TargetInfo &, unsigned BuiltinID,
                                              CallExpr *TheCall) {
  // nvptxgen begin call: do not edit (format 2, checksum 18feb3502ec2)
  return checkNVPTXBuiltin(SemaRef, BuiltinID, TheCall);
  // nvptxgen end call
}

} // namespace clang
