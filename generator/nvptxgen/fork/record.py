"""Reads, writes and merges nvptxgen.lock.

The lock records the builtin table on which a tree and the model last agreed, and the code that
lowered each builtin then. `sync` uses it as the base of a three-way merge, to tell a hand edit of
the tree from a change to an overlay. Locks of every earlier format can be read.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from nvptxgen.files import display_path, read_json, read_text
from nvptxgen.fork.cxx.reading import Handler
from nvptxgen.loader.load import says_anything
from nvptxgen.loader.schema import Document
from nvptxgen.model.builtin import TableRow
from nvptxgen.model.chains import FoldedTable, in_order
from nvptxgen.model.errors import Location, UserError
from nvptxgen.model.targets import parse_version

FORMAT = 4
IMPORTED = "the overlay that import wrote"
"""The placeholder for an overlay's name in a lock of format 1, which records no names."""


@dataclass(frozen=True)
class CodeRecord:
    is_adopted: bool = False
    """Whether `sync --adopt` has replaced the release's hand-written cases by generated ones."""
    lowerings: Mapping[str, Handler] = field(default_factory=dict)
    cases: Mapping[str, str] = field(default_factory=dict)
    """The digest of each case that the model gave for CodeGen."""
    checks: Mapping[str, str] = field(default_factory=dict)
    """The digest of each case that the model gave for Sema."""
    origins: Mapping[str, int] = field(default_factory=dict)
    """For each builtin whose lowering is taken from another release than the base, that release."""
    helpers: frozenset[str] = frozenset()
    """The helpers that hand-written CodeGen and Sema used."""
    accepted: frozenset[str] = frozenset()
    """The builtins whose lowering reads more arguments than they have, as accepted by `import`."""
    bypassed: Mapping[str, str] = field(default_factory=dict)
    """The fingerprint of each function, shared with other targets, that adopted cases called.

    Generated cases do not call these functions, so a later edit to one does not affect NVPTX. The
    fingerprint lets `sync` report such an edit.
    """

    @property
    def columns(self) -> dict[str, Mapping[str, object]]:
        return {
            "lowering": self.lowerings,
            "case": self.cases,
            "check": self.checks,
            "llvm": self.origins,
        }

    @property
    def lines(self) -> list[str]:
        names = sorted({name for column in self.columns.values() for name in column})
        facts = ({key: col[n] for key, col in self.columns.items() if n in col} for n in names)
        return [f'"{name}": {json.dumps(each)}' for name, each in zip(names, facts, strict=True)]


@dataclass(frozen=True)
class Record:
    table: FoldedTable
    release: int | None = None
    """The base: the release whose code the tree holds."""
    overlays: tuple[str, ...] | None = ()
    """The file names of the overlays that described the table. None for a lock of format 1."""
    written: frozenset[str] = frozenset()
    """The builtins whose entry was the release's until `sync` changed or removed it."""
    version: int | None = None
    """The major version that the tree's own files stated, which may differ from `release`."""
    code: CodeRecord | None = None
    """The record of CodeGen and Sema, which formats 1 and 2 do not have."""
    header: str | None = None
    """The checksum of the CUDA header that adoption replaced.

    It is "" if that checksum is unknown, and None if the header is not adopted.
    """

    @staticmethod
    def empty() -> "Record":
        return Record(FoldedTable(frozenset(), {}))

    @property
    def text(self) -> str:
        """The lock's text, with one builtin to a line and the versions once, for small diffs."""
        code = self.code or CodeRecord()
        head = {
            "format": FORMAT,
            "llvm": self.release,
            "version": self.version,
            "overlays": self.overlays,
            "written": sorted(self.written),
            "adopted": code.is_adopted,
            "header": self.header,
            "helpers": sorted(code.helpers),
            "accepted": sorted(code.accepted),
            "bypassed": dict(sorted(code.bypassed.items())),
            "versions": list(map(str, in_order(self.table.chain))),
        }
        facts = "".join(f'"{key}": {json.dumps(value)},\n' for key, value in head.items())
        rows = ",\n".join(json.dumps(row) for _, row in sorted(self.table.rows.items()))
        handlers = ",\n".join(code.lines)
        return f'{{{facts}"builtins": [\n{rows}\n],\n"code": {{\n{handlers}\n}}}}\n'


def overlay_names(overlays: Iterable[Document]) -> tuple[str, ...]:
    """The file names of the overlays, leaving out the empty ones."""
    return tuple(Path(overlay.at.file).name for overlay in filter(says_anything, overlays))


def read_record(path: Path) -> Record | None:
    """A tree's lock, if it has one."""
    return parse_record(read_text(path), path) if path.exists() else None


def parse_record(text: str, path: Path) -> Record:
    data = read_json(path, FORMAT, "a record that nvptxgen wrote", text)
    try:
        rows = {row[0]: TableRow(*map(str, row)) for row in data["builtins"]}
        table = FoldedTable(frozenset(map(parse_version, data["versions"])), rows)
        if data["format"] == 1:
            return Record(table, overlays=None)
        release = int(data["llvm"])
        overlays, written = tuple(map(str, data["overlays"])), frozenset(map(str, data["written"]))
        if data["format"] == 2:
            return Record(table, release, overlays, written, version=release)
        version = None if data["version"] is None else int(data["version"])
        header = None if data.get("header") is None else str(data["header"])
        return Record(table, release, overlays, written, version, _code_record(data), header)
    except (KeyError, TypeError, ValueError, IndexError, AttributeError, UserError):
        cause = "the record is damaged; restore it from git, or import the tree again with --force"
        raise UserError(cause, Location(display_path(path), 1)) from None


def _code_record(data: Mapping[str, Any]) -> CodeRecord:
    def column(key: str) -> dict[str, Any]:
        return {name: facts[key] for name, facts in data["code"].items() if key in facts}

    return CodeRecord(
        is_adopted=bool(data["adopted"]),
        lowerings={name: Handler(word) for name, word in column("lowering").items()},
        cases={name: str(digest) for name, digest in column("case").items()},
        checks={name: str(digest) for name, digest in column("check").items()},
        origins={name: int(number) for name, number in column("llvm").items()},
        helpers=frozenset(map(str, data["helpers"])),
        accepted=frozenset(map(str, data.get("accepted", ()))),
        bypassed={name: str(each) for name, each in data.get("bypassed", {}).items()},
    )


def merged_records(
    ours: Record | None, base: Record | None, theirs: Record | None
) -> Record | None:
    """The three-way merge of two locks. Where both sides have changed one fact, ours is kept."""
    if not (ours and theirs):
        return ours or theirs
    base = base or Record.empty()
    if ours.code and theirs.code:
        base = replace(base, code=base.code or CodeRecord())
    merged: Record = _merged(ours, base, theirs)
    return merged


def _merged(ours: Any, base: Any, theirs: Any) -> Any:
    if base in (ours, theirs):
        return theirs if ours == base else ours
    if None in (ours, base, theirs):
        return theirs if ours is None else ours
    if isinstance(ours, Record | CodeRecord | FoldedTable):
        parts = ((getattr(side, f.name) for side in (ours, base, theirs)) for f in fields(ours))
        return type(ours)(*(_merged(*part) for part in parts))
    if isinstance(ours, Mapping):
        values = {k: _merged(ours.get(k), base.get(k), theirs.get(k)) for k in {**ours, **theirs}}
        return {key: value for key, value in values.items() if value is not None}
    if type(ours) in (frozenset, tuple):
        members = dict.fromkeys((*ours, *theirs))
        return type(ours)(m for m in members if m not in base or (m in ours and m in theirs))
    return ours
