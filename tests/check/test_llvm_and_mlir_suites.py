"""The matrix intrinsics, and the tests generated for llc and MLIR."""

import json
import re
import sys
from pathlib import Path

import pytest

from nvptxgen.loader.load import load
from nvptxgen.probe.ir_cases import ir_cases, matrix_entries
from support import (
    CI_RELEASES,
    NEWEST_OR_IN_THE_MATRIX,
    assert_all_pass,
    execute,
    llvm_bin,
    llvm_file,
    nvptxgen,
    run_lit,
    succeed,
    tools,
    wrapper,
    write,
)

MMA = "llvm.nvvm.mma.m16n8k16.row.col.f32.f32"


def check(suite, release, *arguments):
    tools(release)
    if suite == "mlir":
        llvm_file(release, "bin/mlir-opt")
    options = ("--format=json", "--timeout=30", "--llvm-bin", llvm_bin(release))
    return nvptxgen("check", "--suite", suite, *options, *arguments)


def test_the_model_has_exactly_the_intrinsics_of_llvm_22(model):
    source = llvm_file(22, "include/llvm/IR/Intrinsics.td")
    records = json.loads(
        succeed(llvm_bin(22) / "llvm-tblgen", "--dump-json", f"-I{source.parents[2]}", source)
    )
    theirs = {}
    for key in records["!instanceof"]["Intrinsic"]:
        name = records[key]["LLVMName"] or key.replace("int_", "llvm.", 1).replace("_", ".")
        if re.match(r"llvm\.nvvm\.(wmma|mma|ldmatrix|stmatrix)\.", name):
            theirs[name] = [
                [t["def"] for t in records[key][side]] for side in ("RetTypes", "ParamTypes")
            ]

    def spelt(register):
        names = {"f32": "float", "f64": "double", "p0": "anyptr"}
        mangled = register.type.in_space(0).mangled()
        return f"llvm_{names.get(mangled, mangled)}_ty"

    ours = {
        case.variant.intrinsic: [list(map(spelt, side)) for side in (case.results, case.arguments)]
        for case in ir_cases(matrix_entries(model.entries))
    }
    assert ours == theirs and len(ours) == 831


@pytest.mark.matrix
@pytest.mark.parametrize("release", CI_RELEASES[:-1])
def test_llvm_suite(release):
    """test_intrinsic_library.py runs it on the newest."""
    done = check("llvm", release)
    assert (done.status, done.json["failures"], done.json["skipped"]) == (0, [], [])


@pytest.mark.parametrize(
    ("release", "defects"),
    [
        (22, {"mlir-sparse-fp8": "2xi32", "mlir-sparse-fp8-half": "Incorrect number of arguments"}),
        (19, {"mlir-any-layout": "translation: crashed", "mlir-mixed-accumulator": "then ptxas"}),
    ],
)
def test_mlir_suite_and_its_known_defects(release, defects):
    done = check("mlir", release)
    assert (done.status, done.json["failures"], done.json["skipped"]) == (0, [], [])
    seen = {item["defect"]["name"]: item["actual"] for item in done.json["known_defects"]}
    assert all(symptom in seen[name] for name, symptom in defects.items())


def test_mlir_covers_every_family_of_operations():
    nvptxgen("generate", "--all")
    text = "".join(path.read_text() for path in Path("out/mlir").rglob("*.mlir"))
    families = """read.ptx.sreg rcp barrier0 barrier.arrive bar.warp.sync cluster.arrive cluster.wait fence
    shfl vote mma.sync mma.sp.sync wmma.load wmma.mma wmma.store cp.async ldmatrix redux mbarrier.init
    mbarrier.test.wait wgmma.fence wgmma.commit wgmma.wait target grid_constant"""
    assert [family for family in families.split() if f"nvvm.{family}" not in text] == []


@pytest.mark.parametrize("release", [19, 22])
def test_a_misspelt_intrinsic_fails(spec, release):
    spec.edit("matrix_moves.yaml", "{trans}.{type}.{from}", "{trans}.{type}x.{from}")
    done = check("llvm", release, "*ldmatrix*m8n8_x1_b16x", "--spec", spec.path)
    assert done.status == 1 and "which is no intrinsic" in done.json["failures"][0]["actual"]


def test_registers_in_the_wrong_order_fail(clang):
    swapped = wrapper(llvm_bin(22) / "llc", output=r"s/\{(%r[0-9]+), (%r[0-9]+)\},$/{\2, \1},/")
    Path("bin").mkdir()
    Path("bin/llc").symlink_to(swapped)
    wrapper(clang).rename("bin/clang")
    done = nvptxgen("check", MMA, "--suite=llvm", "--llvm-bin=bin", "--format=json")
    assert done.status == 1 and "[[B0]], [[B1]]" in done.json["failures"][0]["expected"]


