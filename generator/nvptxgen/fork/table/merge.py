"""The three-way merge of a tree's table, the model's table, and the table in the lock.

The lock has the table on which the tree and the model last agreed, so it is the merge's base. In
this module `ours` is the model's row and `theirs` is the tree's.

The lock does not decide what the tree should hold: whatever an overlay says, the tree must have.
The lock only tells whether a row that differs was edited by hand. A hand edit is never overwritten.
It is kept unless it contradicts an overlay, in which case it is a conflict.
"""

from collections.abc import Callable, Container, Set
from dataclasses import dataclass, field

from nvptxgen.fork.record import IMPORTED, Record
from nvptxgen.model.builtin import TableRow
from nvptxgen.model.chains import FoldedTable
from nvptxgen.model.targets import Version


@dataclass
class Merge:
    rows: dict[str, TableRow] = field(default_factory=dict)
    """What the table should hold."""
    from_model: list[str] = field(default_factory=list)
    """Builtins to add, change or remove."""
    kept: list[str] = field(default_factory=list)
    """The builtins that were changed only in the tree."""
    undescribed: list[str] = field(default_factory=list)
    """The builtins of `kept` that an overlay described in the lock, and that none describes now."""
    conflicts: list[str] = field(default_factory=list)
    versions_to_add: list[Version] = field(default_factory=list)
    versions_to_remove: list[Version] = field(default_factory=list)
    versions_kept: list[Version] = field(default_factory=list)
    """The versions that were added or removed only in the tree."""


@dataclass(frozen=True)
class Sides:
    record: Record
    tree: FoldedTable
    model: FoldedTable
    release: FoldedTable
    generated: Set[str]
    """The builtins in the table's generated region. Only the model may change those."""
    removed: Container[str]
    """The builtins that an overlay removes by name."""
    lacks_overlay: bool
    """Whether the lock names an overlay that is not in use.

    A row that the model lacks may then belong to that overlay, and must not be removed.
    """
    stated: Callable[[str], Set[str]] = lambda _: set()
    """Gives the columns of a builtin's row for which an overlay has a rule."""
    was_agreed: Callable[[TableRow], bool] = lambda _: False
    """Tells whether an earlier lock has a row. A merge may have brought such a row back."""

    def merge(self) -> Merge:
        result, base = Merge(), self.record.table
        for name in {**self.tree.rows, **self.model.rows}:
            theirs, ours, shared = (t.rows.get(name) for t in (self.tree, self.model, base))
            chosen = theirs
            if theirs == ours:
                pass
            elif name in self.generated or (theirs == shared and not self._undoes_hand_edit(name)):
                chosen = ours
                result.from_model.append(name)
            elif self._contradicts_overlay(name):
                if theirs == self.release.rows.get(name) or (theirs and self.was_agreed(theirs)):
                    chosen = ours
                    result.from_model.append(name)
                else:
                    result.conflicts.append(name)
            elif ours == shared:
                result.kept.append(name)
            elif ours == self.release.rows.get(name) and self._undoes_hand_edit(name):
                result.kept.append(name)
                result.undescribed.append(name)
            else:
                result.conflicts.append(name)
            if chosen:
                result.rows[name] = chosen
        for version in self.model.gained_over(self.tree):
            if version in self.release.chain and (version in base.chain or self.lacks_overlay):
                result.versions_kept.append(version)
            else:
                result.versions_to_add.append(version)
        for version in self.tree.gained_over(self.model):
            if version not in self.release.chain and (
                version not in base.chain or self.lacks_overlay
            ):
                result.versions_kept.append(version)
            else:
                result.versions_to_remove.append(version)
        return result

    def _contradicts_overlay(self, name: str) -> bool:
        """Whether the tree's row for a builtin contradicts what an overlay says about it."""
        theirs, ours, stock = (t.rows.get(name) for t in (self.tree, self.model, self.release))
        if not ours:
            return name in self.removed
        if not stock:
            return True
        columns = {c for c in TableRow._fields if getattr(ours, c) != getattr(stock, c)}
        return any(
            not theirs or getattr(theirs, c) != getattr(ours, c)
            for c in columns | self.stated(name)
        )

    def _undoes_hand_edit(self, name: str) -> bool:
        """Whether taking the model's row would undo a hand edit that no overlay asks to undo."""
        theirs, ours, stock = (t.rows.get(name) for t in (self.tree, self.model, self.release))
        if name in self.record.written and theirs == self.record.table.rows.get(name):
            return False
        if not ours:
            return name not in self.removed
        if not (self.lacks_overlay and stock):
            return False
        if not theirs:
            return True
        # Look for a column that differs in the tree, while the model has the release's value.
        columns = zip(theirs, ours, stock, strict=True)
        return any(
            in_tree != in_model and in_model == in_release
            for in_tree, in_model, in_release in columns
        )

    def next_record(self, plan: Merge, release: int, overlays: tuple[str, ...]) -> Record:
        """The next lock.

        It records the model's table, so the next run sees the hand edits again.
        """
        old, rows = self.record, dict(self.model.rows)
        for name in plan.undescribed:
            if name in old.table.rows:
                rows[name] = old.table.rows[name]
            else:
                rows.pop(name, None)
        chain = self.model.chain
        if self.lacks_overlay:
            chain ^= {v for v in plan.versions_kept if (v in chain) != (v in old.table.chain)}
        if plan.undescribed or chain != self.model.chain:
            lacking = [IMPORTED] if old.overlays is None else old.overlays
            overlays = tuple(dict.fromkeys((*lacking, *overlays)))
        stock = self.release.rows
        written = old.written | {
            name for name in plan.from_model if self.tree.rows.get(name) == stock.get(name)
        }
        still = frozenset(name for name in written & stock.keys() if rows.get(name) != stock[name])
        return Record(FoldedTable(chain, rows), release, overlays, still)
