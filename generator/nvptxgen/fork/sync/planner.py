"""Plans every edit that brings a tree in line with the model.

The table comes first: `table/merge.py` decides its rows, and `table/editing.py` edits it. The other
outputs and the lists of versions are planned for the builtins that the table will then have. Last
come the checks on the whole plan, and the new lock. Nothing is written here, and a conflict at any
step discards all the edits.
"""

import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from nvptxgen.files import display_path
from nvptxgen.fork.back_end import BackEnd
from nvptxgen.fork.cxx.hazards import TO_ACCEPT, HazardKind, Inspection
from nvptxgen.fork.cxx.site_edit import TO_BE_REMOVED
from nvptxgen.fork.cxx.uses import refuse_uses_in_tree
from nvptxgen.fork.earlier_locks import EarlierLocks
from nvptxgen.fork.rebase.carry import FACETS
from nvptxgen.fork.record import IMPORTED, Record, overlay_names
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.sync.back_end import BackEndPlan
from nvptxgen.fork.sync.clangir import clangir_report
from nvptxgen.fork.sync.code import GONE_FROM_TABLE, CodePlan
from nvptxgen.fork.sync.edits import Edits
from nvptxgen.fork.sync.header import HeaderPlan
from nvptxgen.fork.sync.losses import lost_lowerings
from nvptxgen.fork.sync.outputs import OutputPlan
from nvptxgen.fork.sync.overlay_tests import synced_tests
from nvptxgen.fork.sync.plan import Sync
from nvptxgen.fork.sync.prototypes import refuse_misfit_prototypes
from nvptxgen.fork.table.editing import edit_table, generated_builtins
from nvptxgen.fork.table.merge import Merge, Sides
from nvptxgen.fork.tree import Tree
from nvptxgen.fork.versions.plan import VersionPlan, new_versions
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.schema import Document
from nvptxgen.loader.selection import ALL, BUILTINS
from nvptxgen.model.builtin import Builtin, TableRow
from nvptxgen.model.chains import FoldedTable
from nvptxgen.model.errors import Location, UserError, unknown
from nvptxgen.model.no_chip import no_chip_warnings
from nvptxgen.model.release import Model
from nvptxgen.toolchain.tables import Table, TableReader
from nvptxgen.verdict import Excuse, Unexamined

_KEPT_SHOWN = 20
_FACET_OF_COLUMN = {"type": "prototype", "attributes": "attributes", "features": "gate"}
_HOW_TO_USE = "list it under 'overlays' in nvptxgen.toml, or pass it with --overlay"


class Rebase(NamedTuple):
    former: Model
    """The model on the old release."""
    dropped_cases: Mapping[str, str]
    """The builtins whose hand-written case the merge dropped, with the command that shows it."""
    had_header: bool
    """Whether the CUDA header was adopted before the merge."""


