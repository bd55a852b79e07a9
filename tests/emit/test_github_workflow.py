"""The generated GitHub workflow passes actionlint, and its commands do what its steps say."""

import os
import sys
from pathlib import Path

import pytest
import yaml

import install_llvm
from forks import NEW_GATE, commit, small_tree
from support import ROOT, commit_all, execute, git, need, nvptxgen, overlay, succeed, write

WORKFLOW = ROOT / "out/clang/utils/nvptxgen/nvptxgen.yml"
STEPS = yaml.safe_load(WORKFLOW.read_text())["jobs"]["review"]["steps"]
INSTALL, GATE, REPORT = STEPS[-3:]


def run(step, tools=Path(sys.executable).parent, **variables):
    """Runs a step as GitHub runs a step of bash, with `tools` first on PATH."""
    names = ("GITHUB_PATH", "GITHUB_STEP_SUMMARY", "RUNNER_TEMP")
    files = {name: str(Path("..", name).resolve()) for name in names}
    path = {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    environment = os.environ | files | path | variables
    return execute("bash", "-eo", "pipefail", "-c", step["run"], env=environment)


def test_it_passes_actionlint():
    linter = Path(need(install_llvm.actionlint(), "actionlint"))
    succeed(linter, "-shellcheck", linter.with_name("shellcheck"), WORKFLOW)
    assert not any("${{" in step.get("run", "") for step in STEPS)


@pytest.mark.parametrize(
    ("source", "installed"),
    [
        ("", None),
        ("nvptxgen", None),
        ("https://git.invalid/nvptxgen.git@v1", "git+https://git.invalid/nvptxgen.git@v1"),
        ("git+ssh://git@git.invalid/nvptxgen", "git+ssh://git@git.invalid/nvptxgen"),
        ("a copy", "{}/a copy"),
    ],
)
def test_it_installs_only_from_where_it_is_told(source, installed, monkeypatch):
    """Python and pip are scripts that print their arguments, since a test has no network."""
    monkeypatch.chdir(write("tree/a copy/pyproject.toml", "").parents[1])
    for name in ("../bin/python3", "../RUNNER_TEMP/nvptxgen/bin/pip"):
        write(name, '#!/bin/sh\nprintf "%s\\n" "$@"').chmod(0o755)
    done = run(INSTALL, Path("../bin").resolve(), NVPTXGEN_SOURCE=source)
    if installed:
        assert (done.status, done.out.splitlines()[-1]) == (0, installed.format(Path.cwd()))
    else:
        assert done.status == 1 and done.out.startswith("::error::Set the repository variable")


def test_the_report_is_written_when_the_gate_fails(monkeypatch):
    small_tree(19)
    monkeypatch.chdir("tree")
    write("nvptxgen.toml", 'format = 1\nspec = "spec"\noverlays = ["mine.yaml"]')
    overlay("llvm: 19", "mine.yaml")
    assert nvptxgen("sync").status == 0
    commit_all(".")
    assert run(GATE).status == 0
    git("checkout", "-b", "topic")
    overlay(f"llvm: 19\n{NEW_GATE}", "mine.yaml")
    commit(".")
    commit(".")
    git("checkout", "-")
    git("merge", "--no-ff", "--no-edit", "topic")
    assert run(GATE).status == 1
    assert "!cancelled()" in REPORT["if"] and run(REPORT).status == 0
    summary = Path("../GITHUB_STEP_SUMMARY").read_text()
    assert summary.startswith("### NVPTX builtins") and "`__nvvm_fns`" in summary
