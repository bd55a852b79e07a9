"""Finds a tree's base, which is the release whose table and intrinsics the tree holds.

The tree's version number is a poor guide. LLVM raises it on the day that a release branches off, so
for half a year it is the number of a release that does not exist yet. The tree's files are
therefore compared with each known release. The number only breaks a tie, or stands in when no
release is close.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from nvptxgen.fork.record import Record
from nvptxgen.fork.tree import Tree
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.schema import Document
from nvptxgen.loader.selection import BUILTINS
from nvptxgen.loader.vocabulary import integer
from nvptxgen.model.builtin import TableRow
from nvptxgen.model.chains import FoldedTable
from nvptxgen.model.errors import ToolAbsent
from nvptxgen.model.intrinsic import Intrinsics
from nvptxgen.model.targets import parse_version
from nvptxgen.toolchain.cache import cached
from nvptxgen.toolchain.tables import Table
from nvptxgen.toolchain.tools import Tools


class Outline(NamedTuple):
    """What a release can be recognised by."""

    table: FoldedTable
    is_tablegen: bool
    intrinsics: Mapping[str, str]
    """For each builtin, one intrinsic that it calls."""


def outline(folder: SpecFolder, release: int) -> Outline:
    """The outline of a release. It is cached, since loading every release is slow."""

    def loaded() -> bytes:
        model = folder.model(release, (), BUILTINS)
        table = FoldedTable.of(model.table())
        lowered = (b for b in model.builtins if b.is_direct or b.needs_codegen)
        called = {b.name: b.variants[0].intrinsic for b in lowered if b.variants[0].intrinsic}
        chain, rows = list(map(str, table.chain)), list(table.rows.values())
        return json.dumps([chain, rows, model.release.style.tablegen, called]).encode()

    chain, rows, *rest = json.loads(cached((release, folder.digest), ".outline", loaded))
    table = FoldedTable(frozenset(map(parse_version, chain)), {r[0]: TableRow(*r) for r in rows})
    return Outline(table, *rest)


def table_distance(ours: FoldedTable, theirs: FoldedTable) -> int:
    rows = {row.name for row in set(ours.rows.values()) ^ set(theirs.rows.values())}
    return len(rows) + len(ours.chain ^ theirs.chain)


def nearest_release(folder: SpecFolder, table: Table | FoldedTable) -> int:
    """The release whose table is nearest to this one, or the newest of several."""
    theirs = FoldedTable.of(table.rows.values()) if isinstance(table, Table) else table
    return min(
        folder.releases, key=lambda n: (table_distance(outline(folder, n).table, theirs), -n)
    )


def named_release(overlays: Iterable[Document]) -> int | None:
    return max(
        (integer(overlay.llvm, 1, 999) for overlay in overlays if overlay.llvm), default=None
    )


@dataclass(frozen=True)
class BaseFinder:
    folder: SpecFolder
    tree: Tree
    table: Table
    tools: Tools

    @cached_property
    def _folded(self) -> FoldedTable:
        return FoldedTable.of(self.table.rows.values())

    @cached_property
    def _intrinsics(self) -> Intrinsics | None:
        try:
            return self.tree.intrinsics(self.tools)
        except ToolAbsent:
            return None

    @cached_property
    def _outlines(self) -> dict[int, Outline]:
        return {number: outline(self.folder, number) for number in self.folder.releases}

    def base(self, record: Record | None, named: int | None = None) -> int:
        """The tree's base, which is the lock's release until a newer upstream is merged.

        `named` is the release that the user chose. It counts only if the lock names no release, and
        the tree's version number does not contradict it.
        """
        version = self.tree.release()
        if record and record.release:
            return record.release if self._has_stayed(record, version) else self.held(version)
        if named and version in (None, named):
            return named
        return self.held(version)

    def _has_stayed(self, record: Record, version: int | None) -> bool:
        """Whether the tree still holds the lock's release.

        A fork's own changes may bring its table nearer to another release. That alone does not mean
        that the tree has moved to that release.
        """
        if version not in (None, record.version):
            return False
        if record.table == self._folded:
            return True
        return self._nearest(record.table, version) == self._nearest(self._folded, version)

    def held(self, version: int | None) -> int:
        """The release that the tree's files are nearest to."""
        if version in self.folder.releases:
            assert version
            claimed = outline(self.folder, version)
            if claimed.table == self._folded and not self._missing_intrinsics(claimed):
                return version
        nearest = self._nearest(self._folded, version, by_intrinsics=True)
        return nearest or version or nearest_release(self.folder, self._folded)

    def recorded(self, record: Record) -> int:
        """The release that a lock records.

        It is inferred for a lock of format 1, which has none.
        """
        if record.release:
            return record.release
        version = self.tree.release()
        if record.table == self._folded or (
            nearest_release(self.folder, record.table) == nearest_release(self.folder, self._folded)
        ):
            return self.held(version)
        return nearest_release(self.folder, record.table)

    def _nearest(
        self, table: FoldedTable, version: int | None, *, by_intrinsics: bool = False
    ) -> int | None:
        """The release nearest to a table, or None if the table lacks half of that release."""
        is_tablegen = self.tree.table.suffix == ".td"

        def distance(number: int) -> tuple[bool, int, int]:
            theirs = self._outlines[number]
            differences = table_distance(theirs.table, table)
            if by_intrinsics:
                differences += self._missing_intrinsics(theirs)
            is_other_form = by_intrinsics and theirs.is_tablegen != is_tablegen
            return is_other_form, differences, abs(number - version) if version else -number

        number = min(self._outlines, key=distance)
        names = self._outlines[number].table.rows.keys()
        return number if 2 * len(names & table.rows.keys()) > len(names) else None

    def _missing_intrinsics(self, release: Outline) -> int:
        if self._intrinsics is None:
            return 0
        called = (release.intrinsics.get(name) for name in self.table.rows)
        return sum(name not in self._intrinsics for name in called if name)
