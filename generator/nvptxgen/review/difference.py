"""What a comparison of two sides finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from nvptxgen.model.targets import Version

BOTH_SIDES = "both sides"


class Change(NamedTuple):
    what: str
    """One word for programs, such as `gate`."""
    cause: str
    """A sentence for people, such as `The gate is narrower`. A report groups changes by it."""
    old: str
    new: str
    breaking: bool = False
    """Whether it can stop a program compiling."""
    changes_results: bool = False
    """Whether it can change what a program computes."""
    where: str = ""
    """The constants or the target that it is true of, if not all."""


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
    """A part of the model that is no builtin of the table."""

    kind: str
    name: str
    status: Status
    changes: tuple[Change, ...] = ()


class NotCompared(NamedTuple):
    name: str
    side: str
    cause: str


ChangeOrDoubt = Change | NotCompared


@dataclass
class CodeDifference:
    """What is found in the code of two sides, which their tables and models do not show."""

    changes: dict[str, list[Change]] = field(default_factory=dict)
    not_compared: list[NotCompared] = field(default_factory=list)
    others: list[OtherEntry] = field(default_factory=list)
    versions_added: set[Version] = field(default_factory=set)
    versions_removed: set[Version] = field(default_factory=set)
    method: str = ""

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
    """The builtins whose feature string changed only by those versions."""
    added: Sequence[Item]
    removed: Sequence[Item]
    changed: Sequence[Item]
    others: Sequence[OtherEntry] = ()
    not_compared: Sequence[NotCompared] = ()
    method: str = ""
    """How much was tried, where that is less than everything."""

    @property
    def has_changes(self) -> bool:
        versions = (self.versions_added, self.versions_removed)
        return any((*versions, self.added, self.removed, self.changed, self.others))

    @property
    def is_clean(self) -> bool:
        """Whether everything was compared, and is the same."""
        return not (self.has_changes or self.not_compared)
