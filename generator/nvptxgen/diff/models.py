"""Compares the tables of two sides and, where both have one, their models.

A tree has both a table and a model, and the two need not agree: an overlay may have changed since
the last `sync`. So both are compared, and a change that only the models show is marked as such. A
new SM or PTX version changes hundreds of feature strings without changing their meaning, so the
version is reported once, with the number of gates that it affects.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from nvptxgen.diff.difference import Change, CodeDifference, Difference, Item, NotCompared
from nvptxgen.diff.entries import entry_changes
from nvptxgen.diff.history import Setup
from nvptxgen.diff.others import named, other_changes, parts, release_changes
from nvptxgen.diff.pairs import Pair, Releases
from nvptxgen.diff.rows import RowComparer, Rows, signature
from nvptxgen.diff.trees.code import TreeCode
from nvptxgen.model.builtin import Builtin, TableRow
from nvptxgen.model.chains import in_order
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import Location, UserError, suggestion
from nvptxgen.model.gate import Grid
from nvptxgen.model.globs import glob_regex
from nvptxgen.model.release import Model
from nvptxgen.model.targets import Version
from nvptxgen.verdict import Excuse

_NOT_IN_THE_TABLE = "the overlays or the spec, which the table does not follow"


@dataclass(frozen=True)
class Side:
    label: str
    rows: Mapping[str, TableRow]
    model: Model | None = None
    """The side's model, or None for a bare table. A tree's table may differ from its model's."""
    locations: Mapping[str, Location] = field(default_factory=dict)
    unreadable: Mapping[str, str] = field(default_factory=dict)
    """The builtins that the side has but whose rows could not be read, each with the cause."""
    stand_ins: Mapping[str, str] = field(default_factory=dict)
    """The releases and overlays that the side names but could not load, each with the cause."""
    code: TreeCode | None = None
    whole_spec: Setup | None = None
    """The side's files, if it is a whole spec folder with no release or overlay chosen."""

    @staticmethod
    def of_model(label: str, model: Model) -> "Side":
        return Side(label, {row.name: row for row in model.table()}, model)

    @cached_property
    def builtins(self) -> dict[str, Builtin]:
        return {builtin.name: builtin for builtin in self.model.builtins} if self.model else {}

    @cached_property
    def table(self) -> Rows:
        return Rows(self.rows, self.locations)

    @cached_property
    def modelled(self) -> Rows:
        """The table as the model would have it."""
        rows = {name: builtin.row for name, builtin in self.builtins.items()}
        return self.table if rows == self.rows else Rows(rows)

    def is_in_line(self, name: str) -> bool:
        return self.table.folded.rows.get(name) == self.modelled.folded.rows.get(name)


def diff(
    old: Side,
    new: Side,
    spec_grid: Grid,
    families: Mapping[str, str],
    chosen: Collection[str] | None = None,
    code: CodeDifference | None = None,
) -> Difference:
    """How two sides differ in the `chosen` names, or in all.

    `families` gives the family of each builtin, for a side that has no model.
    """

    def is_chosen(name: str) -> bool:
        return chosen is None or name in chosen

    code = code or CodeDifference()
    unread = [
        NotCompared(name, side.label, cause)
        for side in (old, new)
        for name, cause in side.unreadable.items()
        if is_chosen(name)
    ]
    unread += (
        NotCompared(name, side.label, cause, Excuse.NOT_SPECIFIED)
        for side in (old, new)
        for name, cause in side.stand_ins.items()
    )
    comparer = _Comparer(old, new, spec_grid, families)
    names = [name for name in comparer.names() if is_chosen(name)]
    names = [name for name in names if name not in old.unreadable and name not in new.unreadable]
    added, removed, changed, followers = [], [], [], []
    for name in names:
        if comparer.is_added(name):
            added.append(comparer.item(new, name))
        elif comparer.is_removed(name):
            removed.append(comparer.item(old, name))
        else:
            if changes := (*comparer.changes(name), *code.changes.get(name, ())):
                changed.append(comparer.item(new, name)._replace(changes=changes))
            if comparer.is_gate_respelt(name) and all(each.what != "gate" for each in changes):
                followers.append(name)
    gained, lost = comparer.versions() if followers or chosen is None else ([], [])
    if chosen is None:
        gained = in_order({*gained, *code.versions_added})
        lost = in_order({*lost, *code.versions_removed})
    others = [entry for entry in code.others if is_chosen(entry.name)]
    if old.model and new.model and (releases := comparer.releases):
        others += other_changes(old.model, new.model, releases, is_chosen)
        if chosen is None:
            others += release_changes(releases, but_for_versions=bool(gained or lost))
    followers = followers if gained or lost else []
    return Difference(
        old=old.label,
        new=new.label,
        versions_added=gained,
        versions_removed=lost,
        followers=followers,
        added=added,
        removed=removed,
        changed=changed,
        others=others,
        not_compared=[*unread, *code.not_compared],
        method=code.method,
        unread=code.unread,
        hazards=[hazard for hazard in code.hazards if is_chosen(hazard.builtin)],
        left_aside=code.left_aside,
        compared=len(names if chosen is None else chosen),
    )


