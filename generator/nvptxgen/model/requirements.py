"""What Sema demands of a builtin's constants, and the calls that do not meet it."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from nvptxgen.model.builtin import Builtin
from nvptxgen.model.constants import Values, describe_values
from nvptxgen.model.features import feature_string
from nvptxgen.model.gate import Gate
from nvptxgen.model.release import Release

Constants = tuple[int, ...]
Given = tuple[tuple[int, int], ...]
"""Values of some constants, each after its position among them."""


class Requirement(NamedTuple):
    position: int
    legal: Values
    given: Given = ()

    @property
    def words(self) -> str:
        return describe_values(self.legal)


class ValueGate(NamedTuple):
    given: Given
    gate: Gate
    features: str


def _holds(given: Given, constants: Constants) -> bool:
    return all(constants[position] == value for position, value in given)


def _covers(chosen: Collection[Constants], others: Collection[Constants]) -> Iterator[Given]:
    """Few short conditions, of which one holds for each of `chosen` and none for `others`."""
    found: list[Given] = []
    for constants in chosen:
        if not any(_holds(given, constants) for given in found):
            given = tuple(enumerate(constants))
            for pair in reversed(given):
                shorter = tuple(other for other in given if other != pair)
                if not any(_holds(shorter, other) for other in others):
                    given = shorter
            found.append(given)
            yield given


def requirements(builtin: Builtin) -> Iterator[Requirement]:
    """In the order in which they are checked. A stock builtin has only what clang refuses too."""
    legal = dict.fromkeys(variant.constants for variant in builtin.variants)
    for position, param in enumerate(builtin.constants):
        immediate = builtin.immediates[position]
        if immediate.is_open or not (builtin.is_checked or immediate.selects):
            continue
        after: dict[Constants, set[int]] = {}
        for constants in legal:
            after.setdefault(constants[:position], set()).add(constants[position])
        anywhere = set[int]().union(*after.values())
        for values in sorted({tuple(sorted(v)) for v in after.values() if v != anywhere}):
            chosen = [start for start in after if after[start] == set(values)]
            for given in _covers(chosen, after.keys() - chosen):
                yield Requirement(position, values, given)
        if anywhere != set(immediate.samples):
            yield Requirement(position, tuple(sorted(anywhere)))
        elif any(True for _ in immediate.neighbours(param.type)):
            yield Requirement(
                position, immediate.values if immediate.is_range else immediate.samples
            )


def value_gates(builtin: Builtin, release: Release) -> Iterator[ValueGate]:
    """The constants that some targets of the builtin's own gate lack."""
    if not (builtin.is_checked and builtin.immediates and release.style.sema_reads_features):
        return
    gates = {variant.constants: variant.isa_gate for variant in reversed(builtin.variants)}
    for gate in dict.fromkeys(variant.isa_gate for variant in builtin.variants):
        if (builtin.isa_gate - gate) & builtin.table_gate.accepts & release.targets:
            chosen = sorted(constants for constants in gates if gates[constants] == gate)
            within = release.known if gate & release.known else release.grid.everywhere
            features = feature_string(gate.boxes(within), parentheses=True) or "never"
            for given in filter(None, _covers(chosen, gates.keys() - chosen)):
                yield ValueGate(given, gate, features)


def value_gate_of(builtin: Builtin, constants: Constants, release: Release) -> ValueGate | None:
    return next((g for g in value_gates(builtin, release) if _holds(g.given, constants)), None)


def illegal_constants(builtin: Builtin) -> Iterator[tuple[Constants, Requirement]]:
    """Excluded combinations, then the values beside each legal one; each with what it fails."""
    if not (demands := list(requirements(builtin))):
        return
    tried = list(product(*(immediate.samples for immediate in builtin.immediates)))
    first = builtin.variants[0].constants
    for position, param in enumerate(builtin.constants):
        for value in builtin.immediates[position].neighbours(param.type):
            tried.append((*first[:position], value, *first[position + 1 :]))
    for constants in tried:
        if failed := _first_failed(demands, constants):
            yield constants, failed


def _first_failed(demands: Sequence[Requirement], constants: Constants) -> Requirement | None:
    applying = (demand for demand in demands if _holds(demand.given, constants))
    return next((d for d in applying if constants[d.position] not in d.legal), None)
