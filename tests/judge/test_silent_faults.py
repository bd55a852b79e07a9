"""Each kind of silent fault is found on the releases that have it, and on no other."""

import functools
import re
from pathlib import Path

import pytest

import install_llvm
from nvptxgen import load
from support import (
    CI_RELEASES,
    NEWEST_OR_IN_THE_MATRIX,
    RELEASED,
    llvm_bin,
    nvptxgen,
    overlay,
    run_lit,
    shell,
    tools,
    wrapper,
)
from wrong_back_ends import REWRITES, mutants

# The builtin, the kind, the releases that have it, and what its reproducer must print.
INSTANCES = [
    ("__nvvm_i2f_rz", "wrong-when-optimised", {14, 16, 19}, r"cvt\.rn\.f32\.s32"),
    ("__nvvm_i2f_rz", "wrong-folded-value", {14, 16, 19}, r"(0f4F000000|1325400064)"),
    ("__nvvm_i2d_rz", "wrong-when-optimised", set(), ""),
    ("__nvvm_mul_rn_f", "wrong-when-optimised", {14, 16}, r"mul\.f32"),
    ("__nvvm_f2i_rz", "wrong-folded-value", {14, 16, 19}, r"\A(?![^$]*\b2147483647;)"),
    ("__nvvm_div_rn_f", "wrong-in-mode", {14, 16}, r"div\.approx"),
    ("__hmma_m16n16k16_ld_a", "not-convergent", {14, 22, 23}, r"bra[^/]*(//[^/]*)*wmma\.load"),
    ("__nvvm_read_ptx_sreg_smid", "effect-lost", {14, 16, 19, 22, 23}, r"\A[^!]*%smid(?![^!]*%smid)"),
    ("__syncthreads", "effect-lost", {14}, r"\A(?![^!]*ld\.shared)"),
    ("__nvvm_atom_cas_gen_i", "atomic-too-strong", {22, 23}, r"membar|fence|\.sys"),
    ("__nvvm_atom_add_gen_i", "atomic-too-strong", {23}, r"\.sys"),
    ("__nvvm_atom_add_gen_f", "atomic-loop", {23}, r"cas\.b32"),
    ("__nvvm_cp_async_ca_shared_global_4", "fails-in-mode", {14, 16, 19}, "Cannot select"),
    ("__shfl_xor_sync", "wrong-wrapper", {14}, r"\A(?![^!]*shfl\.sync)"),
    ("__reduce_max_sync", "wrong-wrapper", {19}, r"redux\.sync\.max\.s32 %r3, %r1, %r2"),
]  # fmt: skip
MLIR_INSTANCES = [
    ("__nvvm_read_ptx_sreg_laneid", "a wrong type", {19, 22}, "does not match"),
    ("__nvvm_mbarrier_inval_shared", "a chip that lacks it", {19, 22}, "Cannot select"),
    ("__nvvm_redux_sync_add", "a chip that lacks it", {19}, "Cannot select"),
    ("__nvvm_read_ptx_sreg_clock", "--cse", {19}, r"\A[^!]*sreg\.clock(?![^!]*sreg\.clock)"),
]


def check(*arguments):
    return nvptxgen("check", "--format=json", "--timeout=30", *arguments)


@functools.cache
def findings(release, *arguments):
    done = nvptxgen(
        "audit", "--format=json", "--timeout=30", "--llvm-bin", tools(release).llvm_bin, *arguments
    )
    return done.json["findings"]


@pytest.mark.parametrize("release", [*CI_RELEASES, 23])
def test_audit_finds_each_instance_where_it_is_and_nowhere_else(release):
    if release == 23 and not install_llvm.bin_folder(23):
        pytest.skip("set-up does not insist on clang 23")
    names = [name for name, *_ in INSTANCES if release >= 19 or "reduce" not in name]
    found = {
        (f["builtin"], f["kind"]): f
        for f in findings(release, *names)
        if "does not say so" not in f["cause"]
    }
    for name, kind, releases, evidence in INSTANCES:
        assert ((name, kind) in found) == (release in releases), (name, kind)
        if release in releases:
            run = shell(found[name, kind]["reproducer"])
            assert found[name, kind]["shows"] in run.out + run.err
            assert re.search(evidence, run.out + run.err), (name, run.out)


