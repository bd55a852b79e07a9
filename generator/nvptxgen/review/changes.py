"""Tells what means something else now than it did at a git revision."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from functools import cached_property
from typing import Any

from nvptxgen.model.builtin import Builtin, TableRow
from nvptxgen.model.errors import Location
from nvptxgen.model.gate import Gate
from nvptxgen.model.programs import Subject
from nvptxgen.model.release import Model

_PROSE = ("family", "notes", "why")


class Changes:
    """Holds each subject of the new model that is new, or differs in more than place and prose."""

    def __init__(self, old: Model, new: Model, rows: Iterable[str] = ()) -> None:
        """`rows` names the builtins that were edited in a tree's own table."""
        self._old, self._rows = old, set(rows)
        self._near = {entry.name for entry in new.near_entries}
        grids = (old.release.grid, new.release.grid)
        self._same_release = len({(grid.sms, grid.ptxs) for grid in grids}) == 1
        self._same_release &= _is_same(old.release.targets, new.release.targets)

    @cached_property
    def _before(self) -> dict[str, list[Subject]]:
        old = self._old
        return _by_name([*old.near_entries, *old.wrappers, *old.mlir_modules, *old.memory_accesses])

    @cached_property
    def _library_before(self) -> dict[str, list[Subject]]:
        return _by_name(self._old.library().entries)

    def __contains__(self, subject: object) -> bool:
        assert isinstance(subject, Subject)
        if not self._same_release or subject.name in self._rows:
            return True
        before = self._before.get(subject.name)
        if not before and isinstance(subject, Builtin) and subject.name not in self._near:
            before = self._library_before.get(subject.name)
        return not any(_is_same(each, subject) for each in before or ())


def edited_rows(old: Mapping[str, TableRow], new: Mapping[str, TableRow]) -> set[str]:
    return {name for name, row in new.items() if old.get(name) != row}


def _by_name(subjects: Iterable[Subject]) -> dict[str, list[Subject]]:
    """A wrapper has an entry for each overload."""
    found: dict[str, list[Subject]] = {}
    for subject in subjects:
        found.setdefault(subject.name, []).append(subject)
    return found


def _is_same(old: Any, new: Any) -> bool:
    if isinstance(old, Location) or isinstance(new, Location) or old == new:
        return True
    if type(old) is not type(new):
        return False
    if isinstance(old, Gate):
        return bool(old.bits == new.bits)
    if is_dataclass(old):
        names = (field.name for field in fields(old) if field.name not in _PROSE)
        return all(_is_same(getattr(old, name), getattr(new, name)) for name in names)
    return isinstance(old, tuple) and len(old) == len(new) and all(map(_is_same, old, new))
