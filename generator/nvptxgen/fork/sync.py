"""Plans every edit that brings a tree in line with the model. Nothing is written here."""

import difflib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from nvptxgen.emit.cuda_tests import TEST_FOLDER, family_test_files
from nvptxgen.files import display_path, encoded, read_text
from nvptxgen.fork.code_sync import COMMAND, CodePlan
from nvptxgen.fork.merge import Merge, Sides
from nvptxgen.fork.record import IMPORTED, Record, overlay_names, read_record
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.table_sync import edit_table, generated_builtins
from nvptxgen.fork.tables import Table, TableReader
from nvptxgen.fork.tree import Tree
from nvptxgen.fork.versions import advice
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.schema import Document
from nvptxgen.model.builtin import Builtin, TableRow
from nvptxgen.model.chains import FoldedTable, in_order
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model
from nvptxgen.transaction import write_all

_TEST_FAMILY = "nvptxgen"
_KEPT_SHOWN = 20


@dataclass
class Sync:
    tree: Tree
    edits: list[Source] = field(default_factory=list)
    record: Source | None = None
    """The lock, if it must change. A stale one alone does not put the tree out of line."""
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    obstacles: list[UserError] = field(default_factory=list)
    """While there is one, nothing is edited."""

    @property
    def files(self) -> list[Source]:
        return [*self.edits, *filter(None, [self.record])]

    def apply(self) -> None:
        for source in self.files:
            if (read_text(source.path) if source.path.exists() else None) != source.original:
                raise UserError(f"{source.path} changed while sync ran; nothing was written")
        write_all(self.tree.root, {s.path: encoded(s.text) or None for s in self.files})


def patch_text(root: Path, sources: Sequence[Source]) -> str:
    lines = []
    for source in sources:
        name = os.path.relpath(source.path, root)
        old = "/dev/null" if source.original is None else f"a/{name}"
        new = f"b/{name}" if source.text else "/dev/null"
        sides = (
            re.findall(r"[^\n]*\n|[^\n]+", text) for text in (source.original or "", source.text)
        )
        for line in difflib.unified_diff(next(sides), next(sides), old, new):
            lines.append(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
    return "".join(lines)


@dataclass(frozen=True)
class Planner:
    tree: Tree
    table: Table
    reader: TableReader
    folder: SpecFolder
    overlays: Sequence[Document]
    model: Model
    release: int
    """The tree's own, which the model's may only approximate."""

    @cached_property
    def stock(self) -> Model:
        return self.folder.model(self.model.release.number)

    def plan(self, *, adopt: bool, afresh: bool = False) -> Sync:
        """`afresh` merges against the release, as if the tree had no record."""
        sync = Sync(self.tree)
        try:
            self._plan(sync, adopt, afresh)
        except Conflict as obstacle:
            sync.obstacles.append(obstacle)
        if sync.obstacles:
            sync.edits, sync.record, sync.changes = [], None, []
        return sync

    def _plan(self, sync: Sync, adopt: bool, afresh: bool) -> None:
        tree, table, model = self.tree, self.table, self.model
        source = Source(tree.table)
        theirs, ours, released = map(
            FoldedTable.of, (table.rows.values(), model.table(), self.stock.table())
        )
        has_record = tree.record.exists() and not afresh
        record = read_record(tree.record) if has_record else Record(released)
        missing = self._missing_overlays(record)
        generated = generated_builtins(source)
        sides = Sides(record, theirs, ours, released, generated, model.removed, bool(missing))
        plan = sides.merge()
        sync.notes += _kept(plan, table, theirs, ours)
        sync.notes += self._remedies(plan, missing)
        sync.obstacles += [_conflict(name, table, theirs, ours, model) for name in plan.conflicts]
        if sync.obstacles:
            return
        added = edit_table(source, table, plan, model, self.reader)
        present = replace(model, builtins=tuple(b for b in model.builtins if b.name in plan.rows))
        removed = [name for name in plan.from_model if name not in plan.rows]
        sources = [source, *_tests(tree, added, model)]
        names, tools = {builtin.name for builtin in added}, self.reader.tools
        code = CodePlan(tree, tools, self.folder, present, self.stock, self.release, names, removed)
        sources += code.sources(adopting=adopt)
        sync.changes += code.changes
        sync.notes += code.notes
        sync.edits = [source for source in sources if source.is_changed]
        agreed = sides.next_record(plan, self.release, overlay_names(self.overlays))
        if afresh or agreed.table != record.table or (sync.edits and record.release is None):
            sync.record = Source(tree.record)
            sync.record.replace(0, len(sync.record.text), agreed.text)
        sync.changes += [f"add {v} to the chain of versions" for v in plan.versions_to_add]
        for name in plan.from_model:
            verb = "remove" if name in removed else "change" if name in table.rows else "add"
            sync.changes.append(f"{verb} {name}")
        gained = {*ours.gained_over(released), *plan.versions_to_add}
        new = in_order(gained - self.stock.release.unlisted)
        chain = theirs.chain | set(plan.versions_to_add)
        sync.notes += advice(tree, new, chain, model.release.grid)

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
) -> Conflict:
    source = next((f" ({b.source})" for b in model.builtins if b.name == name), "")
    return Conflict(
        f"conflict: {name} changed on both sides; the tree has {_row(theirs.rows.get(name))} and "
        f"the model{source} has {_row(ours.rows.get(name))}; make them agree",
        table.location(name),
    )


def _tests(tree: Tree, added: Sequence[Builtin], model: Model) -> list[Source]:
    title = "Builtins that nvptxgen added"
    files = family_test_files(_TEST_FAMILY, title, added, model.release, COMMAND)
    names = (f"{TEST_FOLDER}/builtins-{_TEST_FAMILY}{part}.cu" for part in ("", "-errors"))
    return [Source.generated(tree.path(name), files.get(name, "")) for name in names]
