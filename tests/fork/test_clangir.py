"""`sync` lists what ClangIR does not lower, and `diff` reports its edits by builtin."""

from pathlib import Path

import pytest

from forks import small_tree
from nvptxgen.fork.tree import CLANGIR_PATH
from support import commit_all, nvptxgen, overlay, snapshot, write

ADD, LOAD = "__nvvm_atom_add_gen_d", "__hmma_m16n16k16_ld_a"
STORE, MMA = "__hmma_m16n16k16_st_c_f32", "__imma_m8n8k32_mma_s4"
HELPERS = "clang/lib/CIR/CodeGen/CIRGenBuiltin.cpp"
CLANGIR = f"""static mlir::Value emitLoad(CIRGenFunction &cgf) {{ return cgf.load(Aligned); }}
std::optional<mlir::Value>
CIRGenFunction::emitNVPTXBuiltinExpr(unsigned builtinId, const CallExpr *expr) {{
  switch (builtinId) {{
  case NVPTX::BI{ADD}:
    return makeAtomic(Add, expr);
  case NVPTX::BI{LOAD}:
    if (isPacked(expr))
      cgm.errorNYI(expr->getSourceRange(), "packed");
    return emitLoad(*this);
  case NVPTX::BI{STORE}:
    cgm.errorNYI(expr->getSourceRange(), "store");
    return mlir::Value{{}};
  default:
    return std::nullopt;
  }}
}}
"""


@pytest.fixture(autouse=True)
def _tree(monkeypatch, _scratch_folder):
    small_tree(21)
    monkeypatch.chdir("tree")
    write("nvptxgen.toml", 'format = 1\nllvm = 21\nspec = "spec"\noverlays = ["few.yaml"]')
    overlay("llvm: 21", "few.yaml")
    write(CLANGIR_PATH, CLANGIR)
    write(HELPERS, "mlir::Value makeAtomic(Op kind, Expr *e) {\n  return rmw(kind, SeqCst);\n}\n")


def test_sync_lists_the_cases_that_clangir_lacks_and_writes_none():
    before = snapshot("clang/lib/CIR")
    added = "{name: __nvvm_mul24_i, returns: s32, args: [s32, s32]}"
    lowering = "{as: atomicrmw, op: fadd, order: relaxed, scope: system}"
    cases = Path("clang/lib/CodeGen/TargetBuiltins/NVPTX.cpp")
    write(cases, cases.read_text().replace(f"BI{ADD}", "BI__nvvm_fns"))
    overlay(f"builtins: [{added}]\noverride: [{{match: {ADD}, lower: {lowering}}}]", "few.yaml")
    done = nvptxgen("sync")
    assert done.status == 0, done.err
    lacking, stale = (part.split("\n")[1] for part in done.out.split(f"{CLANGIR_PATH}: ")[1:])
    assert set(lacking.strip().split(", ")) == {STORE, MMA, "__nvvm_fns", "__nvvm_mul24_i"}
    assert stale.strip() == ADD and snapshot("clang/lib/CIR") == before


def test_sync_fails_on_a_file_that_it_cannot_read():
    write(CLANGIR_PATH, CLANGIR.replace("emitNVPTXBuiltinExpr", "emitOther"))
    done = nvptxgen("sync")
    assert done.status == 1 and done.out.endswith("failed to check: ClangIR\n")


@pytest.mark.parametrize(
    ("name", "old", "new", "builtins"),
    [
        (CLANGIR_PATH, "(Add, expr)", "(Sub, expr)", [ADD]),
        (CLANGIR_PATH, "Aligned", "Volatile", [LOAD]),
        (CLANGIR_PATH, "  default:", f"  case NVPTX::BI{MMA}: return mma();\n  default:", [MMA]),
        (HELPERS, "SeqCst", "Relaxed", [ADD]),
    ],
)
def test_diff_reports_an_edit_for_the_builtins_that_run_it(name, old, new, builtins):
    commit_all(".")
    write(name, Path(name).read_text().replace(old, new))
    done = nvptxgen("diff", "git:HEAD", ".", "--format=json")
    assert [each["name"] for each in done.json["changed"]] == builtins
    assert " in ClangIR" in done.out and not done.json["not_compared"] + done.json["not_read"]
