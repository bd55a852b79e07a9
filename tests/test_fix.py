"""`fix`: its overlay, its patches and its reports, in both dialects and against real compilers."""

import re
from pathlib import Path

import pytest

from fingerprints import stock_text
from forks import stock_fork
from nvptxgen import Ptx, Sm, Target, load
from nvptxgen.model.features import parse_features
from support import (
    assert_all_pass,
    commit_all,
    git,
    llvm_bin,
    nvptxgen,
    overlay,
    rows,
    run_lit,
    shell,
    snapshot,
    tools,
    wrapper,
    write,
)

SHUFFLE, VOTE, UNSIGNED = "__nvvm_shfl_down_i32", "__nvvm_vote_ballot", "__nvvm_atom_cta_max_gen_ui"


@pytest.fixture(params=[19, 21])
def tree(request, monkeypatch):
    table = stock_fork(request.param).table
    monkeypatch.chdir("tree")
    return table.relative_to("tree")


def allows(table, name, sm, ptx):
    gate = parse_features(rows(table)[name].features, load(llvm=9).release.grid)
    return Target(Sm(sm), Ptx(ptx)) in gate


def test_from_findings_to_a_table_and_then_nothing_more(tree):
    done = nvptxgen("fix", "-o", "fixes.yaml")
    assert done.status == 0 and "Stops code that compiles today: a call on sm_20" in done.out
    assert re.search(r"(?s)Not for the front end.*smid.*IntrinsicsNVVM\.td", done.out)
    write("nvptxgen.toml", 'overlays = ["fixes.yaml"]')
    before = rows(tree)
    assert nvptxgen("sync").status == nvptxgen("sync", "--check").status == 0
    assert rows(tree).keys() == before.keys()
    assert allows(tree, SHUFFLE, 60, 60) and not allows(tree, SHUFFLE, 75, 70)
    assert not allows(tree, VOTE, 50, 42) and allows(tree, "__nvvm_fma_rn_f16", 53, 43)
    if tree.suffix == ".td":
        assert not allows(tree, "__nvvm_atom_cta_cas_gen_us", 70, 60)
        assert allows(tree, "__hmma_m16n16k16_ld_a", 90, 88)
        assert not allows(tree, "__nvvm_fmin_ftz_bf16", 90, 88)
        assert not allows(tree, "__nvvm_f2tf32_rna_satfinite", 80, 81)
    text = tree.read_text()
    assert text.count("SM_30_UNTIL_SM_70_PTX64") >= 9 and max(map(len, text.splitlines())) <= 120
    before = snapshot(".")
    done = nvptxgen("fix", "-o", "fixes.yaml")
    assert (done.status, done.err) == (0, "") and done.out.endswith("nothing to fix\n")
    assert snapshot(".") == before


def test_patterns_and_kinds_choose_and_a_file_is_replaced_only_by_force():
    fix = ("fix", "--llvm=22", "-o", "fixes.yaml")
    assert nvptxgen(*fix, SHUFFLE, "--kind=upper-bound-missing").status == 0
    (fixed,) = load(overlays=["fixes.yaml"]).select([SHUFFLE])
    accepts = fixed.table_gate.accepts
    assert Target(Sm(20), Ptx(32)) in accepts and Target(Sm(80), Ptx(70)) not in accepts
    assert re.findall(r"__\w+", Path("fixes.yaml").read_text()) == [SHUFFLE]
    assert "--force" in nvptxgen(*fix, VOTE).err
    assert nvptxgen(*fix, "--force", "--overlay=fixes.yaml").status == 0
    assert "shfl_(down|up|bfly|idx)" in Path("fixes.yaml").read_text()
    assert "did you mean 'gate-too-loose'" in nvptxgen(*fix, "--kind=gate-to-loose").err
    assert nvptxgen("fix", "__nvvm_prmt").out == "LLVM 22: nothing to fix\n"


def test_a_new_gate_brings_the_versions_that_it_would_lose():
    nvptxgen("fix", "--llvm=21", VOTE, "--kind=gate-too-loose", "-o", "fixes.yaml")
    (fixed,) = load(overlays=["fixes.yaml"]).select([VOTE])
    assert Target(Sm(60), Ptx(88)) in fixed.table_gate.accepts


def test_a_builtin_is_removed_only_when_asked():
    assert "--remove" in nvptxgen("fix", "__nvvm_memset").out
    assert nvptxgen("fix", "--remove", "-o", "fixes.yaml").status == 0
    assert len(load(overlays=["fixes.yaml"]).builtins) == 861 - 20 - 9 - 1


def test_a_collision_names_both_places(tree):
    mine = overlay(f"override:\n  - {{match: {SHUFFLE}, gate: sm_50}}", "mine.yaml")
    assert nvptxgen("sync", "--overlay", mine).status == 0
    write(tree, re.sub(r"(__nvvm_fns\b.*)PTX60", r"\1PTX63", tree.read_text()))
    done = nvptxgen("fix", "--overlay", mine, "-o", "fixes.yaml")
    assert done.status == 1
    assert re.search(rf"mine.yaml:3:5: .*releases/22.yaml:\d+.* {SHUFFLE}", done.err)
    assert re.search(rf"{tree}:\d+:1: .*__nvvm_fns was edited here.*releases/22.yaml", done.err)
    assert not re.search("fns|down.*i32", Path("fixes.yaml").read_text().split("_shfl_sync")[0])


