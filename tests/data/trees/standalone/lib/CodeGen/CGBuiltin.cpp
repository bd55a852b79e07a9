// The shape of clang's MMA lowering, as a program that prints the intrinsic it
// picks for each builtin and choice of constants.
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include <array>
#include <cstdio>
using namespace llvm;

namespace NVPTX {
enum {
#define BUILTIN(ID, TYPE, ATTRS) BI##ID,
#include "Builtins.inc"
};
}

namespace {
// What a load or a store needs.
struct NVPTXMmaLdstInfo {
  unsigned NumResults, IID_col, IID_row;
};

#define MMA_LDST(n, op)                                                        \
  {n, Intrinsic::nvvm_wmma_##op##_col_stride, Intrinsic::nvvm_wmma_##op##_row_stride}

static NVPTXMmaLdstInfo getNVPTXMmaLdstInfo(unsigned BuiltinID) {
  switch (BuiltinID) {
  case NVPTX::BI__hmma_m16n16k16_ld_a:
    return MMA_LDST(8, m16n16k16_load_a_f16);
  case NVPTX::BI__hmma_m16n16k16_st_c_f32:
    return MMA_LDST(8, m16n16k16_store_d_f32);
  }
  return {};
}
#undef MMA_LDST

const char *forksOwnHelper() { return "}"; }

struct NVPTXMmaInfo {
  unsigned NumEltsA, NumEltsB, NumEltsC, NumEltsD;
  std::array<unsigned, 8> Variants;
  unsigned getMMAIntrinsic(int Layout, bool Satf) { return Variants[Layout * 2 + Satf]; }
};

static NVPTXMmaInfo getNVPTXMmaInfo(unsigned BuiltinID) {
  switch (BuiltinID) {
  case NVPTX::BI__imma_m8n8k32_mma_s4:
    return {1, 1, 2, 2, {{0, 0, Intrinsic::nvvm_wmma_m8n8k32_mma_row_col_s4,
                          Intrinsic::nvvm_wmma_m8n8k32_mma_row_col_s4_satfinite}}};
  }
  return {};
}
} // namespace

unsigned
EmitNVPTXBuiltinExpr(unsigned BuiltinID, int Layout, bool Satf) {
  switch (BuiltinID) {
  case NVPTX::BI__nvvm_membar_gl:
    return 0;
  // Loads
  case NVPTX::BI__hmma_m16n16k16_ld_a: {
    NVPTXMmaLdstInfo Info = getNVPTXMmaLdstInfo(BuiltinID);
    return Layout ? Info.IID_col : Info.IID_row;
  }
  case NVPTX::BI__hmma_m16n16k16_st_c_f32:
    return getNVPTXMmaLdstInfo(BuiltinID).IID_col;
  case NVPTX::BI__imma_m8n8k32_mma_s4:
    return getNVPTXMmaInfo(BuiltinID).getMMAIntrinsic(Layout, Satf);
  }
  return !forksOwnHelper();
}

int main() {
#define BUILTIN(ID, TYPE, ATTRS)                                               \
  if (unsigned IID = EmitNVPTXBuiltinExpr(NVPTX::BI##ID, 1, true))             \
    std::printf("%s %s\n", #ID, Intrinsic::getBaseName(IID).data());
#include "Builtins.inc"
}
