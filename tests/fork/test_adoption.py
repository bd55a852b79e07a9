"""The generated CodeGen and Sema in a tree: additions, `--adopt`, and what must stay."""

import re
import shutil
from pathlib import Path

import pytest

from forks import NEW_BUILTIN, NEW_WMMA, imported_fork, in_tree
from nvptxgen.fork.tree import DIAGNOSTICS_PATH
from support import RELEASED, llvm_bin, llvm_file, snapshot, succeed, write

LOAD, STORE, MMA = "__hmma_m16n16k16_ld_a", "__hmma_m16n16k16_st_c_f32", "__imma_m8n8k32_mma_s4"
ATOMIC = "__nvvm_atom_add_gen_d"
GENERATED = {
    LOAD: "llvm.nvvm.wmma.m16n16k16.load.a.col.stride.f16.p0",
    STORE: "llvm.nvvm.wmma.m16n16k16.store.d.col.stride.f32.p0",
    MMA: "llvm.nvvm.wmma.m8n8k32.mma.row.col.s4.satfinite",
    ATOMIC: "atomicrmw fadd",
    "__acme_mma_u4": "llvm.nvvm.wmma.m8n8k32.mma.row.col.u4.satfinite",
    "__acme_ld_b": "llvm.nvvm.wmma.m16n16k16.load.b.col.stride.s8.p0",
}


@pytest.fixture
def monorepo():
    return imported_fork("monorepo")


def with_llvm_headers(release=22):
    source = llvm_file(release, "include/llvm/IR/IntrinsicsNVVM.td")
    return write("tree/llvm/include/llvm/IR/IntrinsicsNVVM.td", source.read_text())


def by_hand(fork):
    return set(re.findall(r"NVPTX::BI(\w+)", fork.tree.codegen.read_text()))


def generated(name="NVPTXBuiltinLowering.inc"):
    return set(
        re.findall(r"NVPTX::BI(\w+)", "".join(p.read_text() for p in Path("tree").rglob(name)))
    )


@pytest.mark.parametrize("steps", [[False], [False, True, True, False]])
def test_new_and_adopted_builtins_are_lowered(fork, spec, steps):
    stock = fork.as_stock(spec)
    for adopt in steps:
        done = fork.sync(NEW_WMMA, *stock, *["--adopt"] * adopt)
        assert done.status == 0, done.err
    kept = {LOAD, STORE, MMA, ATOMIC} if steps == [False] else {ATOMIC} & by_hand(fork)
    assert by_hand(fork) == kept and (ATOMIC in kept) == (fork.tree.is_standalone or not any(steps))
    lowered = fork.lowered()
    assert {name for name, ir in lowered.items() if ir.startswith("hand")} == kept
    assert all(lowered[name] == ir for name, ir in GENERATED.items() if name not in kept)
    assert fork.sync(NEW_WMMA, *stock, "--check").status == 0
    assert "__acme_mma_u4" in generated("NVPTXBuiltinChecks.inc")


DIAGNOSTICS = """class Error<string Text> { string Summary = Text; }
def err_alias_not_supported_on_nvptx : Error<
  "no alias; sorry">;
def err_other : Error<"other">;
"""


def test_the_errors_of_generated_checks_are_declared_while_they_are_used(monorepo):
    assert f"not checked: {DIAGNOSTICS_PATH}" in monorepo.sync(NEW_WMMA).out
    declarations = write(monorepo.tree.path(DIAGNOSTICS_PATH), "def err_other;\n")
    assert "by hand:\ndef err_nvptx_builtin_arg_value" in monorepo.refuses(NEW_WMMA)
    write(declarations, DIAGNOSTICS)
    assert monorepo.sync(NEW_WMMA).status == monorepo.sync(NEW_WMMA, "--check").status == 0
    names = re.findall(r"def (\w+)", declarations.read_text())
    assert names[1:] == ["err_nvptx_builtin_arg_value", "err_other"]
    assert "getCustomDiagID" not in generated("NVPTXBuiltinChecks.inc")
    assert monorepo.sync().status == 0 and declarations.read_text() == DIAGNOSTICS


