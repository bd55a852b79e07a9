"""Edits a tree's table to hold the rows that `merge.py` chose, and reads it back to check.

New versions join the chain, added builtins go into one marked region, and a changed builtin is
rewritten where it stands. The result is then read by the preprocessor or TableGen. If a row is not
as intended, the usual cause is a fork that gives a name such as `SM_100f` another meaning. The edit
is then tried once more without those names, and refused if it is still wrong.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from nvptxgen.emit.table.builtins import within_width
from nvptxgen.emit.table.gate_names import Chains
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.table.dialects import Dialect, by_hand
from nvptxgen.fork.table.let_blocks import move_out_of_block
from nvptxgen.fork.table.merge import Merge
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.chains import FoldedTable
from nvptxgen.model.errors import UserError
from nvptxgen.model.features import versions_in
from nvptxgen.model.release import Model
from nvptxgen.toolchain.tables import Table, TableReader

REGION = "builtins"


class _Misread(Conflict):
    """The edited table is valid, but a row is not what the edit intended."""


def generated_builtins(source: Source) -> set[str]:
    region = source.regions().get(REGION)
    return set(Dialect.of(Source(source.path, region.body)).entries()) if region else set()


def edit_table(
    source: Source, table: Table, plan: Merge, model: Model, reader: TableReader
) -> list[Builtin]:
    """Edits the table, and returns the builtins that its generated region then holds."""
    unedited, chains = source.text, Chains.of(model.release, model.builtins)
    try:
        return _edit(source, table, plan, model, reader, chains)
    except _Misread:
        written = {*plan.from_model, *generated_builtins(source)}
        builtins = [builtin for builtin in model.builtins if builtin.name in written]
        misleading = _misleading_names(source, builtins, reader, chains)
        source.text = unedited
        chains = replace(chains, misleading=misleading)
        if not (misleading := misleading | Dialect.of(source).defined_otherwise(chains, builtins)):
            raise
    return _edit(source, table, plan, model, reader, replace(chains, misleading=misleading))


def _misleading_names(
    source: Source, builtins: Sequence[Builtin], reader: TableReader, chains: Chains
) -> frozenset[str]:
    """The names of gates that the edit used, and that mean other versions in this table.

    Each name is put in a trial entry, which TableGen or the preprocessor then expands.
    """
    trial = Source(source.path, source.text)
    dialect = Dialect.of(trial)
    meanings = dialect.names(chains).meanings(builtins)
    probes = {f"__nvptxgen_probe_{index}": name for index, name in enumerate(meanings)}
    text = "".join(f"\n{dialect.probe(probe, name)}\n" for probe, name in probes.items())
    trial.replace(dialect.end_of_entries(), dialect.end_of_entries(), text)
    try:
        rows = reader.read(trial.path, trial.text).rows
    except UserError:
        return frozenset()
    return frozenset(
        name
        for probe, name in probes.items()
        if probe in rows and set(versions_in(rows[probe].features)) != meanings[name]
    )


def _edit(
    source: Source, table: Table, plan: Merge, model: Model, reader: TableReader, chains: Chains
) -> list[Builtin]:
    dialect = Dialect.of(source)
    ours = {builtin.name: builtin for builtin in model.builtins}
    for version in plan.versions_to_remove:
        mention = re.search(rf"\b{version.macro}\b|\b{version}\b", source.code)
        cause = f"the model no longer lists {version}; take it out of this chain of versions"
        raise Conflict(cause, source.location(mention.start() if mention else 0))
    for version in plan.versions_to_add:
        dialect.add_version(version)
    in_region = generated_builtins(source) | (set(plan.from_model) - set(table.rows))
    added = [builtin for name, builtin in ours.items() if name in in_region]
    chains = dialect.define(chains, added)
    body = "".join(f"{within_width(dialect.entry(builtin, chains))}\n" for builtin in added)
    source.set_paragraph(REGION, body, lambda _: dialect.place_of_region())

    # An entry that lists its versions one by one does not gain a version that joins the chain.
    # Reading the table back finds such entries, with all the others that need an edit.
    current = _read_back(source, table, reader)
    folded = FoldedTable.of(current.rows.values())
    if wrong := [name for name in _differences(folded, plan) if name not in plan.kept]:
        chains = dialect.define(chains, (ours[name] for name in wrong if name in ours))
        _edit_entries(dialect, current, table, {name: ours.get(name) for name in wrong}, chains)
        current = _read_back(source, table, reader)
        folded = FoldedTable.of(current.rows.values())
    for version in plan.versions_to_add:
        if version not in folded.chain:
            raise Conflict(
                f"add {version} to the lists of versions in this table", source.location(0)
            )
    for name in _differences(folded, plan):
        if name in plan.kept and current.rows.get(name) == table.rows.get(name):
            continue
        wanted = f"be the same as: {dialect.entry(ours[name], chains)}" if name in ours else "go"
        cause = f"the edited table does not read back as meant; by hand, make {name} {wanted}"
        raise _Misread(cause, table.location(name))
    return added


def _read_back(source: Source, table: Table, reader: TableReader) -> Table:
    try:
        return reader.read(source.path, source.text) if source.is_changed else table
    except UserError as error:
        cause = f"the edited table would not read back: {error.cause}"
        raise Conflict(cause, error.at) from None


def _differences(folded: FoldedTable, plan: Merge) -> Sequence[str]:
    return [
        name
        for name in {**folded.rows, **plan.rows}
        if folded.rows.get(name) != plan.rows.get(name)
    ]


def _edit_entries(
    dialect: Dialect,
    current: Table,
    original: Table,
    wanted: Mapping[str, Builtin | None],
    chains: Chains,
) -> None:
    source = dialect.source
    entries = Dialect.of(source.outside_regions()).entries()
    spans = []
    for name in wanted.keys() - generated_builtins(source):
        if len(entries.get(name, ())) != 1:
            raise by_hand(dialect, original.location(name), name, wanted[name], chains)
        spans.append((entries[name][0], dialect.entry_end(entries[name][0]), name))
    edits = []
    for start, end, name in spans:
        builtin, old = wanted[name], source.text[start:end]
        new = dialect.rewritten(old, current.rows[name], builtin, chains) if builtin else ""
        margin = re.sub(r"\S", " ", source.text[source.line_start(start) : start])
        edits.append((start, end, within_width(new, margin)))
    for edit in sorted(edits, reverse=True):
        source.replace_code(*edit)
    for _, _, name in sorted(spans, reverse=True):
        builtin = wanted[name]
        if builtin and builtin.row.attributes != current.rows[name].attributes:
            move_out_of_block(source, name)
