"""`audit --headers`, with real clang and nvcc."""

import json
import re
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest

from nvptxgen.model.header_function import HEADER_NAME
from support import ROOT, cuda_sdk, llvm_bin, nvptxgen, shell, stock_header, write

pytestmark = pytest.mark.xdist_group("cuda-headers")
NAMES = (
    *("sqrtf", "__ldg", "__ldcg", "__ldca", "__stcg", "__nv_bswap32", "__reduce_add_sync"),
    *("atomicMax_block", "atomicCAS", "hypotf", "__ballot", "__vaddss4", "sinf", "tex1D"),
    *("surf1Dwrite", "__syncthreads", "__gpu_lane_scan_u*", "__gpu_match_any_u32", "max"),
)


def audit(*options, release=22):
    cuda_sdk()
    tools = () if "--clang" in options else ("--llvm-bin", llvm_bin(release))
    return nvptxgen("audit", "--headers", "--gpu-arch=sm_80", "--timeout=60", *tools, *options)


def found(report):
    return {(finding["builtin"], finding["kind"]) for finding in report["findings"]}


def one(report, name, kind):
    (finding,) = (f for f in report["findings"] if (f["builtin"], f["kind"]) == (name, kind))
    return finding


def test_clang_22_has_these_findings_and_its_sound_functions_have_none():
    done = audit("--format=json", *NAMES)
    report = done.json
    jsonschema.validate(report, json.loads((ROOT / "docs/schemas/audit.json").read_text()))
    assert done.status == 1 and found(report) == {
        ("sqrtf", "header-wrong-instruction"),
        ("__ldg", "header-wrong-instruction"),
        ("__ldcg", "header-effect-lost"),
        ("__ldcg", "header-missing"),
        ("__ldca", "header-effect-lost"),
        ("__ldca", "header-missing"),
        ("__stcg", "header-missing"),
        ("__nv_bswap32", "header-undefined"),
        ("__reduce_add_sync", "header-signature"),
        ("atomicMax_block", "header-wrong-value"),
        ("atomicCAS", "header-allowed"),
        ("sinf", "header-unused-call-kept"),
        ("max", "header-missing-on-host"),
        ("__gpu_lane_scan_u64", "header-signature"),
        ("__gpu_lane_scan_u64", "header-wrong-value"),
    }
    last = report["findings"][-1]
    assert (
        last["severity"] == "no known harm" and "which is allowed: CUDA promises" in last["cause"]
    )
    vectors = one(report, "__ldg", "header-wrong-instruction")["calls"]
    assert len(vectors) == 17 and all(re.search(r"[24] \*\)", call) for call in vectors)
    assert report["not_judged"]["builtins"] == {
        "hypotf": "the two differ, but may both be within CUDA's stated accuracy",
        "__ballot": "nvcc does not compile it on this target",
    }

    example = one(report, "atomicMax_block", "header-wrong-value")["counterexample"]
    held, given, actual, right = (int(n, 0) for n in re.findall(r"(?:=|is|be) (\w+)", example))
    assert (actual, right) == (min(held, given), max(held, given))

    clang, nvcc = shell(one(report, "sqrtf", "header-wrong-instruction")["reproducer"]).out.split(
        "NVIDIA", 1
    )
    assert "sqrt.approx.f32" in clang and "sqrt.rn.f32" in nvcc
    lost = {f["cause"]: f for f in report["findings"] if f["kind"] == "header-effect-lost"}
    assert "a helper that waits on it in a loop is not called" in lost
    clang, nvcc = shell(lost["two calls are merged into one"]["reproducer"]).out.split("NVIDIA", 1)
    assert (clang.count("ld.global.cg"), nvcc.count("ld.global.cg")) == (1, 2)


def test_a_baseline_keeps_what_a_run_did_not_look_at():
    others = [
        {"builtin": "__nvvm_fns", "kind": "gate-too-loose", "targets": "sm_20"},
        {"builtin": "sqrtf", "kind": "header-wrong-value", "targets": "sm_90"},
    ]
    kinds = ["gate-too-loose", "header-wrong-instruction", "header-wrong-value"]
    baseline = write("known.json", json.dumps({"format": 2, "kinds": kinds, "findings": others}))
    page = audit("sqrtf", "--write-baseline", baseline, "--format=html").out
    assert "math_functions.h" in page and "1 in the baseline" in page
    own = {"builtin": "sqrtf", "kind": "header-wrong-instruction", "targets": "sm_80"}
    assert json.loads(baseline.read_text())["findings"] == [others[0], own, others[1]]
    done = audit("sqrtf", "--baseline", baseline, "--format=junit")
    assert done.status == 0 and len(ElementTree.fromstring(done.out).findall(".//skipped")) == 1


