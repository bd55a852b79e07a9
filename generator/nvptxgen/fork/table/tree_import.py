"""Imports a tree: writes the overlay for its table, and the lock that goes with it.

A fork may use several overlays, and the one being written should repeat none of the others. So
before the table is imported, the rows that `sync` wrote and the rows that a later overlay changes
are reset to their values without the later overlays.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from nvptxgen.files import display_path
from nvptxgen.fork.record import Record, overlay_names, read_record
from nvptxgen.fork.source import Source
from nvptxgen.fork.sync.code import CodePlan
from nvptxgen.fork.sync.header import is_header_adopted
from nvptxgen.fork.table.editing import generated_builtins
from nvptxgen.fork.table.importer import Overlay, import_table
from nvptxgen.fork.tree import Tree
from nvptxgen.loader.load import SpecFolder, read_document
from nvptxgen.loader.schema import Document
from nvptxgen.model.builtin import TableRow
from nvptxgen.model.chains import FoldedTable
from nvptxgen.model.errors import UserError
from nvptxgen.toolchain.tables import Table
from nvptxgen.toolchain.tools import Tools


class Layers(NamedTuple):
    """A fork's other overlays: those applied before the one being written, and those after it."""

    beneath: Sequence[Document]
    name: str
    """The name of the overlay being written."""
    previous: Document | None
    """The present content of the overlay being written, if that file exists and can be read."""
    above: Sequence[Document]

    @staticmethod
    def around(output: Path, overlays: Sequence[str], folder: SpecFolder) -> "Layers":
        """Splits the fork's `overlays` at `output`, which comes last if it is not among them."""
        names = list(dict.fromkeys(map(_canonical, overlays)))
        own = _canonical(output)
        place = names.index(own) if own in names else len(names)
        previous = None
        with suppress(UserError):
            previous = read_document(output) if output.is_file() else None
        beneath = list(map(folder.overlay, names[:place]))
        above = list(map(folder.overlay, names[place + 1 :]))
        return Layers(beneath, output.name, previous, above)


def _canonical(name: str | Path) -> str:
    return display_path(Path(name).resolve())


def record_to_replace(tree: Tree, *, force: bool) -> Record | None:
    """The tree's lock, if it has one. With `force`, an unreadable lock is treated as absent."""
    try:
        return read_record(tree.record)
    except UserError:
        if force:
            return None
        raise


def import_tree(
    folder: SpecFolder,
    tree: Tree,
    table: Table,
    tools: Tools,
    release: int,
    layers: Layers,
    old: Record | None,
) -> tuple[Overlay, Record]:
    number = folder.nearest_release(release)
    theirs = FoldedTable.of(table.rows.values())
    beneath = [*layers.beneath, *map(_targets_of, layers.above)]
    stock = folder.model(number)
    memory, header = (old.code, old.header) if old else (None, None)
    code = CodePlan(tree, tools, folder, stock, stock, release, (), (), table.rows, memory)
    if old and old.release not in (None, release):
        old = None
    agreed = old.table if old else FoldedTable.of(stock.table())
    recorded = old.written if old else ()
    written = {name for name in recorded if theirs.rows.get(name) == agreed.rows.get(name)}
    # A row that sync wrote came from an overlay, even if that overlay is no longer in use.
    explained = generated_builtins(Source(tree.table)) | written
    rows, shared = dict(table.rows), dict(theirs.rows)
    if explained or layers.above:
        lower = [*beneath, *filter(None, [layers.previous])]
        own = {row.name: row for row in folder.model(number, lower, is_partial=True).table()}
        whole = {row.name: row for row in folder.model(number, [*lower, *layers.above]).table()}
        above = {name for name in own | whole if own.get(name) != whole.get(name)}
        for name in explained | above:
            _put(rows, name, own.get(name))
        # Keep the lock's old rows, so that sync can tell whether the tree or the overlay changed.
        for name in above:
            _put(shared, name, agreed.rows.get(name))
    overlay = import_table(folder, replace(table, rows=rows), release, beneath, code.intrinsics)
    own_name = [] if overlay.is_empty else [layers.name]
    names = (*overlay_names(layers.beneath), *own_name, *overlay_names(layers.above))
    agreed = FoldedTable(theirs.chain, shared)
    accepted = frozenset(hazard.builtin for hazard in code.inspection(theirs).missing_arguments)
    present = replace(code.present_record, accepted=accepted)
    header = (header or "") if is_header_adopted(tree) else None
    record = Record(agreed, release, names, frozenset(written), tree.release(), present, header)
    return overlay, record


def _put(rows: dict[str, TableRow], name: str, row: TableRow | None) -> None:
    if row:
        rows[name] = row
    else:
        rows.pop(name, None)


def _targets_of(document: Document) -> Document:
    """Only an overlay's versions, style and attribute letters, which apply to every layer."""
    part = Document()
    part.at, part.targets, part.style = document.at, document.targets, document.style
    part.attribute_letters = document.attribute_letters
    return part
