"""What `check` learns about one builtin in one check."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

from nvptxgen.judge.results import Fault, Result
from nvptxgen.model.errors import Location
from nvptxgen.model.stages import Defect
from nvptxgen.model.targets import Target
from nvptxgen.verdict import Excuse


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    KNOWN = "known-defect"
    FIXED = "defect-gone"
    OBSERVED = "observed"
    """The check passed, but against facts that `draft` had measured from a compiler."""
    SKIPPED = "skipped"
    NOT_APPLICABLE = "not-applicable"
    """The suite has nothing to ask of it, whatever tools there are."""


@dataclass(frozen=True, slots=True)
class Outcome:
    name: str
    source: Location
    check: str
    target: Target | None = None
    call: str = ""
    status: Status = Status.PASSED
    fault: Fault | None = None
    unjudged: str = ""
    """Why it was skipped or left out."""
    excuse: Excuse | None = None
    """Why the run may be clean although it was skipped."""
    defect: Defect | None = None
    command: str = ""
    """A command that shows the tool's own output."""
    suite: str = ""

    @property
    def is_bad(self) -> bool:
        return self.status in (Status.FAILED, Status.FIXED)

    @property
    def is_judged(self) -> bool:
        return self.status not in (Status.SKIPPED, Status.NOT_APPLICABLE)

    @property
    def expected(self) -> str:
        return self.fault.expected if self.fault else ""

    @property
    def actual(self) -> str:
        return self.fault.actual if self.fault else self.unjudged

    def with_fault(self, fault: Fault | None) -> "Outcome":
        return replace(self, status=Status.FAILED, fault=fault) if fault else self

    def with_result(self, result: Result) -> "Outcome":
        outcome = self.renamed(result.check)
        if not result.is_applicable:
            return outcome.left_out(result.unjudged)
        if result.unjudged:
            return outcome.skipped(result.unjudged, result.excuse)
        return outcome.with_fault(result.fault)

    def failed(self, expected: str, actual: str) -> "Outcome":
        """This outcome as a mismatch. `actual` is what a tool said or wrote."""
        return self.with_fault(Fault.mismatch(expected, actual))

    def judged(self, expected: str, actual: str | None) -> "Outcome":
        """This outcome as a mismatch, unless `actual` is None because all was as expected."""
        return self if actual is None else self.failed(expected, actual)

    def renamed(self, check: str) -> "Outcome":
        """Another check of the same subject, not yet judged."""
        return Outcome(self.name, self.source, check, self.target, self.call)

    def skipped(self, cause: str, excuse: Excuse | None) -> "Outcome":
        return replace(self, status=Status.SKIPPED, unjudged=cause, excuse=excuse)

    def left_out(self, cause: str) -> "Outcome":
        return replace(self, status=Status.NOT_APPLICABLE, unjudged=cause)

    def allowing_for(self, defects: Iterable[Defect]) -> "Outcome":
        """This outcome given the known defects: their failures are expected, and a pass is not."""
        for defect in defects:
            if defect.stage != self.check or not self.target or self.target not in defect.targets:
                continue
            if self.status is Status.PASSED:
                expected = f"the known defect '{defect.name}': {defect.why}"
                actual = f"it passes; remove the defect at {defect.source}, or list it as 'fixed'"
                return replace(self.failed(expected, actual), status=Status.FIXED, defect=defect)
            if self.fault and defect.explains(self.fault.cause, self.fault.evidence):
                return replace(self, status=Status.KNOWN, defect=defect)
        return self


Task = Callable[[], list[Outcome]]