def chosen_names(patterns: Sequence[str], sides: Sequence[Side], spec: Model) -> set[str]:
    """The entries of either side that the patterns match, by their names or their intrinsics'."""
    in_tables = {name for side in sides for name in (*side.rows, *side.unreadable)}
    records = [builtin for builtin in spec.builtins if builtin.name in in_tables]
    for model in filter(None, (side.model for side in sides)):
        records += model.builtins
        records += (record for part in parts(model).values() for record in named(part))
    aliases = {(name, name) for name in (*in_tables, *(record.name for record in records))}
    aliases |= {
        (variant.intrinsic, record.name)
        for record in records
        if isinstance(record, Entry)
        for variant in record.variants
        if variant.intrinsic
    }
    chosen: set[str] = set()
    for pattern in patterns:
        found = {name for alias, name in aliases if glob_regex(pattern).fullmatch(alias)}
        if not found:
            hint = suggestion(pattern, (alias for alias, _ in aliases))
            raise UserError(f"no builtin or intrinsic of either side matches {pattern!r}{hint}")
        chosen |= found
    return chosen


class _Comparer:
    """Compares the tables and, if both sides have one, the models. A change in either counts."""

    def __init__(self, old: Side, new: Side, spec_grid: Grid, families: Mapping[str, str]) -> None:
        self.old, self.new, self.families = old, new, families
        self.tables = self.models = RowComparer(old.table, new.table, spec_grid)
        self.releases = None
        if old.model and new.model:
            self.releases = Releases(old.model.release, new.model.release)
            self.models = RowComparer(old.modelled, new.modelled, spec_grid)

    def names(self) -> list[str]:
        """The builtins to compare. A stock builtin that neither table has is left out."""
        names = [*self.new.rows, *self.old.rows]
        if self.releases:
            is_one_release = self.releases.old.number == self.releases.new.number
            for side, other in ((self.new, self.old), (self.old, self.new)):
                names += (
                    name
                    for name, builtin in side.builtins.items()
                    if builtin.is_addition or (is_one_release and name not in other.builtins)
                )
        return list(dict.fromkeys(names))

    def is_added(self, name: str) -> bool:
        return self._is_only_in(self.new, self.old, name)

    def is_removed(self, name: str) -> bool:
        return self._is_only_in(self.old, self.new, name)

    def _is_only_in(self, side: Side, other: Side, name: str) -> bool:
        if (name in side.rows) != (name in other.rows):
            return name in side.rows
        if not (side.model and other.model) or name not in side.builtins or name in other.builtins:
            return False
        return name not in other.rows or name in other.model.removed

    def versions(self) -> tuple[list[Version], list[Version]]:
        """The versions gained and those lost."""
        folded = [(each.old.folded, each.new.folded) for each in (self.tables, self.models)]
        return (
            in_order({version for old, new in folded for version in new.gained_over(old)}),
            in_order({version for old, new in folded for version in old.gained_over(new)}),
        )

    def is_gate_respelt(self, name: str) -> bool:
        return any(
            each.old.by_name[name].features != each.new.by_name[name].features
            for each in (self.tables, self.models)
            if name in each.old.by_name and name in each.new.by_name
        )

    def item(self, side: Side, name: str) -> Item:
        comparer, rows = self.tables, side.table
        if name not in side.rows:
            comparer, rows = self.models, side.modelled
        builtin = side.builtins.get(name)
        family = builtin.family if builtin else self.families.get(name, "other")
        return Item(
            name, family, signature(rows.by_name[name].type), comparer.gate_text(rows, name)
        )

    def changes(self, name: str) -> tuple[Change, ...]:
        changes: list[Change] = []
        if name in self.old.rows and name in self.new.rows:
            changes += self.tables.changes(name)
        if not self.releases:
            return tuple(changes)
        old, new = self.old.builtins.get(name), self.new.builtins.get(name)
        if old and new:
            changes += self._of_models_alone(name, changes)
            changes = entry_changes(Pair(old, new, self.releases), changes)
        elif described := old or new:
            changes.append(
                Change(
                    "described",
                    "Only one side's model describes it",
                    "described" if old else "not described",
                    "described" if new else "not described",
                    changes_results=described.is_table_driven,
                )
            )
        return tuple(changes)

    def _of_models_alone(self, name: str, of_tables: Iterable[Change]) -> Iterator[Change]:
        said = set(of_tables)
        if not (self.old.is_in_line(name) and self.new.is_in_line(name)):
            for change in self.models.changes(name):
                if change not in said:
                    yield change._replace(where=_NOT_IN_THE_TABLE)
