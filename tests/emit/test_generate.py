import os
import shutil
import sys
from pathlib import Path

import pytest

from nvptxgen.emit.table.builtins import DEF_PATH
from support import COMMAND, ROOT, commit_all, execute, nvptxgen, snapshot, succeed, write

TABLE = Path("out", DEF_PATH)


def differing(*folders):
    first, second = (set(snapshot(folder).items()) for folder in folders)
    return {name for name, _ in first ^ second}


def test_committed_output_is_current_and_small():
    done = nvptxgen("generate", "--check", "-o", ROOT / "out")
    assert done.status == 0, done.out
    assert sum(map(len, snapshot(ROOT / "out").values())) < 1_700_000


def test_output_needs_no_compiler_and_ignores_the_hash_seed():
    for seed in "12":
        environment = os.environ | {"PATH": "", "PYTHONHASHSEED": seed}
        succeed(*COMMAND, "generate", "-o", seed, env=environment)
        assert not differing(seed, ROOT / "out")


def test_every_file_names_its_command():
    nvptxgen("generate", "--llvm", 19, "--fix-gates")
    for name, data in snapshot("out").items():
        assert b"nvptxgen generate --fix-gates --llvm 19" in data[:800], name
        assert b"SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception" in data[:800], name


def test_unchanged_files_are_not_touched():
    nvptxgen("generate")
    files = [path for path in Path("out").rglob("*") if path.is_file()]
    for path in files:
        os.utime(path, (0, 0))
    TABLE.unlink()
    assert "1 written" in nvptxgen("generate").out
    assert [path for path in files if path.stat().st_mtime] == [TABLE]


@pytest.mark.parametrize(
    ("problem", "damage"),
    [
        ("stale", lambda: write(TABLE, TABLE.read_text() + "\n")),
        ("missing", TABLE.unlink),
        ("stray", lambda: write("out/notes.txt", "mine")),
    ],
)
def test_check_reports_and_writes_nothing(problem, damage):
    nvptxgen("generate")
    damage()
    before = snapshot("out")
    done = nvptxgen("generate", "--check")
    assert (done.status, done.out.partition(":")[0]) == (1, problem)
    assert snapshot("out") == before


def test_outdated_outputs_are_removed_and_other_files_kept():
    nvptxgen("generate")
    mine = write("out/clang/notes.txt", "mine")
    nvptxgen("generate", "--llvm", 9)
    assert mine.exists() and not list(Path("out").rglob("BuiltinsNVPTX.td"))


def test_a_source_tree_is_never_overwritten():
    write("tree/clang/CMakeLists.txt", "")
    table = write(f"tree/{DEF_PATH}", "theirs")
    assert nvptxgen("generate", "-o", "tree").status == 2
    assert table.read_text() == "theirs"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(source, clang):
    ignored = shutil.ignore_patterns("__pycache__", "*.egg-info")
    for name in ("generator", "spec", "templates"):
        shutil.copytree(ROOT / name, f"project/{name}", ignore=ignored)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, "project")
    pip = (sys.executable, "-m", "pip", "-q")
    if source == "wheel":
        succeed(*pip, "wheel", "--no-deps", "./project")
        package = next(Path().glob("*.whl"))
    else:
        commit_all("project")
        package = f"git+{Path('project').absolute().as_uri()}"
    succeed(*pip, "install", "--no-deps", "--target", "site", package)
    shutil.rmtree("project")
    assert {path.name.partition("-")[0] for path in Path("site").iterdir()} == {"bin", "nvptxgen"}
    # -S keeps the checkout's editable install out of sight.
    path = os.pathsep.join(["site", *(p for p in sys.path if p.endswith("site-packages"))])
    installed, environment = (sys.executable, "-S", "site/bin/nvptxgen"), {"PYTHONPATH": path}
    succeed(*installed, "generate", env=environment)
    assert not differing("out", ROOT / "out")
    done = execute(*installed, "check", "__dmma*", "--clang", clang, env=environment)
    assert done.status == 0, done.out + done.err
