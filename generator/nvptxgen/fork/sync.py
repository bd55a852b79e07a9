"""Plans every edit that brings a tree in line with the model. Nothing is written here."""

import difflib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from nvptxgen.files import display_path, read_text
from nvptxgen.fork.back_end_sync import BackEndPlan
from nvptxgen.fork.code_sync import CodePlan
from nvptxgen.fork.edits import Edits
from nvptxgen.fork.losses import lost_lowerings
from nvptxgen.fork.merge import Merge, Sides
from nvptxgen.fork.output_sync import OutputPlan
from nvptxgen.fork.overlay_tests import synced_tests
from nvptxgen.fork.prototypes import refuse_misfit_prototypes
from nvptxgen.fork.record import IMPORTED, Record, overlay_names, read_record
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.table_sync import edit_table, generated_builtins
from nvptxgen.fork.tree import Tree
from nvptxgen.fork.versions import advice
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.schema import Document
from nvptxgen.loader.selection import ALL, BUILTINS
from nvptxgen.model.builtin import Builtin, TableRow
from nvptxgen.model.chains import FoldedTable, in_order
from nvptxgen.model.errors import UserError
from nvptxgen.model.no_chip import no_chip_warnings
from nvptxgen.model.release import Model
from nvptxgen.toolchain.tables import Table, TableReader
from nvptxgen.transaction import write_all

_KEPT_SHOWN = 20


@dataclass
class Sync:
    tree: Tree
    edits: list[Source] = field(default_factory=list)
    upkeep: list[Source] = field(default_factory=list)
    """The lock, and files in which only markers change. They do not put the tree out of line."""
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    obstacles: list[UserError] = field(default_factory=list)
    """While there is one, nothing is edited."""
    unread: list[str] = field(default_factory=list)
    """The parts of the tree that could not be held to the model."""

    @property
    def files(self) -> list[Source]:
        return [*self.edits, *self.upkeep]

    def in_line_with(self, release: int, has_overlays: bool) -> str:
        """The verdict on a tree that needs no edit. It names what was not looked at."""
        verdict = f"in line with LLVM {release}"
        if has_overlays:
            verdict += " and the overlays"
        if self.unread:
            verdict += f", but its {' and '.join(sorted(set(self.unread)))} were not checked"
        return verdict

    def apply(self) -> None:
        for source in self.files:
            if (read_text(source.path) if source.path.exists() else None) != source.original:
                raise UserError(f"{source.path} changed while sync ran; nothing was written")
        write_all(self.tree.root, {source.path: source.data or None for source in self.files})


