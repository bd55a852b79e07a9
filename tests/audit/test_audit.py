"""`audit` against real compilers: each kind of finding, and no false alarm beside it."""

import html
import json
import os
import re
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import (
    COMMAND,
    RELEASED,
    execute,
    llvm_bin,
    nvptxgen,
    program,
    shell,
    shipped_table,
    tools,
    wrapper,
    write,
)

pytestmark = pytest.mark.xdist_group("audit")
SOUND, UNSIGNED = "__nvvm_redux_sync_add", "__nvvm_atom_cta_max_gen_ui"


def audit(*arguments):
    return nvptxgen("audit", "--format=json", "--timeout=30", *arguments)


def kinds(done):
    return {(finding["builtin"], finding["kind"]) for finding in done.json["findings"]}


def of_builtins(done):
    return [finding for finding in done.json["findings"] if finding["builtin"] != "*"]


@pytest.fixture(scope="module")
def full():
    tools()
    done = audit("--llvm-bin", llvm_bin(22))
    assert done.status == 1
    return done.json


@pytest.fixture
def small(clang):
    """Makes wrappers of a clang that admits to few targets, so that a sweep is quick."""
    tools()
    few = r"/^  (sm_|ptx)/ { /^  (sm_(60|75|80|90)|ptx(50|63|70|78)) /!d }; /valid target CPU/ s/:[^:]*$/: sm_60, sm_75, sm_80, sm_90/"
    return lambda errors="", **faults: wrapper(clang, errors=f"{few}; {errors}", **faults)


EACH_KIND = [
    ("back-end-abort", "__nvvm_fmin_ftz_bf16", "sm_80+", None, "__nvvm_fmin_bf16"),
    ("gate-too-loose", "__nvvm_vote_ballot", "sm_20..sm_21, or sm_30..sm_62 with up to ptx50", "sm_30..sm_62 with ptx60+, or sm_70..sm_75 with up to ptx63", "__nvvm_match_any_sync_i32"),
    ("upper-bound-missing", "__nvvm_shfl_down_i32", "sm_70+ with ptx64+", "sm_30..sm_62, or sm_70..sm_75 with up to ptx63", "__nvvm_match_all_sync_i32p"),
    ("ptxas-refuses", "__hmma_m16n16k16_mma_f32f32", "sm_70+ with ptx65+", "sm_70..sm_75 with up to ptx64", "__nvvm_barrier_cluster_arrive"),
    ("gate-too-tight", "__nvvm_ff_to_e2m3x2_rn_satfinite", "sm_103a|sm_110a|sm_121a", "sm_100a|sm_101a|sm_103a|sm_110a|sm_120a|sm_121a", "__nvvm_ff2f16x2_rs"),
    ("version-left-out", "__nvvm_fma_rn_f16", "sm_53 with ptx43", "sm_53+", "__nvvm_fma_rn_relu_f16"),
    ("wrong-instruction", UNSIGNED, "sm_60+", None, "__nvvm_atom_max_gen_ui"),
    ("never-lowered", "__builtin_ptx_get_image_widthi_", "any target", None, "__nvvm_reflect"),
]  # fmt: skip


@pytest.fixture(scope="module")
def few():
    names = {name for row in EACH_KIND for name in (row[1], row[4])}
    return audit(*sorted(names), "--llvm-bin", tools().llvm_bin).json


@pytest.mark.parametrize(("kind", "builtin", "targets", "corrected", "sound"), EACH_KIND)
def test_each_kind_on_clang_22(few, kind, builtin, targets, corrected, sound):
    found = {(f["builtin"], f["kind"], f["targets"]): f for f in few["findings"]}
    assert (found[builtin, kind, targets]["corrected_gate"] or {}).get("text") == corrected
    assert not [key for key in found if key[0] == sound]


