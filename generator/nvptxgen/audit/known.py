"""The kind of finding that each known defect of a release amounts to."""

from collections.abc import Iterator
from functools import reduce
from operator import and_

from nvptxgen.audit.findings import before_and_after
from nvptxgen.audit.kinds import KINDS, Kind, kind_of
from nvptxgen.loader.nodes import Text
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import Location, unknown
from nvptxgen.model.gate import Gate
from nvptxgen.model.probe import NOT_LOWERED
from nvptxgen.model.release import Release
from nvptxgen.model.stages import Cause, Defect, Stage


def named_kind(word: str, at: Location) -> Kind:
    if word not in KINDS:
        raise unknown("kind", word, KINDS, word.at if isinstance(word, Text) else at)
    return KINDS[word]


def working_gate(entry: Entry) -> Gate:
    """Where the back end and ptxas are known to take some call, whether or not clang does."""
    return entry.safe_gate | (entry.accepted - entry.broken)


def known_findings(entry: Entry, release: Release) -> Iterator[tuple[Defect, Kind, Gate]]:
    """Each known defect with its kind and its targets. A defect of a gate may have two kinds."""
    accepted = entry.accepted & release.targets
    aborts = reduce(and_, (variant.failing_at(Stage.BACK_END) for variant in entry.variants))
    # Even if ptxas refuses the entry everywhere, its gate is too loose where the back end aborts.
    works = (working_gate(entry) & release.targets) or (accepted - aborts)
    for defect in {d.name: d for variant in entry.variants for d in variant.defects}.values():
        where = defect.targets & accepted
        if defect.stage is Stage.PTXAS:
            where -= aborts  # There ptxas is given nothing to refuse.
        if not where:
            continue
        if defect.kind:
            yield defect, named_kind(defect.kind, defect.source), where
        elif defect.stage is Stage.BACK_END and works and _is_legal_intrinsic(entry, where):
            yield defect, Kind.TOO_TIGHT, where
        elif defect.stage is Stage.BACK_END and works:
            before, after = before_and_after(where, works)
            if before:
                yield defect, Kind.TOO_LOOSE, before
            if after:
                yield defect, Kind.NO_UPPER_BOUND, after
        else:
            yield defect, kind_by_stage(defect), where


def _is_legal_intrinsic(entry: Entry, where: Gate) -> bool:
    """With no builtin, the back end's own predicate is the gate, and an abort is its refusal."""
    return not isinstance(entry, Builtin) and not where - entry.isa_gate


def kind_by_stage(defect: Defect) -> Kind:
    match defect.stage:
        case Stage.FRONT_END:
            return Kind.NEVER_LOWERED if defect.symptom == NOT_LOWERED else Kind.CRASH
        case Stage.BACK_END:
            return Kind.ABORT
        case Stage.PTXAS:
            return Kind.PTXAS
        case Stage.DEFINITION if defect.cause is not Cause.NOT_CONVERGENT:
            return Kind.PROTOTYPE
    # A defect may have no cause, and then a tool's words tell whether it stops.
    stops = any(words in defect.symptom for words in ("Cannot select", "Illegal"))
    return kind_of(defect.stage, defect.cause or (Cause.STOPS if stops else None))
