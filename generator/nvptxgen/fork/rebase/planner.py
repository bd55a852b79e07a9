"""Detects that a tree has moved to another release, and plans restoring the fork's changes."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from nvptxgen.files import display_path
from nvptxgen.fork.base import BaseFinder
from nvptxgen.fork.cxx.stock import StockCode
from nvptxgen.fork.rebase.carry import Carrier
from nvptxgen.fork.rebase.dropped import OldTables, find_dropped
from nvptxgen.fork.record import Record, overlay_names
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.sync.plan import Sync
from nvptxgen.fork.sync.planner import Planner, Rebase
from nvptxgen.fork.tree import TABLE_PATHS, Tree
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.schema import Document
from nvptxgen.model.chains import FoldedTable
from nvptxgen.model.errors import Location
from nvptxgen.toolchain.tables import Table, TableReader


class Move(NamedTuple):
    old: int
    new: int
    record: Record

    def obstacle(self, tree: Tree) -> Conflict:
        """The error that stops `sync`, which would take the fork's additions for deleted."""
        return Conflict(
            f"this is a record of LLVM {self.old}, and the tree is now LLVM {self.new}; "
            "run 'nvptxgen rebase'",
            Location(display_path(tree.record), 1),
        )


def find_move(finder: BaseFinder, record: Record | None, base: int) -> Move | None:
    if record and (old := finder.recorded(record)) != base:
        return Move(old, base, record)
    return None


def plan_rebase(
    tree: Tree,
    table: Table,
    reader: TableReader,
    folder: SpecFolder,
    overlays: Sequence[Document],
    move: Move,
    config: Path | None,
) -> Sync:
    carrier = Carrier(folder, table, move.old, move.new)
    try:
        _refuse_missing_overlays(tree, move.record, overlays)
        model = carrier.carry(overlays)
        if carrier.collisions:
            return Sync(tree, notes=carrier.notes, obstacles=carrier.collisions)
        tables = OldTables(reader, table, move.record.table)
        dropped = find_dropped(
            tree, StockCode(folder), tables, FoldedTable.of(carrier.former.table())
        )
    except Conflict as obstacle:
        return Sync(tree, obstacles=[obstacle])
    rebase = Rebase(carrier.former, dropped.cases, dropped.had_header)
    overlays = carrier.overlays
    sync = Planner(
        tree, table, reader, folder, overlays, model, move.new, move.record, rebase=rebase
    ).plan()
    sync.notes[:0] = [*model.notices, *carrier.notes, *dropped.notes]
    sync.unexamined += dropped.unexamined
    sync.all_clear, sync.summary = "", f"from LLVM {move.old} to {move.new}"
    if dropped.notes:
        sync.summary += f"; the merge dropped the fork's own text in {len(dropped.notes)} places"
    if not sync.obstacles:
        edits = (*carrier.edits, *_renumbered(config, move.new))
        sync.edits += (source for source in edits if source.is_changed)
        for path in map(tree.first, TABLE_PATHS):
            if path and path != tree.table:
                sync.notes.append(f"{display_path(path)} is no longer read, and can be deleted")
    return sync


def _refuse_missing_overlays(tree: Tree, record: Record, overlays: Sequence[Document]) -> None:
    in_use = {Path(overlay.at.file).name for overlay in overlays}
    missing = [name for name in record.overlays or () if name not in in_use]
    if missing or (record.overlays is None and not overlay_names(overlays)):
        raise Conflict(
            f"the fork was described by {', '.join(missing) or 'overlays'}, which would be left "
            "behind; list them under 'overlays' in nvptxgen.toml, or pass them with --overlay",
            Location(display_path(tree.record), 1),
        )


def _renumbered(config: Path | None, release: int) -> list[Source]:
    if not config:
        return []
    source = Source(config)
    source.text = re.sub(r"(?m)^([ \t]*llvm *= *)[0-9]+", rf"\g<1>{release}", source.text)
    return [source]
