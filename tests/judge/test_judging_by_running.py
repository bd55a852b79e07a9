"""Code is judged by running it: faults around the instruction, contexts, and what is not judged."""

import re

import pytest

import install_llvm
from nvptxgen import Intrinsic, load
from nvptxgen.audit.kinds import MLIR_KINDS
from nvptxgen.audit.known import known_findings
from nvptxgen.model.release import matches_any
from support import NEWEST_OR_IN_THE_MATRIX, ROOT, nvptxgen, overlay, shell, tools, wrapper, write

AT_O2 = '[[ "$*" = *-O2* ]] || exec "{clang}" "$@" <<<"$input"'
ONE_TARGET = r"/^  (sm_|ptx)/ { /^  (sm_90|ptx80) /!d }; /valid target CPU/ s/:[^:]*$/: sm_90/"
BOTH_SUITES = ("--suite=clang", "--suite=meaning")


def run(command, *arguments):
    return nvptxgen(command, "--format=json", "--timeout=60", *arguments)


# The builtin, what sed does to its PTX, and whether only at -O2.
AROUND = [
    ("__nvvm_atom_sub_gen_i", r"s/neg\.s32/mov.b32/", False),
    ("__nvvm_div_rn_f", r"s/^\tdiv\.rn\.f32\s+(%\w+).*/&\n\tneg.f32 \1, \1;/", False),
    ("__nvvm_ldg_sc", r"s/cvt\.s32\.s8/cvt.u32.u8/; s/\.nc\.s8/.nc.u8/", False),
    ("__nvvm_bar0_and", r"s/setp\.ne/setp.eq/", False),
    ("__shfl_sync", r"s/, 31;/, 15;/; s/\b8223\b/8207/", True),
    ("__nvvm_read_ptx_sreg_tid_x", r"s/%tid\.x/%ctaid.y/", True),
]


def test_check_and_audit_see_a_fault_around_the_instruction(clang):
    tools()
    names = [name for name, _, _ in AROUND]
    for optimised in (False, True):
        faults = {name: edit for name, edit, is_late in AROUND if is_late is optimised}
        program = "\n".join(
            rf"/func.* test{name}[(_]/,/^}}/ {{ {edit} }}" for name, edit in faults.items()
        )
        before = AT_O2.format(clang=clang) if optimised else ""
        wrong = wrapper(clang, output=program, before=before, errors=ONE_TARGET)
        failures = run("check", *names, *BOTH_SUITES, "--clang", wrong).json["failures"]
        assert {failure["builtin"] for failure in failures} == faults.keys()
        if not optimised:
            findings = run("audit", *names, "--clang", wrong).json["findings"]
            findings = [f for f in findings if f["kind"] != "wrong-register-range"]  # Stock's own.
            assert {(f["builtin"], f["kind"]) for f in findings} == {
                (n, "wrong-result") for n in faults
            }
            failures += findings
        for each in failures:
            assert re.search(r" is .* where it should be ", each["counterexample"]), each


@pytest.mark.parametrize(
    ("edit", "why"),
    [
        (r"s/^\tret;/again: bra again;/", "does not end within"),
        (r"s/^\tret;/\tmov.b32 %r1, 1 + 2;\n&/", "cannot read"),
        (r"s/^\tst\.param.*\], (%\w+);/\tdiv.u32 \1, \1, 0;\n&/", "leaves a value open"),
    ],
)
def test_what_cannot_be_run_is_named_and_is_no_pass(clang, edit, why):
    lenient = wrapper(tools().assemblers[0].path, source=r"/div\.u32/d")
    options = (
        "__nvvm_mulhi_i",
        "--clang",
        wrapper(clang, output=rf"/func.* test__nvvm/,/^}}/ {{ {edit} }}", errors=ONE_TARGET),
        "--ptxas",
        lenient,
    )
    done = run("check", *options)
    assert done.status == 1 and not done.json["failures"]
    assert any(s["check"] == "operands" and why in s["actual"] for s in done.json["skipped"])
    done = run("audit", *options)
    assert done.status == 1 and not done.json["findings"]
    unjudged = done.json["not_judged_in_part"]
    assert any(why in cause and names == ["__nvvm_mulhi_i"] for cause, names in unjudged.items())


