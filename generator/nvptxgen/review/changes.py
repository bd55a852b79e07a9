"""What `--changed REV` selects: all that means something else now than it did at a revision."""

from collections.abc import Callable, Container, Iterable, Sequence
from functools import cached_property
from pathlib import Path

from nvptxgen.fork.tables import TableReader
from nvptxgen.loader.drafts import Draft
from nvptxgen.loader.schema import Document
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.errors import UserError
from nvptxgen.model.programs import EVERYTHING, Subject
from nvptxgen.model.release import Model
from nvptxgen.review.history import Options, Past, Present
from nvptxgen.review.records import is_same


def changed_since(
    revision: str,
    options: Options,
    model: Model,
    reader: TableReader,
    more: Sequence[Document],
    narrow: Callable[[list[Draft]], list[Draft]],
    note: Callable[[str], None],
) -> Container[Subject]:
    """`more` and `narrow` are those with which `model` was loaded."""
    past = Past(revision)
    try:
        setup = past.setup(Path(), options)
        old = setup.model(model.release.number, more, narrow)
        names = _edited_rows(past, reader)
    except UserError as error:
        note(
            f"everything counts as changed, since {revision} does not load: {past.as_named(error)}"
        )
        return EVERYTHING
    for path in setup.untracked:
        note(f"{path} is outside the repository, so what it says counts as changed")
    if not is_same(old.release, model.release):
        return EVERYTHING
    if setup.untracked:
        names |= _spoken_of(setup.untracked, options, model.release.number, more)
    return _Changes(past, old, model, names)


def _edited_rows(past: Past, reader: TableReader) -> set[str]:
    """The builtins whose entry in the tree's own table is new or differs."""
    if not (tree := past.tree_around(Path())):
        return set()
    old = past.tree(tree)
    if old and old.table.read_bytes() == tree.table.read_bytes():
        return set()
    before = reader.read(old.table).rows if old else {}
    return {name for name, row in reader.read(tree.table).rows.items() if before.get(name) != row}


def _spoken_of(
    files: Iterable[Path], options: Options, llvm: int, more: Sequence[Document]
) -> set[str]:
    """An override may restate what the release has, where its last version said otherwise."""
    setup = Present().setup(Path(), options)
    _, stack = setup.folder.stacked(llvm, [*setup.overlays, *more], lambda _: [])
    paths = {file.resolve() for file in files}
    spelt = {each.at.file for each in setup.overlays if Path(each.at.file).resolve() in paths}
    return {
        draft.name
        for draft in stack.drafts
        if any(applied.settings.at.file in spelt for applied in draft.applied)
    }


class _Changes:
    """Holds each subject of the new model that is new, or differs in more than place and prose."""

    def __init__(self, past: Past, old: Model, new: Model, names: Container[str]) -> None:
        self._past = past  # The old model reads its library from there, when it is first needed.
        self._old, self._names = old, names
        self._near = {entry.name for entry in new.near_entries}

    @cached_property
    def _before(self) -> dict[str, list[Subject]]:
        old = self._old
        return _by_name([*old.near_entries, *old.wrappers, *old.mlir_modules, *old.memory_accesses])

    @cached_property
    def _library_before(self) -> dict[str, list[Subject]]:
        return _by_name(self._old.library().entries)

    def __contains__(self, subject: object) -> bool:
        assert isinstance(subject, Subject)
        if subject.name in self._names:
            return True
        before = self._before.get(subject.name)
        if not before and isinstance(subject, Builtin) and subject.name not in self._near:
            before = self._library_before.get(subject.name)
        return not any(is_same(each, subject) for each in before or ())


def _by_name(subjects: Iterable[Subject]) -> dict[str, list[Subject]]:
    """A wrapper has an entry for each overload."""
    found: dict[str, list[Subject]] = {}
    for subject in subjects:
        found.setdefault(subject.name, []).append(subject)
    return found