@pytest.mark.parametrize(
    ("old", "new", "check_name"),
    [("A[$a] B[$b]", "A[$b] B[$a]", "round-trip"), ("<satfinite>", "<wrapped>", "translation")],
)
def test_a_wrong_mlir_spelling_fails(spec, old, new, check_name):
    spec.edit("mma.yaml", old, new)
    done = check("mlir", 22, "*mma_m16n8k32_row_col_satfinite_s8", "--spec", spec.path)
    assert check_name in {failure["check"] for failure in done.json["failures"]}


@pytest.mark.parametrize("release", NEWEST_OR_IN_THE_MATRIX)
def test_generate_all_passes_under_lit(release):
    nvptxgen("generate", "--all", "--llvm", release)
    assert Path("out/mlir").exists() == (release >= 19)
    for folder in filter(Path.exists, (Path("out/llvm/test"), Path("out/mlir/test"))):
        assert_all_pass(run_lit(folder, release), folder)


# The configurations of upstream's wmma.py, with the prefixes that must and must not match.
CONFIGURATIONS = [
    (60, 70, "PTX60,SM70", "PTX60U,SM70U"),
    (61, 70, "PTX60,PTX61,SM70", "PTX61U,SM70U"),
    (63, 72, "PTX60,PTX61,PTX63,SM70,SM72", "PTX63U,SM72U"),
    (63, 75, "PTX60,PTX61,PTX63,SM70,SM72,SM75", "PTX63U,SM75U"),
]


def write_script_tests(release):
    emit = f"{sys.executable} -m nvptxgen emit --llvm {release}"
    for ptx, sm, present, absent in CONFIGURATIONS:
        lines = [
            f"{emit} wmma --ptx={ptx} --gpu-arch={sm} > %t.ll",
            *(
                f"FileCheck %t.ll < %t.ll --check-prefixes=INTRINSICS,{p}"
                for p in (present, absent)
            ),
            f"llc < %t.ll -march=nvptx64 -mcpu=sm_{sm} -mattr=+ptx{ptx} | FileCheck %t.ll",
        ]
        write(f"scripts/wmma-{ptx}-{sm}.ll", "".join(f"; RUN: {line}\n" for line in lines))
    lines = [f"{emit} ld-st-addrspace > %t.ll"] + [
        f"llc < %t.ll -march={arch} -mcpu=sm_30 | FileCheck -check-prefixes=CHECK,CHECK_P{bits} %t.ll"
        for arch, bits in (("nvptx64", 64), ("nvptx", 32))
    ]
    write("scripts/ld-st.ll", "".join(f"; RUN: {line}\n" for line in lines))


@pytest.mark.parametrize("release", [14, 22])
def test_emit_replaces_upstreams_scripts(release):
    write_script_tests(release)
    assert_all_pass(run_lit("scripts", release), "scripts")


@pytest.mark.parametrize(
    "prefix", ["PTX60U", "PTX61U", "SM70U", "SM72U", "PTX63U", "SM75U", "SM90", "PTX87"]
)
def test_the_self_checks_can_fail(prefix):
    test = write("t.ll", nvptxgen("emit", "wmma", "--ptx=71", "--gpu-arch=80").out)
    filecheck = llvm_file(22, "bin/FileCheck", "libexec/llvm/FileCheck")
    done = execute(filecheck, test, f"--check-prefixes=INTRINSICS,{prefix}", input=test.read_text())
    assert done.status == 1 and f"{prefix}-" in done.err


@pytest.mark.parametrize(
    "flags", [("--gpu-arch=120f", "--ptx=88"), ("--gpu-arch=100", "--aa", "--ptx=86")]
)
def test_emit_for_a_and_f_targets(flags):
    text = nvptxgen("emit", "wmma", *flags).out
    assert "ldmatrix.sync.aligned.m16n16" in text
    assert ("block_scale" in text.partition("INTRINSICS_LIST_BEGIN\n")[2]) == ("--aa" not in flags)
    assert_all_pass(run_lit(write("one/t.ll", text).parent, 22), "one")


def test_loads_and_stores_cover_every_combination():
    names = [access.name for access in load().memory_accesses]
    assert (len(names), sum(name.startswith("ld") for name in names)) == (176, 8 * 2 * 6)
    assert not [name for name in names if name.startswith("st") and "const" in name]
