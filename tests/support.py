"""What the tests share: running the command, and finding real tools."""

import contextlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

import install_llvm
from nvptxgen.cli.main import main
from nvptxgen.loader.load import SpecFolder
from nvptxgen.model.errors import UserError
from nvptxgen.model.header_function import HEADER_NAME
from nvptxgen.toolchain.sdk import Sdk
from nvptxgen.toolchain.tables import TableReader
from nvptxgen.toolchain.tools import Tools

ROOT = Path(__file__).resolve().parent.parent
RELEASED = ROOT / "tests/data/released"
CI_RELEASES = (14, 16, 19, 22)
NEWEST_OR_IN_THE_MATRIX = (*(pytest.param(r, marks=pytest.mark.matrix) for r in (14, 16, 19)), 22)
SCRIPTS = Path(sys.executable).parent
"""The folder of the `nvptxgen` that a shell script finds."""
COMMAND = (sys.executable, "-m", "nvptxgen")


def need(thing, what):
    """Skip without a tool, except in CI, whose set-up installs them all."""
    if not thing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return thing


def llvm_bin(release):
    return need(install_llvm.bin_folder(release), f"LLVM {release}")


def llvm_file(release, *names):
    """A file of an LLVM installation, by its path under the prefix."""
    paths = (llvm_bin(release).parent / name for name in names)
    return need(next(filter(Path.exists, paths), None), f"{names[0]} of LLVM {release}")


def shipped_table(release):
    return need(install_llvm.shipped_table(release), f"the builtin table of clang {release}")


def program(name):
    return need(shutil.which(name), name)


def tools(release=22):
    found = Tools(llvm_bin=llvm_bin(release), timeout=20)
    need(found.assemblers, "ptxas")
    return found


def cuda_sdk():
    try:
        return Sdk.find(None)
    except UserError:
        return need(None, "a CUDA SDK")


def stock_header(release):
    return llvm_file(release, f"lib/clang/{release}/include/{HEADER_NAME}")


def rows(path):
    """The four strings of each builtin in a table of any form."""
    if Path(path).suffix == ".td":
        llvm_file(22, "bin/clang-tblgen")
    reader = TableReader(Tools(llvm_bin=llvm_bin(22)), SpecFolder().attributes())
    return reader.read(Path(path)).rows


def compile_with_llvm(source, *flags):
    """A program built against the installed headers and library of LLVM 22."""
    llvm_file(22, "include/clang/Basic/TargetBuiltins.h")
    config = llvm_file(22, "bin/llvm-config")
    include, library, *libraries = succeed(config, "--includedir", "--libdir", "--libs").split()
    succeed(
        *(config.with_name("clang++"), "-std=c++17", "-Wall", "-Werror", "-isystem", include),
        *(*flags, source, f"-L{library}", f"-Wl,-rpath,{library}", *libraries),
    )
    return "./a.out"


def git(*arguments):
    return succeed(program("git"), "-c", "user.name=t", "-c", "user.email=t@t.invalid", *arguments)


def commit_all(folder):
    for step in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git("-C", folder, *step)


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)


def nvptxgen(*arguments):
    """Run the command in this process."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    return Run(status, out.getvalue(), err.getvalue())


def execute(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    return Run(done.returncode, done.stdout, done.stderr)


def succeed(*command, **options):
    done = execute(*command, **options)
    assert done.status == 0, done.out + done.err
    return done.out


def shell(script):
    """Run a command that nvptxgen printed, as a user would paste it."""
    path = os.pathsep.join(map(str, (SCRIPTS, Path(sys.executable).parent, os.environ["PATH"])))
    environment = os.environ | {"PATH": path, "LLVM_DISABLE_SYMBOLIZATION": "1"}
    return execute("sh", input=script, env=environment)


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def overlay(text, name="overlay.yaml"):
    return write(name, f"format: 1\n{text}")


def snapshot(folder):
    files = (
        path for path in Path(folder).rglob("*") if path.is_file() and ".git" not in path.parts
    )
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@dataclass
class Spec:
    path: Path

    def edit(self, name, old, new):
        """Replace the first `old`, and return its line."""
        text = (self.path / name).read_text()
        assert old in text
        write(self.path / name, text.replace(old, new, 1))
        return text.count("\n", 0, text.index(old)) + 1


def wrapper(real, *, source="", output="", errors="", before=""):
    """A script that runs a real compiler, with sed programs applied to what goes in and out."""
    script = f"""#!/bin/bash
set -o pipefail
input=$(cat)
{before}
exec 3>&1
{{ sed -E '{source}' <<<"$input" | '{real}' "$@" | sed -E '{output}' >&3; }} 2>&1 | sed -E '{errors}' >&2
"""
    path = write(Path.cwd() / f"wrapped-{Path(real).name}", script)
    path.chmod(0o755)
    return path


def run_lit(folder, release, **substitutions):
    """Run real lit on a folder, with LLVM's own tools on its PATH."""
    own = release if release in CI_RELEASES else CI_RELEASES[-1]
    filecheck = llvm_file(own, "bin/FileCheck", "libexec/llvm/FileCheck")
    path = [str(Path(folder, "bin").absolute()), str(llvm_bin(release)), str(filecheck.parent)]
    pairs = {"clang_cc1": f"{llvm_bin(release) / 'clang'} -cc1", **substitutions}
    write(
        Path(folder, "lit.cfg.py"),
        f"""import os, lit.formats
config.name = "generated"
config.test_format = lit.formats.ShTest()
config.suffixes = [".cu", ".ll", ".mlir"]
config.environment["PATH"] = os.pathsep.join([*{path!r}, os.environ["PATH"]])
config.substitutions += {[(f"%{name}", value) for name, value in pairs.items()]!r}
config.available_features.add("nvptx-registered-target")
""",
    )
    return execute(Path(sys.executable).with_name("lit"), "-v", "-j2", folder)


def assert_all_pass(done, folder):
    tests = [p for p in Path(folder).rglob("*") if p.suffix in (".cu", ".ll", ".mlir")]
    assert done.status == 0, done.out[-3000:]
    assert f"Passed: {sum('Output' not in path.parts for path in tests)} " in done.out


def spelt_out(value):
    """All that a part of a model says, without where it was said or where it lies in memory."""
    return re.sub(r"Location\(.*?\)| at 0x\w+", "", repr(value))
