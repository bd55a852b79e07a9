"""The kind of finding that each known defect of a release amounts to."""

from collections.abc import Iterator

from nvptxgen.audit.findings import before_and_after
from nvptxgen.audit.kinds import KINDS, Kind
from nvptxgen.audit.meaning import CAUSES
from nvptxgen.loader.nodes import Text
from nvptxgen.meaning.optimiser import MODES
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.errors import Location, unknown
from nvptxgen.model.gate import Gate
from nvptxgen.model.probe import NOT_LOWERED
from nvptxgen.model.release import Release
from nvptxgen.model.stages import Defect, Stage


def named_kind(word: str, at: Location) -> Kind:
    if word not in KINDS:
        raise unknown("kind", word, KINDS, word.at if isinstance(word, Text) else at)
    return KINDS[word]


def working_gate(builtin: Builtin) -> Gate:
    """Where the back end and ptxas are known to take some call, whether or not clang does."""
    return builtin.safe_gate | builtin.table_gate.accepts - builtin.broken


def known_findings(builtin: Builtin, release: Release) -> Iterator[tuple[Defect, Kind, Gate]]:
    """Each defect, with its kind and its targets. One of a gate may be of two kinds."""
    works = working_gate(builtin) & release.targets
    for defect in {d.name: d for variant in builtin.variants for d in variant.defects}.values():
        where = defect.targets & builtin.table_gate.accepts & release.targets
        if not where:
            continue
        if defect.kind:
            yield defect, named_kind(defect.kind, defect.source), where
        elif defect.stage is Stage.BACK_END and works:
            before, after = before_and_after(where, works)
            if before:
                yield defect, Kind.TOO_LOOSE, before
            if after:
                yield defect, Kind.NO_UPPER_BOUND, after
        elif not defect.stage.is_mlir and defect.stage is not Stage.DEFINITION:
            yield defect, _kind_by_stage(defect), where


def _kind_by_stage(defect: Defect) -> Kind:
    if defect.stage is Stage.FRONT_END:
        return Kind.NEVER_LOWERED if defect.symptom == NOT_LOWERED else Kind.CRASH
    if defect.stage in MODES:
        stops = any(words in defect.symptom for words in ("Cannot select", "Illegal"))
        return Kind.FAILS_IN_MODE if stops else Kind.WRONG_IN_MODE
    kinds = {stage: kind for stage, (kind, _) in CAUSES.items()}
    kinds |= {Stage.BACK_END: Kind.ABORT, Stage.PTXAS: Kind.PTXAS}
    kinds |= {Stage.OPERANDS: Kind.OPERAND_ORDER}
    return kinds.get(defect.stage, Kind.WRONG_INSTRUCTION)
