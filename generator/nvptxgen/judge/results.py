"""What a judge makes of one experiment, whatever its callee, its context and its reference."""

import re
from collections.abc import Callable
from typing import NamedTuple

from nvptxgen.model.stages import Cause, Stage
from nvptxgen.probe.steps import Observation
from nvptxgen.ptx.errors import PtxError
from nvptxgen.verdict import Excuse


class Fault(NamedTuple):
    cause: Cause
    expected: str
    actual: str
    evidence: str = ""
    """What a tool itself said or wrote, which is what a known defect's `symptom` matches."""
    shows: str = ""
    """A word to look for in the compiler's output, which leads a reader to the fault."""
    counterexample: str = ""
    """Inputs on which the code and its meaning differ, with what each gives."""

    @staticmethod
    def stopped(expected: str, message: str) -> "Fault":
        return Fault(Cause.STOPS, expected, message, message, symptom(message))

    @staticmethod
    def mismatch(expected: str, output: str) -> "Fault":
        return Fault(Cause.MISMATCH, expected, output, output)

    @staticmethod
    def accepted(expected: str, later: Observation) -> "Fault":
        """The fault of accepting invalid input; `later` is what the later tools made of it."""
        actual = f"accepted; then {later.failed}: {later.message}" if later.failed else "accepted"
        return Fault(Cause.ACCEPTED, expected, actual, later.message, symptom(later.message))

    @property
    def words(self) -> str:
        """The fault in words, without the registers, which say nothing to a reader."""
        if not self.actual:
            return self.expected
        return f"{self.expected}, not " + re.sub(r" [%\[{][^;]*", "", self.actual)


class NotJudged(Exception):
    """Raised when a judge could not compare anything.

    The result is never a pass, and it fails the command unless it has an `Excuse`.
    """

    def __init__(self, cause: str, excuse: Excuse | None = None) -> None:
        super().__init__(cause)
        self.excuse = excuse


class NotApplicable(NotJudged):
    """There is nothing to compare, whatever the tools or the spec."""


class Result(NamedTuple):
    check: str
    """A `Stage`, or the name of a comparison that only one suite of `check` makes."""
    fault: Fault | None = None
    unjudged: str = ""
    """The reason why the check was not judged, if the result is neither a pass nor a fault."""
    is_applicable: bool = True
    excuse: Excuse | None = None
    """Why the command may still succeed, although this check applies and was not made."""

    @property
    def stage(self) -> Stage:
        """The check as a `Stage`, for callers whose results all come from experiments."""
        return Stage(self.check)

    @property
    def is_gap(self) -> bool:
        return bool(self.unjudged) and self.is_applicable

    @staticmethod
    def of(check: str, judge: Callable[[], Fault | None]) -> "Result":
        try:
            return Result(check, judge())
        except NotJudged as error:
            is_applicable = not isinstance(error, NotApplicable)
            return Result(check, None, str(error), is_applicable, error.excuse)
        except PtxError as error:
            return Result(check, unjudged=str(error))


def symptom(message: str) -> str:
    """A tool's message without what differs from one builtin or run to the next."""
    for words in ("Cannot select", "out of range"):
        if words in message:
            return words
    return re.sub(r"^(exited with status [0-9]+|crashed): ", "", message)
