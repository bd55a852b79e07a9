"""What `sync` makes of code that people wrote: its mistakes, its macros and what it calls."""

import re
import shutil
from pathlib import Path

import pytest

from cloned_fork import ATOMIC, LOAD, OWN, add_own_case, clone, edit, refuses, servers, succeeds
from fingerprints import stock_text
from forks import STOCK, in_tree, tree
from nvptxgen.fork.cxx import macros
from nvptxgen.fork.cxx.syntax import tokens
from nvptxgen.fork.cxx.uses import refuse_uses_in_tree
from nvptxgen.fork.source import Source
from nvptxgen.fork.tree import Tree
from nvptxgen.model.errors import UserError
from support import ROOT, llvm_bin, llvm_file, overlay, succeed, write

SHARED_FILE = "tree/clang/lib/CodeGen/CGBuiltin.cpp"
SHARED = """static Value *convert(const CallExpr *E) { return E->getArg(1); }
Value *makeAtomic(CodeGenFunction &CGF, const CallExpr *E) { return convert(E); }
"""
STOCK_CASE = f"  case NVPTX::BI{ATOMIC}:\n    return byHand(*this, Intrinsic::trap);\n"


def with_intrinsics():
    clone()
    path = "include/llvm/IR/IntrinsicsNVVM.td"
    write(f"tree/llvm/{path}", llvm_file(22, path).read_text())


def edit_entry(name, old, new):
    (line,) = re.findall(rf"(?m)^.*def {name} .*", tree().table.read_text())
    assert old in line
    edit(tree().table, line, line.replace(old, new))


def append(line):
    write(tree().table, f"{tree().table.read_text()}{line}\n")


def call_shared_function():
    write(SHARED_FILE, SHARED)
    edit(tree().codegen, "byHand(*this, Intrinsic::trap)", "makeAtomic(*this, E)")


MISTAKES = {
    "nothing lowers it": lambda: append(f'def {OWN} : NVPTXBuiltin<"int()">;'),
    "has 0 of the 1 arguments that its hand-written": lambda: add_own_case("return E->getArg(0);"),
    "has 1 of the 2 arguments that its hand-written": lambda: (
        call_shared_function(),
        edit_entry(ATOMIC, ", double)", ")"),
    ),
    "has 2 of the 3 arguments that its intrinsic": lambda: edit_entry(
        "__nvvm_prmt", ", unsigned int)", ")"
    ),
    "the gate of __hmma_m16n16k16_ld_a now admits sm_6": lambda: edit_entry(LOAD, "SM_70", "SM_60"),
    "the gate of __acme_mine now admits": lambda: add_own_case(
        "return call(Intrinsic::nvvm_wmma_m16n16k16_load_a_f16_row_stride);"
    ),
}


@pytest.mark.parametrize("words", MISTAKES)
def test_a_mistake_fails_the_check_until_import_accepts_it(words):
    with_intrinsics()
    MISTAKES[words]()
    assert words in refuses("sync", "--check")
    assert "in line" not in succeeds("sync") and words in refuses("sync", "--check")
    succeeds("import", ".", "-o", "fork.yaml", "--force")
    assert "in line" in succeeds("sync", "--check")


def test_a_sound_hand_edit_passes_the_check():
    with_intrinsics()
    add_own_case("return E->getNumArgs() ? E->getArg(0) : nullptr;")
    edit_entry(LOAD, "SM_70", "SM_80")
    assert "in line" in succeeds("sync", "--check")


@pytest.mark.parametrize(
    ("old", "new"), [("return convert(E)", "return convert(E + 1)"), ("(1)", "(0)"), ("makeA", "a")]
)
def test_a_case_stays_if_a_function_that_it_shares_was_edited(old, new):
    with_intrinsics()
    call_shared_function()
    write("spec/stock/21.txt", stock_text([tree()]))
    assert "replace 4 hand-written cases" in in_tree("sync", "--adopt", "--dry-run").err
    edit(Path(SHARED_FILE), old, new)
    assert re.search(
        f"kept the case of {ATOMIC}: it calls (makeAtomic|convert)", succeeds("sync", "--adopt")
    )
    succeeds("sync")
    assert f"BI{ATOMIC}" in tree().codegen.read_text()


def test_an_edit_of_a_shared_function_after_adoption_fails_the_check_until_it_is_accepted():
    clone()
    call_shared_function()
    write("spec/stock/21.txt", stock_text([tree()]))
    succeeds("sync", "--adopt")
    edit(Path(SHARED_FILE), "(1)", "(0)")
    assert "in line" not in succeeds("sync")
    assert "convert was edited after adoption" in refuses("sync", "--check")
    succeeds("import", ".", "-o", "fork.yaml", "--force")
    assert "in line" in succeeds("sync", "--check")


def test_an_edited_helper_that_a_merge_brought_back_without_its_cases_fails_the_check():
    clone()
    helper = re.search(r"(?s)static Value \*byHand.*?\n}\n", tree().codegen.read_text())[0]
    succeeds("sync", "--adopt")
    edited = helper.replace('"hand"', '"edited"')
    write(tree().codegen, f"namespace {{\n{edited}}}\n{tree().codegen.read_text()}")
    assert "byHand is edited, and nothing calls it" in refuses("sync", "--check")


