"""What `diff --format json` prints."""

from collections.abc import Iterable

from msgspec import Struct

from nvptxgen.diff.difference import Change, Difference, Item, Status
from nvptxgen.json_report import Gap, gaps_of
from nvptxgen.verdict import Verdict


class ChangeJson(Struct):
    """`breaking` is whether it can stop a program compiling."""

    what: str
    cause: str
    old: str
    new: str
    breaking: bool
    changes_results: bool
    where: str


class BuiltinJson(Struct):
    name: str
    family: str
    signature: str
    table_gate: str
    changes: list[ChangeJson]
    breaking: bool
    changes_results: bool


class OutsideTable(Struct):
    kind: str
    name: str
    status: Status
    changes: list[ChangeJson]


class Versions(Struct):
    """`followers` are the builtins whose feature string changed only by these versions."""

    added: list[str]
    removed: list[str]
    followers: list[str]


class NotCompared(Struct):
    name: str
    side: str
    cause: str


class Hazard(Struct):
    builtin: str
    kind: str
    message: str


class DiffJson(Struct, tag_field="format", tag=2):
    old: str
    new: str
    ok: bool
    versions: Versions
    added: list[BuiltinJson]
    removed: list[BuiltinJson]
    changed: list[BuiltinJson]
    outside_table: list[OutsideTable]
    not_compared: list[NotCompared]
    not_read: list[str]
    hazards: list[Hazard]
    method: str
    unexamined: list[Gap]


def diff_json(difference: Difference, verdict: Verdict) -> DiffJson:
    return DiffJson(
        old=difference.old,
        new=difference.new,
        ok=verdict.is_clean,
        versions=Versions(
            added=list(map(str, difference.versions_added)),
            removed=list(map(str, difference.versions_removed)),
            followers=list(difference.followers),
        ),
        added=list(map(_builtin, difference.added)),
        removed=[_builtin(item, is_removed=True) for item in difference.removed],
        changed=list(map(_builtin, difference.changed)),
        outside_table=[
            OutsideTable(each.kind, each.name, each.status, _changes(each.changes))
            for each in difference.others
        ],
        not_compared=[NotCompared(n.name, n.side, n.cause) for n in difference.not_compared],
        not_read=list(difference.unread),
        hazards=[Hazard(builtin, kind, words) for builtin, kind, words in difference.hazards],
        method=difference.method,
        unexamined=gaps_of(verdict),
    )


def _builtin(item: Item, *, is_removed: bool = False) -> BuiltinJson:
    return BuiltinJson(
        name=item.name,
        family=item.family,
        signature=item.signature,
        table_gate=item.table_gate,
        changes=_changes(item.changes),
        breaking=is_removed or any(change.breaking for change in item.changes),
        changes_results=any(change.changes_results for change in item.changes),
    )


def _changes(changes: Iterable[Change]) -> list[ChangeJson]:
    return [ChangeJson(*change) for change in changes]
