"""The requirements on an entry's constant arguments, and choices that violate them."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from nvptxgen.model.constants import Immediate, Values, describe_values
from nvptxgen.model.ctype import CType
from nvptxgen.model.entry import Entry

Constants = tuple[int, ...]
Given = tuple[tuple[int, int], ...]
"""A condition on constant arguments, as (position among the constants, value) pairs."""


class Requirement(NamedTuple):
    """The constant at `position` must have a `legal` value whenever `given` holds."""

    position: int
    legal: Values
    given: Given = ()

    @property
    def words(self) -> str:
        return describe_values(self.legal)


def holds(given: Given, constants: Constants) -> bool:
    return all(constants[position] == value for position, value in given)


def covers(chosen: Collection[Constants], others: Collection[Constants]) -> Iterator[Given]:
    """A few short conditions that together match all of `chosen` and none of `others`.

    Each condition starts as one whole choice, and greedily drops every constant that it does not
    need to exclude `others`.
    """
    found: list[Given] = []
    for constants in chosen:
        if not any(holds(given, constants) for given in found):
            given = tuple(enumerate(constants))
            for pair in reversed(given):
                shorter = tuple(other for other in given if other != pair)
                if not any(holds(shorter, other) for other in others):
                    given = shorter
            found.append(given)
            yield given


@cache
def _has_illegal_values(immediate: Immediate, ctype: CType) -> bool:
    return any(True for _ in immediate.neighbours(ctype))


def requirements(entry: Entry) -> Iterator[Requirement]:
    """The requirements on an entry's constants, in the order in which Sema would check them."""
    legal = entry.legal_constants
    for position, param in enumerate(entry.constants):
        immediate = entry.immediates[position]
        if immediate.is_open:
            continue
        # The values that may follow each choice of the earlier constants.
        after: dict[Constants, set[int]] = {}
        for constants in legal:
            after.setdefault(constants[:position], set()).add(constants[position])
        anywhere = set[int]().union(*after.values())
        narrower = {tuple(sorted(values)) for values in after.values() if values != anywhere}
        for values in sorted(narrower):
            chosen = [start for start in after if after[start] == set(values)]
            for given in covers(chosen, after.keys() - chosen):
                yield Requirement(position, values, given)
        if anywhere != set(immediate.samples):
            yield Requirement(position, tuple(sorted(anywhere)))
        elif _has_illegal_values(immediate, param.type):
            yield Requirement(
                position, immediate.values if immediate.is_range else immediate.samples
            )


def illegal_constants(
    entry: Entry, demands: Sequence[Requirement]
) -> Iterator[tuple[Constants, Requirement]]:
    """Choices of constants that violate a requirement, each with the first one violated.

    Excluded combinations of legal values come first, then the illegal neighbours of legal values.
    """
    if not demands:
        return
    tried = list(product(*(immediate.samples for immediate in entry.immediates)))
    first = entry.legal_constants[0]
    for position, param in enumerate(entry.constants):
        for value in entry.immediates[position].neighbours(param.type):
            tried.append((*first[:position], value, *first[position + 1 :]))
    for constants in tried:
        if failed := _first_failed(demands, constants):
            yield constants, failed


def _first_failed(demands: Sequence[Requirement], constants: Constants) -> Requirement | None:
    applying = (demand for demand in demands if holds(demand.given, constants))
    return next((d for d in applying if constants[d.position] not in d.legal), None)
