"""`diff` and `--changed` follow what NVPTX's code uses, and count the files that they do not."""

import os
from pathlib import Path

import pytest

from forks import commit, small_tree
from nvptxgen.diff.changes import changed_since, unread_in
from nvptxgen.diff.history import Options
from nvptxgen.loader.load import load
from nvptxgen.loader.selection import ALL
from nvptxgen.toolchain.tablegen import NVVM, ROOT
from nvptxgen.toolchain.tables import TableReader
from support import commit_all, git, llvm_file, nvptxgen, overlay, tools, write

CODEGEN = "clang/lib/CodeGen"
NVPTX, SHARED = f"{CODEGEN}/TargetBuiltins/NVPTX.cpp", f"{CODEGEN}/CGBuiltin.cpp"
HEADER, EXPRESSIONS = f"{CODEGEN}/CGBuiltin.h", f"{CODEGEN}/CGExpr.cpp"
BUILDER, CHECKS = "llvm/include/llvm/IR/IRBuilder.h", "clang/lib/Sema/SemaChecking.cpp"
TABLE = "clang/include/clang/Basic/BuiltinsNVPTX.td"
INTRINSICS, ALL_INTRINSICS = f"llvm/include/{NVVM}", f"llvm/include/{ROOT}"
ADD, LOAD = "__nvvm_atom_add_gen_d", "__hmma_m16n16k16_ld_a"
CHECKED, MEMBAR = "__nvvm_prmt", "__nvvm_membar_gl"
FILES = {
    NVPTX: """#include "CGBuiltin.h"
static Value *MakeLdg(CodeGenFunction &CGF, const CallExpr *E) {
  return CGF.EmitScalarExpr(E->getArg(0));
}
Value *CodeGenFunction::EmitNVPTXBuiltinExpr(unsigned BuiltinID, const CallExpr *E) {
  switch (BuiltinID) {
  case NVPTX::BI__nvvm_atom_add_gen_d:
    return MakeBinaryAtomicValue(*this, Add, E);
  case NVPTX::BI__hmma_m16n16k16_ld_a:
    return MakeLdg(*this, E);
  default:
    return nullptr;
  }
}
""",
    HEADER: """#include "llvm/IR/IRBuilder.h"
#define WIDTH 32
class CodeGenFunction { Value *EmitScalarExpr(const Expr *E); };
Value *MakeBinaryAtomicValue(CodeGenFunction &CGF, Op Kind, const CallExpr *E, Order O = SeqCst);
""",
    SHARED: """#include "CGBuiltin.h"
static Value *EmitToInt(Value *V) { return cast(V, WIDTH); }
Value *MakeBinaryAtomicValue(CodeGenFunction &CGF, Op Kind, const CallExpr *E, Order O) {
  return CGF.Builder.CreateAtomicRMW(Kind, EmitToInt(E->getArg(1)), O);
}
Value *EmitSignBit(Value *V) { return top(V); }
""",
    EXPRESSIONS: """#include "CGBuiltin.h"
static Value *EmitToInt(Value *V) { return another(V); }
Value *CodeGenFunction::EmitScalarExpr(const Expr *E) {
  return E->getStmtClass() ? EmitSignBit(E) : Scalar;
}
""",
    BUILDER: """namespace llvm {
enum Op { Add = 1, Nand = 2 };
class LLVM_ABI IRBuilderBase {
  Value *CreateAtomicRMW(Op Kind, Value *V, Order O) { return Insert(Kind); }
  Value *CreateSelect(Value *V) { return Pick(V); }
};
}
""",
    "llvm/include/llvm/IR/Unseen.h": "struct Unseen { int CreateAtomicRMW() { return 7; } };\n",
    "llvm/lib/Target/NVPTX/NVPTXLower.cpp": """#include "llvm/IR/IRBuilder.h"
void lower() { Builder.CreateSelect(V); }
""",
    "llvm/lib/Analysis/Fold.cpp": "int fold(int ID) {\n  if (ID == nvvm_fabs)\n    return 1;\n}\n",
    "clang/include/clang/Basic/OffloadArch.h": "enum class Arch { SM_52, CudaDefault = SM_52 };\n",
    "clang/include/clang/Sema/Sema.h": "class Sema { bool checkArgCountAtMost(int N); };\n",
    CHECKS: "bool Sema::checkArgCountAtMost(int N) {\n  return Count > N;\n}\n",
    "README.md": "A fork.\n",
}


@pytest.fixture
def tree(monkeypatch):
    """A tree of a few builtins, whose lowerings use code of other files."""
    small_tree(21)
    monkeypatch.chdir("tree")
    write("nvptxgen.toml", 'format = 1\nllvm = 21\nspec = "spec"\noverlays = ["few.yaml"]')
    overlay("llvm: 21", "few.yaml")
    edit("clang/lib/Sema/SemaNVPTX.cpp", "__nvvm_cp_async_ca_shared_global_4", CHECKED)
    for name, text in FILES.items():
        write(name, text)
    commit_all(".")


