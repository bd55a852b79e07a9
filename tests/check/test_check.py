"""`check` passes on stock compilers, and fails when the spec or the compiler is wrong."""

import os
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from nvptxgen.toolchain.declarations import types_from_libclang
from nvptxgen.toolchain.tools import Tools
from support import (
    CI_RELEASES,
    COMMAND,
    execute,
    llvm_bin,
    nvptxgen,
    overlay,
    shell,
    tools,
    wrapper,
    write,
)

LOAD, MMA = "__hmma_m16n16k16_ld_a", "__imma_m16n16k16_mma_s8"
AND_POPC = "__bmma_m8n8k128_mma_and_popc_b1"


def check(*arguments):
    return nvptxgen("check", "--format=json", "--timeout=30", *arguments)


def failed_checks(done):
    assert done.status == 1, done.out + done.err
    return {failure["check"] for failure in done.json["failures"]}


@pytest.mark.parametrize("release", CI_RELEASES[:-1])
def test_stock_clang_passes(release):
    tools(release)
    done = check("--llvm-bin", llvm_bin(release), "--require", "ptxas")
    assert (done.status, done.json["failures"], done.json["skipped"]) == (0, [], [])
    assert done.json["llvm"] == release


def test_clang_22_passes_and_every_builtin_is_compiled(model, clang):
    tools()
    logging = 'case "$*" in *"-emit-llvm "*) cat > "$(mktemp seen.XXXXXX)" <<<"$input";; esac'
    done = check("--clang", wrapper(clang, before=logging))
    assert (done.status, done.json["failures"], done.json["skipped"]) == (0, [], [])
    seen = "".join(path.read_text() for path in Path().glob("seen.*"))
    called = set(re.findall(r"(?m)^  (?:return |volatile \w+ result_ = )?(\w+)\(", seen))
    assert called == {builtin.name for builtin in model.builtins} and len(called) == 861
    defects = {
        defect.name
        for builtin in model.builtins
        for variant in builtin.variants
        for defect in variant.defects
        if defect.stage.is_plain and defect.targets & builtin.table_gate.accepts
    }
    assert {item["defect"]["name"] for item in done.json["known_defects"]} == defects


@pytest.mark.parametrize(
    ("file", "old", "new", "builtin", "caught_by"),
    [
        ("wmma", "{layout: [row, col]}", "{layout: [col, row]}", LOAD, "ir"),
        ("wmma", "[row.row, row.col, col.row,", "[row.row, col.row, row.col,", MMA, "ir"),
        ("wmma", "load.{matrix}.{layout}", "load.b.{layout}", LOAD, "ir"),
        ("wmma", "{A: 8, B: 8}", "{A: 7, B: 8}", LOAD, "ir"),
        ("wmma", "{A: 8, B: 8}", "{A: 9, B: 8}", LOAD, "ir"),
        ("wmma", "{A: 8, B: 8}", "{A: 8, B: 7}", "__hmma_m16n16k16_mma_f32f32", "ir"),
        ("wmma", "ldm: u32", "ldm: s32", LOAD, "prototype"),
        ("wmma", "src: const <type", "src: <type", LOAD, "prototype"),
        ("wmma", "[sm_80, ptx71]", "[sm_86, ptx71]", AND_POPC, "gate"),
        ("wmma", "[sm_80, ptx71]", "[sm_80, ptx72]", AND_POPC, "gate"),
        ("wmma", "[sm_80, ptx71]", "[sm_75, ptx71]", AND_POPC, "front-end"),
        ("wmma", "[sm_80, ptx71]", "[sm_80, ptx70]", AND_POPC, "front-end"),
        ("wmma", "[sm_80, ptx71]", "[sm_80..sm_87|sm_89, ptx71]", AND_POPC, "gate"),
        ("wmma", "[bf16, tf32, f64]}", "[bf16, tf32, f64, s8]}", MMA, "constant"),
        ("wmma", "{d}.{ab}.{ab}.{c}", "{d}.{ab}.u8.{c}", MMA, "opcode"),
        ("fma", "{clamp}.{type}", "{clamp}.f64", "__nvvm_fma_rn_f", "opcode"),
        (
            "atomics",
            "as: cmpxchg,",
            "as: cmpxchg, operands: [ptr, value, expected],",
            "__nvvm_atom_cas_gen_i",
            "ir",
        ),
        ("barriers", "{barrier: s32}", "{barrier: immediate s32}", "__nvvm_bar_sync", "constant"),
    ],
)
def test_a_wrong_spec_fails(spec, clang, file, old, new, builtin, caught_by):
    spec.edit(f"{file}.yaml", old, new)
    assert caught_by in failed_checks(check(builtin, "--clang", clang, "--spec", spec.path))