@pytest.mark.matrix
def test_a_full_audit_judges_everything_and_finds_every_known_defect(full, model):
    assert full["summary"]["builtins"] == 861
    assert full["not_judged"] == {"builtins": {}, "by_ptxas": None}
    flagged = {finding["builtin"] for finding in full["findings"]}
    defective = {
        builtin.name
        for builtin in model.builtins
        for variant in builtin.variants
        for defect in variant.defects
        if defect.stage not in ("ir", "definition")
        and not defect.stage.needs_operation
        and defect.targets & builtin.table_gate.accepts & model.release.targets
    }
    assert defective <= flagged
    left_out = [f["targets"] for f in full["findings"] if f["kind"] == "target-left-out"]
    assert len(left_out) == 6 and all(sm.endswith("f") for sm in left_out)


@pytest.mark.matrix
def test_every_reproducer_shows_what_its_finding_says(full):
    findings = full["findings"]
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(shell, (finding["reproducer"] for finding in findings)))
    for finding, run in zip(findings, runs, strict=True):
        assert finding["shows"] in run.out + run.err, finding
        if finding["kind"] in ("gate-too-tight", "version-left-out"):
            assert "accepted on" in run.out, finding
        elif finding["kind"] == "wrong-prototype":
            assert run.status == 1 and "error:" in run.err, finding
        else:
            compiles = finding["severity"] in ("wrong code", "slow code", "no known harm")
            assert (run.status == 0) == compiles, finding


def test_a_clang_whose_default_chip_is_new_is_audited_on_old_targets_too():
    done = audit("__nvvm_mulhi_i", "--llvm-bin", tools(23).llvm_bin)
    assert (done.status, done.json["unexamined"]) == (0, [])


def test_clang_21_left_out_ptx88():
    done = audit("__hmma_m16n16k16_ld_a", "--llvm-bin", tools(21).llvm_bin)
    assert {(f["kind"], f["targets"]) for f in of_builtins(done)} == {
        ("version-left-out", "sm_70+ with ptx88+"),
        ("not-convergent", "sm_70+ with up to ptx87"),
    }


def test_findings_do_not_come_from_the_known_defects(small):
    assert audit(UNSIGNED, "--clang", small(output=r"s/max\.s32/max.u32/")).status == 0
    broken = small(output=r"s/redux\.sync\.add/redux.sync.min/")
    assert kinds(audit(SOUND, "--clang", broken)) == {(SOUND, "wrong-instruction")}


def test_a_compiler_newer_than_the_spec_is_swept_on_its_own_targets(spec, clang):
    """This spec has never heard of sm_88, sm_121a or PTX 8.3."""
    tools()
    spec.edit("targets.yaml", "    sm_88: ptx90\n", "")
    spec.edit("targets.yaml", "    sm_121a: ptx88\n", "")
    spec.edit("mma_scaled.yaml", "sm_120a|sm_121a", "sm_120a")
    spec.edit("targets.yaml", " 8.3,", "")
    done = audit("__nvvm_ff_to_ue8m0x2_rz", "--clang", clang, "--spec", spec.path)
    assert [finding["targets"] for finding in of_builtins(done)] == ["sm_103a|sm_110a|sm_121a"]


def test_on_an_unknown_release_a_loop_is_not_excused(spec, small):
    """Clang 22 does a 16-bit compare-and-swap with a loop on the 32-bit one."""
    true = (spec.path / "releases/22.yaml").read_text()
    shutil.rmtree(spec.path / "releases")
    write(spec.path / "releases/23.yaml", true)
    done = audit("__nvvm_atom_cas_gen_us", UNSIGNED, "--clang", small(), "--spec", spec.path)
    assert kinds(done) == {
        ("__nvvm_atom_cas_gen_us", "atomic-loop"),
        ("__nvvm_atom_cas_gen_us", "fails-in-context"),
        (UNSIGNED, "wrong-instruction"),
    }


def test_a_pattern_limits_the_report_to_what_it_names(clang):
    done = audit("__nvvm_nanosleep", "--clang", clang)
    assert (done.status, done.json["findings"]) == (0, [])


def test_a_whole_table_is_told_of_the_targets_that_are_left_out(clang):
    table = write("fork.def", f'BUILTIN({SOUND}, "iii", "")\n')
    findings = audit("--clang", clang, "--table", table).json["findings"]
    assert ("*", "target-left-out", "sm_100f") in {
        (f["builtin"], f["kind"], f["targets"]) for f in findings
    }