def patch_text(root: Path, sources: Sequence[Source]) -> str:
    lines = []
    for source in sources:
        name = os.path.relpath(source.path, root)
        old = "/dev/null" if source.original is None else f"a/{name}"
        new = f"b/{name}" if source.text else "/dev/null"
        texts = map(source.as_stored, (source.original or "", source.text))
        before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in texts)
        for line in difflib.unified_diff(before, after, old, new):
            lines.append(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
    return "".join(lines)


class Rebase(NamedTuple):
    former: Model
    """The model on the old release."""
    dropped_cases: Mapping[str, str]
    """The builtins whose hand-written case the merge dropped, with the command that shows it."""


@dataclass(frozen=True)
class Planner:
    tree: Tree
    table: Table
    reader: TableReader
    folder: SpecFolder
    overlays: Sequence[Document]
    model: Model
    release: int
    """The release that the tree holds, which the model's may only approximate."""

    @cached_property
    def stock(self) -> Model:
        """The release with no overlay. Only an overlay's own tests need its intrinsics."""
        has_tests = any(overlay.tests for overlay in self.overlays)
        return self.folder.model(self.model.release.number, only=ALL if has_tests else BUILTINS)

    def plan(
        self, *, adopt: bool, adopt_header: bool = False, rebase: Rebase | None = None
    ) -> Sync:
        sync = Sync(self.tree)
        try:
            self._plan(sync, adopt, adopt_header, rebase)
        except Conflict as obstacle:
            sync.obstacles.append(obstacle)
        if sync.obstacles:
            sync.edits, sync.upkeep, sync.changes = [], [], []
        return sync

    def _plan(self, sync: Sync, adopt: bool, adopt_header: bool, rebase: Rebase | None) -> None:
        tree, table, model = self.tree, self.table, self.model
        source = Source(tree.table)
        theirs, ours, released = map(
            FoldedTable.of, (table.rows.values(), model.table(), self.stock.table())
        )
        stored = read_record(tree.record) if tree.record.exists() else None
        record = stored or Record(released)
        if rebase:
            record = _on_new_release(record, theirs, released)
        missing = self._missing_overlays(record)
        generated = generated_builtins(source)
        sides = Sides(record, theirs, ours, released, generated, model.removed, bool(missing))
        plan = sides.merge()
        sync.notes += _kept(plan, table, theirs, ours)
        sync.notes += self._remedies(plan, missing)
        sync.notes += no_chip_warnings(self.stock, model, plan.from_model)
        sync.obstacles += [_conflict(name, table, theirs, ours, model) for name in plan.conflicts]
        if sync.obstacles:
            return
        added = edit_table(source, table, plan, model, self.reader)
        changes = [f"add {version} to the chain of versions" for version in plan.versions_to_add]
        changes += (f"{_verb(name, table, plan)} {name}" for name in plan.from_model)
        present = replace(model, builtins=tuple(b for b in model.builtins if b.name in plan.rows))
        back_end = BackEndPlan(tree, self.reader.tools, present, self.release)
        code = self._code_plan(present, plan, added, stored, rebase)
        if back_end.records and back_end.records.is_changed:
            code.records = back_end.records.text
        of_table = Edits([source], changes)
        edits = OutputPlan(
            tree, model, of_table, added, back_end, code, adopt, adopt_header
        ).edits()
        sources = edits.sources + synced_tests(tree, self.overlays, self.stock, model)
        retyped = [
            name
            for name in plan.from_model
            if name in plan.rows and name in table.rows
            if plan.rows[name].type != table.rows[name].type
        ]
        refuse_misfit_prototypes(code, retyped)
        sync.obstacles += lost_lowerings(code, table, rebase.dropped_cases if rebase else {})
        sync.changes += [*edits.changes, *code.changes]
        sync.notes += [*edits.notes, *code.notes]
        sync.unread += [*edits.unread, *code.unread]
        sync.edits = [source for source in sources if source.is_out_of_line]
        sync.upkeep = [each for each in sources if each.is_changed and not each.is_out_of_line]
        agreed = sides.next_record(plan, self.release, overlay_names(self.overlays))
        # An older lock, or none, stays as it is until there is something to write.
        if rebase or sync.edits or record.code or agreed.table != record.table:
            lock = Source(tree.record)
            agreed = replace(agreed, version=tree.release(), code=code.record)
            lock.replace(0, len(lock.text), agreed.text)
            if lock.is_changed:
                sync.upkeep.append(lock)
        gained = {*ours.gained_over(released), *plan.versions_to_add}
        new = in_order(gained - self.stock.release.unlisted)
        chain = theirs.chain | set(plan.versions_to_add)
        sync.notes += advice(tree, new, chain, model.release.grid)

    def _code_plan(
        self,
        present: Model,
        plan: Merge,
        added: Sequence[Builtin],
        stored: Record | None,
        rebase: Rebase | None,
    ) -> CodePlan:
        return CodePlan(
            self.tree,
            self.reader.tools,
            self.folder,
            present,
            self.stock,
            self.release,
            added={builtin.name for builtin in added},
            removed=[name for name in plan.from_model if name not in plan.rows],
            rows=plan.rows,
            memory=stored.code if stored else None,
            former=rebase.former if rebase else None,
        )

    def _missing_overlays(self, record: Record) -> list[str]:
        in_use = {Path(overlay.at.file).name for overlay in self.overlays}
        # `import` names the release in each overlay that it writes.
        in_use |= {IMPORTED for overlay in self.overlays if overlay.llvm}
        names = [IMPORTED] if record.overlays is None else record.overlays
        return [name for name in names if name not in in_use]

    def _remedies(self, plan: Merge, missing: Sequence[str]) -> Iterator[str]:
        if not self.tree.record.exists() and (plan.kept or plan.conflicts or plan.versions_kept):
            yield (
                f"this tree differs from LLVM {self.model.release.number} and has never been "
                f"imported; run: nvptxgen import {display_path(self.tree.root)} -o fork.yaml"
            )
        elif missing and (plan.undescribed or plan.conflicts or plan.versions_kept):
            yield (
                f"this tree was described by {', '.join(missing)}, which is not in use; "
                "list it under 'overlays' in nvptxgen.toml, or pass it with --overlay"
            )
        elif plan.undescribed:
            yield (
                f"no overlay describes {plan.undescribed[0]} any more; a hand-written entry goes "
                "only if you delete it, or name it under 'remove'"
            )


def _on_new_release(record: Record, tree: FoldedTable, released: FoldedTable) -> Record:
    """The record to rebase from: the new release, with sync's entries that the merge kept."""
    kept = {
        name: row
        for name, row in tree.rows.items()
        if name in record.written and row == record.table.rows.get(name)
    }
    return Record(FoldedTable(released.chain, released.rows | kept), written=frozenset(kept))


def _verb(name: str, table: Table, plan: Merge) -> str:
    if name not in plan.rows:
        return "remove"
    return "change" if name in table.rows else "add"


def _row(row: TableRow | None) -> str:
    return f'"{row.type}", "{row.attributes}", "{row.features}"' if row else "nothing"


def _kept(plan: Merge, table: Table, theirs: FoldedTable, ours: FoldedTable) -> Iterator[str]:
    for version in plan.versions_kept:
        verb = "lists" if version in theirs.chain else "leaves out"
        yield f"kept: only the tree {verb} {version}"
    for name in plan.kept[:_KEPT_SHOWN]:
        at = table.location(name)
        how = "changed" if name in ours.rows else "added"
        if name not in theirs.rows:
            how = "removed"
        yield f"{at.file}:{at.line}: kept {name}, {how} only in the tree"
    if len(plan.kept) > _KEPT_SHOWN:
        yield f"kept {len(plan.kept) - _KEPT_SHOWN} more; 'nvptxgen diff' lists them all"


def _conflict(
    name: str, table: Table, theirs: FoldedTable, ours: FoldedTable, model: Model
) -> Conflict:
    source = next((f" ({b.source})" for b in model.builtins if b.name == name), "")
    return Conflict(
        f"conflict: {name} changed on both sides; the tree has {_row(theirs.rows.get(name))} and "
        f"the model{source} has {_row(ours.rows.get(name))}; make them agree",
        table.location(name),
    )