SWAP_LAYOUTS = r"s/mma\.row\.col/mma.X/; s/mma\.col\.row/mma.row.col/; s/mma\.X/mma.col.row/"
SWAP_OPERANDS = r"s/(fma.rn.f\()(float %[0-9]), (float %[0-9])/\1\3, \2/"


@pytest.mark.parametrize(
    ("fault", "builtin", "caught_by"),
    [
        ({"output": SWAP_LAYOUTS}, MMA, "ir"),
        ({"output": r"s/load\.a\./load.b./"}, LOAD, "ir"),
        ({"output": r"/getelementptr.*, i32 7$/,+1d"}, LOAD, "ir"),
        ({"output": r"/define.*_c1\(/,/^}/ s/(ptr %0, i32) 7$/\1 6/"}, LOAD, "ir"),
        ({"output": r"s/^  ret void/  store i32 0, ptr %0\n&/"}, LOAD, "ir"),
        ({"output": SWAP_OPERANDS}, "__nvvm_fma_rn_f", "ir"),
        ({"output": rf"/FunctionDecl.* {LOAD} / s/unsigned int/int/"}, LOAD, "prototype"),
        ({"before": 'set -- "${@/%sm_80/sm_75}"'}, AND_POPC, "front-end"),
        ({"before": 'set -- "${@/%sm_75/sm_80}"'}, AND_POPC, "gate"),
        ({"before": 'set -- "${@/%ptx71/ptx70}"'}, AND_POPC, "front-end"),
        ({"before": 'set -- "${@/%ptx70/ptx71}"'}, AND_POPC, "gate"),
        ({"errors": r"s/\|sm_89//"}, AND_POPC, "gate"),
        ({"output": r"s/fma\.rn\.f32/fma.rz.f32/"}, "__nvvm_fma_rn_f", "opcode"),
        ({"output": r"s/(fma\.rn\.f32.*), %r[0-9]+;/\1;/"}, "__nvvm_fma_rn_f", "ptxas"),
        ({"output": "/clang version/!d"}, LOAD, "front-end"),
    ],
)  # fmt: skip
def test_a_wrong_compiler_fails(clang, fault, builtin, caught_by):
    tools()
    assert caught_by in failed_checks(check(builtin, "--clang", wrapper(clang, **fault)))


def test_a_failure_says_what_where_and_how_to_see_it_again(spec, clang):
    spec.edit("wmma.yaml", "load.{matrix}.{layout}", "load.b.{layout}")
    text = nvptxgen("check", LOAD, "--clang", clang, "--spec", spec.path).out
    facts = dict(re.findall(r"(?m)^  (\w+): +(.*)", text))
    assert f"FAIL {LOAD}(dst, src, ldm, 0) on sm_70/ptx60" in text
    assert "load.b.row" in facts["expected"] and "load.a.row" in facts["actual"]
    file, line = facts["spec"].split(":")
    assert "matrix: [a, b], type: f16" in Path(file).read_text().splitlines()[int(line) - 1]
    assert shell(facts["reproduce"]).out == text
    assert "load.a.row" in shell(facts["see"]).out


