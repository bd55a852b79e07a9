"""`generate --fix-gates`: the model with every gate that `fix --breaking` would correct."""

from collections.abc import Sequence

from nvptxgen.audit.kinds import GATE_KINDS
from nvptxgen.fix import evidence
from nvptxgen.fix.proposal import Proposer, Request
from nvptxgen.fix.remedies import TABLE_GATE
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.schema import Document
from nvptxgen.loader.stated_defects import model_with_defects
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.gate_words import describe
from nvptxgen.model.release import Model, Release


def with_fixed_gates(folder: SpecFolder, llvm: int, overlays: Sequence[Document]) -> Model:
    model, defects = model_with_defects(folder, llvm, overlays)
    known = evidence.of_release(model, defects)
    proposer = Proposer(folder, overlays, model, defects, known, table=None, new_versions={})
    names = {builtin.name for builtin in model.builtins}
    remedies = proposer.proposal(Request(names, GATE_KINDS, may_break=True)).remedies
    return proposer.fixed([remedy for remedy in remedies if remedy.keys <= {TABLE_GATE}])


def untrue_gates(model: Model) -> dict[str, list[str]]:
    """The builtins whose gate is still not the ISA's, by cause."""
    by_cause: dict[str, list[str]] = {}
    for builtin in model.builtins:
        if cause := _obstacle(builtin, model.release):
            by_cause.setdefault(cause, []).append(builtin.name)
    return by_cause


def _obstacle(builtin: Builtin, release: Release) -> str | None:
    gate = builtin.isa_gate & release.targets
    accepted = builtin.accepted & release.targets
    if not gate:
        return "no target has the instruction"
    if builtin.no_chip and accepted - gate:
        return builtin.no_chip.why
    if not release.can_express(builtin.safe_gate):
        return f"this release has no way to write '{describe(builtin.safe_gate, release.known)}'"
    if lost := gate - builtin.safe_gate:
        return f"this back end cannot select them on {describe(lost, release.targets)}"
    narrower = [v.isa_gate for v in builtin.variants if gate - v.isa_gate]
    if narrower:
        return f"some constants are legal only on {describe(narrower[0], release.known)}"
    if gate - accepted or (accepted - gate) & builtin.broken:
        return "an overlay sets their gate"
    if accepted - gate:
        return "no defect is known on the other targets that their gate admits"
    return None
