"""`fix --patches`: a series that git applies, together or one at a time, with tests that tell."""

import random
import re
from pathlib import Path

import pytest

from fingerprints import stock_text
from forks import stock_fork
from nvptxgen.fix.hunks import Entangled, SharedFile
from support import (
    assert_all_pass,
    commit_all,
    git,
    llvm_bin,
    nvptxgen,
    overlay,
    run_lit,
    snapshot,
    tools,
    write,
)

SHUFFLE = "__nvvm_shfl_down_i32"


@pytest.fixture(params=[19, 21])
def tree(request, monkeypatch):
    table = stock_fork(request.param).table
    monkeypatch.chdir("tree")
    return table.relative_to("tree")


def test_the_series_applies_whole_and_singly_and_each_test_fails_on_the_stock_clang(tree):
    write("clang/test/CodeGen/theirs.c", f"int f() {{ return {SHUFFLE}(1, 2, 3); }}")
    write("clang/test/CodeGen/other.c", f"int {SHUFFLE}_twice;")
    commit_all(".")
    before = snapshot("clang")
    patterns = (SHUFFLE, "*_vote_all", "*_reflect", "*_f32f32", "*fma_rn_f16", "*memset")
    options = ("--breaking", "--remove", "--patches", "../series", "-o", "../fixes.yaml")
    done = nvptxgen("fix", *patterns, *options)
    assert done.status == 0 and snapshot("clang") == before, done.err
    patches = sorted(Path("../series").iterdir())
    for patch in patches:
        text = patch.read_text()
        assert ("nvptxgen" in text) == ("for a fork" in text) == ("Checks.inc" in text)
        changes = text[text.index("\n--- ") :]
        assert ("theirs.c" in text) == (SHUFFLE in changes) and "other.c" not in text
        git("apply", "--check", patch)
    git("am", *patches)
    subjects = git("log", "--reverse", "--format=%s").splitlines()[1:]
    assert len(subjects) == 6
    assert subjects[0] == "Fix __nvvm_reflect: it is marked noreturn, though it returns"
    assert f"Fix {SHUFFLE}: accepted where the back end aborts" in subjects
    assert subjects[-1].startswith("Remove __nvvm_memset: ")
    assert not re.search(r"(?m)^ +let Attributes", tree.read_text())
    done = nvptxgen("sync", "--overlay=../fixes.yaml", "--check")
    assert done.status == 0, done.out + done.err
    again = nvptxgen("fix", *patterns[:-1], "--breaking", "--patches", "../again")
    assert again.status == 0 and not Path("../again").exists(), again.err
    failures = run_lit("clang/test", 19 if tree.suffix == ".def" else 21).out
    assert "Failed: 6 " in failures
    assert set(re.findall(r"undeclared identifier '(\w+)", failures)) <= {"__nvvm_memset"}


@pytest.mark.parametrize("seed", range(12))
def test_hunks_apply_alone_and_in_any_order_unless_they_are_entangled(seed):
    rng = random.Random(seed)
    original = [rng.choice(["\n", "}\n", f"line {n}\n", f"line {n}\n"]) for n in range(60)]

    def attempt():
        file, lines = SharedFile("a.td", "".join(original)), list(original)
        for patch in range(3):
            for place in sorted(rng.sample(range(len(lines) - 8), 2), reverse=True):
                lines[place : place + rng.randrange(3)] = [f"new {patch} {place}\n"]
            file.record(patch, "".join(lines))
        return file, [write(f"{patch}.patch", file.diff(patch)) for patch in range(3)], lines

    while True:
        try:
            file, patches, lines = attempt()
            break
        except Entangled:
            continue
    git("init")
    for number, patch in enumerate(patches):
        write("a.td", "".join(original))
        git("apply", patch)
        assert Path("a.td").read_text() == file.alone(number)
    write("a.td", "".join(original))
    for patch in rng.sample(patches, 3):
        git("apply", patch)
    assert sorted(Path("a.td").read_text().splitlines(keepends=True)) == sorted(lines)


def test_a_patch_that_needs_the_definition_of_another_is_entangled_with_it():
    lines = [f"def A{n};\n" for n in range(20)]
    file = SharedFile("a.td", "".join(lines))
    lines.insert(2, "def SM_30;\n")
    file.record(0, "".join(lines))
    lines[15] = "def B : Gated<SM_30>;\n"
    with pytest.raises(Entangled):
        file.record(1, "".join(lines))