@pytest.mark.parametrize("ending", ["kill -ABRT $$", "exit 1"])
def test_a_clang_that_breaks_on_some_targets_is_never_clean(small, ending):
    broken = small(
        before=f'[[ "$*" = *sm_90* ]] && {{ echo "LLVM ERROR: out of memory" >&2; {ending}; }}'
    )
    done = audit(SOUND, "--clang", broken, "--write-baseline", "known.json")
    assert done.status == 1 and not Path("known.json").exists()
    assert done.json["broken_tools"] == ["front-end: out of memory, on sm_90+"]


def test_a_judge_that_takes_anything_is_refused(small, clang):
    def lenient(real):
        path = write(Path.cwd() / "lenient", f'#!/bin/sh\n"{real}" "$@"\nexit 0\n')
        path.chmod(0o755)
        return path

    done = audit(SOUND, "--clang", small(), "--ptxas", lenient(tools().assemblers[0].path))
    assert done.status == 2 and "exits 0 on PTX that is wrong" in done.err
    done = audit(SOUND, "--clang", lenient(clang))
    assert done.status == 2 and "exits 0 on code that is wrong" in done.err


@pytest.mark.parametrize(
    ("flags", "builtins"),
    [
        ("-aux-triple x86_64-pc-windows-msvc", ["__nvvm_ldg_l", "__nvvm_ldg_ul2", "__nvvm_atom_max_gen_l"]),
        ("-fcuda-short-ptr -mllvm -nvptx-short-ptr", ["__nvvm_mapa", "__nvvm_getctarank*"]),
    ],
)  # fmt: skip
def test_widths_are_the_compilers_own(small, flags, builtins):
    narrow = small(before=f'[[ $1 = -cc1 && "$*" != *short-ptr* ]] && set -- "$@" {flags}')
    assert kinds(audit(*builtins, "--clang", narrow)) == set()


def test_a_builtin_that_works_on_a_constant_does_not_abort_everywhere():
    (finding,) = of_builtins(audit("__nvvm_bar_sync", "--llvm-bin", tools(19).llvm_bin))
    assert finding["kind"] == "constant-not-required"


def test_the_text_opens_with_the_worst(small):
    builtins = (
        "__nvvm_memset",
        "__nvvm_atom_cas_gen_i",
        "__nvvm_shfl_up_i32",
        "__nvvm_f2f16_rn",
        UNSIGNED,
    )
    text = nvptxgen("audit", *builtins, "--clang", small()).out
    ranks = ["wrong code", "crash or invalid PTX", "slow code", "needless refusal", "dead entry"]
    assert [line[6:].partition(":")[0] for line in text.splitlines()[:5]] == ranks
    assert "works on" not in text
    page = nvptxgen("audit", *builtins, "--clang", small(), "--format=html").out
    assert re.search(r'href="#atomics/sm_80" class="WRONG_CODE"', page)
    assert re.search(r'href="#misc/sm_80" class="DEAD"', page)


def test_a_baseline_older_than_a_kind_does_not_fail_on_a_known_defect_of_it(small):
    builtins = (UNSIGNED, "__nvvm_read_ptx_sreg_smid", "--clang", small())
    shutil.copy(RELEASED / "first/baseline.json", "old.json")
    done = audit(*builtins, "--baseline", "old.json")
    assert (done.status, len(done.json["accepted"])) == (0, 1)
    assert [finding["kind"] for finding in done.json["not_covered"]] == ["effect-lost"]
    assert "smid" in nvptxgen("audit", *builtins, "--baseline", "old.json").out
    audit(UNSIGNED, "--clang", small(), "--write-baseline", "new.json")
    assert audit(*builtins, "--baseline", "new.json").status == 1


