"""How a command ends: what it was asked, what it examined, and what it could not examine.

The closing line and the exit status of every command are computed from a `Verdict` alone, and the
default is to fail. If a command was asked about something and did not examine it, the run fails,
unless the code that reports the gap gives an `Excuse`. No excuse covers input that nvptxgen itself
failed to read.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum
from typing import NamedTuple

_GAPS_NAMED = 4


class Excuse(StrEnum):
    """Why a run may exit 0 although something was not examined. The gap is still named."""

    PART_ABSENT = "part-absent"
    """The checkout lacks a part of LLVM, as a checkout of clang alone lacks the intrinsics."""
    TOOL_ABSENT = "tool-absent"
    """An optional tool is not installed, or none that is installed knows the target."""
    NOT_SPECIFIED = "not-specified"
    """The spec does not state the fact that the check would need."""
    OUT_OF_SCOPE = "out-of-scope"
    """The command's documentation says that it does not examine things of this kind."""


class Job(Enum):
    """What a command does with the things that it is asked about, as a verb and its participle."""

    CHECK = "check", "checked"
    APPLY = "apply", "applied"
    READ = "read", "read"
    DRAFT = "draft", "drafted"


class Unexamined(NamedTuple):
    what: str
    """A noun phrase for the closing line, such as `the intrinsics` or `3 builtins`."""
    cause: str
    excuse: Excuse | None = None

    def __str__(self) -> str:
        return f"{self.what}: {self.cause}"


@dataclass(frozen=True)
class Verdict:
    asked: str
    """The subject of the run, such as a tree's path or `clang 22.1.8 against LLVM 22`."""
    examined: int
    """How many things were compared, checked or written."""
    summary: str = ""
    """What was found or done, in words that are true whether or not the run is clean."""
    all_clear: str = ""
    """Words such as `no change`, which replace `summary` if the run is clean."""
    faults: int = 0
    """How many failures, findings or stale files there are."""
    unexamined: Sequence[Unexamined] = ()
    may_be_empty: bool = False
    """Whether examining nothing is a right answer, as it is when `--changed` selects nothing."""
    job: Job = Job.CHECK

    @property
    def unexcused(self) -> list[Unexamined]:
        return [gap for gap in self.unexamined if gap.excuse is None]

    @property
    def is_clean(self) -> bool:
        has_looked = self.examined > 0 or self.may_be_empty
        return has_looked and not self.faults and not self.unexcused

    @property
    def exit_status(self) -> int:
        return 0 if self.is_clean else 1

    @property
    def closing_line(self) -> str:
        do, done = self.job.value
        parts = [self.all_clear if self.is_clean and self.all_clear else self.summary]
        if not (self.examined or self.may_be_empty or self.faults):
            parts.append(f"nothing was {done}")
        if excused := [gap for gap in self.unexamined if gap.excuse]:
            parts.append(f"not {done}: {_named(excused)}")
        if self.unexcused:
            parts.append(f"failed to {do}: {_named(self.unexcused)}")
        return f"{self.asked}: {'; '.join(filter(None, parts))}"


def counted(names: Collection[str], plural: str) -> str:
    """The name if there is only one, and otherwise words such as `3 builtins`."""
    return next(iter(names)) if len(names) == 1 else f"{len(names)} {plural}"


def such_as(names: Sequence[str]) -> str:
    """A parenthesised list of the first few names, to go with a count from `counted`."""
    more = ", ..." if len(names) > _GAPS_NAMED else ""
    return f" ({', '.join(names[:_GAPS_NAMED])}{more})" if len(names) > 1 else ""


def _named(gaps: Sequence[Unexamined]) -> str:
    """What the gaps are about. Counts of one thing, as in `2 cases` and `3 cases`, are added up."""
    totals: Counter[str] = Counter()
    for gap in gaps:
        count = re.fullmatch(r"([0-9]+) (\w+)", gap.what)
        totals[count[2] if count else gap.what] += int(count[1]) if count else 0
    names = [f"{total} {what}" if total else what for what, total in totals.items()]
    more = len(names) - _GAPS_NAMED
    return ", ".join(names[:_GAPS_NAMED]) + (f" and {more} more" if more > 0 else "")
