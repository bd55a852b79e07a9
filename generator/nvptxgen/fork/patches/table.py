"""Adds the builtins of one entry to the table, after the most closely related existing builtin."""

from collections.abc import Sequence

from nvptxgen.fork.patches.drafts import Draft
from nvptxgen.fork.placement import beside, statements
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.table.dialects import Dialect
from nvptxgen.fork.table.editing import REGION, edit_table
from nvptxgen.fork.table.merge import Merge
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.chains import FoldedTable
from nvptxgen.model.entry import Entry
from nvptxgen.model.release import Model
from nvptxgen.toolchain.tables import TableReader


def table_with(
    draft: Draft,
    builtins: Sequence[Builtin],
    relatives: Sequence[Entry],
    model: Model,
    reader: TableReader,
) -> Source:
    """The table with these builtins added.

    `edit_table` first writes their entries in a region, as for `sync`. The entries are then moved
    beside their relatives, without the markers, and the table is read again to check the move.
    """
    source = Source(draft.tree.table)
    table, ours = reader.read(source.path, source.text), FoldedTable.of(model.table())
    names = [builtin.name for builtin in builtins]
    rows = {**FoldedTable.of(table.rows.values()).rows, **{name: ours.rows[name] for name in names}}
    edit_table(source, table, Merge(rows, from_model=names), model, reader)
    wanted, region = reader.read(source.path, source.text).rows, source.regions()[REGION]
    source.remove_paragraph(region.start, region.end)
    offset = _place(source, relatives)
    if offset is not None:
        draft.insert(source, offset, f"\n{region.body}")
    if offset is None or reader.read(source.path, source.text).rows != wanted:
        raise Conflict(
            "this table has no place where new entries mean what they say; by hand, add these "
            f"lines to it:\n{region.body.rstrip()}",
            source.location(offset or 0),
        )
    return source


def _place(source: Source, relatives: Sequence[Entry]) -> int | None:
    dialect = Dialect.of(source)
    entries, start = dialect.entries(), dialect.end_of_definitions()
    if source.path.suffix == ".td":
        spans = [span for span in statements(source) if span[1] >= start]
    else:
        starts = sorted(at for places in entries.values() for at in places if at >= start)
        spans = [(at, dialect.entry_end(at)) for at in starts]
    places = (at for each in relatives for at in entries.get(each.name, ()) if at >= start)
    return beside(source, spans, next(places, None))