def test_nothing_of_the_release_is_left_and_sema_compiles(monorepo, spec):
    declarations = write(monorepo.tree.path(DIAGNOSTICS_PATH), DIAGNOSTICS)
    assert monorepo.sync("", "--adopt", *monorepo.as_stock(spec)).status == 0
    code = re.sub(r"\s*//.*", "", monorepo.tree.codegen.read_text()).split()
    assert " ".join(code) == (
        '#include "NVPTXBuiltinLowering.inc" Value * CodeGenFunction::EmitNVPTXBuiltinExpr(unsigned '
        "BuiltinID, const CallExpr *E) { return emitNVPTXBuiltin(*this, BuiltinID, E); }"
    )
    assert "NVPTX::BI" not in monorepo.tree.sema.read_text()
    include = llvm_file(22, "include/clang/Sema/SemaNVPTX.h").parents[2]
    flags = ("-std=c++17", "-Wall", "-Werror", "-fsyntax-only", "-isystem", include)
    # The installed headers have only the release's diagnostics, so the tree's are added to them.
    records = succeed(llvm_bin(22) / "llvm-tblgen", declarations)
    ours = ", ".join(re.findall(r"def (err_nvptx_\w+)", records))
    header = write("declared.h", f"namespace clang::diag {{ enum {{ {ours} }}; }}\n")
    succeed(llvm_bin(22) / "clang++", *flags, "-include", header, monorepo.tree.sema)


EDITS = {
    "a body": ("Intrinsic::trap", "Intrinsic::debugtrap", {ATOMIC}),
    "a line in a helper": ("  switch (BuiltinID) {\n  case NVPTX::BI__hmma", "  (void)1;\n  switch (BuiltinID) {\n  case NVPTX::BI__hmma", {LOAD, STORE}),
    "a row": ("MMA_LDST(8, m16n16k16_load", "MMA_LDST(4, m16n16k16_load", {LOAD, STORE}),
    "a macro": ("_row_stride}", "_row}", {LOAD, STORE}),
    "a label": ("  // Loads", "  case NVPTX::BI__acme_tanh_f:", {"__acme_tanh_f", LOAD}),
    "a case": ("  // Loads", "  case NVPTX::BI__acme_tanh_f:\n    return nullptr;", {"__acme_tanh_f"}),
    "running on": ("  // Loads", "  case NVPTX::BI__acme_tanh_f:\n    (void)1;", {"__acme_tanh_f", LOAD}),
    "running on unless it returns": ("  // Loads", "  case NVPTX::BI__acme_tanh_f:\n    if (!E)\n      return nullptr;", {"__acme_tanh_f", LOAD}),
}  # fmt: skip


@pytest.mark.parametrize("edit", EDITS)
def test_edited_code_stays_and_is_named(monorepo, spec, edit):
    stock, (old, new, kept) = monorepo.as_stock(spec), EDITS[edit]
    monorepo.edit(old, new, monorepo.tree.codegen)
    done = monorepo.sync("", "--adopt", *stock)
    assert done.status == 0 and any(f"of {name}" in done.out for name in kept), done.out + done.err
    assert new in monorepo.tree.codegen.read_text()
    function = monorepo.tree.codegen.read_text().partition("EmitNVPTXBuiltinExpr")[2]
    assert set(re.findall(r"NVPTX::BI(\w+)", function)) == kept
    assert generated() == {LOAD, STORE, MMA, ATOMIC} - kept


def test_an_edited_case_still_wins(monorepo, spec):
    stock = monorepo.as_stock(spec)
    monorepo.edit("Intrinsic::trap", "Intrinsic::debugtrap", monorepo.tree.codegen)
    monorepo.sync("", "--adopt", *stock)
    lowered = monorepo.lowered()
    assert (lowered[ATOMIC], lowered[MMA]) == ("hand llvm.debugtrap", GENERATED[MMA])


def test_cases_under_an_if_directive_stay(monorepo, spec):
    stock = monorepo.as_stock(spec)
    monorepo.edit("  // Loads", "#if ACME", monorepo.tree.codegen)
    monorepo.edit("  default:\n", "#endif\n  default:\n", monorepo.tree.codegen)
    assert monorepo.sync("", "--adopt", *stock).status == 0 and generated() == set()


def test_layout_does_not_matter_and_a_forks_comments_stay(monorepo, spec):
    stock, path = monorepo.as_stock(spec), monorepo.tree.codegen
    monorepo.edit("Info.IID_col);", "Info . IID_col); // in a case", path)
    monorepo.edit("struct NVPTXMmaInfo", "/* on a helper */\nstruct\nNVPTXMmaInfo", path)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert monorepo.sync("", "--adopt", *stock).status == 0 and not by_hand(monorepo)
    data = path.read_bytes()
    assert b"// in a case" in data and b"/* on a helper */" in data and b"// Loads" not in data
    assert data.count(b"\n") == data.count(b"\r\n")


def test_code_that_no_release_has_is_left_alone(fork):
    before = snapshot("tree")
    done = fork.sync("", "--adopt")
    assert (
        f"kept the case of {LOAD}" in done.out
        and before[str(fork.tree.codegen.relative_to("tree"))] == fork.tree.codegen.read_bytes()
    )