PLANTED = [
    ("__clang_cuda_math.h", "__nv_atan2f(__a, __b)", "__nv_atan2f(__b, __a)", "atan2f", "wrong-value"),
    ("__clang_cuda_math.h", "__nv_coshf(__a)", "__nv_sinhf(__a)", "coshf", "wrong-value"),
    ("__clang_cuda_device_functions.h", "__nv_fadd_rn(__a, __b)", "__a + __b", "__fadd_rn", "wrong-instruction"),
    ("__clang_cuda_device_functions.h", "__nvvm_membar_gl()", "__nvvm_membar_cta()", "__threadfence", "wrong-instruction"),
    ("__clang_cuda_device_functions.h", "__nvvm_membar_cta();", "__nvvm_membar_sys();", "__threadfence_block", "allowed"),
    ("__clang_cuda_device_functions.h", "vsub4.u32.u32.u32.sat", "vsub4.u32.u32.u32", "__vsubus4", "wrong-value"),
    (HEADER_NAME, "mask = 0xffffffff", "mask = 0xffff", "__syncwarp", "wrong-value"),
    (HEADER_NAME, "__nvvm_shfl_sync_up_f32, 0,", "__nvvm_shfl_sync_up_f32, 1,", "__shfl_up_sync", "wrong-value"),
    (HEADER_NAME, "shf.l.wrap", "shf.l.wrapped", "__funnelshift_l", "fails"),
    (HEADER_NAME, "__nvvm_barrier_sync(id)", '__asm__("barrier.sync 0;")', "__barrier_sync", "wrong-value"),
]  # fmt: skip


def test_planted_faults_are_found():
    Path("planted").mkdir()
    for header in stock_header(22).parent.glob("__clang_cuda_*"):
        shutil.copy(header, "planted")
    # The fence for a block is changed before another becomes one.
    for header, old, new, _, _ in reversed(PLANTED):
        text = Path("planted", header).read_text()
        assert old in text
        write(f"planted/{header}", text.replace(old, new))
    report = audit("-I", "planted", "--format=json", *(row[3] for row in PLANTED)).json
    assert found(report) == {(name, f"header-{kind}") for _, _, _, name, kind in PLANTED}


def test_clang_19_swaps_the_operands_of_its_reductions():
    refused = audit("__reduce_*_sync", release=19)
    assert refused.status == 2 and not refused.out
    assert refused.err.count("error:") == 1 and "cannot compile an empty kernel" in refused.err
    # These two are all that it misses in an SDK so much newer than itself.
    write("shim/texture_fetch_functions.h", "")
    script = f'#!/bin/sh\nexec {llvm_bin(19)}/clang "$@" -D_NV_RSQRT_SPECIFIER=\n'
    write("clang", script).chmod(0o755)
    report = audit("--clang", "./clang", "-I", "shim", "--format=json", "__reduce_*_sync").json
    wrong = {name for name, kind in found(report) if kind == "header-wrong-value"}
    assert wrong == {f"__reduce_{op}_sync" for op in ("add", "min", "max", "and", "or", "xor")}


def test_with_no_sdk_the_error_names_the_extra(monkeypatch, clang):
    monkeypatch.setattr(sys, "path", [path for path in sys.path if "site-packages" not in path])
    monkeypatch.setattr("nvptxgen.toolchain.sdk.USUAL_PLACE", "nowhere")
    monkeypatch.setenv("PATH", str(clang.parent))
    monkeypatch.delenv("CUDA_PATH", raising=False)
    for options in ((), ("--cuda-path", ".")):
        done = nvptxgen("audit", "--headers", *options)
        assert done.status == 2 and "nvptxgen[cuda]" in done.err
    done = nvptxgen("check", "--suite=header", "--format=json", "__ldca")
    assert done.status == 1 and "nvptxgen[cuda]" in json.dumps(done.json["skipped"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("sqrtff",), "did you mean 'sqrtf'"),
        (("--gpu-arch=sm_20",), "do not both know sm_20"),
        (("-I", "nowhere"), "no such folder"),
        (("--mlir",), "--mlir does not go with --headers"),
    ],
)
def test_bad_options(options, words):
    done = audit(*options)
    assert done.status == 2 and words in done.err


@pytest.mark.matrix
def test_the_generated_header_leaves_only_what_it_cannot_correct():
    cuda_sdk()
    common = ("audit", "--headers", "--format=json", "--timeout=60", "--llvm-bin", llvm_bin(22))
    stock = nvptxgen(*common).json
    assert stock["summary"]["overloads_run"] >= 0.85 * stock["summary"]["overloads_compiled"]
    corrected = nvptxgen(*common, "-I", ROOT / "out/clang/lib/Headers/nvptx_wrappers").json
    harmless = ("header-allowed", "header-unused-call-kept")
    left = [each for each in corrected["findings"] if each["kind"] not in harmless]
    assert found({"findings": left}) < found(stock)
    # What the SDK's own headers define, or what no definition could correct without harm.
    headers = r"(gpuintrin|mma|host_defines|cuda_(fp|bf)16)\.h"
    names = r"clock|__reduce_add_sync|__isGridConstant|__cvta_\w*grid_constant\w*"
    for each in left:
        assert re.fullmatch(headers, each["family"]) or re.fullmatch(names, each["builtin"])


def test_the_float_atomic_that_clang_23_makes_a_loop_is_slow_code_and_deliberate():
    findings = audit("--format=json", "atomicAdd", release=23).json["findings"]
    (loop,) = (each for each in findings if "atomicAdd(float *, float)" in each["calls"])
    assert (loop["kind"], loop["severity"]) == ("header-atomic-loop", "slow code")
    assert "a loop" in loop["cause"] and loop["deliberate"]["link"].endswith("/200732")
