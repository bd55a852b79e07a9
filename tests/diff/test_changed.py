"""`--changed REV` looks at what differs in meaning, and at nothing else."""

import shutil
from pathlib import Path

import pytest

from forks import stock_fork
from nvptxgen.diff.changes import changed_since
from nvptxgen.diff.history import Options
from nvptxgen.loader.load import load
from nvptxgen.loader.selection import ALL
from nvptxgen.model.programs import EVERYTHING
from nvptxgen.toolchain.tables import TableReader
from support import commit_all, nvptxgen, overlay, tools, write


def changed(command, *options):
    found = ("--llvm-bin", tools().llvm_bin)
    return nvptxgen(command, "--changed=HEAD", "--format=json", *found, *options)


def test_an_edit_of_the_spec(spec):
    commit_all(".")
    spec.edit("misc.yaml", "builtins:\n", "# This moves every entry down a line.\nbuiltins:\n")
    for suite in ("clang", "llvm"):
        done = changed("check", "--spec", spec.path, "--suite", suite)
        assert (done.status, done.json["checked"]) == (0, [])
    spec.edit("misc.yaml", "ptx: nanosleep.u32", "ptx: nanosleep.s32")
    done = changed("check", "--spec", spec.path)
    assert (done.status, done.json["checked"]) == (1, ["__nvvm_nanosleep"])
    done = changed("audit", "--spec", spec.path)
    assert done.json["summary"]["builtins"] == 1
    assert {f["builtin"] for f in done.json["findings"]} == {"__nvvm_nanosleep"}


def test_an_overlay_that_the_config_has_gained_seen_from_below(monkeypatch):
    overlay("override: [{match: __nvvm_fns, ptx: fns.b64}]", "unused.yaml")
    write("nvptxgen.toml", "format = 1")
    commit_all(".")
    write("nvptxgen.toml", 'format = 1\noverlays = ["unused.yaml"]')
    monkeypatch.chdir(write("below/file", "").parent)
    assert changed("check").json["checked"] == ["__nvvm_fns"]


def test_a_row_edited_by_hand_in_a_tree(monkeypatch):
    fork = stock_fork(19)
    commit_all("tree")
    fork.edit('__nvvm_prmt, "UiUiUiUi", ""', '__nvvm_prmt, "UiUiUiUi", "n"')
    monkeypatch.chdir("tree")
    assert changed("check").json["checked"] == ["__nvvm_prmt"]
    write("clang/lib/AST/Other.cpp", "int other;")
    for command in ("check", "audit"):
        assert "not checked: 1 other changed file" in changed(command, "--format=text").out


@pytest.mark.parametrize("has_repository", [False, True])
def test_a_revision_that_cannot_be_found(has_repository):
    if has_repository:
        commit_all(write("file", "").parent)
    done = nvptxgen("check", "--changed=nowhere", "--llvm-bin", tools().llvm_bin)
    assert done.status == 2 and "git" in done.err and Path(".git").exists() == has_repository


def test_the_spec_that_the_config_named_then(spec):
    shutil.copytree(spec.path, "earlier")
    spec.edit("misc.yaml", "[sm_70, ptx63]", "[sm_75, ptx63]")
    write("nvptxgen.toml", 'format = 1\nspec = "earlier"')
    commit_all(".")
    write("nvptxgen.toml", 'format = 1\nspec = "spec"')
    assert changed("check").json["checked"] == ["__nvvm_nanosleep"]


def test_an_overlay_outside_the_repository_has_no_earlier_version(monkeypatch):
    """Even an override that restates the release may have said something else before."""
    overlay(
        "builtins: [{builtin: __a, intrinsic: llvm.trap}]\noverride: [{match: __nvvm_prmt, needs: []}]",
        "out.yaml",
    )
    overlay("override: [{match: __a, needs: sm_70}]", "repository/in.yaml")
    write("repository/nvptxgen.toml", 'format = 1\noverlays = ["../out.yaml", "in.yaml"]')
    commit_all("repository")
    monkeypatch.chdir("repository")
    done = changed("check")
    assert sorted(done.json["checked"]) == ["__a", "__nvvm_prmt"]
    assert "out.yaml is outside the repository" in done.err


def selected(llvm=22, **options):
    model, reader = load(None, llvm), TableReader(tools(), ())
    found = changed_since("HEAD", Options(**options), model, reader, (), ALL, print)
    return "everything" if found is EVERYTHING else [b.name for b in model.builtins if b in found]


def test_a_table_that_audit_is_given():
    table = write("mine.def", 'BUILTIN(__nvvm_prmt, "UiUiUiUi", "")\nBUILTIN(__nvvm_exit, "v", "")')
    commit_all(".")
    write(table, table.read_text().replace('Ui", ""', 'Ui", "n"'))
    assert selected(table=table) == ["__nvvm_prmt"]


def test_edits_to_a_tree_that_no_model_shows(monkeypatch):
    fork = stock_fork(19)
    commit_all("tree")
    fork.edit('BUILTIN(__nvvm_prmt, "UiUiUiUi", "")', "")
    with monkeypatch.context() as context:
        context.chdir("tree")
        assert selected(llvm=19) == ["__nvvm_prmt"]
        write("clang/lib/Headers/__clang_cuda_intrinsics.h", "int more;")
        assert selected(llvm=19) == "everything"


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("nvptxgen.toml", "llvm = 21", "llvm = 22"), ("spec/types.yaml", "e8m7", "e7m8")],
)
def test_what_all_entries_share(spec, name, old, new):
    write("nvptxgen.toml", 'format = 1\nspec = "spec"\nllvm = 21')
    commit_all(".")
    spec.edit(f"../{name}", old, new)
    model, reader = load(spec.path, 22), TableReader(tools(), ())
    assert changed_since("HEAD", Options(), model, reader, (), ALL, print) is EVERYTHING
