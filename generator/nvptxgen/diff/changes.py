"""Selects entries for `--changed REV`: those whose meaning has changed since a git revision.

The model is loaded as it was at the revision, and each entry is compared with the current one. In a
source tree, the builtins whose row or hand-written code was edited are selected too. Selecting too
little would let a check pass without testing the change. So if a change cannot be traced to
particular entries, or the old model does not load, everything is selected and the user is told why.
"""

from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from nvptxgen.diff.difference import unread_files
from nvptxgen.diff.headers import frame_changes
from nvptxgen.diff.history import Options, Past, Present, Setup
from nvptxgen.diff.others import named, near_parts
from nvptxgen.diff.records import is_same
from nvptxgen.diff.trees.code import TreeCode
from nvptxgen.diff.trees.diff import compare_trees
from nvptxgen.fork.base import named_release
from nvptxgen.loader.schema import Document
from nvptxgen.loader.selection import NO_ENTRIES, Selection
from nvptxgen.model.builtin import TableRow
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import UserError
from nvptxgen.model.header_function import PublicName
from nvptxgen.model.programs import EVERYTHING, Checkable
from nvptxgen.model.release import Model
from nvptxgen.toolchain.git import GitFailure
from nvptxgen.toolchain.tables import TableReader
from nvptxgen.verdict import Unexamined

# `Model.attributes` only lists the possible attributes. A builtin's own attributes are compared as
# part of that builtin.
_CONCERNS_NO_CHECK = ("attributes",)


class _ConcernsEverything(Exception):
    """A change that cannot be traced to particular entries. Its argument describes the change."""


def changed_since(
    revision: str,
    options: Options,
    model: Model,
    reader: TableReader,
    more: Sequence[Document],
    only: Selection,
    note: Callable[[str], None],
) -> Container[Checkable]:
    """The entries that have changed since a revision.

    `more` and `only` are the extra overlays and the selection that `model` was loaded with.
    """
    past, now = Past(revision), Present().setup(Path(), options)
    try:
        then = past.setup(Path(), options)
        if not options.llvm and _names_other_release(then, now):
            raise _ConcernsEverything("another release is named")
        old = then.model(model.release.number, more, only)
        if hidden := then.hidden_edits():
            raise _ConcernsEverything(f"the earlier {hidden[0].name} does not load")
        _look_for_shared_changes(old, model)
        names, unread = _edited_in_tree(past, (then, now), (old, model), reader)
        if options.table:
            names |= _edited_rows(past, options.table, reader)
    except GitFailure:
        raise
    except UserError as error:
        cause = f"{revision} does not load: {past.as_named(error)}"
        note(f"everything counts as changed, since {cause}")
        return EVERYTHING
    except _ConcernsEverything as change:
        note(f"everything counts as changed, since {change}")
        return EVERYTHING
    for path in then.untracked:
        note(f"{path} is outside the repository, so what it says counts as changed")
    if then.lacks_spec:
        return EVERYTHING
    if then.untracked:
        # An untracked overlay may restate the release's own value, where its earlier version said
        # otherwise. The models would not show that change, so select every entry that the overlay
        # mentions.
        paths = {path.resolve() for path in then.untracked}
        files = [each.at.file for each in now.overlays if Path(each.at.file).resolve() in paths]
        names |= now.model(model.release.number, more, NO_ENTRIES).provenance.spoken_of(files)
    return _Changes(past, old, model, names, unread)


def unread_in(changed: Container[Checkable] | None) -> list[Unexamined]:
    """For a command's verdict, the changed files that selected nothing in `changed_since`."""
    return unread_files(changed.unread) if isinstance(changed, _Changes) else []


def _names_other_release(then: Setup, now: Setup) -> bool:
    """Whether the configured release changed.

    Comparing the models would not show this, since both are loaded for the compiler's release.
    """
    before, after = (each.configured_llvm or named_release(each.overlays) for each in (then, now))
    return bool(before and after and before != after)


def _look_for_shared_changes(old: Model, new: Model) -> None:
    if not is_same(old.release, new.release):
        raise _ConcernsEverything("the release's targets or style differ")
    after = near_parts(new)
    for kind, before in near_parts(old).items():
        has_entries = named(before) or named(after[kind])
        if not (has_entries or kind in _CONCERNS_NO_CHECK or is_same(before, after[kind])):
            raise _ConcernsEverything(f"the {kind} differ")


def _edited_in_tree(
    past: Past, setups: tuple[Setup, Setup], models: tuple[Model, Model], reader: TableReader
) -> tuple[set[str], list[str]]:
    """The builtins and intrinsics that differ in the tree itself, and the files not read."""
    if not (tree := past.tree_around(Path())):
        return set(), []
    if not (old := past.tree(tree)):
        raise _ConcernsEverything(f"{past.revision} has no builtin table")
    before, after = reader.read(old.table).rows, reader.read(tree.table).rows
    codes = (
        TreeCode(tree, past, old, setups[0]),
        TreeCode(tree, Present(), tree, setups[1]),
    )
    code = compare_trees(codes, models, before.keys() & after.keys(), reader.tools)
    if code.not_compared:
        name, _, cause, excuse = code.not_compared[0]
        raise _ConcernsEverything(
            f"there is an edit to {name}" if excuse else f"{name} could not be read: {cause}"
        )
    names = _differing(before, after).union(code.changes, (entry.name for entry in code.others))
    return names, code.unread


def _edited_rows(past: Past, table: Path, reader: TableReader) -> set[str]:
    past.copy_with_includes([table], [])
    if not (past.has_version_of(table) and past.of(table).is_file()):
        raise _ConcernsEverything(f"{table} has no earlier version")
    return _differing(reader.read(past.of(table)).rows, reader.read(table).rows)


def _differing(before: Mapping[str, TableRow], after: Mapping[str, TableRow]) -> set[str]:
    return {row.name for row in set(before.values()) ^ set(after.values())}


class _Changes:
    """The set of changed entries, computed on demand.

    Moving an entry or editing its prose is not a change.
    """

    def __init__(
        self, past: Past, old: Model, new: Model, names: Collection[str], unread: Sequence[str]
    ) -> None:
        self.unread = unread
        self._past = past  # Keeps the scratch copy alive for the old model's library.
        self._old, self._new, self._names = old, new, names
        self._near = {entry.name for entry in new.near_entries}

    @cached_property
    def _before(self) -> dict[str, list[Any]]:
        others = (record for part in near_parts(self._old).values() for record in named(part))
        return _by_name([*self._old.near_entries, *others])

    @cached_property
    def _library_before(self) -> dict[str, list[Any]]:
        return _by_name(self._old.library().entries)

    @cached_property
    def _is_header_reframed(self) -> bool:
        before, after = self._old.cuda_header, self._new.cuda_header
        return bool(before and after and frame_changes(before, after))

    def __contains__(self, subject: Any) -> bool:
        if subject.name in self._names:
            return True
        if isinstance(subject, PublicName):
            is_kept = any(is_same(each, subject) for each in self._old.header_names)
            return self._is_header_reframed or not is_kept
        before = self._before.get(subject.name)
        if isinstance(subject, Entry):
            if any(variant.intrinsic in self._names for variant in subject.variants):
                return True
            if not before and subject.name not in self._near:
                before = self._library_before.get(subject.name)
        return not any(is_same(each, subject) for each in before or ())


def _by_name(records: Iterable[Any]) -> dict[str, list[Any]]:
    """The records of each name. A wrapper has one for each overload."""
    found: dict[str, list[Any]] = {}
    for record in records:
        found.setdefault(record.name, []).append(record)
    return found