@pytest.fixture
def intrinsics(tree):
    write(ALL_INTRINSICS, llvm_file(22, f"include/{ROOT}").read_text())
    write(
        INTRINSICS,
        f"""class Shapes {{ int Count = 1; }}
def int_nvvm_membar_gl : ClangBuiltin<"{MEMBAR}">, Intrinsic<[], []>;
def int_nvvm_exit : DefaultAttrsIntrinsic<[], []>;
""",
    )
    write("llvm/lib/Target/NVPTX/NVPTX.td", f'include "{ROOT}"\ndef Wmma : Shapes;\n')
    commit(".")


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    write(name, text.replace(old, new))


def diff(old="git:HEAD", new="."):
    """The changed builtins, the files that are not compared, and those that are not read."""
    done = nvptxgen("diff", old, new, "--format=json")
    assert done.status == 0, done.out + done.err
    named = ({each["name"] for each in done.json[part]} for part in ("changed", "not_compared"))
    return (*named, set(done.json["not_read"]))


@pytest.mark.parametrize(
    ("name", "old", "new", "builtins"),
    [
        (SHARED, "(1)), O)", "(1)), Monotonic)", {ADD}),
        (SHARED, "cast(V", "truncate(V", {ADD}),
        (HEADER, "WIDTH 32", "WIDTH 16", {ADD}),
        (HEADER, "O = SeqCst", "O = Monotonic", {ADD}),
        (BUILDER, "Insert(Kind)", "Insert(Nand)", {ADD}),
        (EXPRESSIONS, ": Scalar", ": Other", {LOAD}),
        (NVPTX, "return CGF.EmitScalarExpr", "return -CGF.EmitScalarExpr", {LOAD}),
        (CHECKS, "Count > N", "Count >= N", {CHECKED}),
    ],
)
def test_an_edit_to_what_a_case_uses_names_its_builtins(tree, name, old, new, builtins):
    edit(name, old, new)
    assert diff() == (builtins, set(), set())


def test_what_no_case_uses_is_counted_and_never_no_change(tree):
    edit(SHARED, "top(V)", "bottom(V)")
    edit(EXPRESSIONS, "another(V)", "V")
    edit("llvm/include/llvm/IR/Unseen.h", "7", "8")
    edit(HEADER, "#define", "// A comment.\n#define")
    edit("few.yaml", "llvm", "# A comment.\nllvm")
    Path("README.md").unlink()
    write("notes/new.txt", "")
    done = nvptxgen("diff", "git:HEAD", ".", "--exit-code")
    assert done.status == 0 and "no change" not in done.out
    assert done.out.startswith(
        "git:HEAD to .: 0 added, 0 removed, 0 changed; not checked: 5 other changed files\n"
    )


def test_no_edit_hides_another(tree):
    edit(SHARED, "cast(V", "truncate(V")
    edit(SHARED, "top(V)", "bottom(V)")
    edit(NVPTX, "return MakeLdg", "return -MakeLdg")
    edit(NVPTX, '.h"\n', '.h"\nusing namespace other;\n')
    edit(BUILDER, "Pick(V)", "V")
    edit("llvm/lib/Analysis/Fold.cpp", "return 1", "return 0")
    edit("clang/include/clang/Basic/OffloadArch.h", "Default = SM_52", "Default = SM_70")
    arch = "clang/include/clang/Basic/OffloadArch.h"
    expected = ({ADD, LOAD}, {NVPTX, BUILDER, "llvm/lib/Analysis/Fold.cpp", arch}, {SHARED})
    assert diff() == expected
    commit(".")
    git("worktree", "add", "../before", "HEAD~")
    assert diff("git:HEAD~", "git:HEAD") == diff("../before", ".") == expected


def test_a_helper_that_is_deleted_moved_or_switched_off(tree):
    Path(CHECKS).unlink()
    edit(SHARED, "static Value *EmitToInt", "#ifdef NEVER\nstatic Value *EmitToInt")
    edit(SHARED, "WIDTH); }\n", "WIDTH); }\n#endif\n")
    os.renames(EXPRESSIONS, moved := f"{CODEGEN}/Untracked.cpp")
    edit(moved, ": Scalar", ": Other")
    assert diff()[0] == {ADD, LOAD, CHECKED}


def test_a_header_that_is_deleted(tree):
    Path(BUILDER).unlink()
    assert diff()[:2] == ({ADD}, {BUILDER})