def test_prototypes_come_from_that_clangs_own_libclang():
    # The libclang on PyPI is version 18, which has no such builtin.
    source = "__attribute__((device)) void f() { __nvvm_f2tf32_rz(); }"
    assert types_from_libclang(tools().clang, source)["__nvvm_f2tf32_rz"] == "int (float)"


UNSIGNED = "__nvvm_atom_cta_max_gen_ui"


def test_known_defects_are_counted_and_named(clang):
    done = nvptxgen("check", UNSIGNED, "--clang", clang)
    assert done.status == 0
    assert "unsigned-scoped-atomics (1)" in done.out and "2 hit known defects" in done.out


def test_a_known_defect_excuses_only_its_symptom(clang):
    other = wrapper(clang, output=r"s/max\.s32/max.u64/")
    assert "opcode" in failed_checks(check(UNSIGNED, "--clang", other))


def test_a_known_defect_excuses_only_its_targets(clang):
    crash = 'case "$*" in *sm_30*"-x ir"*) echo "error: Cannot select" >&2; exit 70;; esac'
    done = check("__nvvm_shfl_up_i32", "--clang", wrapper(clang, before=crash))
    assert [failure["target"] for failure in done.json["failures"]] == ["sm_30/ptx32"]


def test_a_defect_that_has_gone_is_reported(clang):
    mended = wrapper(clang, output=r"s/max\.s32/max.u32/")
    done = check(UNSIGNED, "--clang", mended)
    assert done.status == 1 and done.json["summary"]["defect-gone"] == 2  # Oldest and newest.
    fixed = overlay("fixed: unsigned-scoped-atomics")
    assert check(UNSIGNED, "--clang", mended, "--overlay", fixed).status == 0


def test_a_target_that_ptxas_does_not_know_is_a_named_skip(clang):
    old = wrapper(tools().assemblers[0].path, errors="s/(version is .)[0-9.]+/\\17.0/")
    done = nvptxgen("check", AND_POPC, "--clang", clang, "--ptxas", old)
    assert done.status == 0
    assert "1 for ptxas: no ptxas here knows sm_80/ptx71" in done.out and "2 skipped" in done.out


def test_junit(spec, clang):
    spec.edit("wmma.yaml", "ldm: u32", "ldm: s32")
    done = nvptxgen(
        "check", LOAD, UNSIGNED, "--clang", clang, "--spec", spec.path, "--format=junit"
    )
    suite = ElementTree.fromstring(done.out).find("testsuite")
    assert (suite.get("failures"), suite.get("skipped")) == ("1", "1")
    assert suite.find("testcase/failure/..").get("name") == LOAD


def test_a_missing_clang_gets_one_line():
    done = execute(*COMMAND, "check", env={"PATH": ""})
    assert done.status == 2 and done.err.count("\n") == 1
    assert "apt install" in done.err and "--clang" in done.err


def test_a_versioned_clang_is_found_on_path(clang):
    Path("clang-22").symlink_to(clang)
    assert execute(*COMMAND, "check", LOAD, env={"PATH": str(Path.cwd())}).status == 0


def test_a_pattern_that_matches_nothing_is_an_error(clang):
    done = nvptxgen("check", "__hmma_m16n16k16_ld_z", "--clang", clang)
    assert done.status == 2 and "did you mean '__hmma_m16n16k16_ld_" in done.err


def test_a_run_that_checks_nothing_fails_and_says_why(clang):
    done = nvptxgen("check", "__nvvm_fns", "--suite=header", "--clang", clang)
    assert done.status == 1 and "could check none of these entries" in done.out


def test_a_libclang_older_than_a_rebuilt_clang_is_not_read(clang):
    binary = Path(shutil.copy(clang.resolve(), write("build/bin/clang", "")))
    library = write("build/lib/libclang.so", "")
    write("build/CMakeCache.txt", "")
    assert Tools(named_clang=binary).clang.libclang == library.resolve()
    os.utime(library, (0, 0))
    assert Tools(named_clang=binary).clang.libclang is None
