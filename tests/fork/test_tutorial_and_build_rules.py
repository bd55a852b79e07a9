"""The tutorial, nvptxgen.toml, and the Make and CMake rules, in a fork "rebuilt" as stock clang."""

import re
import shutil
from pathlib import Path

import pytest

from nvptxgen.emit.back_end import INSTRUCTIONS, RECORDS
from nvptxgen.emit.table.builtins import TD_PATH
from support import (
    ROOT,
    commit_all,
    llvm_bin,
    llvm_file,
    nvptxgen,
    overlay,
    program,
    rows,
    shell,
    tools,
    write,
)

RULES = ROOT / "out/clang/utils/nvptxgen"


@pytest.fixture
def fork(monkeypatch):
    tools()
    lagging = overlay("remove: __nvvm_nanosleep\ntargets: {lacks: [sm_121, sm_121a]}")
    nvptxgen("generate", "--overlay", lagging)
    rows(write(f"fork/{TD_PATH}", Path("out", TD_PATH).read_text()))
    write("fork/cmake/Modules/LLVMVersion.cmake", "set(LLVM_VERSION_MAJOR 22)")
    monkeypatch.chdir("fork")
    commit_all(".")
    Path("build").symlink_to(llvm_bin(22).parent)


def test_the_tutorial(fork):
    write(RECORDS, llvm_file(22, "include/llvm/IR/IntrinsicsNVVM.td").read_text())
    write(INSTRUCTIONS, (ROOT / "tests/data/back-end.td").read_text())
    commit_all(".")
    page = (ROOT / "docs/tutorial.md").read_text()
    done = shell("set -e\n" + "".join(re.findall(r"(?s)```sh\n(.*?)```", page)))
    assert done.status == 0, done.out[-3000:] + done.err
    report, ending = re.findall(r"(?s)```(?:markdown|text)\n(.*?)```", page)
    assert report in done.out and done.out.endswith(ending)
    (record,) = re.findall(r"(?s)```diff\n(.*?)```", page)
    assert record in next(Path("../patches").iterdir()).read_text()
    assert "861 entries" in done.out and "audit has findings" in done.out
    assert "ptx60" in rows(TD_PATH)["__nvvm_vote_ballot"].features


@pytest.mark.parametrize("builder", ["make", "cmake"])
def test_make_check_in_a_fork(fork, builder):
    names = "__nvvm_(prmt|memset)"
    write("small.yaml", f"format: 1\nremove: [{{unless: {names}}}]")
    nvptxgen("generate", "--overlay", "small.yaml", "-o", "../small")
    shutil.copy(Path("../small", TD_PATH), TD_PATH)
    write(
        "nvptxgen.toml",
        'format = 1\noverlays = ["small.yaml"]\nbuild = "build"\nbaseline = "known.json"',
    )
    nvptxgen("import", ".", "-o", "../unused.yaml")
    if builder == "make":
        write("Makefile", f"include {RULES / 'nvptxgen.mk'}")
        command = "make check"
    else:
        write("clang/CMakeLists.txt", f"""cmake_minimum_required(VERSION 3.20)
project(clang NONE)
add_executable(clang IMPORTED)
set_target_properties(clang PROPERTIES IMPORTED_LOCATION "{llvm_bin(22) / "clang"}")
add_custom_target(libclang COMMAND touch libclang-was-built)
include("{RULES / "nvptxgen.cmake"}")""")  # fmt: skip
        command = f"{program('cmake')} -S clang -B ../b -DNVPTXGEN_AUDIT_FLAGS='-j 2 --timeout 30' && cmake --build ../b --target check-nvptxgen"
    write("known.json", '{"format": 1, "findings": []}')
    done = shell(command)
    assert done.status != 0 and "Never lowered (1)" in done.out, done.out + done.err
    assert nvptxgen("audit", "--write-baseline", "known.json").status == 0
    assert shell(command).status == 0
    assert Path("../b/libclang-was-built").exists() == (builder == "cmake")
    write(
        "small.yaml",
        Path("small.yaml").read_text() + "\noverride: [{match: __nvvm_prmt, attributes: const}]",
    )
    done = shell(command)
    assert done.status != 0 and "stale:" in done.out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "format = 1\noverlay = []",
            "nvptxgen.toml:2:1: error: unknown key 'overlay'; did you mean 'overlays'?",
        ),
        ("format = 1\nbuild = build", "nvptxgen.toml:2:9: error: Invalid value"),
        ('overlays = "a.yaml"', "takes a list of file names"),
        ("format = 2", "reads format 1"),
    ],
)
def test_a_bad_config(text, message):
    write("nvptxgen.toml", text)
    done = nvptxgen("list")
    assert done.status == 2 and message in done.err


def test_the_config_names_the_release_and_is_found_from_below(monkeypatch):
    write("nvptxgen.toml", "\ufeffformat = 1\r\nllvm = 9\r\n")
    monkeypatch.chdir(write("a/b/file", "").parent)
    assert len(nvptxgen("list").out.splitlines()) == 514
    assert len(nvptxgen("list", "--llvm", 14).out.splitlines()) == 585