@pytest.mark.parametrize("release", ["first", "second"])
def test_an_old_baseline_does_not_hide_wrong_code_of_a_newer_kind(small, release):
    negating = small(output=r"s/div\.rn\.f32\s+(%\w+),.*/&\n\tneg.f32 \1, \1;/")
    baseline = RELEASED / release / "baseline.json"
    done = audit("__nvvm_div_rn_f", "--clang", negating, "--baseline", baseline)
    assert "wrong-result" not in baseline.read_text()
    assert (done.status, done.json["ok"]) == (1, False)
    assert kinds(done) == {("__nvvm_div_rn_f", "wrong-result")}


def test_a_table_brings_builtins_that_the_spec_has_never_seen(spec, small):
    for name in ("arithmetic", "minmax", "cp_async", "misc"):
        (spec.path / f"{name}.yaml").unlink()
    shutil.rmtree(spec.path / "releases")
    write(spec.path / "releases/22.yaml", "format: 1")
    patterns = (
        "__nvvm_fmin_*bf16",
        "__nvvm_cp_async_wait_group",
        "__nvvm_reflect",
        "__nvvm_memset",
    )
    done = audit(*patterns, "--clang", small(), "--spec", spec.path, "--table", shipped_table(22))
    assert kinds(done) == {
        ("__nvvm_fmin_ftz_bf16", "back-end-abort"),
        ("__nvvm_fmin_ftz_nan_bf16", "back-end-abort"),
        ("__nvvm_memset", "never-lowered"),
    }
    assert list(done.json["not_judged"]["builtins"]) == ["__nvvm_reflect"]


def test_what_an_audit_was_asked_for_and_could_not_read_or_try_fails_it(small):
    rows = f'BUILTIN({SOUND}, "iii", "")\nBUILTIN(__nvvm_absent, "v", "")\n'
    options = ("--clang", small(), "--table", write("fork.def", rows))
    done = nvptxgen("audit", SOUND, "__nvvm_absent", *options)
    assert done.status == 1 and done.out.endswith("; failed to check: __nvvm_absent\n")
    done = nvptxgen("audit", SOUND, "--intrinsics", *options, "--format=junit")
    assert done.status == 1 and 'failures="1"' in done.out and "--intrinsics" in done.out


def test_what_cannot_be_judged_is_no_finding(small):
    table = write("fork.def", f'BUILTIN(__nvvm_absent, "v", "")\nBUILTIN({SOUND}, "iii", "")\n')
    old = wrapper(tools().assemblers[0].path, errors="s/(version is .)[0-9.]+/\\17.0/")
    done = audit("--clang", small(), "--table", table, "--ptxas", old)
    assert (done.status, done.json["findings"]) == (0, [])
    assert "undeclared identifier" in done.json["not_judged"]["builtins"]["__nvvm_absent"]
    assert done.json["not_judged"]["by_ptxas"] == "ptx78+"


def test_a_run_that_judged_nothing_is_not_clean(small):
    table = write("fork.def", 'BUILTIN(__nvvm_absent, "v", "")\n')
    assert audit("--clang", small(), "--table", table).status == 1


def test_baseline(small):
    def run(compiler, *more):
        return audit(UNSIGNED, SOUND, "--clang", compiler, *more)

    assert run(small(), "--write-baseline", "known.json").status == 0
    same = run(small(), "--baseline", "known.json")
    assert (same.status, same.json["findings"], len(same.json["accepted"])) == (0, [], 1)

    changed = small(output=r"s/max\.s32/max.u32/; s/redux\.sync\.add/redux.sync.min/")
    done = run(changed, "--baseline", "known.json")
    assert done.status == 1 and kinds(done) == {(SOUND, "wrong-instruction")}
    assert [entry["builtin"] for entry in done.json["gone"]] == [UNSIGNED]

    narrower = json.loads(Path("known.json").read_text())
    narrower["findings"][0]["targets"] = "sm_80+"
    write("known.json", json.dumps(narrower))
    assert run(small(), "--baseline", "known.json").status == 1


