"""No write leaves a tree wrong, and `sync --check` never calls a wrong tree in line."""

import json
import re
import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import pytest

from cloned_fork import (
    ATOMIC,
    LOAD,
    OWN,
    add_own_case,
    clone,
    edit,
    move_upstream,
    refuses,
    servers,
    succeeds,
)
from forks import (
    NEW_BUILTIN,
    STOCK,
    commit,
    in_tree,
    merge_upstream,
    tree,
)
from nvptxgen.fork.cxx import adoption, hooks, switch
from nvptxgen.fork.cxx.generated_file import generated_cases
from nvptxgen.fork.cxx.sites import CODEGEN
from nvptxgen.fork.source import Source
from serving import GENERATED_FILE, Call, service
from support import git, llvm_file, overlay, rows, snapshot, succeed, write


@pytest.fixture
def adopted():
    clone()
    succeeds("sync", "--adopt")
    commit()


@pytest.mark.parametrize(
    "comments", [["// What a load"], ["// Loads"], ["// A string", "// Loads"]]
)
def test_stock_code_that_a_merge_brings_back_is_adopted_again(adopted, comments):
    for comment in comments:
        edit(tree("upstream/tree").codegen, comment, f"{comment}, again")
    commit("upstream/tree")
    merge_upstream("theirs")
    assert in_tree("sync", "--check").status == 1
    succeeds("sync")
    assert servers(*STOCK) == {"generated"} and "in line" in succeeds("sync", "--check")


def test_a_fix_that_came_as_a_patch_stays(spec):
    name = "__nvvm_atom_cta_max_gen_ui"
    clone(rename=name)
    succeeds("fix", name, "--patches=../series", "-o", "../fixes.yaml")
    git("-C", "tree", "am", *sorted(Path("series").resolve().glob("*.patch")))
    fixed = tree().codegen.with_name(GENERATED_FILE).read_text()
    assert "UMax" in fixed
    for _ in range(2):
        assert f"kept the generated case of {name}" in succeeds("sync")
        assert tree().codegen.with_name(GENERATED_FILE).read_text() == fixed
    assert servers(name) == {"generated"}
    succeeds("sync", "--adopt")
    cases = generated_cases(Source(tree().codegen.with_name(GENERATED_FILE)), CODEGEN)
    assert len(cases) > 300 and "AtomicRMWInst::UMax" in cases[name][-1]


def test_a_check_that_came_as_a_patch_stays(spec):
    clone(19)
    succeeds("fix", "__nvvm_bar_sync", "--breaking", "--patches=../series", "-o", "../fixes.yaml")
    git("-C", "tree", "am", *sorted(Path("series").resolve().glob("*.patch")))
    checks = tree().sema.with_name("NVPTXBuiltinChecks.inc")
    fixed = checks.read_text()
    succeeds("sync")
    assert "BI__nvvm_bar_sync" in fixed and checks.read_text() == fixed


def test_naming_a_builtin_in_an_if_removes_nothing(adopted):
    edit(
        tree().codegen,
        "*E) {\n",
        f'*E) {{\n  if (BuiltinID == NVPTX::BI{LOAD})\n    note("mine");\n',
    )
    for command in (("sync",), ("sync", "--adopt"), ("sync", "--check")):
        succeeds(*command)
        assert service(tree().codegen).calls[LOAD, False] == Call(("mine",), "generated")


def test_a_sema_case_that_only_warns_removes_no_check(spec):
    clone()
    succeeds("sync", "--adopt")
    name, checks = "__nvvm_cp_async_ca_shared_global_4", "NVPTXBuiltinChecks.inc"
    warning = f"  switch (BuiltinID) {{\n  case NVPTX::BI{name}:\n    warn();\n    break;\n  }}\n"
    edit(tree().sema, "*TheCall) {\n", f"*TheCall) {{\n{warning}")
    succeeds("sync", "--adopt")
    text = tree().sema.read_text()
    assert name in tree().sema.with_name(checks).read_text()
    assert 0 < text.index(warning) < text.index("checkNVPTXBuiltin(")


def test_a_stock_case_that_a_forks_case_runs_on_into_stays():
    clone()
    add_own_case('if (E->Flag)\n      return served("mine");')
    before = service(tree().codegen)
    assert f"kept the case of {LOAD}" in succeeds("sync", "--adopt")
    after = service(tree().codegen)
    assert (after.server(OWN), after.server(OWN, flag=True)) == ("stock", "mine")
    assert after.server(ATOMIC) == "generated" != before.server(ATOMIC)


