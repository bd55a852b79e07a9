"""`sync --patches`: a series that git applies to a tree which has never been synced."""

import re
import shutil
from pathlib import Path

import pytest

from forks import in_tree, stock_fork
from nvptxgen.emit.back_end import INSTRUCTIONS, RECORDS, USAGES
from nvptxgen.emit.table.builtins import DEF_PATH, TD_PATH
from nvptxgen.fork.tree import DIAGNOSTICS_PATH, Tree
from support import ROOT, commit_all, git, llvm_bin, llvm_file, rows, snapshot, tools, write

# LLVM 22 has the conversions, so here they get other names.
UPSTREAM = (
    (ROOT / "tests/data/upstream-changes.yaml")
    .read_text()
    .replace("llvm: 21\n", "")
    .replace("__nvvm_{from}2", "__nvvm_{from}to")
)
UPSTREAM_LINES = (74, 43, 214)
"""The fewest lines outside tests that each pull request added, counted in the merged files."""
FEW_RECORDS = """class NVVMBuiltin : ClangBuiltin<"__" # !substr(NAME, 4)>;

let TargetPrefix = "nvvm" in {

def int_nvvm_mulhi_s :
    DefaultAttrsIntrinsic<[llvm_i16_ty], [llvm_i16_ty, llvm_i16_ty]>;

def int_nvvm_exit : NVVMBuiltin, Intrinsic<[], []>;

def int_nvvm_last : Intrinsic<[], []>;
}
"""
MANUAL = "## NVPTX Intrinsics\n\nText.\n\n### Other Intrinsics\n\nMore.\n"
WITH_CXX = """format: 2
builtins:
  - name: __acme_load_{space}
    new-intrinsic: yes
    args: {to: out 4 of u32, from: const <space> u32*}
    ptx: ld.{space}.v4.u32
    effects: none
    each: {space: [global, shared]}
  - name: __acme_store
    lower: {as: asm}
    args: {to: global void*, from: in 2 of u32}
    ptx: st.global.v2.u32
    effects: none
  - name: __acme_lop3
    new-intrinsic: yes
    returns: u32
    args: {a: u32, b: u32, c: u32, table: immediate u32}
    immediates: {table: 0..255}
    ptx: lop3.b32
    effects: none
    needs: [sm_50, ptx43]
  - name: __acme_copy
    new-intrinsic: yes
    args: {to: shared void*, from: const global void*, bytes: immediate u32}
    immediates: {bytes: 4|8|16}
    ptx: cp.async.ca.shared.global
    effects: side-effect
    needs: [sm_80, ptx70]
"""
EXIT = "format: 2\nintrinsics:\n  - {intrinsic: llvm.nvvm.leave, new-intrinsic: yes, ptx: exit, "
EXIT += "effects: side-effect}\n"


@pytest.fixture
def tree():
    stock_fork(22, with_code=True)
    write(f"tree/{RECORDS}", FEW_RECORDS)
    write(f"tree/{INSTRUCTIONS}", (ROOT / "tests/data/back-end.td").read_text())
    write(f"tree/{USAGES[1]}", MANUAL)
    write(f"tree/{DIAGNOSTICS_PATH}", 'def err_cuda_one : Error<"1">;\ndef err_two : Error<"2">;\n')
    commit_all("tree")


def sync(text, *options):
    write("new.yaml", text)
    llvm = re.findall("[0-9]+", text_of("cmake/Modules/LLVMVersion.cmake"))[0]
    common = ("--overlay=../new.yaml", f"--llvm={llvm}", "--llvm-bin", llvm_bin(22))
    return in_tree("sync", *common, *options)


def patches(text, *options):
    before = snapshot("tree")
    done = sync(text, "--patches=../series", *options)
    assert done.status == 0 and snapshot("tree") == before, done.out + done.err
    found = sorted(Path("series").absolute().glob("*.patch"))
    assert not [path for path in found if "nvptxgen" in path.read_text().lower()]
    return found


def apply(series):
    git("-C", "tree", "am", "--keep-cr", *series)


def text_of(name):
    return Path("tree", name).read_text()


