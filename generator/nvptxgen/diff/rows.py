"""Compares two builtin tables: prototypes, attributes and gates."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from nvptxgen.diff.difference import Change
from nvptxgen.model.builtin import TableRow
from nvptxgen.model.chains import FoldedTable
from nvptxgen.model.ctype import CType, Prototype
from nvptxgen.model.errors import Location, UserError
from nvptxgen.model.features import parse_features, ptxs_with_no_chip, versions_in
from nvptxgen.model.gate import Gate, Grid, Pairs
from nvptxgen.model.gate_words import describe
from nvptxgen.model.targets import Ptx, Sm, Version

FIRST_SM_GATE = "It has its first SM gate, which breaks builds with no chip"

# Sets of clang's attribute letters. Nothing throws on a GPU, so `n` (nothrow) has no effect there.
_IDLE_ATTRIBUTES = frozenset("n")
_ATTRIBUTES_OF_SEMA = frozenset("EtTuh")


@dataclass(frozen=True, eq=False)
class Rows:
    by_name: Mapping[str, TableRow]
    locations: Mapping[str, Location] = field(default_factory=dict)

    @cached_property
    def folded(self) -> FoldedTable:
        return FoldedTable.of(self.by_name.values())

    @cached_property
    def _feature_strings(self) -> set[str]:
        return {row.features for row in self.by_name.values()}

    @cached_property
    def versions(self) -> set[Version]:
        return {version for text in self._feature_strings for version in versions_in(text)}

    @cached_property
    def _has_parentheses(self) -> bool:
        features = "".join(self._feature_strings)
        return "(" in features or "," not in features

    def gate(self, name: str, grid: Grid) -> Gate:
        try:
            return parse_features(self.by_name[name].features, grid, self._has_parentheses)
        except UserError as error:
            raise UserError(error.cause, self.locations.get(name)) from None

    def builds_with_no_chip(self, name: str, grid: Grid) -> bool:
        return bool(ptxs_with_no_chip(self.by_name[name].features, grid, self._has_parentheses))

    def known(self, grid: Grid) -> Pairs:
        """The versions that the table's clang knows: those in its gates, and all older ones."""
        sms = [version for version in self.versions if isinstance(version, Sm)]
        ptxs = [version for version in self.versions if isinstance(version, Ptx)]
        return grid.pairs(
            (sm for sm in grid.sms if sm in sms or not sms or sm < min(sms)),
            (ptx for ptx in grid.ptxs if ptx in ptxs or not ptxs or ptx < min(ptxs)),
        )


class RowComparer:
    def __init__(self, old: Rows, new: Rows, spec_grid: Grid) -> None:
        self.old, self.new = old, new
        versions = old.versions | new.versions
        ptxs = {*spec_grid.ptxs, *(v for v in versions if isinstance(v, Ptx))}
        first_ptx = {v: min(ptxs) for v in versions if isinstance(v, Sm)} | spec_grid.first_ptx
        self.grid = Grid(first_ptx, ptxs, spec_grid.renamed)
        self._known = {rows: rows.known(self.grid) for rows in (old, new)}
        self._shared = (self._known[old] & self._known[new]).gate

    def gate_text(self, rows: Rows, name: str) -> str:
        gate = rows.gate(name, self.grid)
        if not gate.written:
            return rows.by_name[name].features
        return describe(gate, self._known[rows])

    def changes(self, name: str) -> Iterator[Change]:
        old, new = self.old.by_name[name], self.new.by_name[name]
        yield from prototype_changes(old.type, new.type)
        yield from attribute_changes(old.attributes, new.attributes)
        yield from self._gate_changes(name)

    def _gate_changes(self, name: str) -> Iterator[Change]:
        sides = (self.old, self.new)
        features = [rows.by_name[name].features for rows in sides]
        if features[0] == features[1]:
            return
        before, after = (rows.gate(name, self.grid) & self._shared for rows in sides)
        folded = {
            rows.folded.rows[name].features.replace("(", "").replace(")", "") for rows in sides
        }
        built, builds = (rows.builds_with_no_chip(name, self.grid) for rows in sides)
        if len(folded) == 1 and before == after and built == builds:
            return
        lost, gained = before - after, after - before
        texts = [self.gate_text(rows, name) for rows in sides]
        is_first = built and not builds
        if is_first:
            cause = FIRST_SM_GATE
        elif lost:
            cause = "The gate loses targets, and gains others" if gained else "The gate is narrower"
        elif gained or (builds and not built):
            cause = "The gate is wider"
        else:
            cause = "The gate differs on no target that both sides have"
        old_text, new_text = features if texts[0] == texts[1] else texts
        yield Change("gate", cause, old_text or "none", new_text or "none", bool(lost) or is_first)


def signature(encoded: str) -> str:
    try:
        return Prototype.parse(encoded).tablegen
    except UserError:
        return encoded


def prototype_changes(old: str, new: str) -> Iterator[Change]:
    if old == new or signature(old) == signature(new):
        return
    if _accepts_the_same_calls(old, new):
        yield Change("prototype", "The prototype takes more", signature(old), signature(new))
    else:
        # A call that still compiles may have its arguments or its result converted.
        yield Change(
            "prototype",
            "The prototype differs",
            signature(old),
            signature(new),
            breaking=True,
            changes_results=_value_types(old) != _value_types(new),
        )


def attribute_changes(old: str, new: str) -> Iterator[Change]:
    if letters := set(old) ^ set(new):
        yield Change(
            "attributes",
            "The attributes differ",
            old or "none",
            new or "none",
            breaking=bool(letters & _ATTRIBUTES_OF_SEMA),
            changes_results=bool(letters - _IDLE_ATTRIBUTES),
        )


def _value_types(encoded: str) -> str:
    return signature(encoded).replace("_Constant ", "").replace(" const", "")


def _accepts_the_same_calls(old: str, new: str) -> bool:
    """Whether every call that fitted the old prototype fits the new one.

    That holds if the only changes are that a pointee gains `const`, an argument stops having to be
    a constant, or `...` is added.
    """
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
