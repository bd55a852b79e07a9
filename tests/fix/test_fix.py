"""`fix`: its overlay, its patches and its reports, in both dialects and against real compilers."""

import re
import shutil
from pathlib import Path

import pytest

from forks import stock_fork
from nvptxgen import Ptx, Sm, Target, load
from nvptxgen.fix.gates import with_fixed_gates
from nvptxgen.loader.load import SpecFolder
from nvptxgen.model.features import parse_features
from nvptxgen.model.forms import IntrinsicCall
from support import (
    ROOT,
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
    done = nvptxgen("fix", "--breaking", "-o", "fixes.yaml")
    assert done.status == 0 and "Risk: it refuses a call on sm_20" in done.out
    assert re.search(r"(?s)Not for the front end.*not-convergent.*IntrinsicsNVVM\.td", done.out)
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
    done = nvptxgen("fix", "--breaking", "-o", "fixes.yaml")
    assert (done.status, done.err) == (0, "") and done.out.endswith("nothing to fix\n")
    assert snapshot(".") == before


def test_patterns_and_kinds_choose_and_a_file_is_added_to_only_by_force():
    fix = ("fix", "--breaking", "--llvm=22", "-o", "fixes.yaml")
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
    nvptxgen("fix", "--breaking", "--llvm=21", VOTE, "--kind=gate-too-loose", "-o", "fixes.yaml")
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
    assert nvptxgen("fix", SHUFFLE, "__nvvm_fns", "--overlay", mine).status == 0
    done = nvptxgen("fix", "--breaking", "--overlay", mine, "-o", "fixes.yaml")
    assert done.status == 1
    assert re.search(rf"mine.yaml:3:5: .*releases/22.yaml:\d+.* {SHUFFLE}", done.err)
    assert re.search(rf"{tree}:\d+:1: .*__nvvm_fns was edited here.*releases/22.yaml", done.err)
    assert not re.search(
        "fns|down_i32|down\\|", Path("fixes.yaml").read_text().split("_shfl_sync")[0]
    )


@pytest.mark.xdist_group("plugin")
def test_corrected_lowerings_pass_in_the_plugin_and_their_defects_are_gone():
    names = ("__nvvm_atom_*", "__hmma_m16n16k16_mma_f32f32", "__nvvm_cp_async_wait_group")
    kinds = ("wrong-instruction", "atomic-too-strong", "constant-not-checked")
    nvptxgen("fix", "--breaking", *names, *(f"--kind={kind}" for kind in kinds), "-o", "fixes.yaml")
    nvptxgen("fix", "--breaking", names[1], "--kind=ptxas-refuses", "-o", "more.yaml")
    options = ("--llvm-bin", tools().llvm_bin, "--overlay=fixes.yaml", "--overlay=more.yaml")
    chosen = (UNSIGNED, "__nvvm_atom_cas_gen_i", *names[1:])
    done = nvptxgen("check", "--suite=plugin", "--format=json", *options, *chosen)
    assert (done.status, done.json["failures"]) == (0, [])
    (left,) = {item["defect"]["name"] for item in done.json["known_defects"]}
    assert left == "after-unsigned-scoped-atomics"
    assert all("max.u32" in item["actual"] for item in done.json["known_defects"])


def test_what_the_spec_knows_of_a_release_is_what_an_audit_measures():
    patterns = (SHUFFLE, VOTE, UNSIGNED, "__nvvm_f2f16_rn*", "*ff_to_e?m3x2_rn*", "*fma_rn_f16")
    nvptxgen("fix", "--breaking", *patterns, "-o", "known.yaml")
    done = nvptxgen(
        "fix", "--breaking", *patterns, "-o", "seen.yaml", "--llvm-bin", tools().llvm_bin
    )
    assert done.status == 0 and "clang 22" in done.out, done.err
    known, seen = (load(overlays=[name]).table() for name in ("known.yaml", "seen.yaml"))
    assert known == seen != load().table()


def test_a_toolchain_shows_what_the_spec_does_not_know(clang):
    tools()
    abort = '[[ "$*" = *sm_8[06]*"-x ir"* && $input = *redux* ]] && { echo "error: Cannot select" >&2; exit 70; }'
    options = ("--breaking", "--clang", wrapper(clang, before=abort), "-o", "fixes.yaml")
    assert nvptxgen("fix", "__nvvm_redux_sync_add", *options).status == 0
    listed = nvptxgen("list", "__nvvm_redux_sync_add", "--overlay=fixes.yaml").out
    assert listed.split()[1] == "sm_87+"


def test_a_bug_report_has_a_reproducer_and_is_none_that_upstream_would_close():
    options = ("--llvm-bin", tools().llvm_bin, "--reports", "bugs")
    fixed_later, deliberate = "__nvvm_atom_sys_max_gen_ui", "__nvvm_atom_cas_gen_us"
    kinds = (f"--kind={kind}" for kind in ("ptxas-refuses", "wrong-instruction", "atomic-loop"))
    done = nvptxgen("fix", "__nvvm_lg2_approx_d", fixed_later, deliberate, *kinds, *options)
    assert "fixed in LLVM 23" in done.out and "/pull/120220" in done.out
    (report,) = Path("bugs").iterdir()
    text = report.read_text()
    assert all(f"## {part}" in text for part in ("Versions", "Expected", "Actual"))
    assert "clang 22" in text and "NVPTXIntrinsics.td" in text
    assert "for 'lg2'" in shell(re.search(r"(?s)```sh\n(.*?)```", text)[1]).err
    assert "--force" in nvptxgen("fix", "__nvvm_lg2_approx_d", *options).err
    mine = write("bugs/02-mine.md", "Mine.")
    assert nvptxgen("fix", "__nvvm_ex2_approx_d", *options, "--force").status == 0
    assert mine.exists() and report.read_text() == text
    both = snapshot("bugs")
    assert len(both) == 3 and "ex2" in Path("bugs/02-back-end-abort.md").read_text()
    assert nvptxgen("fix", "__nvvm_ex2_approx_d", *options, "--force").status == 0
    assert snapshot("bugs") == both


@pytest.mark.parametrize("release", [14, 21, 23])
def test_a_plain_fix_takes_nothing_away(release):
    done = nvptxgen("fix", f"--llvm={release}", "-o", "fixes.yaml")
    assert re.search(r"(?s)Only with --breaking:.*shfl_.*Risk: it refuses a call on", done.out)
    stock, fixed = load(llvm=release), load(overlays=["fixes.yaml"])
    targets = set(stock.release.targets)
    for old, new in zip(stock.builtins, fixed.builtins, strict=True):
        assert (old.name, old.row.type, old.is_checked) == (new.name, new.row.type, new.is_checked)
        if old.row != new.row:
            assert set(old.table_gate.accepts) & targets <= set(new.table_gate.accepts), old.name
            assert "sm_" in old.row.features or "sm_" not in new.row.features, old.name
        was, now = (builtin.variants[0].lowering.form for builtin in (old, new))
        assert was == now or isinstance(was, IntrinsicCall), old.name
    again = nvptxgen("fix", "--overlay=fixes.yaml").out
    assert re.search(r"nothing to fix; \d+ more with --breaking\n$", again)


def test_a_weaker_order_and_a_narrower_scope_are_listed_with_their_risk():
    assert "weakens the order" in nvptxgen("fix", "--llvm=22", "__nvvm_atom_cas_gen_i").out
    done = nvptxgen("fix", "--llvm=23", "__nvvm_atom_add_gen_i", "-o", "fixes.yaml")
    assert "narrows the scope" in done.out and not Path("fixes.yaml").exists()


def test_the_defects_that_one_rule_mends_are_not_left_over():
    done = nvptxgen("fix", "__nvvm_mapa_shared_cluster", "--kind=wrong-prototype", "--breaking")
    assert "1 to fix" in done.out and "Not for the front end" not in done.out


def test_a_gate_that_is_wrong_both_ways_is_only_opened():
    fork = overlay(
        f"""override: [{{match: {SHUFFLE}, table-gate: sm_50}}]
defects: {{late: {{match: {SHUFFLE}, targets: =sm_60, stage: back-end, symptom: x, why: it aborts}}}}"""
    )
    spec = shutil.copytree(ROOT / "spec", "spec")
    write("spec/releases/24.yaml", f"{fork.read_text()}\nllvm: 22\n")
    done = nvptxgen("fix", SHUFFLE, f"--spec={spec}", "--llvm=24", "-o", "fixes.yaml")
    assert done.out.endswith(" to fix; 1 more with --breaking\n"), done.out + done.err
    (fixed,) = load(Path(spec), overlays=["fixes.yaml"]).select([SHUFFLE])
    for sm, ptx in ((30, 60), (60, 60), (90, 80)):
        assert Target(Sm(sm), Ptx(ptx)) in fixed.table_gate.accepts


def test_adding_to_the_overlay_in_use_keeps_its_breaking_fixes_and_adds_none():
    assert nvptxgen("fix", SHUFFLE, "--breaking", "-o", "fixes.yaml").status == 0
    assert nvptxgen("fix", "--overlay=fixes.yaml", "-o", "fixes.yaml", "--force").status == 0
    text = Path("fixes.yaml").read_text()
    assert SHUFFLE in text and "__nvvm_reflect" in text and "vote" not in text


@pytest.mark.parametrize("release", [21, 23])
def test_no_fix_gives_an_sm_gate_to_what_upstream_calls_with_no_chip(release):
    nvptxgen("fix", f"--llvm={release}", "--breaking", "--remove", "-o", "fixes.yaml")
    stock = load(llvm=release)
    portable = {b.name for b in stock.builtins if b.no_chip and "sm_" not in b.row.features}
    assert {"__nvvm_shfl_sync_idx_i32", "__nvvm_activemask"} <= portable
    for fixed in (load(overlays=["fixes.yaml"]), with_fixed_gates(SpecFolder(), release, [])):
        gates = {row.name: row.features for row in fixed.table()}
        assert "sm_" in gates["__nvvm_fns"]
        assert not [name for name in portable if "sm_" in gates[name]]


@pytest.mark.parametrize("tree", [19], indirect=True)
def test_a_stored_gate_that_breaks_builds_with_no_chip_applies_and_sync_warns(tree):
    rule = "{match: [__nvvm_fns, __nvvm_vote_ballot_sync], table-gate: [sm_30, ptx60]}"
    stored = overlay(f"override: [{rule}]", "fixes.yaml")
    first, second = (nvptxgen("sync", "--overlay", stored) for _ in range(2))
    assert first.status == 0 and "sm_30" in rows(tree)["__nvvm_vote_ballot_sync"].features
    assert "warning: the SM gate of __nvvm_fns breaks builds with no chip" in first.out
    assert re.search(r"warning: .*ballot_sync breaks builds with no chip: gpuintrin", second.out)
    assert "fns" not in second.out and not Path("clang/test").exists()


@pytest.mark.parametrize("tree", [21], indirect=True)
def test_sync_writes_each_fixs_test_and_deletes_it_with_the_fix(tree):
    theirs = write("clang/test/CodeGen/builtins-nvptx-mine.cu", "// RUN: true\n")
    patterns = (SHUFFLE, "*smid", "*cp_async_wait_group", "*fma_rn_f16", "*memset")
    nvptxgen("fix", *patterns, "--breaking", "--remove", "-o", "fixes.yaml")
    assert nvptxgen("sync", "--overlay=fixes.yaml").status == 0
    aspects = {path.stem.rpartition("-")[2] for path in theirs.parent.iterdir()}
    assert aspects == {"mine", "attributes", "gate", "constants", "versions", "removed"}
    assert "Failed: 5 " in run_lit("clang/test", 21).out
    write("fixes.yaml", Path("fixes.yaml").read_text().replace("tests: yes", ""))
    assert nvptxgen("sync", "--overlay=fixes.yaml").status == 0
    assert list(theirs.parent.glob("*.cu")) == [theirs]
