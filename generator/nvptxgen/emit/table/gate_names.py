"""The names that a table gives to gates: `SM_80`, `SM_100_FAMILY`, `SM_30_UNTIL_SM_70_PTX64`.

A table defines a *chain* of names for SMs, and another for PTX versions. Each *link* stands for one
version and all newer ones, except that the link of an `a` or `f` SM stands for that SM alone. A
gate is made of *boxes*, each a list of SMs by a list of PTX versions, and those two lists are the
box's *sides*.

A side that equals a link takes the link's name. Any other side, and any gate with several boxes,
gets a descriptive name that the generated table defines. A *list-driven* table derives its names
from lists of versions, and so has some more names of its own, such as `SM_100f`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, TypeVar

from nvptxgen.model.builtin import Builtin, TableGate
from nvptxgen.model.gate import Box, Pairs
from nvptxgen.model.gate_words import describe
from nvptxgen.model.release import Release
from nvptxgen.model.targets import Ptx, Sm, Version

V = TypeVar("V", Sm, Ptx)


class Link(NamedTuple):
    """One name in a chain, defined as its own version followed by the names of newer versions."""

    version: Version
    newer: tuple[Version, ...]


class NamedGate(NamedTuple):
    name: str
    kind: type[Sm] | type[Ptx]
    """Whether this is a table entry's SM argument or its PTX argument.

    A gate with several boxes is passed as the SM argument.
    """
    pieces: tuple[str | Version, ...]
    """The name's definition: literal text, and versions that stand for their chain names."""
    meaning: str = ""
    """The gate in words, for a comment. It is empty if the table's chains or lists define it."""


