"""What users stored with any release opens whole.

tests/data/released/ holds what each release wrote, by tools/record_release.py.
"""

import json
import re
import shutil
from pathlib import Path

import pytest

import nvptxgen as api
from forks import NEW_GATE, Fork, in_tree
from nvptxgen.fork.tree import Tree
from record_release import table_digest
from releases import COMMITS
from serving import service
from support import RELEASED, nvptxgen, overlay, rows, snapshot, write

each_release = pytest.mark.parametrize("release", COMMITS)


def recorded(release, name):
    return (RELEASED / release / name).read_text().splitlines()


@each_release
def test_its_spec_folder_gives_the_same_tables(release):
    for option, digest in map(str.split, recorded(release, "tables.txt")):
        listing = nvptxgen("list", "--spec", RELEASED / release / "spec", option, "--format=json")
        assert table_digest(listing.json) == digest, option


@each_release
def test_its_shipped_overlays_expose_the_same_builtins_in_todays_spec(release):
    spec = RELEASED / release / "spec"
    for path in spec.glob("overlays/*"):
        then, now = (api.load(folder, overlays=[path]).table() for folder in (spec, None))
        assert {(r.name, r.type) for r in then} - {(r.name, r.type) for r in now} == set()


@pytest.mark.quick
def test_the_overlays_that_fix_and_draft_wrote_still_open():
    folder = RELEASED / "third/overlays"
    model = api.load(overlays=[folder / f"{name}.yaml" for name in ("fixes", "lacking", "drafted")])
    fns, elect = (model.select([name])[0] for name in ("__nvvm_fns", "__nvvm_elect_sync"))
    assert fns.row.features.startswith("(sm_30|")
    assert elect.is_observed and elect.variants[0].opcode == "elect.sync"


@each_release
def test_its_output_folder_is_taken_over(release):
    shutil.copytree(RELEASED / release / "out", "out")
    few = ("--overlay", RELEASED / "inputs/few.yaml")
    assert nvptxgen("generate", *few).status == nvptxgen("generate", "--check", *few).status == 0


@each_release
def test_its_config_overlays_lock_and_regions_go_on_working(release, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED / release / "synced", "tree"))
    table = next(Path().rglob("BuiltinsNVPTX.def"))
    before, stored = rows(table), [Path(n).read_text() for n in ("fork.yaml", "change.yaml")]
    done = nvptxgen("sync")
    assert done.status == 0 and rows(table) == before, done.err
    assert stored == [Path(name).read_text() for name in ("fork.yaml", "change.yaml")]
    settled = snapshot(".")
    assert nvptxgen("sync", "--check").status == 0 and snapshot(".") == settled
    overlay(NEW_GATE, "change.yaml")
    assert nvptxgen("sync").status == 0 and before.keys() - rows(table) == {"__nvvm_mul24_i"}


@pytest.mark.parametrize(("release", "lock_format"), [("second", 2), ("third", 3)])
def test_a_tree_that_it_adopted_stays_adopted(release, lock_format):
    shutil.copytree(RELEASED / release / "adopted", "tree")
    fork = Fork(Tree.at(Path("tree")))
    assert json.loads(fork.tree.record.read_text())["format"] == lock_format
    before, lowering = service(fork.tree.codegen), next(Path("tree").rglob("*Lowering.inc"))
    done = in_tree("sync")
    assert done.status == in_tree("sync", "--check").status == 0, done.err
    assert "kept the generated" not in done.out and "return lower" in lowering.read_text()
    assert len(before.served) == 7 and service(fork.tree.codegen) == before
    write("tree/wmma.yaml", "format: 1")
    assert in_tree("sync").status == 0 and len(service(fork.tree.codegen).served) == 4
    assert json.loads(fork.tree.record.read_text())["adopted"]


def test_a_marker_of_format_1_that_clang_format_has_wrapped_is_read():
    shutil.copytree(RELEASED / "second/adopted", "tree")
    table = Tree.at(Path("tree")).table
    before = rows(table)
    wrapped, count = re.subn(
        r"\(format 1, checksum ", "(format 1, checksum\n// ", table.read_text()
    )
    assert count and write(table, wrapped)
    assert in_tree("sync").status == 0 and rows(table) == before