@pytest.mark.parametrize(
    "case",
    [
        "#define CVT(name) \\\n  case NVPTX::BI__nvvm_##name: \\\n    return byHand(*this, Intrinsic::trap)\n"
        "  CVT(atom_add_gen_d);\n#undef CVT\n",
        "#define ID(name) NVPTX::BI##name\n#define CASE(name) case ID(name):\n"
        f"  CASE({ATOMIC})\n    return byHand(*this, Intrinsic::trap);\n",
    ],
)  # fmt: skip
def test_a_label_from_a_macro_is_a_lowering_and_adoption_leaves_it(case):
    clone()
    edit(tree().codegen, STOCK_CASE, case)
    assert "in line" in succeeds("sync", "--check")
    succeeds("sync", "--adopt")
    write(tree().codegen, f"{tree().codegen.read_text()}// NVPTX::BI{ATOMIC}\n")
    assert servers(ATOMIC) == {"stock"} and servers(*STOCK[2:]) == {"generated"}
    overlay(f"remove: {ATOMIC}", "tree/fork.yaml")
    assert "remove its uses" in refuses("sync")


@pytest.mark.parametrize(
    "text",
    [
        "#define A(x, y) x##_t y + #x\nA(b, c) A(q,\n (1, 2))",
        "#define N 3\n#define B(x) x ## _t[N] x\nB(N)\n#undef N\nB(N) B",
        '#define V(f, ...) f(__VA_ARGS__, "f")\nV(g, 1, h(2, 3)) "V(1)"',
        "#define R R + S\n#define S R\nR S",
    ],
)
def test_macros_expand_as_clang_expands_them(text):
    theirs = succeed(llvm_bin(22) / "clang", "-E", "-P", "-xc", "-", input=text)
    ours = macros.expanded(Source(Path("a.cpp"), text)).text
    assert tokens(macros.DIRECTIVE.sub("", ours)) == tokens(theirs)
    assert ours.count("\n") == text.count("\n")


@pytest.mark.quick
def test_a_macro_that_expands_without_bound_is_an_error_at_its_use():
    doubling = "".join(f"#define M{n + 1}(x) M{n}(x) M{n}(x)\n" for n in range(40))
    source = Source(Path("a.cpp"), f"#define M0(x) case x:\n{doubling}\nM40({'a' * 500})\n")
    with pytest.raises(UserError, match=r"a\.cpp:43:.* M40 expands to more than"):
        macros.expanded(source)


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("Headers/__clang_cuda_intrinsics.h", "int f() { return __nvvm_prmt(1, 2, 3); }"),
        ("Headers/pasted.h", "#define F(n) __nvvm_##n(1, 2, 3)\nint f() { return F(prmt); }"),
        ("CIR/CodeGen/CIRGenBuiltinNVPTX.cpp", "case NVPTX::BI__nvvm_prmt:"),
    ],
)
def test_a_builtin_that_clang_itself_uses_is_not_removed(path, code):
    clone()
    write("tree/clang/lib/Headers/guarded.h", "#if __has_builtin(__nvvm_prmt)\n__nvvm_prmt\n#endif")
    caller = write(f"tree/clang/lib/{path}", f"// __nvvm_prmt\n{code}\n")
    overlay("remove: __nvvm_prmt", "tree/fork.yaml")
    assert f"{path}:{code.count(chr(10)) + 2}:1: error: __nvvm_prmt is to be" in refuses("sync")
    write(caller, "// __nvvm_prmt\nint __nvvm_prmt_more;\nvoid emitNVPTXBuiltinExpr() {}\n")
    succeeds("sync")


@pytest.mark.quick
def test_a_use_is_found_in_a_checkout_whose_folder_is_named_test():
    shutil.copytree(ROOT / "tests/data/trees/standalone", "test")
    write("test/lib/Headers/a.h", "int f() { return __nvvm_prmt(1, 2, 3); }\n")
    with pytest.raises(UserError, match=r"a\.h:1:"):
        refuse_uses_in_tree(Tree.find(Path("test")), ["__nvvm_prmt"], [], "goes;")


def test_a_helper_that_became_a_member_function_is_not_missed():
    clone()
    code = tree().sema.read_text()
    helper = "static bool countArguments(CallExpr *) { return false; }\n"
    write(
        tree().sema,
        helper + code.replace("*TheCall) {\n", "*TheCall) {\n  countArguments(TheCall);\n"),
    )
    succeeds("import", ".", "-o", "fork.yaml", "--force")
    assert "countArguments" in tree().record.read_text()
    write(
        tree().sema, tree().sema.read_text().replace(helper, "").replace("  countA", "  S.countA")
    )
    succeeds("sync", "--check")


def test_a_hand_written_case_does_not_silently_win_over_an_added_lowering():
    clone()
    edit(
        tree().codegen,
        "  // Loads",
        f'  case NVPTX::BI{OWN}:\n    return served("mine");\n  // Loads',
    )
    overlay(
        f"builtins: [{{builtin: {OWN}, returns: s32, intrinsic: llvm.nvvm.x}}]", "tree/fork.yaml"
    )
    assert "this case would win over it" in refuses("sync")


def test_intrinsics_that_cannot_be_read_fail_the_check():
    with_intrinsics()
    edit(
        Path("tree/llvm/include/llvm/IR/IntrinsicsNVVM.td"),
        "def int_nvvm_fns",
        "def def int_nvvm_fns",
    )
    done = in_tree("sync", "--check")
    assert done.status == 2 and "IntrinsicsNVVM.td" in done.err and not done.out