@pytest.mark.parametrize("release", [19, 22])
def test_audit_finds_what_mlir_verifies_and_cannot_work(release):
    found = findings(release, "--mlir", *(name for name, *_ in MLIR_INSTANCES))
    for name, cause, releases, evidence in MLIR_INSTANCES:
        matching = [f for f in found if f["builtin"] == name and cause in f["cause"]]
        assert bool(matching) == (release in releases), name
        for finding in matching:
            run = shell(finding["reproducer"])
            assert finding["kind"].startswith("mlir-") and finding["shows"] in run.out + run.err
            assert re.search(evidence, run.out + run.err), run


@pytest.mark.parametrize("release", NEWEST_OR_IN_THE_MATRIX)
def test_the_meaning_suite_passes_on_stock_clang(release):
    done = check("--suite=meaning", "--llvm-bin", tools(release).llvm_bin)
    assert (done.status, done.json["failures"], done.json["skipped"]) == (0, [], [])
    unjudged = {item["builtin"]: item["actual"] for item in done.json["not_applicable"]}
    assert ".approx" in unjudged["__nvvm_sin_approx_f"]
    if release == 22:
        assert "__nvvm_fma_rz_d" not in unjudged
    else:
        assert "folds no call" in unjudged["__nvvm_fma_rz_d"]


@pytest.mark.matrix
@pytest.mark.parametrize("release", [19, 22])
def test_the_meaning_suite_passes_on_stock_mlir(release):
    done = check("--suite=meaning", "--suite=mlir", "--llvm-bin", tools(release).llvm_bin)
    assert (done.status, done.json["failures"]) == (0, [])
    assert "old-chip" in {each["check"] for each in done.json["known_defects"]}


@pytest.mark.quick
def test_only_an_operation_has_a_defect_of_mlir():
    def has_one(release, name):
        (builtin,) = load(llvm=release).select([name])
        return any(d.stage.needs_operation for d in builtin.variants[0].defects)

    assert has_one(19, "__nvvm_mbarrier_init")
    assert not has_one(19, "__nvvm_mbarrier_pending_count")


SWAP = r"s/^(\s*(div\.rn\.f32|cvt\.rn\.bf16x2\.f32)\s+[^,]+), ([^,]+), ([^,;]+);/\1, \4, \3;/"
AT_O2 = '[[ "$*" = *-O2* ]] || exec "{clang}" "$@" <<<"$input"'


def test_swapped_operands_fail_check_and_audit(clang):
    arguments = ("__nvvm_div_rn_f", "__nvvm_ff2bf16x2_rn", "--clang", wrapper(clang, output=SWAP))
    assert {(f["builtin"], f["check"]) for f in check(*arguments).json["failures"]} == {
        ("__nvvm_div_rn_f", "operands"),
        ("__nvvm_ff2bf16x2_rn", "operands"),
    }
    found = nvptxgen("audit", "--format=json", *arguments[1:]).json["findings"]
    assert [f["expected"] for f in found if f["kind"] == "wrong-operand-order"] == [
        "cvt.rn.bf16x2.f32 on a, b, not cvt.rn.bf16x2.f32 on b, a"
    ]


def test_the_generated_lit_tests_pin_operand_order():
    assert nvptxgen("generate", "--all").status == 0
    for path in Path("out").rglob("*.*"):
        if path.name != "builtins-ptx32-sm_20.ll":
            path.unlink()
    assert run_lit("out", 22).status == 0
    Path("out/bin").mkdir()
    wrapper(llvm_bin(22) / "llc", output=SWAP).rename("out/bin/llc")
    assert "div.rn.f32" in run_lit("out", 22).out


