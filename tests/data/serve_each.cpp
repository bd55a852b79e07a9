// Runs a small tree's EmitNVPTXBuiltinExpr for each builtin of Names.inc, and
// prints which code ran. It needs no header, so that it compiles in a moment.
extern "C" int printf(const char *, ...);

struct Value {};
struct CallExpr {
  bool Flag;
};

static void note(const char *Who) { printf(" noted:%s", Who); }
static Value *served(const char *Who) {
  static Value Result;
  printf(" served:%s", Who);
  return &Result;
}

namespace NVPTX {
enum {
#define NAME(X) BI##X,
#include "Names.inc"
#undef NAME
};
}

namespace Intrinsic {
enum {
  trap,
  nvvm_wmma_m16n16k16_load_a_f16_col_stride,
  nvvm_wmma_m16n16k16_load_a_f16_row_stride,
  nvvm_wmma_m16n16k16_store_d_f32_col_stride,
  nvvm_wmma_m16n16k16_store_d_f32_row_stride,
  nvvm_wmma_m8n8k32_mma_row_col_s4,
  nvvm_wmma_m8n8k32_mma_row_col_s4_satfinite,
};
static const char *getBaseName(unsigned) { return "stock"; }
} // namespace Intrinsic

struct CodeGenFunction {
  struct {
    Value *CreateGlobalString(const char *Who, const char *) { return served(Who); }
  } Builder;
  Value *EmitNVPTXBuiltinExpr(unsigned BuiltinID, const CallExpr *E);
};

#include "CodeGen.cpp"

static void print(const char *Name, unsigned ID) {
  for (int Flag = 0; Flag < 2; ++Flag) {
    CallExpr Call{Flag == 1};
    printf("%s %d", Name, Flag);
    CodeGenFunction().EmitNVPTXBuiltinExpr(ID, &Call);
    printf("\n");
  }
}

int main() {
#define NAME(X) print(#X, NVPTX::BI##X);
#include "Names.inc"
}
