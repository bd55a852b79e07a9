"""nvptxgen.lock: the table on which a tree and the model last agreed, and whose work it is."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from nvptxgen.files import display_path, read_json
from nvptxgen.loader.load import says_anything
from nvptxgen.loader.schema import Document
from nvptxgen.model.builtin import TableRow
from nvptxgen.model.chains import FoldedTable, in_order
from nvptxgen.model.errors import Location, UserError
from nvptxgen.model.targets import parse_version

FORMAT = 2
IMPORTED = "the overlay that import wrote"
"""Stands for its name, where a record of format 1 did not give it."""


@dataclass(frozen=True)
class Record:
    table: FoldedTable
    release: int | None = None
    overlays: tuple[str, ...] | None = ()
    """The file names of those that described the table. Format 1 says neither."""
    written: frozenset[str] = frozenset()
    """The builtins whose entry was the release's until `sync` changed or removed it."""

    @property
    def text(self) -> str:
        """One builtin to a line, and the versions once, so that its diffs are small."""
        head = {
            "format": FORMAT,
            "llvm": self.release,
            "overlays": self.overlays,
            "written": sorted(self.written),
            "versions": list(map(str, in_order(self.table.chain))),
        }
        facts = "".join(f'"{key}": {json.dumps(value)},\n' for key, value in head.items())
        rows = ",\n".join(json.dumps(row) for _, row in sorted(self.table.rows.items()))
        return f'{{{facts}"builtins": [\n{rows}\n]}}\n'


def overlay_names(overlays: Iterable[Document]) -> tuple[str, ...]:
    """Of those that say anything."""
    return tuple(Path(overlay.at.file).name for overlay in filter(says_anything, overlays))


def read_record(path: Path) -> Record:
    data = read_json(path, FORMAT, "a record that nvptxgen wrote")
    try:
        rows = {row[0]: TableRow(*map(str, row)) for row in data["builtins"]}
        table = FoldedTable(frozenset(map(parse_version, data["versions"])), rows)
        if data["format"] == 1:
            return Record(table, overlays=None)
        overlays, written = (map(str, data[key]) for key in ("overlays", "written"))
        return Record(table, int(data["llvm"]), tuple(overlays), frozenset(written))
    except (KeyError, TypeError, ValueError, IndexError, AttributeError, UserError):
        cause = "the record is damaged; restore it from git, or import the tree again with --force"
        raise UserError(cause, Location(display_path(path), 1)) from None