def misread(monkeypatch, how):
    if how == "every case ends":
        monkeypatch.setattr(switch.Function, "can_complete", lambda self, statements: False)
    elif how == "every case is stock":
        monkeypatch.setattr("nvptxgen.fork.cxx.site_edit.SiteEdit.releases_of", lambda *_: {21})
    elif how == "no helper is in use":
        monkeypatch.setattr(adoption, "unused_helpers", lambda function, *_: function.helpers)
    elif how == "a case reaches further":
        cut = adoption.cut

        def greedy(source, name, pieces, stock):
            start = source.line_start(source.text.index(f"case NVPTX::BI{OWN}"))
            wider = [replace(p, start=start) if p.names == (LOAD,) else p for p in pieces]
            cut(source, name, wider, stock)

        monkeypatch.setattr(adoption, "cut", greedy)
    elif how == "the call comes first":
        monkeypatch.setattr(
            hooks,
            "_places",
            lambda function, _: [hooks._Place(function.body.start + 2, "  ", is_last=True)],
        )


@pytest.mark.parametrize(
    ("how", "body"),
    [
        ("every case ends", 'if (E->Flag)\n      return served("mine");'),
        ("every case is stock", 'note("mine");'),
        ("no helper is in use", "return byHand(*this, 1);"),
        ("a case reaches further", 'return served("mine");'),
        ("the call comes first", 'return served("mine");'),
    ],
)
def test_the_invariant_alone_stops_a_wrongly_planned_edit(monkeypatch, how, body):
    clone()
    add_own_case(body)
    misread(monkeypatch, how)
    assert "which the model does not ask for" in refuses("sync", "--adopt")


def test_each_change_is_reported_by_builtin():
    clone()
    report = " ".join(succeeds("sync", "--adopt").split())
    (names,) = re.findall(
        r"lowering, from a hand-written case to a generated case:((?: __\w+)+)", report
    )
    assert set(names.split()) == set(STOCK)


@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_forks_case_that_has_gone_fails_until_an_overlay_says_so(is_recorded):
    clone()
    stock = tree().codegen.read_text()
    add_own_case()
    commit()
    if is_recorded:
        succeeds("import", ".", "-o", "fork.yaml", "--force")
    write(tree().codegen, stock)
    commit()
    for command in (("sync", "--check"), ("sync",)):
        complaint = refuses(*command)
        assert f"{OWN} was lowered by a hand-written case, and now has no lowering" in complaint
    with chdir("tree"):
        assert OWN in git(*re.search(r"'git (show [^']+)'", complaint)[1].split())
    succeeds("import", ".", "-o", "fork.yaml", "--force")
    assert "now has no lowering" in refuses("sync", "--check")
    write("tree/nvptxgen.toml", 'spec = "../spec"\noverlays = ["fork.yaml", "gone.yaml"]\n')
    overlay(f"remove: {OWN}", "tree/gone.yaml")
    succeeds("sync")
    assert "in line" in succeeds("sync", "--check") and OWN not in rows(tree().table)


def test_a_stock_case_that_has_gone_fails_until_it_is_generated_or_given_up():
    clone()
    edit(
        tree().codegen, f"  case NVPTX::BI{ATOMIC}:\n    return byHand(*this, Intrinsic::trap);", ""
    )
    assert f"{ATOMIC} was lowered by a hand-written case" in refuses("sync", "--check")
    overlay(f"override: [{{match: {ATOMIC}, intrinsic: ~}}]", "tree/fork.yaml")
    succeeds("sync", "--check")
    overlay("", "tree/fork.yaml")
    succeeds("sync", "--adopt")
    assert servers(ATOMIC) == {"generated"}


def test_a_generated_file_that_has_gone_is_written_again(adopted):
    tree().codegen.with_name(GENERATED_FILE).unlink()
    assert in_tree("sync", "--check").status == 1
    succeeds("sync")
    assert servers(*STOCK) == {"generated"}


def test_a_lowering_file_that_has_gone_fails_with_no_lock_too():
    clone()
    tree().record.unlink()
    tree().codegen.unlink()
    assert f"{ATOMIC} was lowered by a hand-written case" in refuses("sync", "--check")


def test_a_case_whose_entry_has_gone_is_named():
    clone()
    table = tree().table.read_text()
    add_own_case()
    succeeds("import", ".", "-o", "fork.yaml", "--force")
    write(tree().table, table)
    assert in_tree("sync", "--check").status == 1  # The overlay still has the builtin.
    overlay("", "tree/fork.yaml")
    assert re.search(rf"NVPTX.cpp:\d+.*{OWN} is no longer in the table", refuses("sync", "--check"))


def test_a_clang_builtin_that_has_gone_fails():
    clone()
    stock = llvm_file(22, "include/llvm/IR/IntrinsicsNVVM.td").read_text()
    definitions = write("tree/llvm/include/llvm/IR/IntrinsicsNVVM.td", stock)
    succeeds("import", ".", "-o", "fork.yaml", "--force")
    assert "not checked" not in succeeds("sync", "--check")
    write(definitions, re.sub(r"(def int_nvvm_membar_gl\s*:)\s*NVVMBuiltin,", r"\1", stock))
    assert "__nvvm_membar_gl was lowered by a ClangBuiltin" in refuses("sync", "--check")
    succeeds("sync", "--adopt")
    assert servers("__nvvm_membar_gl") == {"generated"}


