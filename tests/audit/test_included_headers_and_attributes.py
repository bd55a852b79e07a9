"""`audit --headers` on the headers that a program includes for itself, and on kernel attributes."""

import re
import shutil
from pathlib import Path

import pytest

from nvptxgen.loader.load import load
from nvptxgen.model.errors import UserError
from nvptxgen.model.header_rules import HeaderRules
from nvptxgen.model.targets import Sm
from nvptxgen.probe.code import Code
from nvptxgen.toolchain.sdk import Sdk
from nvptxgen.toolchain.sdk_declarations import read_declarations
from support import cuda_sdk, llvm_bin, nvptxgen, shell, write

pytestmark = pytest.mark.xdist_group("cuda-headers")


def audit(*options):
    cuda_sdk()
    common = ("--headers", "--gpu-arch=sm_90", "--timeout=60", "--format=json")
    return nvptxgen("audit", *common, "--llvm-bin", llvm_bin(22), *options).json


def by_name(report):
    return {(finding["builtin"], finding["kind"]): finding for finding in report["findings"]}


def copy_with_a_fault(name, old, new):
    """Copies a header of the SDK for clang alone to read, with the `.h` that includes it."""
    include = cuda_sdk().root / "include"
    text = (include / name).read_text(encoding="latin-1")
    assert re.search(old, text)
    write(f"edited/{name}", re.sub(old, new, text))
    if name.endswith(".hpp"):
        shutil.copy(include / name.removesuffix("pp"), "edited")


def test_a_dropped_attribute_is_a_finding_under_the_macros_name():
    report = audit("__cluster_dims__", "__launch_bounds__", "__grid_constant__")
    kind = "header-wrong-instruction"
    findings = by_name(report)
    assert findings.keys() == {("__cluster_dims__", kind), ("__grid_constant__", kind)}
    assert not report["unexamined"]
    assert ".reqnctapercluster" in findings["__cluster_dims__", kind]["expected"]
    scalars = {"__grid_constant__ int", "__grid_constant__ double"}
    assert set(findings["__grid_constant__", kind]["calls"]) == scalars


@pytest.mark.matrix
def test_a_wmma_load_that_sinks_into_a_branch_is_found():
    report = audit("load_matrix_sync", "mma_sync")
    ((key, finding),) = by_name(report).items()
    assert key == ("nvcuda::wmma::load_matrix_sync", "header-not-convergent")
    assert report["summary"]["overloads_run"] == report["summary"]["overloads"] > 150
    by_clang, by_nvcc = shell(finding["reproducer"]).out.split(".version")[1:]
    assert by_clang.index(" bra") < by_clang.index("wmma.load")
    assert by_nvcc.index(" bra") > by_nvcc.index("wmma.load")


@pytest.mark.matrix
def test_faults_planted_in_the_included_headers_are_found():
    copy_with_a_fault(
        "cuda_fp16.hpp", r"__BINARY_OP_HALF2_MACRO\(add\)", "__BINARY_OP_HALF2_MACRO(sub)"
    )
    copy_with_a_fault("cuda_bf16.hpp", r"cvt\.rz\.bf16\.f32", "cvt.rn.bf16.f32")
    copy_with_a_fault("cuda_fp8.hpp", r"cvt\.rn\.f16x2\.e4m3x2", "cvt.rn.f16x2.e5m2x2")
    copy_with_a_fault("cuda_pipeline_primitives.h", r"async< 8,  5>", "async< 8,  4>")
    wrong = {
        "__hadd2",
        "__float2bfloat16_rz",
        "__nv_cvt_fp8x2_to_halfraw2",
        "__pipeline_memcpy_async",
    }
    right = ("__hmul2", "operator-=", "__pipeline_commit", "__pipeline_wait_prior")
    report = audit("-I", "edited", *wrong, *right)
    assert {f["builtin"] for f in report["findings"] if f["severity"] == "wrong code"} == wrong
    assert not report["unexamined"]


@pytest.mark.matrix
def test_a_header_that_clang_cannot_read_is_named_and_the_rest_is_audited():
    write("edited/cuda_fp8.h", "#include_next <cuda_fp8.h>\n#error not for this clang\n")
    report = audit("-I", "edited", "__nv_cvt_float_to_fp8", "sqrtf")
    assert {name for name, _ in by_name(report)} == {"sqrtf"} and not report["ok"]
    assert any("cannot read cuda_fp8.h" in each["cause"] for each in report["unexamined"])


@pytest.mark.quick
def test_a_float_constant_is_not_renumbered_as_a_label_is():
    code = Code.of(".func f() {\n$L__BB12_3:\nmov.f32 %f1, 0fBB41ADCB;\nret;\n}\n")
    assert "0fBB41ADCB" in code.text and "BB12" not in code.text


@pytest.mark.matrix
def test_a_loop_whose_lanes_diverge_is_not_taken_for_merged_calls():
    report = audit("--gpu-arch=sm_75", "atomicAdd")
    wrong = (f for f in report["findings"] if f["severity"] == "wrong code")
    calls = {call for finding in wrong for call in finding["calls"]}
    assert calls == {f"atomicAdd({type_} *, {type_})" for type_ in ("float2", "float4")}


@pytest.mark.parametrize("copied", [(), ("nvcc", "nvcc.profile")])
def test_an_sdk_whose_include_folder_is_a_symbolic_link_is_read(copied):
    real, root = cuda_sdk().root, Path("sdk")
    (root / "bin").mkdir(parents=True)
    for folder in ("include", "nvvm"):
        (root / folder).symlink_to(real / folder)
    for file in (real / "bin").iterdir():
        if file.name in copied:
            shutil.copy(file, root / "bin")
        else:
            (root / "bin" / file.name).symlink_to(file)
    sdk = Sdk.at(root)
    functions = read_declarations(sdk, Sm.parse("sm_90"), HeaderRules()).functions
    assert "__ldcg" in {function.name for function in functions}
    assert f"-isystem{sdk.root}/include/cccl" in sdk.clang_flags


@pytest.mark.quick
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('arguments: ["32"]', 'arguments: ["1); x("]', "is not a list of numbers"),
        (', arguments: ["32"]', "", "needs 'arguments' or 'parameters'"),
        ("__half: f16", "__half: f8", "unknown format"),
        ("included: [cuda_fp16.h", "included: ['a>b'", "is not a header"),
        ("values: [0, 3], constant", "values: small, constant", "must be numbers"),
    ],
)
def test_a_wrong_rule_is_refused_with_its_line(spec, old, new, words):
    line = spec.edit("headers/audit.yaml", old, new)
    with pytest.raises(UserError, match=words) as error:
        _ = load(spec.path).header_rules
    assert error.value.at.line == line
