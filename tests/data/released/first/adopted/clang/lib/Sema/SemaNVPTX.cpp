#include "clang/Sema/SemaNVPTX.h"
#include "clang/Basic/TargetBuiltins.h"
#include "clang/Sema/Sema.h"

namespace clang {

bool SemaNVPTX::CheckNVPTXBuiltinFunctionCall(const TargetInfo &, unsigned BuiltinID,
                                              CallExpr *TheCall) {
  switch (BuiltinID) {
  case NVPTX::BI__nvvm_cp_async_ca_shared_global_4:
    return SemaRef.checkArgCountAtMost(TheCall, 3);
  }
  return false;
}

} // namespace clang
