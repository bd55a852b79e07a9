"""What `--changed REV` selects."""

import tempfile
from argparse import Namespace
from collections.abc import Callable, Container, Sequence
from pathlib import Path

from nvptxgen.cli.config import configured_overlays
from nvptxgen.fork.tables import BASE_TD, TableReader
from nvptxgen.fork.tree import TABLE_PATHS, Tree
from nvptxgen.loader.drafts import Draft
from nvptxgen.loader.load import SpecFolder, packaged_spec
from nvptxgen.loader.schema import Document
from nvptxgen.model.programs import EVERYTHING, Subject
from nvptxgen.model.release import Model
from nvptxgen.review.changes import Changes, edited_rows
from nvptxgen.toolchain.git import check_out, top_level
from nvptxgen.toolchain.tools import Tools


class Past:
    """The files of the working tree as they were, copied into `folder` as they are asked for."""

    def __init__(self, revision: str, folder: Path) -> None:
        self._revision, self._folder, self._root = revision, folder, top_level().resolve()
        check_out(revision, [Path(".gitignore")], folder, self._root)  # Refuses a wrong revision.

    def of(self, path: Path) -> Path:
        """What lies outside the repository has no past, and stands for itself."""
        if not path.resolve().is_relative_to(self._root):
            return path
        relative = path.resolve().relative_to(self._root)
        check_out(self._revision, [relative], self._folder, self._root)
        return self._folder / relative

    def overlays(self, args: Namespace) -> list[str | Path]:
        config = self.of(args.config) if args.config else None
        names = [name for name in args.overlay if name not in args.configured_overlays]
        if config and config.is_file():
            names[:0] = configured_overlays(config, args.config.parent)
        past = (self.of(Path(n)) if Path(n).is_file() or "." in str(n) else n for n in names)
        return [name for name in past if isinstance(name, str) or name.is_file()]

    def edited_rows(self, tree: Tree, reader: TableReader) -> set[str]:
        for name in (*TABLE_PATHS, f"clang/include/{BASE_TD}"):
            self.of(tree.path(name))
        old = Tree.find(self._folder / tree.root.resolve().relative_to(self._root))
        if old and old.table.read_bytes() == tree.table.read_bytes():
            return set()
        return edited_rows(reader.read(old.table).rows if old else {}, reader.read(tree.table).rows)

    def tree(self, start: Path) -> Tree | None:
        folders = (each for each in (start, *start.parents) if each.is_relative_to(self._root))
        return next(filter(None, map(Tree.find, folders)), None)


def changed_subjects(
    args: Namespace,
    tools: Tools,
    model: Model,
    more: Sequence[Document] = (),
    narrow: Callable[[list[Draft]], list[Draft]] = list,
) -> Container[Subject]:
    """`more` and `narrow` are those with which `model` was loaded."""
    if args.changed is None:
        return EVERYTHING
    scratch = args.scratch = tempfile.TemporaryDirectory()  # The library is read from it later.
    past = Past(args.changed, Path(scratch.name))
    spec = past.of(args.spec or packaged_spec())
    folder = SpecFolder(spec if spec.is_dir() else None)
    old = folder.model(
        model.release.number, [*map(folder.overlay, past.overlays(args)), *more], narrow
    )
    tree = past.tree(Path.cwd().resolve())
    rows = past.edited_rows(tree, TableReader(tools, model.attributes)) if tree else ()
    return Changes(old, model, rows)
