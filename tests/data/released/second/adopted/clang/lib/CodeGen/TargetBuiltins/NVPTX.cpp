// nvptxgen begin adopted: do not edit (format 2, checksum 5beff7859e0b)
#include "NVPTXBuiltinLowering.inc"
// nvptxgen end adopted
// The shape of clang's NVPTX lowering, in small. The tests compile it against
// the plugin's stand-in for CodeGenFunction.

Value *
CodeGenFunction::EmitNVPTXBuiltinExpr(unsigned BuiltinID, const CallExpr *E) {
  // nvptxgen begin call: do not edit (format 2, checksum 53b586fb1290)
  return emitNVPTXBuiltin(*this, BuiltinID, E);
  // nvptxgen end call
}
