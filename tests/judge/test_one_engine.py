"""`check`, `audit`, `audit --headers` and `diff` share their contexts, and so see the same faults."""

import re
import sys

import pytest

import install_llvm
from support import cuda_sdk, nvptxgen, overlay, shell, tools, write

# Each fault is planted at -O2, in the text of every function, whatever the function calls.
WRONG_CLANG = r'''#!{python}
import re, subprocess, sys

def hoisted(ptx):
    """Moves each load that follows a fence to just before the fence."""
    return re.sub(r"(?m)^(\t(?:membar|fence)\b.*\n)((?:\tld\.(?!param).*\n)+)", r"\2\1", ptx)

def merged(ptx):
    """Reads the clock once for two reads."""
    return re.sub(r"(mov\.u64\s+(%\w+), %clock64;.*?mov\.)u64(\s+%\w+, )%clock64", r"\1b64\3\2", ptx, flags=re.S)

def dropped(ptx):
    """Deletes an atomic whose result nothing reads."""
    return re.sub(r"(?m)^\tatom\S*\.or\S+\s+(%\w+),.*\n", lambda m: m[0] * (len(re.findall(m[1] + r"\b", ptx)) > 1), ptx)

def swapped(ptx):
    return re.sub(r"(div\.rz\.f32\s+[^,]+), ([^,]+), ([^,;]+);", r"\1, \3, \2;", ptx)

done = subprocess.run([{clang!r}, *sys.argv[1:]], stdout=subprocess.PIPE, text=True)
functions = re.split(r"(?m)^(?=\.visible )", done.stdout)
if "-O2" in sys.argv:
    functions = [hoisted(merged(dropped(swapped(each)))) for each in functions]
print(end="".join(functions))
sys.exit(done.returncode)
'''
# A builtin, and a header function that has the same instruction.
CALLEES = {
    "__nvvm_membar_gl": "__threadfence",
    "__nvvm_read_ptx_sreg_clock64": "clock64",
    "__nvvm_atom_or_gen_i": "atomicOr",
    "__nvvm_div_rz_f": "__fdiv_rz",
}
SOUND = {"__nvvm_mulhi_i": "__mulhi"}


def run(command, *arguments):
    return nvptxgen(command, "--format=json", "--timeout=60", *arguments).json


def wrong_code(report):
    return {each["builtin"] for each in report["findings"] if each["severity"] == "wrong code"}


@pytest.fixture
def wrong(clang):
    tools()
    script = write("wrong-clang", WRONG_CLANG.format(python=sys.executable, clang=str(clang)))
    script.chmod(0o755)
    return script.absolute()


def test_check_sees_each_planted_fault(wrong):
    report = run("check", "--suite=meaning", *CALLEES, *SOUND, "--clang", wrong)
    assert {each["builtin"] for each in report["failures"]} == CALLEES.keys()


@pytest.mark.mutate
def test_audit_sees_each_planted_fault(wrong):
    assert wrong_code(run("audit", *CALLEES, *SOUND, "--clang", wrong)) == CALLEES.keys()


def test_the_header_audit_sees_each_planted_fault(wrong):
    cuda_sdk()
    names = (*CALLEES.values(), *SOUND.values())
    report = run("audit", "--headers", "--gpu-arch=sm_80", *names, "--clang", wrong)
    assert wrong_code(report) == set(CALLEES.values())


def test_diff_sees_each_planted_fault(clang, wrong):
    report = run("diff", f"clang:{clang}", f"clang:{wrong}", *CALLEES, *SOUND)
    assert {each["name"] for each in report["changed"]} == CALLEES.keys()
    assert not report["not_compared"]


# What is audited, the kind, words of its cause, the releases that have it, and what its reproducer prints.
WAIT = "llvm.nvvm.mbarrier.try.wait.parity.relaxed.scope.cluster.space.cta"
INSTANCES = [
    (WAIT, "effect-lost", "a helper that waits", {22, 23}, r"\A(?![^!]*call\.uni)"),
    ("atomicrmw.add", "atomic-too-weak", "memory order", {19, 22}, r"\A(?![^!]*(fence|membar|\.acquire))[^!]*atom\.add"),
    ("atomicrmw.add", "atomic-too-weak", "narrower scope", {19, 22}, r"atom\.add"),
    ("cmpxchg", "atomic-too-weak", "memory order", {19}, r"atom\.cas"),
    ("fence", "atomic-fails", "stops", {19}, "Cannot select"),
    ("__nvvm_read_ptx_sreg_tid_x", "wrong-register-range", "legal values", {19, 22}, "store volatile i32 0"),
    ("llvm.nvvm.tex.unified.1d.v4f32.s32", "unused-call-kept", "unused", {19}, r"tex\.1d"),
]  # fmt: skip
MLIR_INSTANCES = [
    ("__nvvm_bar_arrive", "mlir-not-convergent", "branch", {19, 22}, r"bar\.arrive[^!]*bar\.arrive"),
    ("__nvvm_shfl_sync_bfly_f32", "mlir-verifier-gap", "another shape", {19}, "does not match"),
    ("__nvvm_shfl_sync_bfly_f32p", "mlir-verifier-gap", "without an attribute", {19}, "does not match"),
]  # fmt: skip


@pytest.mark.parametrize("release", [19, 22, pytest.param(23, marks=pytest.mark.matrix)])
def test_each_new_context_has_its_instance_where_it_is_and_nowhere_else(release):
    if release == 23 and not install_llvm.bin_folder(23):
        pytest.skip("set-up does not insist on clang 23")
    rows = [row for row in INSTANCES if release > 19 or row[0] != WAIT]
    options = ["--llvm-bin", tools(release).llvm_bin]
    findings = run("audit", *{row[0] for row in rows}, *options)["findings"]
    if release < 23:
        rows += MLIR_INSTANCES
        findings += run("audit", "--mlir", *(row[0] for row in MLIR_INSTANCES), *options)[
            "findings"
        ]
    for name, kind, cause, releases, evidence in rows:
        found = [
            f for f in findings if (f["builtin"], f["kind"]) == (name, kind) and cause in f["cause"]
        ]
        assert bool(found) == (release in releases), (name, kind, cause)
        for finding in found:
            seen = shell(finding["reproducer"])
            assert re.search(evidence, seen.out + seen.err), (name, seen)
            assert finding["shows"] in seen.out + seen.err


def test_check_expects_the_known_defects_of_an_atomic_operation_and_no_others():
    options = ("--suite=llvm", "atomicrmw.add", "store", "--llvm-bin", tools().llvm_bin)
    report = run("check", *options)
    assert report["ok"] and {each["builtin"] for each in report["known_defects"]} == {
        "atomicrmw.add"
    }
    (failure, *_) = run("check", *options, "--overlay", overlay("fixed: rmw-order-lost"))[
        "failures"
    ]
    assert (failure["builtin"], failure["check"]) == ("atomicrmw.add", "memory-order")


@pytest.mark.quick
@pytest.mark.parametrize(
    ("selector", "cause"),
    [
        ("match: atomicrmw.ad", "did you mean 'atomicrmw.add'"),
        ("when: {order: acquire}", "use 'match'"),
    ],
)
def test_a_defect_must_name_an_atomic_operation(selector, cause):
    text = f"defects: {{mine: {{{selector}, stage: memory-order, cause: value, why: w}}}}"
    done = nvptxgen("list", "--overlay", overlay(text))
    assert done.status == 2 and "overlay.yaml:2:" in done.err and cause in done.err
