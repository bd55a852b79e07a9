"""Source positions, and the error that every command reports without a traceback."""

import difflib
from collections.abc import Iterable
from typing import NamedTuple


class Location(NamedTuple):
    file: str
    line: int
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class UserError(Exception):
    """Bad input or a missing tool: something the user can put right."""

    def __init__(self, cause: str, at: Location | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.at = at

    def __str__(self) -> str:
        return f"{self.at or 'nvptxgen'}: error: {self.cause}"


class ToolAbsent(UserError):
    """A tool is not installed, or a checkout or an installation lacks a file that a tool reads.

    If the tool is optional, a command may report what it could not check and still exit 0. Any
    other `UserError` means that something was present and failed, which always fails the run.
    """


def suggestion(word: str, valid: Iterable[str]) -> str:
    """The tail of a message that offers the valid word nearest to a misspelt one."""
    by_lower_case = {candidate.lower(): candidate for candidate in valid}
    if close := difflib.get_close_matches(word.lower(), by_lower_case, n=20, cutoff=0.5):

        def likeness(candidate: str) -> tuple[float, int]:
            ratio = difflib.SequenceMatcher(None, candidate, word.lower()).ratio()
            return ratio, sum(a == b for a, b in zip(candidate, word.lower(), strict=False))

        return f"; did you mean '{by_lower_case[max(close, key=likeness)]}'?"
    if 0 < len(by_lower_case) <= 12:
        return f"; expected one of {', '.join(by_lower_case.values())}"
    return ""


def unknown(what: str, word: str, valid: Iterable[str], at: Location | None = None) -> UserError:
    return UserError(f"unknown {what} {word[:200]!r}{suggestion(word[:200], valid)}", at)
