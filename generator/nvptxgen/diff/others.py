"""Compares everything in two models except the builtins of their tables."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from nvptxgen.diff.difference import Change, OtherEntry, Status
from nvptxgen.diff.entries import entry_changes, field_changes
from nvptxgen.diff.headers import header_changes
from nvptxgen.diff.pairs import Pair, Releases
from nvptxgen.diff.records import compared_fields, is_same, spelt
from nvptxgen.diff.rows import attribute_changes, prototype_changes
from nvptxgen.model.entry import Entry
from nvptxgen.model.release import Model

_COMPARED_ELSEWHERE = (
    "release",
    "builtins",
    "unexposed",
    "library",
    "read_cuda_header",
    "read_header_rules",
)
_NOT_MEANING = ("family_titles", "removed", "notices")
_VERSIONS = ("Release.grid", "Release.known", "Release.known_to_back_end", "Release.unlisted")


def parts(model: Model) -> dict[str, Any]:
    """A model's parts other than builtins, by kind. A new field of `Model` is a new kind."""
    return {"intrinsics": model.intrinsics} | near_parts(model)


def near_parts(model: Model) -> dict[str, Any]:
    """Like `parts`, without the intrinsics, whose library is slow to load."""
    names = (n for n in compared_fields(Model) if n not in (*_COMPARED_ELSEWHERE, *_NOT_MEANING))
    return {name.replace("_", " "): getattr(model, name) for name in names}


def named(part: Any) -> list[Any]:
    """The members of a part that have names."""
    return [each for each in part if hasattr(each, "name")] if isinstance(part, tuple) else []


def other_changes(
    old: Model, new: Model, releases: Releases, is_chosen: Callable[[str], bool]
) -> Iterator[OtherEntry]:
    """How the parts differ. An intrinsic that becomes a builtin is reported as a builtin only."""
    exposed = {builtin.name for builtin in (*old.builtins, *new.builtins)}
    new_parts = parts(new)
    for kind, before in parts(old).items():
        after = new_parts[kind]
        if named(before) or named(after):
            for entry in _by_name(kind, before, after, releases):
                is_of_table = kind == "intrinsics" and entry.name in exposed
                if is_chosen(entry.name) and not is_of_table:
                    yield entry
        elif is_chosen(kind) and not is_same(before, after):
            yield OtherEntry(kind, kind, Status.CHANGED, (_of_members(kind, before, after),))
    yield from (each for each in header_changes(old, new) if is_chosen(each.name))


def release_changes(releases: Releases, *, but_for_versions: bool) -> Iterator[OtherEntry]:
    """How two revisions of one release differ.

    For two different releases nothing is reported here, since their builtins show the difference.
    """
    old, new = releases.old, releases.new
    skip = _VERSIONS if but_for_versions else ()
    if old.number == new.number and (changes := field_changes(old, new, skip)):
        yield OtherEntry("release", f"LLVM {new.number}", Status.CHANGED, tuple(changes))


def _by_name(
    kind: str, old: Iterable[Any], new: Iterable[Any], releases: Releases
) -> Iterator[OtherEntry]:
    before, after = _numbered(old), _numbered(new)
    for key, record in after.items():
        if key not in before:
            yield OtherEntry(kind, record.name, Status.ADDED)
        elif changes := _changes(before[key], record, releases):
            yield OtherEntry(kind, record.name, Status.CHANGED, tuple(changes))
    for key, record in before.items():
        if key not in after:
            yield OtherEntry(kind, record.name, Status.REMOVED)


def _numbered(records: Iterable[Any]) -> dict[tuple[str, int], Any]:
    """The records by name and overload, since the overloads of a wrapper share a name."""
    found: dict[tuple[str, int], Any] = {}
    for record in records:
        overload = 0
        while (record.name, overload) in found:
            overload += 1
        found[record.name, overload] = record
    return found


def _changes(old: Any, new: Any, releases: Releases) -> list[Change]:
    if not isinstance(old, Entry):
        return field_changes(old, new)
    of_row = [
        *prototype_changes(old.prototype.encoded, new.prototype.encoded),
        *attribute_changes(old.attribute_letters, new.attribute_letters),
    ]
    return entry_changes(Pair(old, new, releases), of_row)


def _of_members(kind: str, old: Any, new: Any) -> Change:
    """A change that lists only the members that one side lacks, since there may be many."""
    before, after = (_members(part) for part in (old, new))
    gone = [text for text in before if text not in after]
    come = [text for text in after if text not in before]
    return Change(kind.replace(" ", "-"), f"The {kind} differ", spelt(gone), spelt(come))


def _members(part: Any) -> list[str]:
    if isinstance(part, dict):
        return [spelt({key: value}) for key, value in part.items()]
    return list(map(spelt, part)) if isinstance(part, tuple | frozenset) else [spelt(part)]
