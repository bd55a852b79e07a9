"""Files as people really save them, and paths as they really name them."""

import os
import shutil
from pathlib import Path

import pytest

from nvptxgen.emit.table.builtins import DEF_PATH, TD_PATH
from support import (
    COMMAND,
    ROOT,
    execute,
    llvm_bin,
    nvptxgen,
    overlay,
    rows,
    snapshot,
    tools,
    write,
)

SAVINGS = {
    "bom": lambda text, comment: f"\ufeff{text}",
    "crlf": lambda text, comment: text.replace("\n", "\r\n"),
    "trailing spaces": lambda text, comment: text.replace("\n", "  \n"),
    "accents": lambda text, comment: f"{text}\n\n{comment} café, 日本語\n" if comment else text,
    "no final newline": lambda text, comment: text.rstrip("\n"),
}
saved = pytest.mark.parametrize("saving", SAVINGS)


def resave(path, saving, comment):
    Path(path).write_bytes(SAVINGS[saving](Path(path).read_text(), comment).encode())


@saved
def test_specs_and_overlays(spec, saving):
    for path in spec.path.rglob("*.yaml"):
        resave(path, saving, "#")
    assert nvptxgen("generate", "--spec", spec.path).status == 0
    assert snapshot("out") == snapshot(ROOT / "out")
    assert (
        len(nvptxgen("list", "--spec", spec.path, "--overlay=mma-sync", "--format=json").json)
        == 1170
    )


@saved
@pytest.mark.parametrize("table", [DEF_PATH, TD_PATH])
def test_tables(table, saving):
    copy = shutil.copy(ROOT / "out" / table, ".")
    resave(copy, saving, "//")
    assert rows(copy) == rows(ROOT / "out" / table)


@saved
def test_baselines_and_config(saving):
    tools()
    audit = ("audit", "__nvvm_memset", "--llvm-bin", llvm_bin(22))
    assert nvptxgen(*audit, "--write-baseline=known.json").status == 0
    assert "never-lowered" in Path("known.json").read_text()
    resave("known.json", saving, "")
    resave(write("nvptxgen.toml", 'format = 1\nbaseline = "known.json"\n'), saving, "#")
    assert nvptxgen(*audit).status == 0


@pytest.mark.parametrize("gate", ["[SM_80, PTX70]", "[sm80, 7.0]", "[80, 70]", "[ptx70, sm_80]"])
def test_spellings_of_a_gate(gate):
    added = overlay(f"builtins: [{{builtin: __x, needs: {gate}}}]")
    assert (
        nvptxgen("show", "__x", "--overlay", added, "--format=json").json[0]["table_gate"]
        == "sm_80+ with ptx70+"
    )


def test_spaces_and_accents_in_paths_under_the_c_locale(spec):
    tools()
    folder = Path("mon dépôt $HOME").absolute()
    shutil.copytree(spec.path, folder / "spéc")
    shutil.copytree(ROOT / "tests/data/trees/monorepo", folder / "arbre à moi")
    (folder / "mes outils").symlink_to(llvm_bin(22))
    overlay("override: [{match: __nvvm_fns, why: déjà vu}]", folder / "à côté.yaml")
    plain = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "TMPDIR": str(folder)}

    def run(*arguments):
        done = execute(*COMMAND, *arguments, cwd=folder, env=os.environ | plain, encoding="utf-8")
        assert done.status == 0, done.out + done.err
        return done.out

    model = ("--spec", "spéc", "--overlay", "à côté.yaml")
    assert "déjà vu" in run("show", "__nvvm_fns", *model)
    run("generate", *model, "-o", "résultat 1")
    assert "--overlay 'à côté.yaml'" in (folder / "résultat 1" / DEF_PATH).read_text()
    assert "0 failed" in run("check", "__nvvm_fns", *model, "--llvm-bin", "mes outils")
    run("import", "arbre à moi", "-o", "ma copie.yaml", "--llvm-bin", "mes outils")
    run("sync", "arbre à moi", "--check", "--overlay", "ma copie.yaml", "--llvm-bin", "mes outils")
