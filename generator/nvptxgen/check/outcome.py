"""A judge's result as `check` reports it, with the entry and the known defect that it concerns."""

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
    """The check does not apply to the entry, whichever tools are installed."""


@dataclass(frozen=True, slots=True)
class Outcome:
    name: str
    source: Location
    result: Result
    target: Target | None = None
    call: str = ""
    defect: Defect | None = None
    """The known defect that explains the fault, or, with no fault, the one that failed to occur."""
    command: str = ""
    """A command that shows the tool's own output."""
    suite: str = ""
    is_observed: bool = False
    """Whether the expected facts were measured from a compiler by `draft`."""

    @staticmethod
    def of(
        name: str, source: Location, check: str, target: Target | None = None, call: str = ""
    ) -> "Outcome":
        """An outcome for one check of one entry, which passes until given another result."""
        return Outcome(name, source, Result(check), target, call)

    @property
    def check(self) -> str:
        return self.result.check

    @property
    def status(self) -> Status:
        if self.result.unjudged:
            return Status.SKIPPED if self.result.is_applicable else Status.NOT_APPLICABLE
        if self.defect:
            return Status.KNOWN if self.result.fault else Status.FIXED
        if self.result.fault:
            return Status.FAILED
        return Status.OBSERVED if self.is_observed else Status.PASSED

    @property
    def is_bad(self) -> bool:
        return self.status in (Status.FAILED, Status.FIXED)

    @property
    def is_judged(self) -> bool:
        return not self.result.unjudged

    @property
    def expected(self) -> str:
        if self.defect and not self.result.fault:
            return f"the known defect '{self.defect.name}': {self.defect.why}"
        return self.result.fault.expected if self.result.fault else ""

    @property
    def actual(self) -> str:
        if self.defect and not self.result.fault:
            return f"it passes; remove the defect at {self.defect.source}, or list it as 'fixed'"
        return self.result.fault.actual if self.result.fault else self.result.unjudged

    def with_result(self, result: Result) -> "Outcome":
        """The same entry, target and call, with the result of this check or of another."""
        return Outcome(self.name, self.source, result, self.target, self.call)

    def with_fault(self, fault: Fault | None) -> "Outcome":
        return replace(self, result=Result(self.check, fault)) if fault else self

    def failed(self, expected: str, actual: str) -> "Outcome":
        """This outcome as a mismatch. `actual` is what a tool said or wrote."""
        return self.with_fault(Fault.mismatch(expected, actual))

    def judged(self, expected: str, actual: str | None) -> "Outcome":
        """This outcome as a mismatch, unless `actual` is None because all was as expected."""
        return self if actual is None else self.failed(expected, actual)

    def skipped(self, cause: str, excuse: Excuse | None) -> "Outcome":
        assert cause, "without one it would count as a pass"
        return replace(self, result=Result(self.check, unjudged=cause, excuse=excuse))

    def left_out(self, cause: str) -> "Outcome":
        return replace(self, result=Result(self.check, unjudged=cause, is_applicable=False))

    def allowing_for(self, defects: Iterable[Defect]) -> "Outcome":
        """This outcome, marked with the known defect that applies to its check and target, if any.

        A fault that the defect explains is then expected, and a pass becomes a failure.
        """
        if not (self.is_judged and self.target):
            return self
        fault = self.result.fault
        for defect in defects:
            is_due = defect.stage == self.check and self.target in defect.targets
            if is_due and (not fault or defect.explains(fault.cause, fault.evidence)):
                return replace(self, defect=defect)
        return self


Task = Callable[[], list[Outcome]]
