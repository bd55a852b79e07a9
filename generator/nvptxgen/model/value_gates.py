"""Gates on single values of a builtin's constants, which Sema checks since a table cannot."""

from collections.abc import Iterator
from typing import NamedTuple

from nvptxgen.model.builtin import Builtin
from nvptxgen.model.features import feature_string
from nvptxgen.model.gate import Gate
from nvptxgen.model.release import Release
from nvptxgen.model.requirements import Constants, Given, covers, holds


class ValueGate(NamedTuple):
    given: Given
    gate: Gate
    features: str


def value_gates(builtin: Builtin, release: Release) -> Iterator[ValueGate]:
    """The choices of constants that are legal on only some of the builtin's targets."""
    if not (builtin.is_checked and builtin.immediates and release.style.sema_reads_features):
        return
    gates = {variant.constants: variant.isa_gate for variant in reversed(builtin.variants)}
    for gate in dict.fromkeys(variant.isa_gate for variant in builtin.variants):
        if (builtin.isa_gate - gate) & builtin.accepted & release.targets:
            chosen = sorted(constants for constants in gates if gates[constants] == gate)
            within = release.known if gate.written & release.known else release.grid.all_pairs
            features = feature_string(gate.boxes(within), parentheses=True) or "never"
            for given in filter(None, covers(chosen, gates.keys() - chosen)):
                yield ValueGate(given, gate, features)


def value_gate_of(builtin: Builtin, constants: Constants, release: Release) -> ValueGate | None:
    return next((g for g in value_gates(builtin, release) if holds(g.given, constants)), None)