def test_a_patchs_test_passes_on_a_clang_that_has_the_change(monkeypatch):
    """LLVM 22 lists the PTX version that 21 leaves out."""
    stock_fork(21)
    monkeypatch.chdir("tree")
    commit_all(".")
    overlay("targets: {listed: [ptx43, ptx50]}", "older.yaml")
    options = ("--kind=version-left-out", "--overlay=older.yaml")
    assert nvptxgen("sync", options[1]).status == 0
    assert nvptxgen("fix", "__hmma*", *options, "--patches=../series").status == 0
    git("apply", *Path("../series").iterdir())
    assert "Failed: 1 " in run_lit("clang/test", 21).out
    assert_all_pass(run_lit("clang/test", 22), "clang/test")


@pytest.mark.parametrize("tree", [19], indirect=True)
def test_force_keeps_the_earlier_fixes_and_replaces_only_the_patches_that_fix_wrote(tree):
    fix = ("fix", "--patches=series")
    assert nvptxgen(*fix, "--breaking", SHUFFLE).status == 0
    (first,) = Path("series").iterdir()
    mine = write("series/0007-mine.patch", f"From {'0' * 40} Mon Sep 17 00:00:00 2001\n")
    edited = write("series/0008-edited.patch", first.read_text().replace("Fix", "Mend"))
    assert "--force" in nvptxgen(*fix, "__nvvm_reflect").err
    done = nvptxgen(*fix, "__nvvm_reflect", "__nvvm_vote_ballot", "--force")
    assert f"kept {mine}" in done.err and f"earlier run: fix --breaking {SHUFFLE}" in done.err
    ours = sorted(set(Path("series").iterdir()) - {mine, edited})
    assert mine.exists() and edited.exists()
    changed = "".join(re.findall(r"(?m)^\+.*BUILTIN.*", "".join(p.read_text() for p in ours)))
    # The earlier --breaking was for the earlier builtin alone.
    assert SHUFFLE in changed and "__nvvm_reflect" in changed and "vote" not in changed
    write(ours[0], ours[0].read_text().replace("Fix", "Mend"))
    before = snapshot("series")
    done = nvptxgen(*fix, "__nvvm_reflect", "--force")
    assert done.status == 2 and "move it away" in done.err and snapshot("series") == before


@pytest.mark.xdist_group("plugin")
def test_a_lowering_patch_adopts_its_own_case_and_its_test_passes_with_it(spec, monkeypatch):
    fork = stock_fork(21, with_code=True)
    fork.edit("__nvvm_atom_add_gen_d", "__nvvm_atom_cas_gen_i", fork.tree.codegen)
    write(spec.path / "stock/21.txt", stock_text([fork.tree]))
    monkeypatch.chdir("tree")
    commit_all(".")
    options = ("__nvvm_atom_cas_gen_i", "--breaking", "--spec", spec.path, "-o", "../fixes.yaml")
    assert nvptxgen("fix", *options, "--patches=../series").status == 0
    git("am", *Path("../series").iterdir())
    code = next(Path().rglob("TargetBuiltins/NVPTX.cpp")).read_text()
    assert "BI__nvvm_atom_cas_gen_i" not in code and "BI__hmma_m16n16k16_ld_a" in code
    assert "Failed: 1 " in run_lit("clang/test", 22).out
    plugin = Path("../fixed.so").resolve()
    built = ("--llvm-bin", tools().llvm_bin, "--overlay=../fixes.yaml", "-o", plugin)
    assert nvptxgen("plugin", *built).status == 0
    loaded = f"{llvm_bin(22) / 'clang'} -cc1 -load {plugin}"
    assert run_lit("clang/test", 22, clang_cc1=loaded).status == 0


def test_a_patch_does_not_bypass_a_forks_edit_of_a_shared_function(spec, monkeypatch):
    fork = stock_fork(21, with_code=True)
    fork.edit("__nvvm_atom_add_gen_d", "__nvvm_atom_cas_gen_i", fork.tree.codegen)
    fork.edit("byHand(*this, Intrinsic::trap)", "makeAtomic(*this, E)", fork.tree.codegen)
    code = "Value *makeAtomic(CodeGenFunction &CGF, const CallExpr *E) { return E->getArg(1); }\n"
    shared = write("tree/clang/lib/CodeGen/CGBuiltin.cpp", code).resolve()
    write(spec.path / "stock/21.txt", stock_text([fork.tree]))
    monkeypatch.chdir("tree")
    options = ("__nvvm_atom_cas_gen_i", "--breaking", "--spec", spec.path)
    assert nvptxgen("fix", *options, "--patches=../stock").status == 0
    write(shared, code.replace("(1)", "(0)"))
    done = nvptxgen("fix", *options, "--patches=../edited")
    assert done.status and "makeAtomic" in done.out + done.err
    assert not list(Path("../edited").glob("*.patch"))
