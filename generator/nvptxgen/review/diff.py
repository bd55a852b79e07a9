"""What changed between two tables or models, in meaning."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from nvptxgen.model.builtin import Builtin, TableRow, Variant
from nvptxgen.model.chains import FoldedTable
from nvptxgen.model.ctype import CType, Prototype
from nvptxgen.model.errors import Location, UserError
from nvptxgen.model.features import parse_features, versions_in
from nvptxgen.model.gate import Gate, Grid
from nvptxgen.model.gate_words import describe
from nvptxgen.model.targets import Ptx, Sm, Version


@dataclass(frozen=True)
class Side:
    label: str
    rows: Mapping[str, TableRow]
    builtins: Mapping[str, Builtin] = field(default_factory=dict)
    """Empty for a bare table, which does not say what its builtins compile to."""
    locations: Mapping[str, Location] = field(default_factory=dict)

    @cached_property
    def folded(self) -> FoldedTable:
        return FoldedTable.of(self.rows.values())

    @cached_property
    def versions(self) -> set[Version]:
        return {v for f in {row.features for row in self.rows.values()} for v in versions_in(f)}

    @cached_property
    def parentheses(self) -> bool:
        features = "".join({row.features for row in self.rows.values()})
        return "(" in features or "," not in features


class Change(NamedTuple):
    what: str
    old: str
    new: str
    breaking: bool = False


class Item(NamedTuple):
    name: str
    family: str
    signature: str
    gate: str
    changes: tuple[Change, ...] = ()


@dataclass(frozen=True)
class Difference:
    old: str
    new: str
    versions_added: Sequence[Version]
    versions_removed: Sequence[Version]
    followers: int
    """Builtins whose feature string changed only by those versions."""
    added: Sequence[Item]
    removed: Sequence[Item]
    changed: Sequence[Item]

    def __bool__(self) -> bool:
        return any(
            (self.versions_added, self.versions_removed, self.added, self.removed, self.changed)
        )


def diff(old: Side, new: Side, spec_grid: Grid, families: Mapping[str, str]) -> Difference:
    """`families` places the builtins of a bare table."""
    comparer = _Comparer(old, new, spec_grid, families)
    common = [name for name in new.rows if name in old.rows]
    changes = {name: tuple(comparer.changes(name)) for name in common}
    return Difference(
        old.label,
        new.label,
        versions_added=new.folded.gained_over(old.folded),
        versions_removed=old.folded.gained_over(new.folded),
        followers=sum(
            old.rows[name].features != new.rows[name].features
            and all(change.what != "gate" for change in changes[name])
            for name in common
        ),
        added=[comparer.item(new, name) for name in new.rows if name not in old.rows],
        removed=[comparer.item(old, name) for name in old.rows if name not in new.rows],
        changed=[comparer.item(new, n)._replace(changes=changes[n]) for n in common if changes[n]],
    )


class _Comparer:
    def __init__(self, old: Side, new: Side, spec_grid: Grid, families: Mapping[str, str]) -> None:
        self.old, self.new, self.families = old, new, families
        versions = old.versions | new.versions
        ptxs = {*spec_grid.ptxs, *(v for v in versions if isinstance(v, Ptx))}
        first_ptx = {v: min(ptxs) for v in versions if isinstance(v, Sm)} | spec_grid.first_ptx
        self.grid = Grid(first_ptx, ptxs, spec_grid.renamed)
        self.known = {id(side): self._known(side) for side in (old, new)}

    def _known(self, side: Side) -> Gate:
        """The versions that a side lists, and those older than all it lists."""
        sms = [version for version in side.versions if isinstance(version, Sm)]
        ptxs = [version for version in side.versions if isinstance(version, Ptx)]
        return self.grid.box(
            (sm for sm in self.grid.sms if sm in sms or not sms or sm < min(sms)),
            (ptx for ptx in self.grid.ptxs if ptx in ptxs or not ptxs or ptx < min(ptxs)),
        )

    def _gate(self, side: Side, name: str) -> Gate:
        try:
            return parse_features(side.rows[name].features, self.grid, side.parentheses)
        except UserError as error:
            raise UserError(error.cause, side.locations.get(name)) from None

    def _gate_text(self, side: Side, name: str) -> str:
        gate = self._gate(side, name)
        return describe(gate, self.known[id(side)]) if gate else side.rows[name].features

    def item(self, side: Side, name: str) -> Item:
        family = side.builtins[name].family if side.builtins else self.families.get(name, "other")
        return Item(name, family, _signature(side.rows[name].type), self._gate_text(side, name))

    def changes(self, name: str) -> Iterator[Change]:
        old, new = self.old.rows[name], self.new.rows[name]
        if _signature(old.type) != _signature(new.type):
            breaking = not _accepts_the_same_calls(old.type, new.type)
            yield Change("prototype", _signature(old.type), _signature(new.type), breaking)
        if set(old.attributes) != set(new.attributes):
            yield Change("attributes", old.attributes or "none", new.attributes or "none")
        folded = [
            side.folded.rows[name].features.replace("(", "").replace(")", "")
            for side in (self.old, self.new)
        ]
        if old.features != new.features and folded[0] != folded[1]:
            lost = self._gate(self.old, name) - self._gate(self.new, name)
            lost &= self.grid.valid & self.known[id(self.old)] & self.known[id(self.new)]
            yield Change(
                "gate", self._gate_text(self.old, name), self._gate_text(self.new, name), bool(lost)
            )
        if name in self.old.builtins and name in self.new.builtins:
            yield from _mapping_changes(self.old.builtins[name], self.new.builtins[name])


def _signature(encoded: str) -> str:
    try:
        return Prototype.parse(encoded).tablegen
    except UserError:
        return encoded


def _accepts_the_same_calls(old: str, new: str) -> bool:
    """A `const` on a pointee, a `...`, or no longer demanding a constant breaks no caller."""
    try:
        before, after = Prototype.parse(old), Prototype.parse(new)
    except UserError:
        return False

    def loosened(a: CType, b: CType) -> bool:
        return b.tablegen in {
            a.tablegen,
            a.tablegen.removeprefix("_Constant "),
            replace(a, suffixes=("C", *a.suffixes)).tablegen,
        }

    return (
        before.returns.tablegen == after.returns.tablegen
        and len(before.params) == len(after.params)
        and all(map(loosened, before.params, after.params))
        and (after.variadic or not before.variadic)
    )


def _lowering(variant: Variant) -> str:
    """Types are left to the prototype, and a change of intrinsic says enough by itself."""
    lowering = variant.lowering
    return " ".join(
        filter(None, (lowering.form, lowering.operation, lowering.scope, lowering.order))
    )


def _mapping_changes(old: Builtin, new: Builtin) -> Iterator[Change]:
    before, after = ({(v.constants, len(v.optional)): v for v in b.variants} for b in (old, new))
    legal = [{constants for constants, _ in variants} for variants in (before, after)]
    if legal[0] != legal[1]:
        old_text, new_text = (", ".join(map(str, map(list, sorted(c)))) for c in legal)
        yield Change("constants", old_text, new_text, bool(legal[0] - legal[1]))
    for what in ("intrinsic", "opcode"):
        pairs = (
            [getattr(side[key], what) for side in (before, after)] for key in before if key in after
        )
        if differing := next((pair for pair in pairs if pair[0] != pair[1]), None):
            yield Change(what, differing[0] or "none", differing[1] or "none")
    lowerings = (
        [_lowering(side[key]) for side in (before, after)] for key in before if key in after
    )
    if differing := next((pair for pair in lowerings if pair[0] != pair[1]), None):
        yield Change("lowering", differing[0], differing[1])
    registers = [", ".join(str(f.registers) for f in b.fragments) for b in (old, new)]
    if registers[0] != registers[1]:
        yield Change("registers", registers[0], registers[1], breaking=True)