@dataclass(frozen=True)
class Chains:
    """The `SM_80` and `PTX70` names of a table, newest first, and gates spelt with them."""

    release: Release
    links: tuple[Link, ...]
    undefined: frozenset[Version] = frozenset()
    is_list_driven: bool = False
    """Whether the table's own lists define the names, in an order of their own."""
    misleading: frozenset[str] = frozenset()
    """Names that the table defines with a different meaning from the model's."""

    @staticmethod
    def of(release: Release, builtins: Iterable[Builtin]) -> "Chains":
        """A release's chains.

        Each chain goes back to the oldest version that some gate uses as "this version or later".
        """
        boxes = {box for builtin in builtins for box in builtin.table_gate.boxes or ()}
        links: list[Link] = []
        for listed in release.listed.sides:
            starts = [min(side) for box in boxes for side in box.sides if listed[-1] in side]
            links += _chain(listed, min(starts, default=None))
        return Chains(release, tuple(links))

    def for_tree(self, defined: Iterable[Version], *, is_list_driven: bool) -> "Chains":
        """These chains for a hand-written table, which defines only some of the names."""
        undefined = frozenset(self._lists) - frozenset(defined)
        return replace(self, undefined=undefined, is_list_driven=is_list_driven)

    @cached_property
    def _lists(self) -> dict[Version, frozenset[Version]]:
        lists: dict[Version, frozenset[Version]] = {}
        for link in self.links:
            lists[link.version] = frozenset([link.version]).union(*(lists[n] for n in link.newer))
        return lists

    def names(self, gate: TableGate) -> list[NamedGate] | None:
        """The names that spell a gate in a table entry, or None if it is a literal string."""
        if gate.boxes is None:
            return None
        if len(gate.boxes) == 1:
            return [self._side(side) for side in gate.boxes[0].sides]
        pieces: list[str | Version] = []
        operator = ""
        for box in gate.boxes:
            for side in box.sides:
                pieces += [f"{operator}(", *self._pieces(side), ")"]
                operator = ","
            operator = "|"
        meaning = describe(gate.accepts, self.release.listed_pairs)
        return [NamedGate(self._bound_name(gate), Sm, tuple(pieces), meaning)]

    def named_gates(self, builtins: Iterable[Builtin]) -> list[NamedGate]:
        gates = dict.fromkeys(builtin.table_gate for builtin in builtins)
        found = {each.name: each for gate in gates for each in self.names(gate) or ()}
        return sorted(found.values(), key=lambda each: each.name)

    def meanings(self, builtins: Iterable[Builtin]) -> dict[str, frozenset[Version]]:
        """The versions that each table-defined name must stand for, for these gates to be right."""
        found: dict[str, frozenset[Version]] = {}
        for gate in dict.fromkeys(builtin.table_gate for builtin in builtins):
            sides = [side for box in gate.boxes or () for side in box.sides]
            for named, side in zip(self.names(gate) or (), sides, strict=False):
                if not named.meaning:
                    found[named.name] = frozenset(side)
                links = (piece for piece in named.pieces if not isinstance(piece, str))
                found |= {link.macro: self._lists[link] for link in links}
        return found

    def _own_name(self, side: Sequence[Version]) -> str | None:
        """The name that a list-driven table has for some SMs: `SM_100f`, or `SMa<[90, 100]>`."""
        sms, listed = _only(Sm, side) or (), set(self.release.listed.sms or ())
        if {sm.suffix for sm in sms} == {"a"}:
            return f"SMa<[{', '.join(str(sm.number) for sm in sms)}]>"
        first = next((sm for sm in sms if sm.suffix == "f"), None)
        is_family = first and set(self.release.grid.family(first)) & listed == set(sms)
        return first.macro if first and is_family else None

    def _is_link(self, side: Sequence[Version]) -> bool:
        """Whether a name in the chain stands for exactly these versions."""
        if self.is_list_driven and [sm.suffix for sm in _only(Sm, side) or ()] == ["f"]:
            return False
        if min(side).macro in self.misleading:
            return False
        is_in_order = self.is_list_driven or list(side) == sorted(side)
        return is_in_order and self._lists.get(min(side)) == frozenset(side)

    def _side(self, side: Sequence[Version]) -> NamedGate:
        first = min(side)
        if self._is_link(side):
            return NamedGate(first.macro, type(first), (first,))
        own = self._own_name(side) if self.is_list_driven else None
        if own and own not in self.misleading:
            return NamedGate(own, Sm, ())
        box = Box(_only(Sm, side), _only(Ptx, side))
        meaning = describe(self.release.grid.box(*box), self.release.listed_pairs)
        name = self._side_name(side)
        # A name such as `SM_80` is reserved for the chain.
        while name == first.macro or name in self.misleading:
            name += "_LIST"
        return NamedGate(name, type(first), tuple(self._pieces(side)), meaning)

    def _pieces(self, side: Sequence[Version]) -> Iterator[str | Version]:
        for index, version in enumerate(side):
            if index:
                yield "|"
            rest = side[index:]
            if len(rest) > 1 and self._is_link(rest) and version not in self.undefined:
                yield version
                return
            yield str(version)

    def _side_name(self, side: Sequence[Version]) -> str:
        sms = _only(Sm, side)
        listed_sms, listed_ptxs = self.release.listed
        listed: Sequence[Version] = (listed_sms if sms else listed_ptxs) or ()
        if sms and all(sm.suffix for sm in sms):
            return self._family_name(sms)
        names = []
        for is_inside, group in groupby(listed, set(side).__contains__):
            if not is_inside:
                continue
            run = list(group)
            first, last = run[0], run[-1]
            if last == listed[-1]:
                names.append(first.macro)
            elif first == listed[0]:
                names.append(f"UP_TO_{last.macro}")
            elif first == last:
                names.append(f"{first.macro}_ONLY")
            else:
                names.append(f"{first.macro}_TO_{last.version}")
        return "_OR_".join(names)

    def _family_name(self, sms: Sequence[Sm]) -> str:
        grid, listed, rest = self.release.grid, set(self.release.listed.sms or ()), set(sms)
        families = []
        for sm in sorted(sms):
            family = set(grid.family(Sm(sm.number, "f"))) & listed
            if sm in rest and family <= set(sms):
                families.append(str(sm.number))
                rest -= family
        if rest or len(families) == len(sms):
            return "_".join(["SM", *(sm.version for sm in sorted(sms))])
        return f"SM_{'_'.join(families)}_FAMILY"

    def _bound_name(self, gate: TableGate) -> str:
        """The name of a gate with several boxes.

        `A_UNTIL_B` means the targets from A onward, except those from B onward.
        """
        pairs = self.release.listed_pairs

        def name(part: Pairs) -> str:
            sides = (map(self._side_name, box.sides) for box in part.boxes(pairs))
            return "_OR_".join("_".join(words) or "ANY" for words in sides)

        def onward(part: Pairs) -> Pairs:
            sms = (sm for sm in pairs.sms if sm >= part.sms[0])
            return pairs.grid.pairs(sms, (ptx for ptx in pairs.ptxs if ptx >= part.ptxs[0]))

        accepted = gate.accepts.written
        whole = onward(accepted & pairs)
        cut = whole - accepted
        is_bound = cut and cut == onward(cut) and cut.ptxs[0] > whole.ptxs[0]
        return f"{name(whole)}_UNTIL_{name(cut)}" if is_bound else name(accepted)


def _only(kind: type[V], side: Sequence[Version]) -> tuple[V, ...] | None:
    return tuple(version for version in side if isinstance(version, kind)) or None


def _chain(listed: Sequence[Version], oldest: Version | None) -> Iterator[Link]:
    newer: tuple[Version, ...] = ()
    for version in reversed([v for v in listed if oldest and v >= oldest]):
        if isinstance(version, Sm) and version.suffix:
            yield Link(version, ())
            newer = (version, *newer)
        else:
            yield Link(version, newer)
            newer = (version,)
