"""Notices that a tree's upstream files are another release's, and plans the fork's return."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from nvptxgen.emit import codegen
from nvptxgen.files import display_path
from nvptxgen.fork import hooks
from nvptxgen.fork.carry import Carrier
from nvptxgen.fork.importer import nearest_release
from nvptxgen.fork.record import Record, overlay_names, read_record
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.switch import MENTION
from nvptxgen.fork.sync import Planner, Sync
from nvptxgen.fork.tables import Table, TableReader
from nvptxgen.fork.tree import TABLE_PATHS, Tree
from nvptxgen.fork.upgrade import MAPPING, take_back
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.schema import Document
from nvptxgen.model.chains import FoldedTable
from nvptxgen.model.errors import Location
from nvptxgen.model.release import Model

_OLD_CODEGEN = "clang/lib/CodeGen/CGBuiltin.cpp"


class Move(NamedTuple):
    old: int
    new: int
    record: Record

    def obstacle(self, tree: Tree) -> Conflict:
        """Merged against another release's table, all that the fork added would look deleted."""
        return Conflict(
            f"this is a record of LLVM {self.old}, and the tree is now LLVM {self.new}; "
            "run 'nvptxgen rebase'",
            Location(display_path(tree.record), 1),
        )


def find_move(folder: SpecFolder, tree: Tree, table: Table, llvm: int | None) -> Move | None:
    """Where the lock or the tree does not name its release, their tables tell."""
    if not tree.record.exists():
        return None
    record, theirs = read_record(tree.record), FoldedTable.of(table.rows.values())
    old, new = record.release, llvm or tree.release()
    if not (old and new) and record.table != theirs:
        nearest = [nearest_release(folder, each) for each in (record.table, theirs)]
        if nearest[0] != nearest[1]:
            old, new = old or nearest[0], new or nearest[1]
    return Move(old, new, record) if old and new and old != new else None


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
        was_adopted, stranded = _was_adopted(tree, model), _stranded(tree)
    except Conflict as obstacle:
        return Sync(tree, obstacles=[obstacle])
    planner = Planner(tree, table, reader, folder, carrier.overlays, model, move.new)
    sync = planner.plan(adopt=was_adopted and bool(tree.codegen), afresh=True)
    sync.notes[:0] = [*model.notices, *carrier.notes]
    if not sync.obstacles:
        edits = (*carrier.edits, *stranded, *_renumbered(config, move.new))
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


def _was_adopted(tree: Tree, model: Model) -> bool:
    """Upstream's file may have replaced the marker, but the generated one beside it tells."""
    folders = {path.parent for path in (tree.codegen, tree.path(_OLD_CODEGEN)) if path}
    files = (Source(folder / name) for folder in folders for name in (codegen.NAME, MAPPING))
    generated = {name for source in files for name in MENTION.findall(source.code)}
    return any(b.wmma_role and not b.is_overlaid and b.name in generated for b in model.builtins)


def _stranded(tree: Tree) -> list[Source]:
    """What nvptxgen wrote for a file that no longer holds EmitNVPTXBuiltinExpr, taken out."""
    if (path := tree.path(_OLD_CODEGEN)) == tree.codegen:
        return []
    source = Source(path)
    obsolete, _ = take_back(source)
    hooks.unhook(source)
    return [source, *obsolete, Source.generated(path.with_name(codegen.NAME), "")]


def _renumbered(config: Path | None, release: int) -> list[Source]:
    if not config:
        return []
    source = Source(config)
    source.text = re.sub(r"(?m)^(\ufeff?[ \t]*llvm *= *)[0-9]+", rf"\g<1>{release}", source.text)
    return [source]
