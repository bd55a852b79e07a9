"""The files that make up a model or a tree, as they are now or as they were at a git revision.

`Present` and `Past` have the same interface, so the loader and the readers need not know about git.
`Past.of(path)` copies the revision's version of a file into a scratch folder, and returns the
copy's path. Only the files that are asked for are copied, since an LLVM tree is large. A file
outside the repository has no earlier version, and `Setup.untracked` lists such files for the
caller.
"""

import os
import re
import shutil
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from nvptxgen.files import display_path, read_text
from nvptxgen.fork.tree import TABLE_PATHS, VERSION_FILES, Tree
from nvptxgen.loader.config import Config, places_from, read_config
from nvptxgen.loader.load import SpecFolder, packaged_spec
from nvptxgen.loader.schema import Document
from nvptxgen.loader.selection import ALL, Selection
from nvptxgen.model.errors import ToolAbsent, UserError
from nvptxgen.model.release import Model
from nvptxgen.toolchain.git import History
from nvptxgen.toolchain.tablegen import NVVM, ROOT

INCLUDE = re.compile(r'include\s*["<]([^">\n]+)')
_MOST_LINKS = 40


@dataclass(frozen=True)
class Options:
    """The options of the command line that choose the model."""

    spec: Path | None = None
    llvm: int | None = None
    overlays: Sequence[str | Path] = ()
    is_alone: bool = False
    """Whether the overlays that nvptxgen.toml names are left out."""
    table: Path | None = None
    """A table that stands in for the model's own."""


@dataclass
class Setup:
    """What a model is loaded from."""

    folder: SpecFolder
    overlays: list[Document] = field(default_factory=list)
    configured_llvm: int | None = None
    untracked: list[Path] = field(default_factory=list)
    """The files that are left out because they lie outside the repository."""
    lacks_spec: bool = False
    """Whether the spec folder is outside the repository, so the packaged spec replaces it."""
    independent: int | None = None
    """How many overlays come before the first one that is left out, or None if none is."""
    has_named_overlays: bool = False
    """Whether `--overlay` applies, which it does not if the side is itself one overlay."""
    left_out: Sequence[Document] = ()
    """The later overlays that `model` dropped, since they do not load without a missing one."""
    files: "Present | None" = None
    """Where the files come from.

    Holding it keeps a revision's scratch copies from being deleted.
    """
    paths: list[Path] = field(default_factory=list)
    """The files and folders that the setup was read from, as paths in the working tree."""

    def model(
        self,
        llvm: int | None,
        more: Sequence[Document] = (),
        only: Selection = ALL,
    ) -> Model:
        load = partial(self.folder.model, llvm, only=only, is_partial=isinstance(self.files, Past))
        try:
            return load([*self.overlays, *more])
        except UserError:
            if self.independent is None:
                raise
            self.left_out = self.overlays[self.independent :]
        # An overlay may build on one that is left out, so retry without the later overlays.
        return load([*self.overlays[: self.independent], *more])

    def hidden_edits(self) -> list[Path]:
        """The overlays in `left_out` that have been edited, and whose edits cannot be compared."""
        copies = [Path(overlay.at.file) for overlay in self.left_out]
        now = {copy: self.files.today(copy) for copy in copies} if self.files else {}
        return [
            path
            for copy, path in now.items()
            if not (path.is_file() and read_text(path).splitlines() == read_text(copy).splitlines())
        ]


