"""Plans every edit that brings a tree in line with the model. Nothing is written here."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from nvptxgen.emit.cuda_tests import TEST_FOLDER, family_test_files
from nvptxgen.emit.lowering import HEADERS, ROWS, lowering_texts
from nvptxgen.emit.mapping import MAPPING_NAME, load_store_case, mapping_text, mma_case, with_role
from nvptxgen.files import display_path, encoded, write_all
from nvptxgen.fork import mapping_sync
from nvptxgen.fork.merge import Merge, merge
from nvptxgen.fork.record import read_record, record_text
from nvptxgen.fork.source import NeedsHand, Source
from nvptxgen.fork.table_sync import edit_table, generated_builtins
from nvptxgen.fork.tables import Table, TableReader
from nvptxgen.fork.tree import Tree
from nvptxgen.fork.versions import advice
from nvptxgen.model.builtin import Builtin, TableRow, WmmaRole
from nvptxgen.model.chains import FoldedTable, in_order
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model

COMMAND = "nvptxgen sync"
_TEST_FAMILY = "nvptxgen"
_KEPT_SHOWN = 20


@dataclass
class Sync:
    tree: Tree
    edits: list[Source] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    obstacles: list[UserError] = field(default_factory=list)
    """While there is one, nothing is edited."""

    def apply(self) -> None:
        write_all({s.path: encoded(s.text) if s.text else None for s in self.edits})

    def patch(self) -> str:
        return "".join(line for source in self.edits for line in self._diff(source))

    def _diff(self, source: Source) -> Iterator[str]:
        name = source.path.relative_to(self.tree.root).as_posix()
        old = "/dev/null" if source.original is None else f"a/{name}"
        new = f"b/{name}" if source.text else "/dev/null"
        sides = (
            re.findall(r"[^\n]*\n|[^\n]+", text) for text in (source.original or "", source.text)
        )
        for line in difflib.unified_diff(next(sides), next(sides), old, new):
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def plan_sync(
    tree: Tree, table: Table, model: Model, stock: Model, reader: TableReader, *, adopt: bool
) -> Sync:
    """`stock` is the model of the release alone."""
    sync = Sync(tree)
    try:
        _plan(sync, table, model, stock, reader, adopt)
    except NeedsHand as obstacle:
        sync.obstacles.append(obstacle)
    if sync.obstacles:
        sync.edits, sync.changes = [], []
    return sync


def _plan(
    sync: Sync, table: Table, model: Model, stock: Model, reader: TableReader, adopt: bool
) -> None:
    tree = sync.tree
    source = Source(tree.table)
    theirs, ours, released = map(
        FoldedTable.of, (table.rows.values(), model.table(), stock.table())
    )
    base = read_record(tree.record) if tree.record.exists() else released
    plan = merge(base, theirs, ours, generated_builtins(source))
    sync.notes += _kept(plan, table, theirs, ours)
    if (plan.kept or plan.conflicts or plan.versions_kept) and not tree.record.exists():
        sync.notes.append(
            f"this tree differs from LLVM {model.release.number} and has never been imported; "
            f"run: nvptxgen import {display_path(tree.root)} -o fork.yaml"
        )
    sync.obstacles += [_conflict(name, table, theirs, ours, model) for name in plan.conflicts]
    if sync.obstacles:
        return
    added = edit_table(source, table, plan, model, reader)
    present = [builtin for builtin in model.builtins if builtin.name in plan.rows]
    removed = [name for name in plan.from_model if name not in plan.rows]
    sources = [source, *_tests(tree, added, model)]
    sources += _codegen(sync, replace(model, builtins=tuple(present)), stock, added, removed, adopt)
    sync.edits = [source for source in sources if source.is_changed]
    if sync.edits:
        # The model's table, not the tree's, so that what was kept now is kept next time too.
        record = Source(tree.record)
        record.replace(0, len(record.text), record_text(ours))
        sync.edits += [record] * record.is_changed
    sync.changes += [f"add {version} to the chain of versions" for version in plan.versions_to_add]
    for name in plan.from_model:
        verb = "remove" if name in removed else "change" if name in table.rows else "add"
        sync.changes.append(f"{verb} {name}")
    new = in_order({*ours.gained_over(released), *plan.versions_to_add})
    sync.notes += advice(tree, new, theirs.chain | set(plan.versions_to_add), model.release.grid)


def _row(row: TableRow | None) -> str:
    return f'"{row.type}", "{row.attributes}", "{row.features}"' if row else "nothing"


def _kept(plan: Merge, table: Table, theirs: FoldedTable, ours: FoldedTable) -> Iterator[str]:
    for version in plan.versions_kept:
        verb = "lists" if version in theirs.chain else "leaves out"
        yield f"kept: only the tree {verb} {version}"
    for name in plan.kept[:_KEPT_SHOWN]:
        at = table.location(name)
        how = "removed" if name not in theirs.rows else "changed" if name in ours.rows else "added"
        yield f"{at.file}:{at.line}: kept {name}, {how} only in the tree"
    if len(plan.kept) > _KEPT_SHOWN:
        yield f"kept {len(plan.kept) - _KEPT_SHOWN} more; 'nvptxgen diff' lists them all"


def _conflict(
    name: str, table: Table, theirs: FoldedTable, ours: FoldedTable, model: Model
) -> NeedsHand:
    source = next((f" ({b.source})" for b in model.builtins if b.name == name), "")
    return NeedsHand(
        f"conflict: {name} changed on both sides; the tree has {_row(theirs.rows.get(name))} and "
        f"the model{source} has {_row(ours.rows.get(name))}; make them agree",
        table.location(name),
    )


def _generated_file(path: Path, text: str) -> Source:
    """A file that is one region, so that a hand edit in it is noticed too."""
    source = Source(path)
    if source.text and not source.regions():
        if not text:
            return source
        raise NeedsHand("nvptxgen did not write this file; move it away", source.location(0))
    source.set_region("file", text)
    return source


def _tests(tree: Tree, added: Sequence[Builtin], model: Model) -> list[Source]:
    title = "Builtins that nvptxgen added"
    files = family_test_files(_TEST_FAMILY, title, added, model.release, COMMAND)
    names = (f"{TEST_FOLDER}/builtins-{_TEST_FAMILY}{part}.cu" for part in ("", "-errors"))
    return [_generated_file(tree.path(name), files.get(name, "")) for name in names]


def _codegen(
    sync: Sync,
    model: Model,
    stock: Model,
    added: Sequence[Builtin],
    removed: Sequence[str],
    adopt: bool,
) -> list[Source]:
    if not (path := sync.tree.codegen):
        if adopt or with_role(added, *WmmaRole):
            raise NeedsHand(
                f"{sync.tree.root} has no lib/CodeGen/CGBuiltin.cpp to put WMMA rows in"
            )
        return []
    source = Source(path)
    sources = [source]
    if adopt and not mapping_sync.is_adopted(source):
        mapping_sync.adopt(
            source, [*model.builtins, *(b for b in stock.builtins if b.name in removed)]
        )
        sync.changes.append("replace the hand-written MMA tables and case lists")
    if mapping_sync.is_adopted(source):
        sources.append(_generated_file(path.with_name(MAPPING_NAME), mapping_text(model, COMMAND)))
    else:
        mapping_sync.add_rows(source, added, model.builtins)
        if remapped := _remapped(model, stock):
            sync.notes.append(f"the model maps {remapped[0]} anew, which takes 'sync --adopt'")
    mapping_sync.refuse_missing_satf(source, added)
    written = mapping_sync.hand_lowered(source)
    unlowered = [b for b in added if not b.wmma_role and b.name not in written]
    texts = lowering_texts([builtin for builtin in unlowered if builtin.is_table_driven], COMMAND)
    mapping_sync.set_glue(source, wanted=bool(texts))
    sources += [
        _generated_file(path.with_name(name), texts.get(name, "")) for name in (*HEADERS, ROWS)
    ]
    sync.notes += [
        f"{display_path(path)}: lower {b.name} by hand; it is more than a call of an intrinsic"
        for b in unlowered
        if not b.is_table_driven
    ]
    for name in removed:
        if use := re.search(rf"\bBI{name}\b", source.outside_regions().code):
            at = Source(path).location(Source(path).code.find(use[0]))
            raise NeedsHand(f"{name} is to be removed; first remove its uses, such as this one", at)
    return sources


def _remapped(model: Model, stock: Model) -> list[str]:
    def rows(builtins: Sequence[Builtin]) -> dict[str, str]:
        return {
            b.name: mma_case(b) if b.wmma_role is WmmaRole.MMA else load_store_case(b)
            for b in with_role(builtins, *WmmaRole)
        }

    released = rows(stock.builtins)
    return [name for name, row in rows(model.builtins).items() if released.get(name, row) != row]
