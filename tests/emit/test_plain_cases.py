"""The C++ of a patch, compiled into the plugin in place of the generated files, and then checked."""

import pytest

from nvptxgen.emit.cxx import codegen, sema
from nvptxgen.emit.cxx.api import Api
from nvptxgen.emit.cxx.plain_cases import plain_code
from nvptxgen.emit.cxx.plain_checks import plain_checks
from support import ROOT, llvm_bin, llvm_file, nvptxgen, overlay

ON_MEMORY = """defaults: {returns: u32, needs: sm_60}
builtins:
  - {name: __acme_swap, args: {ptr: u32*, value: u32}, ptx: atom.exch.b32, operands: in-order,
     lower: {as: atomicrmw, op: xchg, order: relaxed, scope: device}, effects: side-effect}
  - {name: __acme_cas, args: {ptr: u32*, a: u32, b: u32}, ptx: atom.sys.cas.b32, operands: in-order,
     lower: {as: cmpxchg, order: relaxed, scope: system}, effects: side-effect}
  - {name: __acme_ldg, args: {ptr: const u32*}, ptx: ld.global.nc.u32,
     lower: {as: invariant-load, operands: ptr as const global u32*}}
  - {name: __acme_sign, returns: s32, args: {a: s8}, ptx: cvt.s32.s8, lower: {as: asm}, effects: none}
  - {name: __acme_narrow, returns: s8, args: {a: s32}, ptx: cvt.s8.s32, lower: {as: asm}, effects: none}
expose: [__nvvm_shfl_sync_up_i32p, __nvvm_mma_m16n8k16_row_col_f32_f32, __nvvm_setmaxnreg_inc_*]
"""
# What clang's CGBuilderTy adds to IRBuilder, and the plugin's stand-in lacks.
CODEGEN = """
struct PlainBuilder : IRBuilder<> {
  using IRBuilder<>::IRBuilder;
  void CreateStore(Value *V, Address A) {
    CreateAlignedStore(V, A.getPointer(), Align(A.getAlignment().getQuantity()));
  }
  template <class... T> Value *CreateAtomicRMW(AtomicRMWInst::BinOp Op, Address A, Value *V, T... Rest) {
    return IRBuilder<>::CreateAtomicRMW(Op, A.getPointer(), V, {}, Rest...);
  }
  template <class... T> Value *CreateAtomicCmpXchg(Address A, Value *Old, Value *New, T... Rest) {
    return IRBuilder<>::CreateAtomicCmpXchg(A.getPointer(), Old, New, {}, Rest...);
  }
};
struct Plain : CodeGenFunction {
  PlainBuilder Builder;
  explicit Plain(Instruction *Before) : CodeGenFunction(Before), Builder(Before) {}
  Value *emit(unsigned BuiltinID, const CallExpr *E);
};
#define CodeGenFunction Plain
HELPERS
#undef CodeGenFunction
Value *Plain::emit(unsigned BuiltinID, const CallExpr *E) {
  switch (BuiltinID) {
CASES
  }
  return nullptr;
}
static Value *emitNVPTXBuiltin(CodeGenFunction &CGF, unsigned ID, const CallExpr *E) {
  return Plain(&*CGF.Builder.GetInsertPoint()).emit(ID, E);
}
"""
SEMA = """HELPERS
static bool checkNVPTXBuiltin(Sema &SemaRef, unsigned BuiltinID, CallExpr *TheCall) {
  switch (BuiltinID) {
CASES
  }
  return false;
}
"""


@pytest.mark.matrix
def test_plain_cases_pass_check(monkeypatch):
    llvm_file(22, "include/clang/Frontend/FrontendPluginRegistry.h")
    used = []

    def plain_codegen(model, builtins, llvm, command):
        used.extend(builtins)
        code = plain_code(list(builtins), "Acme", ())
        return CODEGEN.replace("HELPERS", code.helpers).replace("CASES", code.cases)

    def plain_sema(builtins, release, llvm, command):
        checks = plain_checks(list(builtins), release, Api.of_release(llvm))
        checker = "".join([checks.checker[0], *checks.members.values(), checks.checker[1]])
        return SEMA.replace("HELPERS", checker).replace("CASES", checks.cases)

    monkeypatch.setattr(codegen, "codegen_text", plain_codegen)
    monkeypatch.setattr(sema, "sema_text", plain_sema)
    data = ROOT / "tests/data"
    overlays = (data / "instructions.yaml", data / "only-asm.yaml", overlay(ON_MEMORY))
    options = ("--suite=plugin", "--require=ptxas", "--format=json", "--llvm-bin", llvm_bin(22))
    names = ("__acme_*", "__nvvm_(lop3|red_async_add|shfl_sync_up_i32p|setmaxnreg_inc_*)")
    names += ("__nvvm_mma_m16n8k16_row_col_f32_f32",)
    done = nvptxgen("check", *(f"--overlay={each}" for each in overlays), *options, *names)
    assert done.status == 0, done.out[-6000:] + done.err
    assert len({builtin.name for builtin in used}) >= 25 and done.json["summary"]["passed"] > 100