def test_a_generated_case_is_followed_too(tree):
    overlay(
        "llvm: 21\nbuiltins: [{builtin: __mine, args: [s32], intrinsic: llvm.nvvm.nanosleep, lower: {operands: [a]}}]",
        "few.yaml",
    )
    edit(
        NVPTX,
        "  default:",
        "  case NVPTX::BI__hmma_m16n16k16_st_c_f32:\n  case NVPTX::BI__imma_m8n8k32_mma_s4:\n    return Other;\n  default:",
    )
    done = nvptxgen("sync")
    assert done.status == 0, done.err
    assert not diff()[2], "the tests that sync wrote follow the overlay"
    commit(".")
    edit(EXPRESSIONS, ": Scalar", ": Other")
    assert diff() == ({LOAD, "__mine"}, set(), set())


def test_changed_selects_the_callers(tree):
    edit(SHARED, "cast(V", "truncate(V")
    write("README.md", "Edited.")
    model = load(Path("spec"), 21)
    reader = TableReader(tools(), model.attributes)
    found = changed_since("HEAD...", Options(), model, reader, (), ALL, print)
    assert [builtin.name for builtin in model.builtins if builtin in found] == [ADD]
    assert [gap.what for gap in unread_in(found)] == ["1 other changed file"]


def test_resolved_records_of_intrinsics(intrinsics):
    edit(ALL_INTRINSICS, "IntrNoSync : IntrinsicProperty<1>", "IntrNoSync : IntrinsicProperty")
    edit(
        INTRINSICS,
        ">, Intrinsic<[], []>;",
        ">, DefaultAttrsIntrinsic<[], []>;\ndef int_nvvm_new : Intrinsic<[]>;",
    )
    edit(INTRINSICS, "Count = 1", "Count = 2")
    found = nvptxgen("diff", "git:HEAD", ".", "--format=json").json
    assert [each["name"] for each in found["changed"]] == [MEMBAR]
    others = {each["name"]: each["status"] for each in found["outside_table"]}
    assert (others["llvm.nvvm.new"], others["llvm.nvvm.exit"]) == ("added", "changed")
    assert "llvm.coro.id" not in others and not found["not_read"]
    assert ["edit to Shapes" in each["cause"] for each in found["not_compared"]] == [True]


def test_a_failure_to_read_is_never_exit_0(intrinsics):
    edit(ALL_INTRINSICS, "Number", "Ordinal")
    done = nvptxgen("diff", "git:HEAD", ".")
    assert done.status == 1 and f"failed to check: {INTRINSICS}" in done.out
    git("checkout", ".")
    edit(SHARED, "static", "<<<<<<< HEAD\nstatic")
    done = nvptxgen("diff", "git:HEAD", ".")
    assert done.status == 1 and "a merge conflict is unresolved" in " ".join(done.out.split())


def test_an_edit_to_a_base_of_the_table_that_tablegen_cannot_read(tree):
    base = write("clang/include/clang/Basic/BuiltinsBase.td", 'def NoThrow : TooOld<"n">;\n')
    commit(".")
    edit(base, '"n"', '"r"')
    assert diff()[1] == {str(base)}


def test_hazards(intrinsics):
    edit(NVPTX, "return MakeLdg(*this, E)", "return MakeLdg(*this, E->getArg(4))")
    edit(NVPTX, f"case NVPTX::BI{ADD}:", "case NVPTX::BI__nvvm_atom_add_gen_l:")
    edit(TABLE, "def __nvvm_fns : ", 'def __nvvm_new : NVPTXBuiltin<"int()">;\ndef __nvvm_fns : ')
    edit(TABLE, ", SM_75,", ", SM_70,")
    found = nvptxgen("diff", "git:HEAD", ".", "--format=json").json
    assert {(each["builtin"], each["kind"]) for each in found["hazards"]} == {
        (LOAD, "missing-argument"),
        (ADD, "unlowered"),
        ("__nvvm_new", "unlowered"),
        ("__imma_m8n8k32_mma_s4", "open-gate"),
    }
    commit(".")
    edit(NVPTX, "return MakeLdg", "return -MakeLdg")
    assert "hazard" not in nvptxgen("diff", "git:HEAD", ".").out


def test_three_dots_are_the_merge_base(tree):
    git("branch", "-M", "main")
    git("branch", "topic")
    edit(CHECKS, "Count > N", "Count >= N")
    commit(".")
    git("checkout", "topic")
    edit(SHARED, "cast(V", "truncate(V")
    assert (diff("git:main")[0], diff("git:main...")[0]) == ({ADD, CHECKED}, {ADD})
    git("checkout", "--orphan", "apart")
    commit(".")
    done = nvptxgen("diff", "git:main...", ".")
    assert done.status == 2 and "main and HEAD share no commit" in done.err


@pytest.mark.parametrize(
    "option",
    ["--exhaustive", "--llvm=21", "--overlay=a.yaml"],
)
def test_an_option_with_no_effect_is_refused(option):
    done = nvptxgen("diff", "llvm:22", "llvm:22", option)
    assert done.status == 2 and f"{option.partition('=')[0]} has no effect" in done.err