def test_writing_a_baseline_for_some_builtins_keeps_the_others(small):
    audit(UNSIGNED, "--clang", small(), "--write-baseline", "known.json")
    write("known.json", Path("known.json").read_text().replace('"}', '", "why": "ours"}'))
    other = write("other.json", '{"format": 1, "findings": []}')
    options = ("--clang", small(), "--write-baseline", "known.json")
    audit("__nvvm_memset", "--baseline", other, *options)
    audit(UNSIGNED, *options)
    entries = json.loads(Path("known.json").read_text())["findings"]
    assert [entry.get("why") for entry in entries] == ["ours", None]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 1,\n"findings": [}', "known.json:2:14"),
        ('{"format": 3, "findings": []}', "reads format 1 or 2"),
        ('{"format": 2, "findings": []}', "list of 'kinds'"),
        ('{"format": 1, "findings": [{"builtin": 1}]}', "finding 1 needs"),
        ("[]", "not a baseline"),
    ],
)
def test_a_bad_baseline(clang, text, cause):
    done = audit("--clang", clang, "--baseline", write("known.json", text))
    assert done.status == 2 and cause in done.err


@pytest.mark.parametrize(
    ("stage", "fault", "kind"),
    [
        ("-x cuda", "kill -SEGV $$", "front-end-crash"),
        ("-x ir", "kill -SEGV $$", "back-end-abort"),
        ("-x ir", "sleep 600", "hang"),
    ],
)
def test_a_crash_or_a_hang_costs_one_builtin(small, stage, fault, kind):
    victim = "__nvvm_redux_sync_xor"
    broken = small(before=f'[[ "$*" = *"{stage}"* && $input = *{victim}* ]] && {fault}')
    done = audit("__nvvm_redux_sync_(add|and|xor|or)", UNSIGNED, "--clang", broken, "--timeout=3")
    assert kinds(done) == {(victim, kind), (UNSIGNED, "wrong-instruction")}


def test_ctrl_c_leaves_no_child_behind(small):
    stuck = small(before='[[ "$*" = *"-x ir"* ]] && { sleep 600 & echo $! >> pids; wait; }')
    command = [*COMMAND, "audit", SOUND, "--clang", stuck, "--timeout=600"]
    # A shell starts its background jobs, which these tests may be, with SIGINT ignored.
    reset = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=reset) as process:
        while not (Path("pids").exists() and Path("pids").read_text()):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1] == "nvptxgen: interrupted\n"
    assert process.returncode == 130
    for pid in Path("pids").read_text().split():
        assert execute("ps", "-o", "stat=", "-p", pid).out.strip()[:1] in ("", "Z")


def test_text_groups_builtins_that_share_a_cause(small):
    text = nvptxgen("audit", "__builtin_ptx_*", "--clang", small()).out
    assert text.count("To see it") == 1 and "Never lowered (16)" in text


def test_junit(small):
    done = nvptxgen("audit", UNSIGNED, SOUND, "--clang", small(), "--format=junit")
    suite = ElementTree.fromstring(done.out).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")


def test_the_page_opens_a_cell_onto_its_findings(small):
    builtins = (UNSIGNED, "__nvvm_shfl_up_i32", "__nvvm_memset")
    page = nvptxgen("audit", *builtins, "--clang", small(), "--format=html").out
    assert not re.search(r"(src|href)=\"[^#]|url\(", page)
    click = """<script>
      addEventListener("hashchange", () => document.title = [...document.querySelectorAll("summary code")]
        .filter(name => name.checkVisibility()).map(name => name.textContent).join());
      document.querySelector('a[href="#warp/sm_80"]').click();
    </script>"""
    browser = [program("chromium"), "--headless", "--disable-gpu", "--no-first-run"]
    browser += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    browser += ["--user-data-dir=profile", "--virtual-time-budget=5000", "--dump-dom"]
    browser += ["--no-sandbox"] * (os.geteuid() == 0)
    dom = execute(*browser, write("audit.html", page + click).absolute().as_uri(), timeout=120).out
    assert html.unescape(re.search(r"<title>(.*)</title>", dom)[1]) == "__nvvm_shfl_up_i32"
    assert ">warp on sm_80<" in dom
