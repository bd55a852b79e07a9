"""The records that hold the result of comparing two sides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from nvptxgen.fork.cxx.hazards import Hazard
from nvptxgen.model.targets import Version
from nvptxgen.verdict import Excuse, Unexamined, Verdict

BOTH_SIDES = "both sides"
UNREAD = "NVPTX's code was not found to use what was edited"


class Change(NamedTuple):
    what: str
    """The kind of change, as one word for scripts to read, such as `gate`."""
    cause: str
    """A sentence for people, such as `The gate is narrower`.

    Reports group changes by cause.
    """
    old: str
    new: str
    breaking: bool = False
    """Whether the change can stop a program compiling."""
    changes_results: bool = False
    """Whether the change can alter what a program computes."""
    where: str = ""
    """The constants or the target to which the change is limited, if it is limited."""


class Item(NamedTuple):
    name: str
    family: str
    signature: str
    table_gate: str
    changes: tuple[Change, ...] = ()


class Status(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"


class OtherEntry(NamedTuple):
    """A changed part of the model other than a builtin, such as an intrinsic."""

    kind: str
    name: str
    status: Status
    changes: tuple[Change, ...] = ()


class NotCompared(NamedTuple):
    name: str
    side: str
    cause: str
    excuse: Excuse | None = None
    """Why `diff` may still exit 0.

    A failure to read something has no excuse.
    """


ChangeOrDoubt = Change | NotCompared


@dataclass
class CodeDifference:
    """The differences in two sides' code, which their tables and models do not show."""

    changes: dict[str, list[Change]] = field(default_factory=dict)
    not_compared: list[NotCompared] = field(default_factory=list)
    others: list[OtherEntry] = field(default_factory=list)
    versions_added: set[Version] = field(default_factory=set)
    versions_removed: set[Version] = field(default_factory=set)
    method: str = ""
    unread: list[str] = field(default_factory=list)
    """The other files that differ, in which no edit was found to concern NVPTX."""
    hazards: list[Hazard] = field(default_factory=list)
    left_aside: list[Unexamined] = field(default_factory=list)
    """What could not be compared because one side, or both, lack the part that is needed."""

    @property
    def has_failed(self) -> bool:
        return any(not each.excuse for each in self.not_compared)

    def add(self, name: str, finding: ChangeOrDoubt) -> None:
        if isinstance(finding, Change):
            self.changes.setdefault(name, []).append(finding)
        else:
            self.not_compared.append(finding)


@dataclass(frozen=True)
class Difference:
    old: str
    new: str
    versions_added: Sequence[Version]
    versions_removed: Sequence[Version]
    followers: Sequence[str]
    """The builtins whose feature string differs only by the added and removed versions."""
    added: Sequence[Item]
    removed: Sequence[Item]
    changed: Sequence[Item]
    others: Sequence[OtherEntry] = ()
    not_compared: Sequence[NotCompared] = ()
    method: str = ""
    """A sentence on what was sampled, if the comparison of two compilers was not exhaustive."""
    unread: Sequence[str] = ()
    hazards: Sequence[Hazard] = ()
    left_aside: Sequence[Unexamined] = ()
    compared: int = 0
    """How many builtins and other entries were compared."""

    @property
    def has_changes(self) -> bool:
        versions = (self.versions_added, self.versions_removed)
        return any((*versions, self.added, self.removed, self.changed, self.others, self.hazards))

    def verdict(self, *, must_be_same: bool = False, code: Callable[[str], str] = str) -> Verdict:
        """The command's verdict.

        With `must_be_same`, any difference is a fault, and so is anything that could not be
        compared.

        `code` formats a name as code, for Markdown.
        """
        added, removed, changed = map(len, (self.added, self.removed, self.changed))
        summary = f"{added} added, {removed} removed, {changed} changed"
        if self.others:
            summary += f", and {len(self.others)} outside the table"
        if self.hazards:
            summary += f"; {len(self.hazards)} {'hazards' if self.hazards[1:] else 'hazard'}"
        if self.not_compared:
            summary += f"; {len({each.name for each in self.not_compared})} not compared"
        gaps = [*unread_files(self.unread), *self.left_aside]
        gaps += (Unexamined(code(name), why, excuse) for name, _, why, excuse in self.not_compared)
        is_same = not (self.has_changes or self.not_compared)
        return Verdict(
            asked=f"{code(self.old)} to {code(self.new)}",
            examined=self.compared,
            summary=summary,
            all_clear="no change" if is_same and not self.unread else "",
            faults=int(must_be_same and not is_same),
            unexamined=gaps,
        )


def unread_files(names: Sequence[str]) -> list[Unexamined]:
    """The changed files with no edit that concerns NVPTX, as at most one `Unexamined` item."""
    what = f"{len(names)} other changed {'files' if names[1:] else 'file'}"
    return [Unexamined(what, UNREAD, Excuse.OUT_OF_SCOPE)] if names else []