@pytest.mark.xdist_group("plugin")
def test_corrected_lowerings_pass_in_the_plugin_and_their_defects_are_gone():
    names = ("__nvvm_atom_*", "__hmma_m16n16k16_mma_f32f32", "__nvvm_cp_async_wait_group")
    kinds = ("wrong-instruction", "atomic-too-strong", "constant-not-checked")
    nvptxgen("fix", *names, *(f"--kind={kind}" for kind in kinds), "-o", "fixes.yaml")
    nvptxgen("fix", names[1], "--kind=ptxas-refuses", "-o", "more.yaml")
    options = ("--llvm-bin", tools().llvm_bin, "--overlay=fixes.yaml", "--overlay=more.yaml")
    chosen = (UNSIGNED, "__nvvm_atom_cas_gen_i", *names[1:])
    done = nvptxgen("check", "--suite=plugin", "--format=json", *options, *chosen)
    assert (done.status, done.json["failures"]) == (0, [])
    (left,) = {item["defect"]["name"] for item in done.json["known_defects"]}
    assert left == "after-unsigned-scoped-atomics"
    assert all("max.u32" in item["actual"] for item in done.json["known_defects"])


def test_what_the_spec_knows_of_a_release_is_what_an_audit_measures():
    patterns = (SHUFFLE, VOTE, UNSIGNED, "__nvvm_f2f16_rn*", "*ff_to_e?m3x2_rn*", "*fma_rn_f16")
    nvptxgen("fix", *patterns, "-o", "known.yaml")
    done = nvptxgen("fix", *patterns, "-o", "seen.yaml", "--llvm-bin", tools().llvm_bin)
    assert done.status == 0 and "clang 22" in done.out, done.err
    known, seen = (load(overlays=[name]).table() for name in ("known.yaml", "seen.yaml"))
    assert known == seen != load().table()


def test_a_toolchain_shows_what_the_spec_does_not_know(clang):
    tools()
    abort = '[[ "$*" = *sm_8[06]*"-x ir"* && $input = *redux* ]] && { echo "error: Cannot select" >&2; exit 70; }'
    options = ("--clang", wrapper(clang, before=abort), "-o", "fixes.yaml")
    assert nvptxgen("fix", "__nvvm_redux_sync_add", *options).status == 0
    listed = nvptxgen("list", "__nvvm_redux_sync_add", "--overlay=fixes.yaml").out
    assert listed.split()[1] == "sm_87+"


def test_a_bug_report_has_a_reproducer_that_shows_it():
    options = ("--llvm-bin", tools().llvm_bin, "--reports", "bugs")
    assert nvptxgen("fix", "__nvvm_atom_sys_max_gen_ui", *options).status == 0
    text = Path("bugs/01-wrong-instruction.md").read_text()
    assert all(f"## {part}" in text for part in ("Versions", "Expected", "Actual"))
    assert "clang 22" in text and "NVPTXIntrinsics.td" in text
    assert "atom.sys.max.s32" in shell(re.search(r"(?s)```sh\n(.*?)```", text)[1]).out
    assert "--force" in nvptxgen("fix", "__nvvm_atom_sys_max_gen_ui", *options).err


def test_the_series_applies_and_each_test_fails_on_the_stock_clang(tree):
    commit_all(".")
    before, patterns = snapshot("clang"), (SHUFFLE, "*smid", "*_f32f32", "*fma_rn_f16", "*memset")
    done = nvptxgen("fix", *patterns, "--remove", "--patches", "../series", "-o", "../fixes.yaml")
    assert done.status == 0 and snapshot("clang") == before, done.err
    patches = sorted(Path("../series").iterdir())
    assert len(patches) == 5 and "attributes" in patches[0].name and "remove" in patches[-1].name
    for patch in patches:
        assert ("nvptxgen" in patch.read_text()) == ("check-the-constants" in patch.name)
    git("am", *patches)
    assert git("log", "-1", "--format=%s") == "Remove __nvvm_memset\n"
    done = nvptxgen("sync", "--overlay=../fixes.yaml", "--check")
    assert "BuiltinsNVPTX" not in done.out + done.err
    release = 19 if tree.suffix == ".def" else 21
    failures = run_lit("clang/test", release).out
    assert "Failed: 5 " in failures
    assert set(re.findall(r"undeclared identifier '(\w+)", failures)) <= {"__nvvm_memset"}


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


def test_patches_go_only_into_an_empty_folder_unless_forced(tree):
    mine, stale = write("series/notes.txt", "mine"), write("series/0007-old.patch", "")
    assert "--force" in nvptxgen("fix", SHUFFLE, "--patches=series").err
    done = nvptxgen("fix", SHUFFLE, "--patches=series", "--force")
    assert f"deleted: {stale}" in done.out and mine.exists() and not stale.exists()


@pytest.mark.xdist_group("plugin")
def test_a_lowering_patch_adopts_its_own_case_and_its_test_passes_with_it(spec, monkeypatch):
    fork = stock_fork(21, with_code=True)
    fork.edit("__nvvm_atom_add_gen_d", "__nvvm_atom_cas_gen_i", fork.tree.codegen)
    write(spec.path / "stock/21.txt", stock_text([fork.tree]))
    monkeypatch.chdir("tree")
    commit_all(".")
    options = ("__nvvm_atom_cas_gen_i", "--spec", spec.path, "-o", "../fixes.yaml")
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
