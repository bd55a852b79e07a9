"""What `check` learns about one builtin in one respect."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

from nvptxgen.model.errors import Location
from nvptxgen.model.stages import Defect
from nvptxgen.model.targets import Target


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    KNOWN = "known-defect"
    FIXED = "defect-gone"
    OBSERVED = "observed"
    """It passed, against facts that were themselves measured from a compiler."""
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
    expected: str = ""
    actual: str = ""
    """If it was not judged, why."""
    defect: Defect | None = None
    command: str = ""
    """Shows the tool's own output."""
    suite: str = ""

    @property
    def is_bad(self) -> bool:
        return self.status in (Status.FAILED, Status.FIXED)

    def failed(self, expected: str, actual: str) -> "Outcome":
        return replace(self, status=Status.FAILED, expected=expected, actual=actual)

    def judged(self, expected: str, actual: str | None) -> "Outcome":
        """`actual` is None if all was as expected."""
        return self if actual is None else self.failed(expected, actual)

    def renamed(self, check: str) -> "Outcome":
        """Another check of the same subject, not yet judged."""
        return Outcome(self.name, self.source, check, self.target, self.call)

    def skipped(self, cause: str) -> "Outcome":
        return replace(self, status=Status.SKIPPED, actual=cause)

    def left_out(self, cause: str) -> "Outcome":
        return replace(self, status=Status.NOT_APPLICABLE, actual=cause)

    def allowing_for(self, defects: Iterable[Defect]) -> "Outcome":
        """A failure with the symptom of a known defect is expected, and a pass is news."""
        for defect in defects:
            if defect.stage != self.check or not self.target or self.target not in defect.targets:
                continue
            if self.status is Status.PASSED:
                expected = f"the known defect '{defect.name}': {defect.symptom}"
                actual = f"it passes; remove the defect at {defect.source}, or list it as 'fixed'"
                return replace(self.failed(expected, actual), status=Status.FIXED, defect=defect)
            symptom = ".*".join(map(re.escape, defect.symptom.split("*")))
            if self.status is Status.FAILED and re.search(symptom, self.actual):
                return replace(self, status=Status.KNOWN, defect=defect)
        return self


Task = Callable[[], list[Outcome]]