@dataclass(frozen=True)
class Planner:
    tree: Tree
    table: Table
    reader: TableReader
    folder: SpecFolder
    overlays: Sequence[Document]
    model: Model
    release: int
    """The release that the tree holds. If the spec lacks it, the model is of the nearest one."""
    stored: Record | None
    """The tree's lock."""
    adopt: bool = False
    adopt_header: bool = False
    dropped_overlays: Collection[str] = ()
    """The overlays in the lock that the user has given up on purpose."""
    rebase: Rebase | None = None

    @cached_property
    def stock(self) -> Model:
        """The release with no overlay. Its intrinsics are loaded only if an overlay wants tests."""
        has_tests = any(overlay.tests for overlay in self.overlays)
        return self.folder.model(self.model.release.number, only=ALL if has_tests else BUILTINS)

    def plan(self) -> Sync:
        in_line = f"in line with LLVM {self.model.release.number}"
        if self.overlays:
            in_line += " and the overlays"
        sync = Sync(self.tree, examined=len(self.table.rows), all_clear=in_line)
        try:
            self._plan(sync)
        except Conflict as obstacle:
            sync.obstacles.append(obstacle)
        if sync.obstacles:
            sync.edits, sync.upkeep, sync.changes = [], [], []
        return sync

    def _plan(self, sync: Sync) -> None:
        tree, table, model = self.tree, self.table, self.model
        source = Source(tree.table)
        sides = self._sides(source)
        plan = sides.merge()
        sync.notes += _kept(plan, table, sides.tree, sides.model)
        sync.notes += self._remedies(plan)
        sync.notes += no_chip_warnings(self.stock, model, plan.from_model)
        sync.obstacles += [_conflict(name, table, sides, model) for name in plan.conflicts]
        if sync.obstacles:
            return
        self._refuse_undoing(_undone_rows(sides, plan))
        self._refuse_strangers(source, sides)
        added = edit_table(source, table, plan, model, self.reader)
        changes = [f"add {version} to the chain of versions" for version in plan.versions_to_add]
        changes += (f"{_verb(name, table, plan)} {name}" for name in plan.from_model)
        present = replace(model, builtins=tuple(b for b in model.builtins if b.name in plan.rows))
        back_end = BackEndPlan(BackEnd(tree, self.reader.tools, self.release), present)
        code, header = self._code_plan(present, plan, added), self._header_plan()
        if back_end.records and back_end.records.is_changed:
            code.records = back_end.records.text
        of_table = Edits([source], changes)
        edits = OutputPlan(tree, model, of_table, added, back_end, code, self.adopt, header).edits()
        chain = sides.tree.chain | set(plan.versions_to_add)
        new = new_versions(model.release, self.stock.release, plan.versions_to_add)
        listed = chain - set(plan.versions_to_remove)
        edits.add(VersionPlan(tree, new, plan.versions_to_add).edits(listed, present.builtins))
        sources = edits.sources + synced_tests(tree, self.overlays, self.stock, model)
        deleted = (display_path(each.path) for each in sources if each.original and not each.text)
        self._refuse_undoing([*edits.undone, *deleted])
        refuse_uses_in_tree(tree, code.removed, sources, TO_BE_REMOVED)
        refuse_uses_in_tree(tree, code.gone_from_table - {*code.removed}, sources, GONE_FROM_TABLE)
        inspection = code.inspection(FoldedTable(chain, plan.rows))
        refuse_misfit_prototypes(code, inspection, _retyped(plan, table))
        dropped_cases = self.rebase.dropped_cases if self.rebase else {}
        sync.obstacles += lost_lowerings(code, table, dropped_cases)
        sync.hazards += [*self._hazards(inspection, sides.record, plan), *code.bypassed_edits()]
        edits.add(clangir_report(tree, present, code.lowerings_after))
        sync.changes += [*edits.changes, *code.changes]
        sync.notes += [*edits.notes, *code.notes]
        sync.unexamined += [*edits.unexamined, *code.unexamined, *self._overlays_not_in_use(plan)]
        sync.edits = [source for source in sources if source.is_out_of_line]
        sync.upkeep = [each for each in sources if each.is_changed and not each.is_out_of_line]
        record = sides.record
        agreed = sides.next_record(plan, self.release, overlay_names(self.overlays))
        # Do not create a lock, or upgrade one of an older format, unless something else changes.
        if self.rebase or sync.edits or record.code or agreed.table != record.table:
            lock = Source(tree.record)
            agreed = replace(
                agreed, version=tree.release(), code=code.record, header=header.replaced
            )
            lock.replace(0, len(lock.text), agreed.text)
            if lock.is_changed:
                sync.upkeep.append(lock)

    def _sides(self, source: Source) -> Sides:
        tables = (self.table.rows.values(), self.model.table(), self.stock.table())
        theirs, ours, released = map(FoldedTable.of, tables)
        record = self.stored or Record(released)
        if self.rebase:
            record = _on_new_release(record, theirs, released)
        return Sides(
            record,
            theirs,
            ours,
            released,
            generated_builtins(source),
            self.model.removed,
            lacks_overlay=bool(self._missing_overlays),
            stated=self._stated_columns,
            was_agreed=lambda row: row in self._earlier_locks.rows,
        )

    def _stated_columns(self, name: str) -> set[str]:
        rule_for = self.model.provenance.overlay_rule
        return {c for c, facet in _FACET_OF_COLUMN.items() if rule_for(name, *FACETS[facet])}

    @cached_property
    def _earlier_locks(self) -> EarlierLocks:
        return EarlierLocks(self.tree)

    def _code_plan(self, present: Model, plan: Merge, added: Sequence[Builtin]) -> CodePlan:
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
            memory=self.stored.code if self.stored else None,
            former=self.rebase.former if self.rebase else None,
        )

    def _header_plan(self) -> HeaderPlan:
        replaced = self.stored.header if self.stored else None
        if replaced is None and self.rebase and self.rebase.had_header:
            replaced = ""
        return HeaderPlan(self.tree, replaced, self.adopt_header, is_rebase=bool(self.rebase))

    def _hazards(self, inspection: Inspection, record: Record, plan: Merge) -> Iterator[UserError]:
        """The mistakes in the hand edits since the lock. Rows from the model are not hand edits."""
        by_hand = set(plan.kept) - set(plan.undescribed)
        rows = {name: row for name, row in plan.rows.items() if name not in by_hand}
        rows |= {name: row for name, row in record.table.rows.items() if name in by_hand}
        accepted = self.stored.code.accepted if self.stored and self.stored.code else frozenset()
        for hazard in inspection.since(FoldedTable(record.table.chain, rows)):
            if hazard.kind is not HazardKind.MISSING_ARGUMENT or hazard.builtin not in accepted:
                cause = f"{hazard.words}; correct that, or {TO_ACCEPT}"
                yield UserError(cause, self.table.location(hazard.builtin))

    @cached_property
    def _missing_overlays(self) -> list[str]:
        """The overlays that the lock names, and that are neither in use nor dropped."""
        if self.rebase:  # `plan_rebase` has already checked that none is missing.
            return []
        recorded = self.stored.overlays if self.stored else ()
        in_use = Counter(Path(overlay.at.file).name for overlay in self.overlays)
        # `import` names the release in each overlay that it writes.
        in_use[IMPORTED] = any(overlay.llvm for overlay in self.overlays)
        missing = list(Counter([IMPORTED] if recorded is None else recorded) - in_use)
        for word in self.dropped_overlays:
            names = {Path(word).name, f"{word}.yaml"}
            if names.isdisjoint(missing) and IMPORTED not in missing:
                raise unknown("overlay that the lock names and that is not in use,", word, missing)
            missing = [name for name in missing if name not in (*names, IMPORTED)]
        return missing

    def _refuse_undoing(self, undone: Sequence[str]) -> None:
        """Refuses to undo an earlier sync's edits while an overlay from the lock is not in use.

        Those edits may have come from the missing overlay.
        """
        if undone and (missing := self._missing_overlays):
            more = f" and {len(undone) - 1} more" if len(undone) > 1 else ""
            name = "NAME" if missing[0] == IMPORTED else shlex.quote(missing[0])
            raise Conflict(
                f"this tree was described by {', '.join(missing)}, which is not in use, and sync "
                f"would undo its work on {undone[0]}{more}; {_HOW_TO_USE}; to give it up on "
                f"purpose, run: nvptxgen sync --drop-overlay {name}",
                Location(display_path(self.tree.record), 1),
            )

    def _refuse_strangers(self, source: Source, sides: Sides) -> None:
        """Refuses to remove a generated entry that a merge brought in without its overlay."""
        if source.is_discarded or self.dropped_overlays:
            return
        known = {*sides.model.rows, *(self.stored.table.rows if self.stored else ())}
        for name in sorted(sides.generated - known):
            raise Conflict(
                f"{name} was generated from an overlay that is neither in use nor in the lock, as "
                f"on another branch; {_HOW_TO_USE}; to remove the builtin, set the checksum of "
                "its region to 'none'",
                self.table.location(name),
            )

    def _overlays_not_in_use(self, plan: Merge) -> Iterator[Unexamined]:
        if plan.undescribed or plan.versions_kept:
            for name in self._missing_overlays:
                cause = f"this tree was described by {name}, which is not in use; {_HOW_TO_USE}"
                yield Unexamined(name, cause, Excuse.PART_ABSENT)

    def _remedies(self, plan: Merge) -> Iterator[str]:
        if not self.stored and (plan.kept or plan.conflicts or plan.versions_kept):
            yield (
                f"this tree differs from LLVM {self.model.release.number} and has never been "
                f"imported; run: nvptxgen import {display_path(self.tree.root)} -o fork.yaml"
            )
        elif self._missing_overlays and plan.conflicts:
            missing = ", ".join(self._missing_overlays)
            yield f"this tree was described by {missing}, which is not in use; {_HOW_TO_USE}"
        elif plan.undescribed and not self._missing_overlays:
            yield (
                f"no overlay describes {plan.undescribed[0]} any more; a hand-written entry goes "
                "only if you delete it, or name it under 'remove'"
            )