@pytest.mark.parametrize(
    ("fault", "builtin", "caught_by"),
    [
        (r"s/add\.rz\.sat/add.rz/", "__nvvm_add_rz_sat_f", "optimised"),
        (r"/fused_/,/^}/ s/mul\.rn\.f32(.*);/fma.rn.f32\1, %r1;/", "__nvvm_mul_rn_f", "fusion"),
        (r"/st\.volatile/ s/, 2147483647;/, 2147483646;/", "__nvvm_f2i_rn", "folding"),
        (r"/unused_/,/^}/ { /atom\./d }", "__nvvm_atom_add_gen_i", "side-effect"),
        (r"/twice_/,/^}/ s/%r2, %clock/%r2, %r1/", "__nvvm_read_ptx_sreg_clock", "volatile"),
        (r"/shared_test/,/^}/ { /ld\.shared/ s/ld\.shared\S*(\s+%r[0-9]+).*/mov.b32\1, 1;/ }", "__nvvm_membar_gl", "barrier"),
        (r"s/(shfl\S+\s+\S+ )(\S+), (\S+),/\1\3, \2,/", "__shfl_up_sync", "wrapper"),
    ],
)  # fmt: skip
def test_a_compiler_that_is_wrong_only_when_it_optimises_fails(clang, fault, builtin, caught_by):
    tools()
    faulty = wrapper(clang, output=fault, before=AT_O2.format(clang=clang))
    done = check(builtin, "--suite=meaning", "--clang", faulty)
    # A call that is not folded is run, so it is wrong on constants too.
    assert (
        {caught_by}
        <= {failure["check"] for failure in done.json["failures"]}
        <= {caught_by, "folding"}
    )


def test_check_compiles_for_the_newest_target(clang):
    late = wrapper(clang, output=r"/\.target sm_121a/,$ s/redux\.sync\.add/redux.sync.min/")
    done = check("__nvvm_redux_sync_add", "--clang", late)
    assert [failure["target"] for failure in done.json["failures"]] == ["sm_121a/ptx90"]


@pytest.mark.mutate
def test_a_sample_of_wrong_back_ends_is_caught(clang):
    tools()
    some = [
        "__nvvm_fma_rm_f",
        "__nvvm_f2i_rn",
        "__nvvm_shfl_sync_up_i32",
        "__nvvm_atom_cta_max_gen_i",
        "__nvvm_fence_sc_cluster",
        "__nvvm_ldg_sc",
        "__hmma_m16n16k16_mma_f32f32",
    ]
    found = list(mutants(clang, some))
    assert {kind for kind, _, _ in found} == set(REWRITES) and len(found) > 15
    assert [mutant for mutant in found if not mutant[2]] == []


def test_a_spec_from_before_these_facts_is_not_failed_for_lacking_them(clang):
    tools()
    old = ("--spec", RELEASED / "first/spec", "--clang", clang)
    done = check(
        *old, "__nvvm_shfl_sync_*", "__nvvm_atom_*", "*_smid", "--suite=clang", "--suite=meaning"
    )
    assert (done.status, done.json["failures"]) == (0, [])
    assert any("no 'operands'" in item["actual"] for item in done.json["skipped"])
    assert any("no 'effects'" in item["actual"] for item in done.json["skipped"])


def test_an_overlay_that_renames_arguments_keeps_their_order_as_operands(clang):
    renamed = overlay("override: [{match: __nvvm_vote_any_sync, args: {m: u32, p: pred}, mlir: ~}]")
    done = check("__nvvm_vote_any_sync", "--overlay", renamed, "--clang", clang)
    assert done.status == 0 and not done.json["skipped"]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [("operands: [a, z]", "unknown argument 'z'"), ("effects: volatil", "did you mean 'volatile'")],
)
def test_a_wrong_fact_is_refused(setting, cause):
    done = nvptxgen(
        "list", "--overlay", overlay(f"override: [{{match: __nvvm_div_rn_f, {setting}}}]")
    )
    assert done.status == 2 and "overlay.yaml:2:" in done.err and cause in done.err


def test_exchanged_operands_are_a_fault_where_the_isa_leaves_their_result_open(clang):
    swapped = wrapper(clang, output=r"s/(fns.b32\s+%r[0-9]+), (%r[0-9]+), (%r[0-9]+)/\1, \3, \2/")
    failures = check("__nvvm_fns", "--clang", swapped).json["failures"]
    assert {each["cause"] for each in failures} == {"operand-order"}
