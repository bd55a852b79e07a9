"""The files that make up a model or a tree, as they are now or as they were at a git revision."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from nvptxgen.files import display_path
from nvptxgen.fork.tables import BASE_TD
from nvptxgen.fork.tree import TABLE_PATHS, VERSION_FILES, Tree
from nvptxgen.loader.config import NAME, Config, places_from, read_config
from nvptxgen.loader.drafts import Draft
from nvptxgen.loader.load import SpecFolder, packaged_spec
from nvptxgen.loader.schema import Document
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model
from nvptxgen.toolchain.git import check_out, top_level


@dataclass(frozen=True)
class Options:
    """What the command line itself says of the model."""

    spec: Path | None = None
    llvm: int | None = None
    overlays: Sequence[str | Path] = ()


@dataclass
class Setup:
    """What a model is loaded from."""

    folder: SpecFolder
    overlays: list[Document] = field(default_factory=list)
    configured_llvm: int | None = None
    untracked: list[Path] = field(default_factory=list)
    """What is left out because it lies outside the repository, and so has no earlier version."""
    independent: int | None = None
    """How many of the overlays come before the first that is left out."""

    def model(
        self,
        llvm: int | None,
        more: Sequence[Document] = (),
        narrow: Callable[[list[Draft]], list[Draft]] = list,
    ) -> Model:
        try:
            return self.folder.model(llvm, [*self.overlays, *more], narrow)
        except UserError:
            if self.independent is None:
                raise
        # An overlay may build on one that is left out, and then it has to be left out too.
        return self.folder.model(llvm, [*self.overlays[: self.independent], *more], narrow)


class Present:
    """The files as they are."""

    def of(self, path: Path) -> Path:
        return path

    def tree(self, tree: Tree) -> Tree | None:
        return tree

    def config(self, start: Path) -> Config | None:
        for place in places_from(start):
            if (path := self.of(place)).is_file():
                return read_config(path, Path(display_path(place.parent)))
        return None

    def setup(self, start: Path, options: Options) -> Setup:
        """What a command that is run in `start` loads."""
        config = self.config(start)
        named = {Path(overlay).resolve() for overlay in options.overlays}
        configured = config.overlays if config else []
        overlays = [each for each in configured if Path(each).resolve() not in named]
        spec = options.spec or (config.spec if config else None)
        setup = self._setup(spec, [*overlays, *options.overlays])
        setup.configured_llvm = config.llvm if config else None
        return setup

    def _setup(self, spec: Path | None, overlays: Sequence[str | Path]) -> Setup:
        folder = SpecFolder(spec)
        return Setup(folder, list(map(folder.overlay, overlays)))


class Past(Present):
    """The files as they were. Each is copied to a scratch folder when it is first asked for."""

    def __init__(self, revision: str, inside: Path = Path()) -> None:
        self.revision, self.root = revision, top_level(inside).resolve()
        self._scratch = TemporaryDirectory()
        self._folder = Path(self._scratch.name)
        self._copied: set[Path] = set()
        self.of(self.root / NAME)  # This refuses a wrong revision.

    def has_version_of(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.root)

    def of(self, path: Path) -> Path:
        """What lies outside the repository stands for itself."""
        if not self.has_version_of(path):
            return path
        relative = path.resolve().relative_to(self.root)
        if relative not in self._copied:
            check_out(self.revision, [relative], self._folder, self.root)
            self._copied.add(relative)
        return self._folder / relative

    def tree(self, tree: Tree) -> Tree | None:
        for name in (*TABLE_PATHS, f"clang/include/{BASE_TD}", *VERSION_FILES):
            self.of(tree.path(name))
        self.of(tree.record)
        return Tree.find(self._folder / tree.root.resolve().relative_to(self.root))

    def tree_around(self, start: Path) -> Tree | None:
        """The tree of today that holds `start`, within the repository."""
        start = start.resolve()
        folders = filter(self.has_version_of, (start, *start.parents))
        return next(filter(None, map(Tree.find, folders)), None)

    def as_named(self, error: UserError) -> UserError:
        """With git's name for a file, in place of the copy's."""
        copy, name = f"{display_path(self._folder)}/", f"{self.revision}:"
        at = error.at and error.at._replace(file=error.at.file.replace(copy, name))
        return UserError(error.cause.replace(copy, name), at)

    def _setup(self, spec: Path | None, overlays: Sequence[str | Path]) -> Setup:
        untracked = []
        if spec and not self.has_version_of(spec):
            untracked, spec = [spec], None
        then = self.of(spec or packaged_spec())
        setup = Setup(SpecFolder(then if then.is_dir() else None), untracked=untracked)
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