def _undone_rows(sides: Sides, plan: Merge) -> list[str]:
    """The builtins for which the plan undoes an earlier sync.

    The plan either changes or removes an entry that sync wrote, or drops the builtin from the lock.
    """
    ours = {*sides.generated, *sides.record.written}
    known = {*sides.tree.rows, *sides.model.rows, *sides.release.rows}
    forgotten = [name for name in sides.record.table.rows if name not in known]
    return [*(name for name in plan.from_model if name in ours), *forgotten]


def _retyped(plan: Merge, table: Table) -> list[str]:
    both = (name for name in plan.from_model if name in plan.rows and name in table.rows)
    return [name for name in both if plan.rows[name].type != table.rows[name].type]


def _on_new_release(record: Record, tree: FoldedTable, released: FoldedTable) -> Record:
    """The merge base for a rebase: the new release's table, with sync's surviving entries."""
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


def _conflict(name: str, table: Table, sides: Sides, model: Model) -> Conflict:
    source = next((f" ({b.source})" for b in model.builtins if b.name == name), "")
    return Conflict(
        f"conflict: {name} changed on both sides; the tree has {_row(sides.tree.rows.get(name))} "
        f"and the model{source} has {_row(sides.model.rows.get(name))}; make them agree, or "
        f"if import wrote that overlay, {TO_ACCEPT}",
        table.location(name),
    )
