"""`sync` and `fix --patches` edit the properties in LLVM 22's own IntrinsicsNVVM.td."""

import re
from pathlib import Path

import pytest

from forks import stock_fork
from nvptxgen.fork.sync import intrinsic_properties
from nvptxgen.fork.sync.intrinsic_properties import INTRINSICS_PATH
from support import (
    commit_all,
    git,
    llvm_file,
    nvptxgen,
    overlay,
    run_lit,
    snapshot,
    succeed,
    write,
)

LOAD, SMID = "__hmma_m16n16k16_ld_a", "__nvvm_read_ptx_sreg_smid"


@pytest.fixture
def intrinsics(monkeypatch):
    stock_fork(22)
    monkeypatch.chdir("tree")
    return write(INTRINSICS_PATH, llvm_file(22, "include/llvm/IR/IntrinsicsNVVM.td").read_text())


def properties():
    """Of each record, as TableGen prints them, without nvptxgen's reader."""
    root = llvm_file(22, "include/llvm/IR/Intrinsics.td")
    write(
        "../root.td", re.sub(r'include "llvm/IR/Intrinsics(?!NVVM)\w+\.td"', "", root.read_text())
    )
    includes = ("-Illvm/include", f"-I{root.parents[2]}")
    text = succeed(llvm_file(22, "bin/llvm-tblgen"), *includes, "../root.td")
    found = re.findall(r"(?s)\ndef int_(nvvm_\w+) \{.*? IntrProperties = \[(.*?)\];", text)
    return {name: re.sub(r"_[0-9]+", "", listed).split(", ") for name, listed in found}


def test_a_plain_fix_makes_the_matrices_convergent_and_changes_no_other_record(intrinsics):
    before = properties()
    assert nvptxgen("fix", LOAD, SMID, "-o", "fixes.yaml").status == 0
    assert nvptxgen("sync", "--overlay=fixes.yaml", "--check").status == 1
    done = nvptxgen("sync", "--overlay=fixes.yaml")
    assert done.status == 0 and "add IntrConvergent" in done.out, done.err
    after = properties()
    assert after.pop("nvvm_read_ptx_sreg_smid") == ["IntrInaccessibleMemOnly", "anonymous"]
    for name, listed in after.items():
        added = ["IntrConvergent"] if re.match("nvvm_w?mma_", name) else []
        assert listed == added + before[name], name
    assert nvptxgen("sync", "--overlay=fixes.yaml", "--check").status == 0
    failures = run_lit("llvm/test", 22).out
    assert "Failed: 2 " in failures and failures.count("# executed command: FileCheck") == 2
    assert "opt: " not in failures and "is empty" not in failures


def test_the_same_edit_is_a_patch_that_names_the_tests_of_its_intrinsics(intrinsics):
    write("llvm/test/CodeGen/NVPTX/a.ll", "@llvm.nvvm.wmma.m16n16k16.load.a.row.f16.p1(")
    write("llvm/test/CodeGen/NVPTX/b.ll", "@llvm.nvvm.fns(")
    commit_all(".")
    assert nvptxgen("fix", LOAD, "--kind=not-convergent", "--patches=../series").status == 0
    (patch,) = Path("../series").iterdir()
    text = patch.read_text()
    assert re.search(r"Subject: \[PATCH 1/1\] \[NVPTX\] .*not marked convergent", text)
    assert "RUN: opt" in text and "NVPTX/a.ll" in text and "b.ll" not in text
    git("am", patch)
    assert "IntrConvergent" in properties()["nvvm_wmma_m16n16k16_load_a_f16_row"]


def test_the_opt_test_passes_where_the_intrinsic_has_the_property(intrinsics):
    rules = (
        "{match: __nvvm_shfl_sync_idx_i32, intrinsic-properties: {add: IntrConvergent}}, "
        "{match: __nvvm_read_ptx_sreg_clock, intrinsic-properties: "
        "{add: IntrInaccessibleMemOnly, remove: [IntrNoMem, IntrSpeculatable]}}"
    )
    before = intrinsics.read_text()
    assert nvptxgen("sync", "--overlay", overlay(f"tests: yes\noverride: [{rules}]")).status == 0
    assert intrinsics.read_text() == before
    assert "Passed: 2 " in run_lit("llvm/test", 22).out


@pytest.mark.parametrize(
    "name, edit, cause",
    [
        (LOAD, "add: IntrConvergent", r"\.td:\d+:1: .*shares its properties with .* more"),
        (SMID, "add: IntrNoSuchThing", r"cannot be set.*IntrNoSuchThing"),
    ],
)
def test_an_edit_that_cannot_be_made_as_asked_writes_nothing(intrinsics, name, edit, cause):
    mine = overlay(f"override: [{{match: {name}, intrinsic-properties: {{{edit}}}}}]")
    before = snapshot(".")
    done = nvptxgen("sync", "--overlay", mine)
    assert done.status == 1 and re.search(cause, done.err) and snapshot(".") == before, done.err


def test_reading_back_alone_stops_an_edit_that_reaches_too_far(intrinsics, monkeypatch):
    monkeypatch.setattr(intrinsic_properties._Editor, "_suits_all", lambda *_: True)
    mine = overlay(f"override: [{{match: {SMID}, intrinsic-properties: {{remove: IntrNoMem}}}}]")
    before = snapshot(".")
    done = nvptxgen("sync", "--overlay", mine)
    assert done.status == 1 and "does not read back" in done.err and snapshot(".") == before


def test_a_tree_without_the_file_gets_no_fix_that_it_cannot_have(intrinsics):
    intrinsics.unlink()
    done = nvptxgen("fix", LOAD, "--kind=not-convergent")
    assert "IntrinsicsNVVM.td" in done.out and done.out.endswith("nothing to fix\n")


@pytest.mark.parametrize("is_lock_kept", [True, False])
def test_an_edit_is_undone_to_the_byte_when_its_rule_goes(intrinsics, is_lock_kept):
    before = intrinsics.read_text()
    assert nvptxgen("fix", LOAD, SMID, "-o", "fixes.yaml").status == 0
    rule = "{match: __nvvm_fns, intrinsic-properties: {remove: IntrNoMem, add: IntrReadMem}}"
    overlays = ("--overlay=fixes.yaml", "--overlay", overlay(f"override: [{rule}]"))
    assert nvptxgen("sync", *overlays).status == 0 and intrinsics.read_text() != before
    assert "IntrNoMem" not in properties()["nvvm_fns"]
    assert "--drop-overlay" in nvptxgen("sync").err
    if not is_lock_kept:
        Path("nvptxgen.lock").unlink()
    for name in ("fixes.yaml", "overlay.yaml"):
        overlay("", name)
    assert nvptxgen("sync", *overlays, "--check").status == 1
    done = nvptxgen("sync", *overlays)
    assert "remove IntrConvergent" in done.out and intrinsics.read_text() == before, done.err