# The entry, the kind, words of its cause, the releases that have it, and what its reproducer prints.
CONTEXTS = [
    ("__nvvm_atom_cas_gen_i", "fails-in-context", "stack-pointer", {14, 16, 19, 22, 23}, "Cannot select|State space"),
    ("__nvvm_mapa_shared_cluster", "wrong-in-context", "store through", {19, 23}, r"st\.shared\.[bu]32"),
    ("__nvvm_mapa_shared_cluster", "fails-in-context", "returned-pointer", {22}, "Invalid bitcast"),
    ("__nvvm_fma_rn_ftz_f16", "wrong-in-mode", "flush-all-but-f32", {16, 19, 22, 23}, r"fma\.rn\.f16"),
    ("__nvvm_reflect", "wrong-in-mode", "no chip", {19}, "ret i32 300"),
    ("__nvvm_reflect", "fails-in-mode", "host code", {19}, "__device__ function"),
    ("__nvvm_read_ptx_sreg_gridid", "wrong-prototype", "its types", {14, 16, 19, 22, 23}, "narrower"),
    ("llvm.nvvm.rsqrt.approx.ftz.d", "gate-too-loose", "a target", {19, 22, 23}, "requires PTX"),
    ("llvm.nvvm.tensormap.replace.box.dim", "constant-not-checked", "a constant", {22}, "out of range|to be in range"),
    ("llvm.nvvm.sust.b.2d.i32.trap", "fails-in-context", "loaded-handle", {23}, "Replace Image Handles"),
    ("llvm.nvvm.tex.1d.v4f32.s32", "wrong-in-mode", ".target", {14, 16, 19, 22, 23}, r"\.target sm_\w+\n"),
    ("llvm.nvvm.mbarrier.test.wait.parity.relaxed.scope.cta.space.cta", "effect-lost", "merged", {22, 23}, r"\A(?![^!]*mbarrier\.test[^!]*mbarrier\.test)"),
]  # fmt: skip


@pytest.mark.parametrize(
    "release", [*NEWEST_OR_IN_THE_MATRIX, pytest.param(23, marks=pytest.mark.matrix)]
)
def test_audit_finds_what_goes_wrong_in_one_context(release):
    if release == 23 and not install_llvm.bin_folder(23):
        pytest.skip("set-up does not insist on clang 23")
    entries = load(llvm=release).entries
    rows = [row for row in CONTEXTS if matches_any(entries, row[0])]
    assert all(row in rows for row in CONTEXTS if release in row[3])
    findings = run("audit", *{row[0] for row in rows}, "--llvm-bin", tools(release).llvm_bin).json[
        "findings"
    ]
    for name, kind, cause, releases, evidence in rows:
        found = [
            f for f in findings if (f["builtin"], f["kind"]) == (name, kind) and cause in f["cause"]
        ]
        assert bool(found) == (release in releases), (name, kind)
        for finding in found:
            seen = shell(finding["reproducer"])
            assert re.search(evidence, seen.out + seen.err), (name, seen)
            assert finding["shows"] in seen.out + seen.err and "| sed" not in finding["reproducer"]


def test_an_intrinsics_finding_has_its_whole_range_with_or_without_llc(clang, monkeypatch):
    def targets(*options):
        findings = run("audit", "llvm.nvvm.rsqrt.approx.ftz.d", *options).json["findings"]
        return [(f["kind"], f["targets"], "llc" in f["reproducer"]) for f in findings]

    tools()
    older = "sm_20..sm_30|sm_35 with ptx32"
    assert targets("--clang", clang) == [("gate-too-loose", older, True)]
    alone = wrapper(clang)
    assert targets("--clang", alone, "--llvm-bin", alone.parent) == [
        ("gate-too-loose", older, False)
    ]


@pytest.mark.parametrize(
    ("change", "builtin", "words"),
    [
        ("ptx: mul.hi.u32", "__nvvm_mulhi_i", "signedness"),
        ("ptx: mul.hi.s64", "__nvvm_mulhi_i", "narrower"),
        ("ptx: ld.u32", "__nvvm_atom_add_gen_i", "const"),
        ("ptx: mbarrier.inval.global.b64", "__nvvm_mbarrier_inval_shared", "address_space(1)"),
    ],
)
def test_a_prototype_is_held_against_its_instruction(clang, change, builtin, words):
    other = overlay(f"override: [{{match: {builtin}, {change}, operands: in-order}}]")
    failures = run("check", builtin, "--suite=meaning", "--overlay", other, "--clang", clang).json[
        "failures"
    ]
    assert any(f["check"] == "isa-types" and words in f["actual"] for f in failures), failures


def test_nothing_passes_without_a_comparison(clang):
    tools()
    done = nvptxgen(
        "check",
        "__nvvm_saturate_f",
        "__nvvm_mulhi_i",
        *BOTH_SUITES,
        "--format=junit",
        "--clang",
        clang,
    )
    passed = set(re.findall(r'classname="nvptxgen.check.([\w-]+)" name="(\w+)" />', done.out))
    assert ("operands", "__nvvm_saturate_f") in passed
    assert not {check for check, _ in passed} & {"front-end", "back-end", "ptxas"}
    unfolded = run("check", "__nvvm_mulhi_i", "--suite=meaning", "--clang", clang).json
    assert [(n["check"], n["actual"]) for n in unfolded["not_applicable"]] == [
        ("folding", "the compiler folds no call of it")
    ]


