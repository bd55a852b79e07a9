"""Records the files that a release of nvptxgen writes, for the compatibility tests.

python tools/record_release.py third

This writes tests/data/released/third/. The tests in tests/project/ check that the current code can
still read those files.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from contextlib import chdir
from hashlib import sha256
from pathlib import Path

from install_llvm import install
from releases import ROOT, unpack

DATA = ROOT / "tests/data"
INPUTS = DATA / "released/inputs"
TABLE_RELEASES = (9, 14, 19, 22)
AUDITED = ("__nvvm_atom_cta_max_gen_ui", "__nvvm_read_ptx_sreg_smid")
FIXED = (*AUDITED, "__nvvm_fns", "__nvvm_mapa_shared_cluster", "__hmma_m16n16k16_ld_a")
DRAFTED = ("__nvvm_elect_sync", "__nvvm_bmsk_*", "__nvvm_setmaxnreg_*")


def table_digest(listing: Iterable[dict[str, str]]) -> str:
    """A digest of each builtin's name, type, attributes and features in `list --format=json`."""
    rows = sorted((b["name"], b["type"], b["attributes"], b["features"]) for b in listing)
    return sha256(json.dumps(rows).encode()).hexdigest()


class Recorder:
    def __init__(self, release: str, scratch: Path) -> None:
        self.package = unpack(release, scratch / "release")
        self.record = DATA / "released" / release
        self.llvm_bin = install(22, for_tests=True)

    def python(self, *arguments: str | Path) -> str:
        environment = os.environ | {"PYTHONPATH": str(self.package)}
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode > 1 or "Traceback" in done.stderr:
            sys.exit(f"{arguments} failed: {done.stderr}")
        return done.stdout

    def nvptxgen(self, *arguments: str | Path) -> str:
        return self.python("-m", "nvptxgen", *arguments)

    def keep(self, name: str, lines: Iterable[str]) -> None:
        (self.record / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")

    def spec(self) -> None:
        unread = shutil.ignore_patterns("*.py", "__pycache__", "schema.json")
        shutil.copytree(self.package / "nvptxgen/spec", self.record / "spec", ignore=unread)
        options = [f"--llvm={number}" for number in TABLE_RELEASES]
        options += (f"--overlay={p.stem}" for p in sorted(self.record.glob("spec/overlays/*")))
        digests = []
        for option in options:
            listing = json.loads(self.nvptxgen("list", option, "--format=json"))
            digests.append(f"{option} {table_digest(listing)}")
        self.keep("tables.txt", digests)

    def output_folder(self) -> None:
        self.nvptxgen("generate", "--overlay", INPUTS / "few.yaml", "-o", self.record / "out")

    def baseline(self) -> None:
        path = self.record / "baseline.json"
        self.nvptxgen("audit", *AUDITED, "--llvm-bin", self.llvm_bin, "--write-baseline", path)

    def written_overlays(self) -> None:
        """Records the overlays that `fix` and `draft` write. Those of `import` are in the trees."""
        folder, tools = self.record / "overlays", ("--llvm-bin", self.llvm_bin)
        folder.mkdir()
        self.nvptxgen("fix", *FIXED, "--breaking", *tools, "-o", folder / "fixes.yaml")
        lacking = Path("lacking.yaml")
        lacking.write_text(f"format: 1\nremove: [{', '.join(DRAFTED)}]\n", encoding="utf-8")
        self.nvptxgen(
            "draft", *DRAFTED, "--overlay", lacking, *tools, "-o", folder / "drafted.yaml"
        )
        shutil.copy(lacking, folder)

    def synced_tree(self) -> None:
        with chdir(shutil.copytree(DATA / "trees/standalone", self.record / "synced")):
            self._import("change.yaml")
            self.nvptxgen("sync")

    def adopted_tree(self) -> None:
        tree = shutil.copytree(DATA / "trees/monorepo", self.record / "adopted")
        codegen = tree / "clang/lib/CodeGen/TargetBuiltins/NVPTX.cpp"
        codegen.parent.mkdir(parents=True)
        shutil.copy(DATA / "trees/standalone/lib/CodeGen/CGBuiltin.cpp", codegen)
        # A release whose `--adopt` uses fingerprints must be told that this test tree's code is
        # stock.
        if (tool := self.package.parent / "tools/fingerprints.py").exists():
            stock = self.package / "nvptxgen/spec/stock/21.txt"
            stock.write_text(self.python(tool, tree), encoding="utf-8")
        with chdir(tree):
            self._import("wmma.yaml")
            self.nvptxgen("sync", "--adopt", "--llvm-bin", self.llvm_bin)

    def _import(self, overlay: str) -> None:
        self.nvptxgen("import", ".", "-o", "fork.yaml", "--llvm-bin", self.llvm_bin)
        shutil.copy(INPUTS / overlay, overlay)
        config = f'format = 1\noverlays = ["fork.yaml", "{overlay}"]\n'
        Path("nvptxgen.toml").write_text(config, encoding="utf-8")


def main(release: str) -> None:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        recorder = Recorder(release, Path(scratch))
        recorder.record.mkdir()
        recorder.spec()
        recorder.output_folder()
        recorder.baseline()
        recorder.written_overlays()
        recorder.synced_tree()
        recorder.adopted_tree()


if __name__ == "__main__":
    main(sys.argv[1])
