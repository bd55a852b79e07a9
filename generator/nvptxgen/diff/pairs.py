"""Pairs the old and new versions of one entry, matching up their variants and arguments."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from nvptxgen.diff.difference import Change
from nvptxgen.diff.records import is_same
from nvptxgen.model.entry import Entry
from nvptxgen.model.gate import Gate, Grid
from nvptxgen.model.gate_words import describe
from nvptxgen.model.lowering import Param
from nvptxgen.model.release import Release
from nvptxgen.model.variant import Variant


class Releases:
    """The releases of two models.

    Gates can be combined only if they are on the same grid. So both sides' gates are moved to a
    third grid, which has the versions that the releases share.
    """

    def __init__(self, old: Release, new: Release) -> None:
        self.old, self.new = old, new
        self.are_same = is_same(old, new)
        first_ptx = {sm: ptx for sm, ptx in new.grid.first_ptx.items() if sm in old.grid.sms}
        renamed = {a: b for a, b in new.grid.renamed.items() if a in first_ptx and b in first_ptx}
        self._grid = Grid(first_ptx, set(old.grid.ptxs) & set(new.grid.ptxs), renamed)
        self._shared = self._grid.everywhere
        if old.number != new.number:
            self._shared = self.shared(old.known.gate) & self.shared(new.known.gate)

    def shared(self, gate: Gate) -> Gate:
        """A gate of either model, limited to the targets that both models know."""
        return gate.on(self._grid) & self._shared

    def describe(self, shared: Gate) -> str:
        return describe(shared, self._shared.written)


@dataclass(frozen=True)
class Pair:
    old: Entry
    new: Entry
    releases: Releases

    @cached_property
    def variants(self) -> list[tuple[Variant, Variant]]:
        """Pairs of old and new variants with the same constants.

        If there is no such pair, the first variant of each side is used.
        """
        before = {(v.constants, len(v.optional)): v for v in self.old.variants}
        after = {(v.constants, len(v.optional)): v for v in self.new.variants}
        pairs = [(before[key], after[key]) for key in before if key in after]
        return pairs or [(self.old.variants[0], self.new.variants[0])]

    @cached_property
    def accepted(self) -> Gate:
        """The targets on which both sides accept a call."""
        shared = self.releases.shared
        return shared(self.old.accepted) & shared(self.new.accepted)

    def renamed(self, old_name: str) -> str:
        """An argument's name in the new entry.

        Arguments are matched by position.
        """
        names = [param.name for param in self.old.params]
        if old_name in names and len(names) == len(self.new.params):
            return self.new.params[names.index(old_name)].name
        return old_name

    def by_variant(
        self, compare: Callable[["Pair", Variant, Variant], Iterable[Change]]
    ) -> Iterator[Change]:
        """Compares each pair of variants, and gives each change once.

        If only some variants have a change, its `where` lists their constants.
        """
        found: dict[Change, list[Variant]] = {}
        for old, new in self.variants:
            for change in dict.fromkeys(compare(self, old, new)):
                found.setdefault(change, []).append(new)
        for change, variants in found.items():
            if len(variants) == len(self.variants):
                yield change
            else:
                choices = (constants_in_words(self.new, v.constants, v.optional) for v in variants)
                yield change._replace(where=" or ".join(choices))


def constants_in_words(entry: Entry, constants: Sequence[int], optional: Sequence[Param]) -> str:
    chosen = zip(entry.constants, constants, strict=True)
    words = [f"{param.name} = {value}" for param, value in chosen]
    words += [f"with {param.name}" for param in optional]
    return ", ".join(words) or "with no optional argument"