def test_what_could_not_be_read_is_not_called_in_line():
    clone()
    tree().record.unlink()
    shutil.rmtree("tree/clang/lib/CodeGen")
    assert "; not checked: the intrinsics, the lowerings" in succeeds("sync", "--check")


def test_a_helper_that_has_gone_is_named():
    clone()
    edit(tree().codegen, "static Value *byHand(", "static Value *renamed(")
    assert re.search(
        r"NVPTX.cpp:\d+.*byHand is in use, and is defined nowhere", refuses("sync", "--check")
    )


def test_adoption_is_left_by_restoring_upstreams_files(adopted):
    files = [path.relative_to("tree") for path in (tree().codegen, tree().sema)]
    git("-C", "tree", "checkout", "origin/HEAD", "--", *files)
    for path in Path("tree").rglob("NVPTXBuiltin*.inc"):
        path.unlink()
    succeeds("sync")
    assert servers(*STOCK) == {"stock"} and "in line" in succeeds("sync", "--check")
    assert not json.loads(tree().record.read_text())["adopted"]


def test_an_adopted_tree_goes_back_a_release(adopted):
    move_upstream(20)
    commit("upstream/tree")
    merge_upstream()
    assert "from LLVM 21 to 20" in succeeds("rebase")
    assert list(Path("tree").rglob(GENERATED_FILE)) == [tree().codegen.with_name(GENERATED_FILE)]
    assert tree().codegen.name == "CGBuiltin.cpp" and servers(*STOCK) == {"generated"}
    succeeds("sync", "--check")


def test_rebase_names_what_the_merge_dropped_and_fails_while_a_lowering_is_lost():
    clone(19)
    add_own_case()
    hidden = '// Our own.\n#ifdef ACME\nBUILTIN(__acme_hidden, "i", "")\n#endif\n#undef BUILTIN'
    edit(tree().table, "#undef BUILTIN", hidden)
    succeeds("import", ".", "-o", "fork.yaml", "--force")
    move_upstream(21)
    commit("upstream/tree")
    merge_upstream()
    done = in_tree("rebase")
    assert done.status == 1 and f"{OWN} was lowered by a hand-written case" in done.err
    named = re.findall(r"the merge dropped (.*): line (\d+) of git (.*)", done.out)
    assert len(named) == 3
    for word in (OWN, "Our own", "__acme_hidden"):
        ((line, command),) = (rest for what, *rest in named if word in what)
        assert word in git("-C", "tree", *command.split()).splitlines()[int(line) - 1]
    edit(
        tree().codegen,
        "  // Loads",
        f'  case NVPTX::BI{OWN}:\n    return served("mine");\n  // Loads',
    )
    succeeds("rebase")
    assert servers(OWN) == {"mine"} and OWN in rows(tree().table)


def test_clang_format_may_lay_out_every_file_anew(adopted):
    overlay(NEW_BUILTIN.replace("mul24_i", "a_builtin_with_a_long_name"), "tree/fork.yaml")
    succeeds("sync")
    before, clang_format = snapshot("tree"), llvm_file(22, "bin/clang-format")
    files = [tree().table, tree().codegen, tree().sema, *Path("tree").rglob("*.inc")]
    succeed(clang_format, "-i", "--style={BasedOnStyle: LLVM, ColumnLimit: 60}", *files)
    formatted = snapshot("tree")
    assert formatted != before and "in line" in succeeds("sync", "--check")
    assert succeeds("sync") and snapshot("tree") == formatted
    overlay("", "tree/fork.yaml")
    succeeds("sync")
    assert "nvptxgen begin" not in tree().table.read_text()


def test_the_version_on_branch_day_changes_nothing():
    clone()
    shutil.copytree("tree", "as-released")
    edit(Path("tree/cmake/Modules/LLVMVersion.cmake"), "21", "22")
    assert "in line with LLVM 21" in succeeds("sync", "--check")
    tree().record.unlink()
    succeeds("import", ".", "-o", "fork.yaml", "--force")
    assert "__" not in Path("tree/fork.yaml").read_text()
    succeeds("sync", "--adopt")
    with chdir("as-released"):
        Path("tree").symlink_to(".")
        succeeds("sync", "--adopt")
    generated = (tree(root).codegen.with_name(GENERATED_FILE) for root in ("tree", "as-released"))
    assert len({path.read_text() for path in generated}) == 1


def test_a_tree_between_releases_takes_what_upstream_added_from_the_spec(spec):
    clone(19)
    name = "__nvvm_read_ptx_sreg_warpsize"
    edit(tree().table, "#undef BUILTIN", f'BUILTIN({name}, "i", "nc")\n#undef BUILTIN')
    edit(Path("tree/cmake/Modules/LLVMVersion.cmake"), "19", "20")
    succeeds("import", ".", "-o", "fork.yaml", "--force")
    assert re.search(rf"(?s)llvm: 19.*take:.*{name}", Path("tree/fork.yaml").read_text())
    assert in_tree("show", name, "--format=json").json[0]["variants"][0]["ptx"]
    assert "in line with LLVM 19" in succeeds("sync", "--check")
