"""The generated tests under real lit, with LLVM's FileCheck and with the Python one."""

import re
import sys
from pathlib import Path

import pytest

from support import CI_RELEASES, assert_all_pass, nvptxgen, run_lit, write


@pytest.mark.parametrize("release", CI_RELEASES)
def test_with_llvm_filecheck(release):
    nvptxgen("generate", "--llvm", release)
    assert_all_pass(run_lit("out/clang/test", release), "out/clang/test")


def test_with_python_filecheck():
    nvptxgen("generate")
    Path("out/clang/test/bin").mkdir()
    Path("out/clang/test/bin/FileCheck").symlink_to(Path(sys.executable).with_name("filecheck"))
    assert_all_pass(run_lit("out/clang/test", 22), "out/clang/test")


@pytest.mark.parametrize(
    ("old", "new", "failing"),
    [
        ("{layout: [row, col]}", "{layout: [col, row]}", "builtins-wmma.cu"),
        ("{A: 8, B: 8}", "{A: 7, B: 8}", "builtins-wmma.cu"),
        ("{A: 8, B: 8}", "{A: 8, B: 9}", "builtins-wmma.cu"),
        ("[sm_80, ptx71]", "[sm_86, ptx71]", "builtins-wmma-errors.cu"),
        ("[sm_80, ptx71]", "[sm_80, ptx72]", "builtins-wmma-errors.cu"),
    ],
)
def test_a_wrong_spec_fails_under_lit(spec, old, new, failing):
    spec.edit("wmma.yaml", old, new)
    nvptxgen("generate", "--spec", spec.path)
    write(f"one/{failing}", next(Path("out").rglob(failing)).read_text())
    done = run_lit("one", 22)
    assert done.status == 1 and f"FAIL: generated :: {failing}" in done.out


@pytest.mark.parametrize(
    ("flags", "prefixes"),
    [
        ((), "CHECK_PTX60_SM70"),
        (("--ptx=63", "--gpu-arch=72"), "CHECK_PTX60_SM70,CHECK_PTX61_SM70,CHECK_PTX63_SM72"),
        (("--ptx=86", "--gpu-arch=100", "--aa"), "CHECK_PTX70_SM80,CHECK_PTX71_SM80"),
    ],
)
def test_emit_builtins_nvptx_mma(flags, prefixes):
    text = nvptxgen("emit", "builtins-nvptx-mma", *flags).out
    assert f"{prefixes} %s" in text and "#if (PTX >= 60) && (SM >= 70)" in text
    write("one/mma.cu", text)
    assert_all_pass(run_lit("one", 22), "one")


def test_emit_has_every_variant():
    text = nvptxgen("emit", "builtins-nvptx-mma", "--ptx=71", "--gpu-arch=80").out
    assert len(set(re.findall(r"@llvm\.nvvm\.wmma\S+", text))) == 284


@pytest.mark.parametrize("flag", ["--gpu-arch=60", "--gpu-arch=71", "--ptx=6x"])
def test_emit_refuses_a_target_without_wmma(flag):
    done = nvptxgen("emit", "builtins-nvptx-mma", flag)
    assert (done.status, done.out) == (2, "") and "error" in done.err
