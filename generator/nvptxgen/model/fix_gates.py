"""Replaces the gates that a release shipped with the true ones, as far as its back end allows."""

from dataclasses import replace

from nvptxgen.model.builtin import Builtin
from nvptxgen.model.gate_words import describe
from nvptxgen.model.no_chip import breaks_upstream
from nvptxgen.model.release import Model, Release


def fix_gates(model: Model) -> tuple[Model, dict[str, list[str]]]:
    """The corrected model, and by cause the builtins whose true gate no feature string says."""
    release = replace(model.release, unlisted=frozenset())
    builtins = []
    inexpressible: dict[str, list[str]] = {}
    for builtin in model.builtins:
        if cause := _obstacle(builtin, release):
            inexpressible.setdefault(cause, []).append(builtin.name)
        gate = builtin.safe_gate
        if _keeps_no_chip(builtin, release):
            gate = release.grid.box(ptxs=(gate & release.grid.valid).ptxs)
        if not (gate & release.targets and release.can_express(gate)):
            gate = builtin.table_gate.accepts
        if release.can_express(gate):
            builtin = replace(builtin, table_gate=release.table_gate(gate))
        builtins.append(builtin)
    return replace(model, release=release, builtins=tuple(builtins)), inexpressible


def _keeps_no_chip(builtin: Builtin, release: Release) -> bool:
    """Whether it takes only the PTX side of its true gate."""
    if not (builtin.no_chip and builtin.safe_gate & release.targets):
        return False
    return breaks_upstream(builtin, release.table_gate(builtin.safe_gate), release)


def _obstacle(builtin: Builtin, release: Release) -> str | None:
    gate = builtin.isa_gate & release.targets
    if not gate:
        return "no target has the instruction"
    if builtin.no_chip and _keeps_no_chip(builtin, release):
        return builtin.no_chip.why
    if not release.can_express(builtin.safe_gate):
        return f"this release has no way to write '{describe(builtin.safe_gate, release.known)}'"
    if lost := gate - builtin.safe_gate:
        return f"this back end cannot select them on {describe(lost, release.targets)}"
    narrower = [v.isa_gate for v in builtin.variants if gate - v.isa_gate]
    if narrower:
        return f"some constants are legal only on {describe(narrower[0], release.known)}"
    return None