class Present:
    """The files as they are in the working tree."""

    def of(self, path: Path) -> Path:
        return path

    def each_of(self, paths: Sequence[Path]) -> list[Path]:
        return list(paths)

    def names_in(self, folder: Path) -> list[str]:
        """The names of the files under a folder, at any depth."""
        skipped = len(str(folder)) + 1
        return [f"{at}/{name}"[skipped:] for at, _, names in os.walk(folder) for name in names]

    def edited_towards(self, other: "Present") -> set[Path]:
        """The repository's files that differ between this version and `other`."""
        return other.edited_towards(self) if isinstance(other, Past) else set()

    def today(self, path: Path) -> Path:
        """The inverse of `of`: the path in the working tree that a copy stands for."""
        return path

    def tree(self, tree: Tree) -> Tree | None:
        return tree

    def as_named(self, error: UserError) -> UserError:
        return error

    def config(self, start: Path) -> Config | None:
        for place in places_from(start):
            if (path := self.of(place)).is_file():
                return read_config(path, Path(display_path(place.parent)))
        return None

    def setup(self, start: Path, options: Options) -> Setup:
        """The spec and the overlays that a command would load, if it were run in `start`."""
        config = self.config(start)
        named = {Path(overlay).resolve() for overlay in options.overlays}
        configured = config.overlays if config and not options.is_alone else []
        overlays = [each for each in configured if Path(each).resolve() not in named]
        spec = options.spec or (config.spec if config else None)
        setup = self._setup(spec, [*overlays, *options.overlays])
        setup.configured_llvm = config.llvm if config else None
        setup.files, setup.has_named_overlays = self, not options.is_alone
        read = (setup.folder.path, *(Path(overlay.at.file) for overlay in setup.overlays))
        setup.paths = [*map(self.today, read), *places_from(start)]
        return setup

    def _setup(self, spec: Path | None, overlays: Sequence[str | Path]) -> Setup:
        folder = SpecFolder(spec)
        return Setup(folder, list(map(folder.overlay, overlays)))


def _commit_of(revision: str, history: History) -> str:
    """The commit that a revision names.

    `REV...` is the merge base of REV and HEAD.
    """
    if not revision.endswith("..."):
        return revision
    branch = revision.removesuffix("...")
    if not (base := history.merge_base(branch, "HEAD")):
        raise UserError(
            f"{branch} and HEAD share no commit; in a shallow clone, run 'git fetch --unshallow'"
        )
    return base


