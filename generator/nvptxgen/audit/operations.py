"""Findings about legal operations that MLIR refuses, and illegal ones that it accepts."""

from collections.abc import Iterable, Iterator, Mapping

from nvptxgen.audit.kinds import KINDS, Finding
from nvptxgen.check.outcome import Outcome
from nvptxgen.judge.checks import classified
from nvptxgen.model.gate import Gate
from nvptxgen.model.gate_words import describe
from nvptxgen.model.stages import Cause

MODULES = "mlir"
"""The family given to an MLIR test that belongs to no entry."""


def operation_findings(
    outcomes: Iterable[Outcome], families: Mapping[str, str], targets: Gate
) -> Iterator[Finding]:
    """The findings among the outcomes of `check --suite mlir`.

    Each finding is reported for every target.
    """
    seen: set[tuple[str, str]] = set()
    for outcome in sorted(outcomes, key=lambda outcome: (outcome.name, outcome.call)):
        fault, stage = outcome.result.fault, outcome.result.stage
        # A mismatch in the wording of an error or of the IR harms no user, so it is not a finding.
        if not (fault and stage.is_mlir and fault.cause in (Cause.STOPS, Cause.ACCEPTED)):
            continue
        kind, cause = classified(stage, fault.cause)
        if (outcome.name, cause) not in seen:
            seen.add((outcome.name, cause))
            family, where = families.get(outcome.name, MODULES), describe(targets, targets)
            script = f"{outcome.command}\n"
            finding = Finding(
                outcome.name, family, KINDS[kind], cause, targets, where, script, "", ""
            )
            yield finding.showing(fault)
