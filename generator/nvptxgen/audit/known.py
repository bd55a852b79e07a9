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
    """The targets on which the back end and ptxas are known to accept some call of an entry.

    Clang's own gate may still refuse those targets.
    """
    return entry.safe_gate | (entry.accepted - entry.broken)


def known_findings(entry: Entry, release: Release) -> Iterator[tuple[Defect, Kind, Gate]]:
    """Each known defect of an entry, with its kind of finding and its targets.

    A defect in a gate may appear twice: as a gate that is too loose, and as a missing upper bound.
    """
    accepted = entry.accepted & release.targets
    aborts = reduce(and_, (variant.failing_at(Stage.BACK_END) for variant in entry.variants))
    # Even if ptxas refuses the entry everywhere, its gate is too loose where the back end aborts.
    works = (working_gate(entry) & release.targets) or (accepted - aborts)
    for defect in {d.name: d for variant in entry.variants for d in variant.defects}.values():
        where = defect.targets & accepted
        if defect.stage is Stage.PTXAS:
            where -= aborts  # Where the back end aborts, ptxas gets no PTX to refuse.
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
    """Whether an entry is an intrinsic with no builtin, which the ISA allows on all of `where`.

    Such an intrinsic's only gate is the back end's predicate, so an abort means that the gate is
    too tight.
    """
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
    # If a defect states no cause, its symptom tells whether it stops the compilation.
    stops = any(words in defect.symptom for words in ("Cannot select", "Illegal"))
    return kind_of(defect.stage, defect.cause or (Cause.STOPS if stops else None))