def test_three_pull_requests_are_three_short_patches_that_also_apply_alone(tree):
    write(f"tree/{RECORDS}", llvm_file(22, "include/llvm/IR/IntrinsicsNVVM.td").read_text())
    commit_all("tree")
    series = patches(UPSTREAM)
    for patch, upstream in zip(series, UPSTREAM_LINES, strict=True):
        counts = (
            line.split() for line in git("-C", "tree", "apply", "--numstat", patch).splitlines()
        )
        assert (
            sum(int(added) for added, _, name in counts if "/test/" not in name) <= 1.5 * upstream
        )
        git("-C", "tree", "apply", "--check", patch)
    apply(series)

    changed = git("-C", "tree", "diff", "--name-only", "HEAD~3").split()
    assert not [name for name in changed if name.endswith((".cpp", ".inc", ".lock"))]
    defined = Tree.at(Path("tree")).intrinsics(tools())
    assert defined["llvm.nvvm.ftof16.rz.relu"].builtin == "__nvvm_ftof16_rz_relu"
    assert "__nvvm_ftof16_rz_relu" in rows(f"tree/{TD_PATH}")
    store = defined["llvm.nvvm.st.async.mmio.sys"]
    assert store.params == ("ptr addrspace(1)", "anyint") and not store.builtin
    assert [each.partition("<")[0] for each in store.operand_properties] == ["WriteOnly"]

    records = text_of(RECORDS)
    relatives = r"(?s)int_nvvm_st_bulk_shared_cta.{,200}// Asynchronous.*int_nvvm_clusterlaunch"
    assert re.search(relatives, records)
    assert 0 < records.index("int_nvvm_ftof16_") - records.index("int_nvvm_f2f16_") < 9000
    assert text_of(USAGES[1]).count("\n### ") == 4 and text_of(USAGES[1]).endswith("More.\n")
    assert "%if ptxas-sm_75 && ptxas-isa-7.8 %{" in text_of("llvm/test/CodeGen/NVPTX/movmatrix.ll")

    again = sync(UPSTREAM, "--patches=../again")
    assert again.status == 0 and "it has all that the overlays add" in again.out


def test_a_builtin_that_needs_cxx_gets_cases_in_the_trees_own_switch(tree):
    apply(patches(WITH_CXX))
    found = Tree.at(Path("tree"))
    codegen, sema = found.codegen.read_text(), found.sema.read_text()
    assert "return MakeLd(Intrinsic::nvvm_acme_load_shared, *this, E);" in codegen
    assert '"st.global.v2.u32 [$2], {$0, $1};"' in codegen and "llvm/IR/InlineAsm.h" in codegen
    assert "BI__acme_copy" not in codegen
    assert "return SemaRef.BuiltinConstantArgRange(TheCall, 3, 0, 255);" in sema
    assert sema.count("struct NVPTXBuiltinChecker") == sema.count("Expr *withSignOf(") == 1
    assert "checkRange" not in sema
    used = set(re.findall(r"diag::(err_nvptx\w+)", sema))
    assert len(used) == 2 and used == set(re.findall(r"err_nvptx\w+", text_of(DIAGNOSTICS_PATH)))
    assert max(map(len, (codegen + sema).splitlines())) <= 100


def test_a_builtin_on_an_intrinsic_that_the_tree_has_is_named_in_its_record(tree):
    entry = "{name: __nvvm_mulhi_s, returns: s16, args: [s16, s16], clang-builtin: yes}"
    direct = f"format: 2\nbuiltins: [{entry}]\n"
    assert "names no ClangBuiltin" in sync(direct, "--dry-run").err
    (patch,) = patches(direct)
    assert "+def int_nvvm_mulhi_s : NVVMBuiltin,\n" in patch.read_text()
    assert ".cpp" not in patch.read_text()
    (patch,) = patches(direct.replace("yes", "no"), "--force")
    assert "NVVMBuiltin" not in patch.read_text() and "BI__nvvm_mulhi_s" in patch.read_text()