def test_an_intrinsic_with_no_effects_still_has_its_types_checked():
    entry = overlay(
        "intrinsics: [{builtin: __nvvm_mine, intrinsic: llvm.nvvm.fabs, returns: s32, args: [s32, s32]}]"
    )
    done = run(
        "check", "--suite=llvm", "__nvvm_mine", "--overlay", entry, "--llvm-bin", tools().llvm_bin
    )
    assert "definition" in {failure["check"] for failure in done.json["failures"]}


def test_a_pattern_need_match_in_only_one_suite(clang):
    tools()
    done = run("check", "__any_sync", *BOTH_SUITES, "--clang", clang)
    assert (done.status, done.json["checked"]) == (0, ["__any_sync"])
    assert run("check", "__any_sync", "--suite=clang", "--clang", clang).status == 2


@pytest.mark.quick
def test_the_shipped_spec_has_no_pattern_for_an_opcode_and_no_defect_quotes_a_report():
    for path in (ROOT / "spec").rglob("*.yaml"):
        for opcode in re.findall(r'ptx: ("[^"]*"|[^\n]*?(?=, [\w-]+:|\}\n|\n))', path.read_text()):
            assert not re.search(r"[(*?]", opcode), (path, opcode)
        assert not re.search(
            r"symptom: .?(accepted|a loop|only |its own|on one|\d in all)", path.read_text()
        ), path


@pytest.mark.quick
@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("means: ['neg.s32 $result, $c']", "unknown argument '$c'"),
        ("means: ['neg.s32 $result,, $a']", "no PTX instruction"),
        ("points-to: stack", "unknown address space 'stack'"),
    ],
)
def test_a_wrong_meaning_is_refused_with_its_place(setting, cause):
    done = nvptxgen(
        "list", "--overlay", overlay(f"override: [{{match: __nvvm_mulhi_i, {setting}}}]")
    )
    assert done.status == 2 and "overlay.yaml:2:" in done.err and cause in done.err


@pytest.mark.quick
def test_a_stored_defect_that_quotes_a_report_is_read_as_its_cause():
    old = overlay(
        "defects: {mine: {match: __nvvm_mulhi_i, stage: volatile, symptom: 1 in all, why: w}}"
    )
    ((defect,),) = (b.variants[0].defects for b in load(overlays=[old]).select(["__nvvm_mulhi_i"]))
    assert (defect.cause, defect.symptom) == ("merged", "")


@pytest.mark.matrix
@pytest.mark.parametrize("release", [14, 19, 22, 23])
def test_every_known_defect_of_a_release_is_a_finding_on_it(release):
    """Each is asked of the first entry that has it. A case of MLIR is no entry, so has a test of its own."""
    model, wanted = load(llvm=release), {}
    for entry in (*model.entries, *model.wrappers):
        is_intrinsic = isinstance(entry, Intrinsic)
        for defect, kind, _ in known_findings(entry, model.release):
            if kind not in MLIR_KINDS or model.release.style.has_mlir:
                name = (
                    entry.variants[0].intrinsic
                    if is_intrinsic and kind not in MLIR_KINDS
                    else entry.name
                )
                wanted.setdefault((defect.name, kind), name)
    options = [
        "--llvm-bin",
        tools(release).llvm_bin,
        *(["--mlir"] if model.release.style.has_mlir else []),
    ]
    found = {
        (f["builtin"], f["kind"])
        for f in run("audit", *set(wanted.values()), *options).json["findings"]
    }
    assert len(wanted) > 15
    assert [(*key, name) for key, name in wanted.items() if (name, key[1]) not in found] == []


@pytest.mark.matrix
@pytest.mark.parametrize("release", [19, 22])
def test_so_is_each_known_defect_of_a_case_of_mlir(release):
    table = write("fork.def", 'BUILTIN(__nvvm_redux_sync_add, "iii", "")\n')
    findings = run("audit", "--mlir", "--table", table, "--llvm-bin", tools(release).llvm_bin).json[
        "findings"
    ]
    model = load(llvm=release)
    cases = {module.name for module in model.mlir_modules if module.defects}
    cases |= {
        e.name
        for e in model.unexposed
        for v in e.variants
        for d in v.defects
        if d.stage.is_mlir and v.mlir
    }
    assert cases and cases <= {finding["builtin"] for finding in findings}
    is_redux = [
        f
        for f in findings
        if f["builtin"] == "__nvvm_redux_sync_add" and "wrong type" in f["cause"]
    ]
    assert bool(is_redux) == (release == 19)
