"""Compares two trees' TableGen: their intrinsics, and the classes that NVPTX uses."""

import re
from collections.abc import Collection, Iterable

from nvptxgen.diff.difference import Change, CodeDifference, OtherEntry, Status
from nvptxgen.diff.entries import field_changes
from nvptxgen.fork.cxx.syntax import tokens
from nvptxgen.fork.source import Source
from nvptxgen.model.intrinsic import IntrinsicRecord, Intrinsics
from nvptxgen.model.release import Model

_DEFINITIONS = "definitions of intrinsics"
_STATEMENT = re.compile(r"(?m)^(?:defvar|[ \t]*(?:defm?|class|multiclass))\s+(\w+)")
_FIELDS = "IntrinsicRecord.resolved_fields"


def compare_intrinsics(
    before: Intrinsics,
    after: Intrinsics,
    model: Model,
    words: Collection[str],
    found: CodeDifference,
) -> None:
    """Adds the edited intrinsics to `found`: NVVM's, and the generic ones that NVPTX uses.

    `words` are the names of intrinsics that occur in NVPTX's sources.
    """
    callers: dict[str | None, set[str]] = {}
    for builtin in model.builtins:
        for variant in builtin.variants:
            callers.setdefault(variant.intrinsic, set()).add(builtin.name)
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name), after.get(name)
        enum = (after if new else before)[name].enum
        is_used = name in callers or enum in words or f"int_{enum}" in words
        if not (is_used or name.startswith("llvm.nvvm.")):
            continue
        if old and new:
            if not (changes := _record_changes(old, new)):
                continue
            entry = OtherEntry(_DEFINITIONS, name, Status.CHANGED, changes)
        else:
            entry = OtherEntry(_DEFINITIONS, name, Status.ADDED if new else Status.REMOVED)
            changes = (Change("intrinsic", "Its intrinsic is gone", name, "none", True),)
        claims = (each.builtin for each in (old, new) if each and each.builtin)
        concerned = callers.get(name, set()).union(claims) if old else set()
        for caller in concerned:
            found.changes.setdefault(caller, []).extend(changes)
        # The changes are listed under the intrinsic's builtins, so they are not repeated here.
        found.others.append(entry._replace(changes=()) if concerned else entry)


def _record_changes(old: IntrinsicRecord, new: IntrinsicRecord) -> tuple[Change, ...]:
    # The resolved fields repeat the types, so skip them if the type already differs.
    changes = field_changes(old, new, [_FIELDS] if old.type != new.type else [])
    return tuple(change._replace(changes_results=True) for change in changes)


def edited_definitions(old: Source | None, new: Source | None) -> set[str]:
    """The names of the classes and records that differ between two versions of a .td file.

    A definition that uses an edited one, directly or indirectly, counts as edited too.
    """
    before, after = _definitions(old), _definitions(new)
    edited = {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}
    users: Iterable[str] = edited
    while users:
        users = {name for name in after.keys() - edited if not edited.isdisjoint(after[name])}
        edited.update(users)
    return edited


def _definitions(source: Source | None) -> dict[str, list[str]]:
    """The tokens of each definition, up to the semicolon or the brace that ends it."""
    found: dict[str, list[str]] = {}
    if not source:
        return found
    for start in _STATEMENT.finditer(source.bare):
        mark = re.compile(r"[;{]").search(source.bare, start.end())
        end = start.end() if not mark else mark.end()
        if mark and mark[0] == "{":
            end = source.closing(mark.start())
        found.setdefault(start[1], []).extend(tokens(source.code[start.start() : end]))
    return found
