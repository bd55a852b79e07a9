"""A gate is the set of targets on which something may be used.

A target is an SM with a PTX version that supports that SM: sm_120 with PTX 7.0 is not one. Clang's
feature strings ignore this, and accept or refuse any pair. So `sm_80` and `sm_80,ptx70` are the
same set of targets, yet the generated table must have the spelling that the spec chose.

Hence two types. `Pairs` is a condition as it is written. A `Gate` holds only targets that exist,
and remembers its `written` form for printing. Both are bit matrices over a `Grid`, so "this version
and later", SM families and upper bounds all use the same set operations.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from nvptxgen.model.targets import Ptx, Sm, Target, Version


class Grid:
    """Every SM and PTX version that a model knows, whether or not its release does."""

    def __init__(
        self, first_ptx: Mapping[Sm, Ptx], ptxs: Iterable[Ptx], renamed: Mapping[Sm, Sm]
    ) -> None:
        self.first_ptx = dict(first_ptx)
        self.renamed = dict(renamed)
        self.sms = tuple(sorted(first_ptx))
        self.ptxs = tuple(sorted(set(ptxs)))
        self.row_shift = {sm: index * len(self.ptxs) for index, sm in enumerate(self.sms)}
        self.column_bit = {ptx: 1 << index for index, ptx in enumerate(self.ptxs)}
        self.target_bits = sum(self.pairs([sm], self._ptxs_with(sm)).bits for sm in self.sms)
        self.all_pairs = self.pairs()
        self.nowhere = Gate(self, 0, 0)
        self.everywhere = self.box()
        self.valid = Gate(self, self.target_bits, self.target_bits)
        """The same targets as `everywhere`, written with the first PTX version of each SM."""

    def _ptxs_with(self, sm: Sm) -> list[Ptx]:
        """The PTX versions that have an SM: from its first until it is renamed."""
        ptxs = [ptx for ptx in self.ptxs if ptx >= self.first_ptx[sm]]
        if sm in self.renamed:
            return [ptx for ptx in ptxs if ptx < self.first_ptx[self.renamed[sm]]]
        return ptxs

    def pairs(self, sms: Iterable[Sm] | None = None, ptxs: Iterable[Ptx] | None = None) -> "Pairs":
        """Each of these SMs with each of these PTX versions. None stands for all."""
        row = sum(self.column_bit[ptx] for ptx in set(self.ptxs if ptxs is None else ptxs))
        shifts = {self.row_shift[sm] for sm in (self.sms if sms is None else sms)}
        return Pairs(self, sum(row << shift for shift in shifts))

    def box(self, sms: Iterable[Sm] | None = None, ptxs: Iterable[Ptx] | None = None) -> "Gate":
        """The targets that have one of these SMs and one of these PTX versions."""
        return self.pairs(sms, ptxs).gate

    def of(self, targets: Iterable[Target]) -> "Gate":
        bits = {self.column_bit[target.ptx] << self.row_shift[target.sm] for target in targets}
        return Pairs(self, sum(bits)).gate

    def family(self, oldest: Sm) -> tuple[Sm, ...]:
        """The `a` and `f` targets that run code written for the `f` target `oldest`."""

        def major(sm: Sm) -> int:
            return self.renamed.get(sm, sm).number // 10

        return tuple(
            sm
            for sm in self.sms
            if sm.suffix and sm.number >= oldest.number and major(sm) == major(oldest)
        )


class Box(NamedTuple):
    """The product of some SMs and some PTX versions. None puts no condition on that side."""

    sms: tuple[Sm, ...] | None
    ptxs: tuple[Ptx, ...] | None

    @property
    def sides(self) -> list[Sequence[Version]]:
        """The lists of versions that the box has: its SMs, its PTX versions, both or neither."""
        return [side for side in (self.sms, self.ptxs) if side]


@dataclass(frozen=True, slots=True)
class BitMatrix:
    """What `Pairs` and `Gate` share: a row per SM and a column per PTX version."""

    grid: Grid
    bits: int

    def __bool__(self) -> bool:
        return self.bits != 0

    def __len__(self) -> int:
        return self.bits.bit_count()

    def __contains__(self, target: Target) -> bool:
        return bool(self._row(target.sm) & self.grid.column_bit.get(target.ptx, 0))

    def __iter__(self) -> Iterator[Target]:
        return (Target(sm, ptx) for sm in self.sms for ptx in self.ptxs_of(sm))

    def _row(self, sm: Sm) -> int:
        shift = self.grid.row_shift.get(sm)
        return 0 if shift is None else self.bits >> shift & (1 << len(self.grid.ptxs)) - 1

    def _any_row(self) -> int:
        row = 0
        for sm in self.grid.sms:
            row |= self._row(sm)
        return row

    def _columns(self, row: int) -> tuple[Ptx, ...]:
        return tuple(ptx for ptx, bit in self.grid.column_bit.items() if row & bit)

    @property
    def sms(self) -> tuple[Sm, ...]:
        return tuple(sm for sm in self.grid.sms if self._row(sm))

    @property
    def ptxs(self) -> tuple[Ptx, ...]:
        return self._columns(self._any_row())

    def ptxs_of(self, sm: Sm) -> tuple[Ptx, ...]:
        return self._columns(self._row(sm))


@dataclass(frozen=True, slots=True)
class Pairs(BitMatrix):
    """Pairs of an SM and a PTX version, whether or not that version has that SM."""

    def __and__(self, other: "Pairs") -> "Pairs":
        return Pairs(self.grid, self.bits & other.bits)

    def __sub__(self, other: "Pairs") -> "Pairs":
        return Pairs(self.grid, self.bits & ~other.bits)

    @property
    def gate(self) -> "Gate":
        """The targets among these pairs."""
        return Gate(self.grid, self.bits & self.grid.target_bits, self.bits)

    def boxes(self, within: BitMatrix) -> tuple[Box, ...]:
        """A small set of boxes whose union is these pairs.

        Pairs outside `within` are don't-cares: the boxes may include them or not.
        """
        all_ptxs = within._any_row()
        sms_by_row: dict[int, list[Sm]] = {}
        for sm in self.grid.sms:
            cared = within._row(sm)
            if row := self._row(sm) & cared:
                fitting = next((r for r in sms_by_row if r & cared == row), None)
                sms_by_row.setdefault(fitting or _widened(row, cared) & all_ptxs, []).append(sm)
        return tuple(
            Box(
                None if len(sms) == len(within.sms) else tuple(sms),
                None if row == all_ptxs else self._columns(row),
            )
            for row, sms in sms_by_row.items()
        )


@dataclass(frozen=True, slots=True)
class Gate(BitMatrix):
    """A set of targets that exist. Gates with the same targets are equal, however written."""

    _written_bits: int = field(compare=False, repr=False)

    def __and__(self, other: "Gate") -> "Gate":
        return Gate(self.grid, self.bits & other.bits, self._written_bits & other._written_bits)

    def __or__(self, other: "Gate") -> "Gate":
        return Gate(self.grid, self.bits | other.bits, self._written_bits | other._written_bits)

    def __sub__(self, other: "Gate") -> "Gate":
        return Gate(self.grid, self.bits & ~other.bits, self._written_bits & ~other._written_bits)

    @property
    def written(self) -> Pairs:
        """Every SM and PTX pair that the condition accepts, including those that are no target.

        Equal gates may print differently, so a cache of text must use this as its key.
        """
        return Pairs(self.grid, self._written_bits)

    def on(self, grid: Grid) -> "Gate":
        """This gate on another model's grid, without the versions that the other grid lacks."""
        return _moved(self.written, grid)

    def boxes(self, within: BitMatrix) -> tuple[Box, ...]:
        return self.written.boxes(within)

    def lowest(self) -> Target | None:
        if not self.bits:
            return None
        row, column = divmod((self.bits & -self.bits).bit_length() - 1, len(self.grid.ptxs))
        return Target(self.grid.sms[row], self.grid.ptxs[column])

    def highest(self) -> Target:
        row, column = divmod(self.bits.bit_length() - 1, len(self.grid.ptxs))
        assert self.bits, "callers ask for a gate that has targets"
        return Target(self.grid.sms[row], self.grid.ptxs[column])


@lru_cache(maxsize=4096)
def _moved(pairs: Pairs, grid: Grid) -> Gate:
    return grid.of(pair for pair in pairs if pair in grid.all_pairs)


def _widened(row: int, cared: int) -> int:
    """Extends a row to all earlier or later PTX versions, if it reaches that end of `cared`."""
    first = cared & -cared
    last = 1 << (cared.bit_length() - 1)
    widened = row
    if row & first:
        widened |= first - 1  # All lower bits.
    if row & last:
        widened |= -last  # All higher bits.
    return widened