class Past(Present):
    """The files at a git revision, each copied to a scratch folder when first asked for."""

    def __init__(self, revision: str, inside: Path = Path()) -> None:
        if not shutil.which("git"):
            raise ToolAbsent(f"git:{revision} needs git, which is not on PATH")
        if not (history := History.of(inside)):
            raise UserError(f"git:{revision}: {inside.resolve()} is not in a git repository")
        self.revision, self.root, self._history = revision, history.top, history
        try:
            self._commit = _commit_of(revision, history)
            self._entries = history.files(self._commit)
        except UserError as error:
            raise UserError(f"git:{revision}: {error.cause}") from None
        self._names = sorted(self._entries)
        self._scratch = TemporaryDirectory()
        self._folder = Path(self._scratch.name)
        self._copied: set[str] = set()

    def has_version_of(self, path: Path) -> bool:
        """Whether the path is inside the repository, and not in a submodule."""
        return self._name_then(path) is not None

    def _name_then(self, path: Path) -> str | None:
        """A path relative to the repository's root, following the revision's own symlinks."""
        path = Path(os.path.abspath(path))  # noqa: PTH100, since `resolve` follows today's links
        for _ in range(_MOST_LINKS):
            starts = (*reversed(path.parents), path)
            if not (
                top := next((p for p in starts if p.resolve().is_relative_to(self.root)), None)
            ):
                return None
            name = (top.resolve() / path.relative_to(top)).relative_to(self.root)
            start = next((p for p in (name, *name.parents) if p.as_posix() in self._entries), name)
            entry = self._entries.get(start.as_posix())
            if not (entry and entry.is_link):
                return None if entry and entry.is_submodule else name.as_posix()
            (target,) = self._history.texts([entry])
            followed = self.root / start.parent / target / name.relative_to(start)
            path = Path(os.path.normpath(followed))
        raise UserError(f"git:{self.revision}: {path} is a loop of links")

    def _under(self, name: str) -> list[str]:
        """The revision's file of this name, or else its files under the folder of this name."""
        if name in self._entries:
            return [name]
        if name == ".":
            return self._names
        # "0" is the character after "/", so these two bound the names that start with "name/".
        start, end = bisect_left(self._names, f"{name}/"), bisect_left(self._names, f"{name}0")
        return self._names[start:end]

    def names_in(self, folder: Path) -> list[str]:
        if (name := self._name_then(folder)) is None:
            return super().names_in(folder)
        return [each.removeprefix(f"{name}/") for each in self._under(name)]

    def edited_towards(self, other: Present) -> set[Path]:
        if isinstance(other, Past):
            names = {name for name, _ in self._entries.items() ^ other._entries.items()}
        else:
            names = self._history.edited_since(self._commit, self._entries)
        return {self.root / name for name in names}

    def today(self, path: Path) -> Path:
        path = path.absolute()
        is_copy = path.is_relative_to(self._folder)
        return self.root / path.relative_to(self._folder) if is_copy else path

    def of(self, path: Path) -> Path:
        return self.each_of([path])[0]

    def each_of(self, paths: Sequence[Path]) -> list[Path]:
        """The path of each file's copy.

        A path outside the repository, or in a submodule, is returned unchanged.
        """
        names = list(map(self._name_then, paths))
        wanted = {each for name in names if name for each in self._under(name)} - self._copied
        self._copied |= wanted
        # A fetched revision may hold a path with `..`, which would escape the scratch folder.
        safe = sorted(name for name in wanted if ".." not in Path(name).parts)
        files = [name for name in safe if self._entries[name].is_file]
        texts = self._history.texts([self._entries[name] for name in files]) if files else []
        for name, text in zip(files, texts, strict=True):
            self._place(name).write_text(text, encoding="utf-8")
        for link in (name for name in safe if self._entries[name].is_link):
            self._place(link).symlink_to(self.of(self.root / link).absolute())
        return [
            self._folder / name if name else path for name, path in zip(names, paths, strict=True)
        ]

    def _place(self, name: str) -> Path:
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def tree(self, tree: Tree) -> Tree | None:
        """The tree at the revision, with the files for its table, intrinsics and release."""
        self.each_of([tree.record, *map(tree.path, VERSION_FILES)])
        folders = [tree.path("clang/include"), tree.path("llvm/include")]
        roots = [*map(tree.path, TABLE_PATHS), folders[1] / ROOT, folders[1] / NVVM]
        self.copy_with_includes(roots, folders)
        return Tree.find(self._folder / tree.root.resolve().relative_to(self.root))

    def copy_with_includes(self, roots: Sequence[Path], folders: Sequence[Path]) -> None:
        """Copy files and, recursively, the files that they include.

        An include is looked for next to the including file and in `folders`.
        """
        pending, seen = set(roots), set[Path]()
        while paths := list(pending - seen):
            seen |= pending
            pending = {
                Path(os.path.normpath(folder / included))
                for path, then in zip(paths, self.each_of(paths), strict=True)
                if then.is_file()
                for included in INCLUDE.findall(read_text(then))
                for folder in (path.parent, *folders)
            }

    def tree_around(self, start: Path) -> Tree | None:
        """The source tree in the working copy that contains `start`, within the repository."""
        start = start.resolve()
        folders = filter(self.has_version_of, (start, *start.parents))
        return next(filter(None, map(Tree.find, folders)), None)

    def as_named(self, error: UserError) -> UserError:
        """The error, with `REV:path` in place of the path of each scratch copy."""
        copy, name = f"{display_path(self._folder)}/", f"{self.revision}:"
        at = error.at and error.at._replace(file=error.at.file.replace(copy, name))
        return UserError(error.cause.replace(copy, name), at)

    def _setup(self, spec: Path | None, overlays: Sequence[str | Path]) -> Setup:
        untracked = []
        if spec and not self.has_version_of(spec):
            untracked, spec = [spec], None
        then = self.of(spec or packaged_spec())
        setup = Setup(
            SpecFolder(then if then.is_dir() else None),
            untracked=untracked,
            lacks_spec=bool(untracked),
        )
        for overlay in overlays:
            path = Path(overlay)
            if not (path.is_file() or "." in str(overlay)):
                setup.overlays.append(setup.folder.overlay(overlay))
            elif self.has_version_of(path) and self.of(path).is_file():
                setup.overlays.append(setup.folder.overlay(self.of(path)))
            else:
                if not self.has_version_of(path):
                    setup.untracked.append(path)
                if setup.independent is None:
                    setup.independent = len(setup.overlays)
        return setup