def test_a_description_stays_text_in_the_commit_message(tree):
    lines = ["From: Someone <a@b.c>", "---", "diff --git a/x b/x", "Index: x", "From here on é"]
    words = "\\n\\n".join(lines)
    entry = EXIT.replace("{intr", f'{{title: "é =?utf-8?q?x?= y", description: "{words}", intr')
    apply(patches(entry))
    author, subject, *body = git("-C", "tree", "log", "-1", "--format=%an%n%s%n%b").splitlines()
    assert author != "Someone" and subject == "Add é =?utf-8?q?x?= y"
    assert [line.strip() for line in body if line][:5] == lines


def test_line_ends_are_kept_and_a_synced_tree_gives_the_same_patch(tree):
    for name in (RECORDS, INSTRUCTIONS, USAGES[1]):
        Path("tree", name).write_bytes(text_of(name).replace("\n", "\r\n").encode())
    commit_all("tree")

    def diff(*options):
        (patch,) = patches(EXIT, *options)
        return patch.read_bytes().partition(b"\n---\n")[2]

    clean = diff()
    shutil.copytree("tree", "clean")
    assert sync(EXIT).status == 0 and diff("--force") == clean
    git("-C", "clean", "am", "--keep-cr", *Path("series").absolute().iterdir())
    records = Path("clean", RECORDS).read_bytes()
    assert b"int_nvvm_leave" in records and records.count(b"\n") == records.count(b"\r\n")


def test_the_marks_of_a_property_edit_stay_out_of_a_patch(tree):
    (clean,) = (each.read_text().partition("\n---\n")[2] for each in patches(EXIT))
    marked = "Intrinsic<[], []/*nvptxgen removed , [IntrNoMem]*/>;"
    write(f"tree/{RECORDS}", text_of(RECORDS).replace("Intrinsic<[], []>;", marked))
    (patch,) = patches(EXIT, "--force")
    diff = patch.read_text().partition("\n---\n")[2]
    assert "nvptxgen" not in diff.partition("diff --git")[2]
    assert "[], [IntrNoMem]>;" in diff and "[], [IntrNoMem]>;" not in clean


@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        (USAGES[1], "# Another manual\n", "declare void @llvm.nvvm.leave()"),
        (INSTRUCTIONS, "// Moved elsewhere.\n", "def INT_NVVM_LEAVE :"),
    ],
)
def test_a_file_of_another_shape_gets_its_lines_in_the_error(tree, name, text, lines):
    write(f"tree/{name}", text)
    done = sync(EXIT, "--patches=../series")
    assert done.status == 1 and f"{name}:1" in done.err and "by hand" in done.err
    assert lines in done.err and not Path("series").exists()


def test_a_new_version_is_a_patch_of_its_own_and_a_def_table_takes_patches():
    stock_fork(19, with_code=True)
    commit_all("tree")
    entry = "{name: __acme_prmt, intrinsic: llvm.nvvm.prmt, returns: s32, args: [s32, s32, s32], "
    entry += "ptx: prmt.b32, needs: [sm_100, ptx86]}"
    text = f"format: 2\ntargets: {{ptx: 8.6, sm: {{sm_100: ptx86}}}}\nbuiltins: [{entry}]\n"
    first, second = patches(text + "override: [{match: __nvvm_fns, table-gate: ptx63}]")
    assert "Add support for sm_100 and PTX 8.6" in first.read_text()
    assert "__acme_prmt" not in first.read_text() and "\n-TARGET" not in second.read_text()
    apply([first, second])
    table = rows(f"tree/{DEF_PATH}")
    assert "sm_100" in table["__nvvm_fns"].features + table["__nvvm_mapa"].features
    names = list(table)
    assert 0 < names.index("__acme_prmt") - names.index("__nvvm_prmt") < 30


@pytest.mark.quick
def test_what_the_options_refuse():
    stock_fork(22)
    write("series/mine.patch", "mine")
    for options, words in (
        (["--patches=../series"], "pass --force"),
        (["--patches=../new.yaml"], "takes a folder"),
        (["--patches=../other", "--check"], "--check has no effect"),
        (["--force"], "without --patches"),
    ):
        done = sync("format: 2", *options)
        assert done.status == 2 and words in done.err
    done = sync("format: 2", "--patches=../series", "--force")
    assert done.status == 1 and "no overlay adds anything" in done.out
    assert Path("series/mine.patch").read_text() == "mine"
