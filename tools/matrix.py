"""Checks each release of the spec against that release's real builtin table and compiler.

Prints the table of docs/testing.md.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from install_llvm import install, shipped_table
from nvptxgen.emit.table.builtins import table_files
from nvptxgen.loader.load import SpecFolder, load, read_document, says_anything
from nvptxgen.toolchain.tables import TableReader
from nvptxgen.toolchain.tools import Tools


def equal_tables(release: int) -> dict[str, bool]:
    """For each generated table, whether every row equals the shipped table's row."""
    model = load(llvm=release)
    reader = TableReader(Tools(), model.attributes)
    shipped = shipped_table(release)
    if not shipped:
        return {}
    rows = reader.read(shipped).rows
    with tempfile.TemporaryDirectory() as folder:
        return {
            Path(name).suffix: reader.read(Path(folder, name), text).rows == rows
            for name, text in table_files(model, "").items()
        }


def nvptxgen(*arguments: str | Path) -> str:
    command = [sys.executable, "-m", "nvptxgen", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout


def equals_binary(release: int, folder: Path) -> bool:
    """Whether the spec has the names, prototypes and gates of a clang that ships no table."""
    with tempfile.TemporaryDirectory() as scratch:
        overlay = Path(scratch, "overlay.yaml")
        nvptxgen("import", folder / "clang", "-o", overlay, f"--llvm={release}")
        return overlay.exists() and not says_anything(read_document(overlay))


def main() -> int:
    columns = "Builtins | Equal as shipped | Suites | Passed | Known defects | Skipped | Failed"
    print(f"| clang | {columns} |\n|---|--:|---|---|--:|--:|--:|--:|")
    clean = True
    for release in sorted(SpecFolder().releases):
        folder = install(release, for_tests=True)
        tables = equal_tables(release) or {"clang": equals_binary(release, folder)}
        suites = ["clang", "meaning", "llvm"]
        options = [f"--llvm-bin={folder}", *(f"--suite={suite}" for suite in suites)]
        report = json.loads(nvptxgen("check", "--format=json", *options))
        counts = report["summary"]
        cells = [
            report["toolchain"].removeprefix("clang "),
            len(load(llvm=release).builtins),
            ", ".join(f"`{form}`" if equal else f"NOT `{form}`" for form, equal in tables.items()),
            ", ".join(suites),
            *(counts[status] for status in ("passed", "known-defect", "skipped")),
            len(report["failures"]),
        ]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
        clean &= report["ok"] and all(tables.values())
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main())