@pytest.mark.parametrize("edited", [False, True])
def test_a_tree_that_the_first_release_adopted_is_upgraded(monorepo, spec, edited):
    stock = monorepo.as_stock(spec)
    shutil.rmtree("tree")
    shutil.copytree(RELEASED / "first/adopted", "tree")
    assert len(list(Path("tree").rglob("NVPTX[MT]*"))) == 4
    if edited:
        monorepo.edit("Info.IID_col", "Info.IID_row", monorepo.tree.codegen)
    assert in_tree("sync", *stock, "--check").status == 1
    done = in_tree("sync", *stock)
    assert done.status == 0 and not list(Path("tree").rglob("NVPTX[MT]*")), done.err
    lowered = monorepo.lowered()
    assert lowered[MMA] == GENERATED[MMA] and lowered["__nvvm_mul24_i"] == "llvm.nvvm.mul24.i"
    row_major = "hand llvm.nvvm.wmma.m16n16k16.load.a.row.stride.f16"
    assert lowered[LOAD] == (row_major if edited else GENERATED[LOAD])
    assert in_tree("sync", *stock, "--check").status == 0
    # It adopted the MMA tables alone, and the other cases go only when that is asked for.
    assert lowered[ATOMIC] == "hand llvm.trap"
    assert in_tree("sync", *stock, "--adopt").status == 0 and ATOMIC not in by_hand(monorepo)


def test_an_intrinsic_that_the_tree_lacks_is_refused(monorepo):
    with_llvm_headers()
    before = snapshot("tree")
    done = monorepo.sync(NEW_BUILTIN.replace("mul24_i", "mul25_i"))
    assert done.status == 2 and snapshot("tree") == before
    assert re.match(r"change.yaml:2:\d+: .*llvm.nvvm.mul25.i, which is not an intrinsic", done.err)
    done = monorepo.sync(NEW_BUILTIN.replace("s32]", "f32]"))
    assert (
        done.status == 2 and "i32 (i32, i32): operand 1 ('b') is float, and must be i32" in done.err
    )


def test_an_edit_of_the_trees_intrinsics_is_seen_by_the_next_run(monorepo):
    with_llvm_headers()
    change = NEW_BUILTIN.replace("mul24_i", "mul25_i")
    assert monorepo.sync(change).status == 2
    definitions = Path("tree/llvm/include/llvm/IR/IntrinsicsNVVM.td")
    text = definitions.read_text()
    definitions.unlink()
    added = "def int_nvvm_mul25_i : Intrinsic<[llvm_i32_ty], [llvm_i32_ty, llvm_i32_ty]>;\n"
    write(definitions, f'{text}let TargetPrefix = "nvvm" in {added}')
    assert monorepo.sync(change).status == 0


def test_a_clang_builtin_needs_no_cxx(monorepo):
    with_llvm_headers()
    before = monorepo.tree.codegen.read_text()
    assert monorepo.sync(NEW_BUILTIN).status == 0
    assert monorepo.tree.codegen.read_text() == before and not generated()


def test_without_llvms_sources_sync_says_that_it_did_not_look(fork):
    assert fork.sync(NEW_BUILTIN).out.endswith("; not checked: the intrinsics\n")


@pytest.mark.parametrize("has_headers", [False, True])
def test_an_override_of_a_clang_builtin_is_refused_until_it_can_take_effect(monorepo, has_headers):
    change = "override: [{match: __nvvm_membar_gl, intrinsic: llvm.nvvm.membar.sys}]"
    definitions = with_llvm_headers() if has_headers else None
    assert "is a ClangBuiltin" in monorepo.refuses(change)
    if definitions:
        text, count = re.subn(
            r"(def int_nvvm_membar_gl\s*:)\s*NVVMBuiltin,", r"\1", definitions.read_text()
        )
        assert count and write(definitions, text)
    else:
        change = change.replace("}]", ", clang-builtin: no}]")
    assert monorepo.sync(change).status == 0 and generated() == {"__nvvm_membar_gl"}


def test_an_override_of_a_stock_case_replaces_that_case_alone(monorepo, spec):
    change = f"override: [{{match: {ATOMIC}, lower: {{order: relaxed, scope: device}}}}]"
    stock = monorepo.as_stock(spec)
    monorepo.edit("Intrinsic::trap", "Intrinsic::debugtrap", monorepo.tree.codegen)
    assert re.search(r"NVPTX.cpp:46:.* not as in any release", monorepo.refuses(change, *stock))
    monorepo.edit("Intrinsic::debugtrap", "Intrinsic::trap", monorepo.tree.codegen)
    assert monorepo.sync(change, *stock).status == 0 and generated() == {ATOMIC}
    assert '"device"' in next(Path("tree").rglob("*Lowering.inc")).read_text()
