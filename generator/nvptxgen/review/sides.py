"""Finds what a side of `diff` names."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from nvptxgen.files import display_path
from nvptxgen.fork.base import BaseFinder, named_release
from nvptxgen.fork.record import read_record
from nvptxgen.fork.tables import Table, TableReader
from nvptxgen.fork.tree import Tree
from nvptxgen.loader.config import NAME
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.vocabulary import integer
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model
from nvptxgen.review.diff import Side
from nvptxgen.review.history import Options, Past, Present, Setup
from nvptxgen.toolchain.tablegen import NVVM
from nvptxgen.toolchain.tools import Tools

_HERE = Path()
_SPEC_FOLDER = Path("spec")
_OVERLAY_SUFFIXES = (".yaml", ".yml")


@dataclass
class SideReader:
    folder: SpecFolder
    options: Options
    tools: Tools
    notices: list[str] = field(default_factory=list)

    def read(self, name: str, other: str) -> Side:
        """`other` is the other side, which tells what a revision is a revision of."""
        scheme, _, rest = name.partition(":")
        if scheme.lower() == "llvm" and rest:
            return self._of_model(name, self.folder.model(integer(rest, 1, 999)))
        if scheme.lower() == "git" and rest:
            return self._at_revision(name, rest, Path(other))
        path, now = Path(name), Present()
        if tree := Tree.find(path):
            return self._of_tree(name, tree, now)
        if _is_spec_folder(path):
            return self._of_setup(name, now.setup(_HERE, replace(self.options, spec=path)))
        if (path / NAME).is_file() or _is_spec_folder(path / _SPEC_FOLDER):
            return self._of_setup(name, now.setup(path, self._options_in(path)))
        if _is_overlay(path):
            setup = now.setup(_HERE, self.options)
            return self._of_setup(name, replace(setup, overlays=[setup.folder.overlay(path)]))
        if path.is_file():
            return _of_table(name, TableReader(self.tools, self.folder.attributes()).read(path))
        raise UserError(
            f"{name} is not a spec folder, an overlay, a table, a tree, llvm:N, git:REV "
            "or clang:COMPILER"
        )

    def _options_in(self, folder: Path) -> Options:
        """A folder's own `spec` is its spec, unless something names another."""
        config = Present().config(folder)
        is_named = self.options.spec or (config and config.spec)
        if is_named or not _is_spec_folder(folder / _SPEC_FOLDER):
            return self.options
        return replace(self.options, spec=folder / _SPEC_FOLDER)

    def _of_model(self, label: str, model: Model) -> Side:
        self.notices += model.notices
        model.library()  # The files of a revision do not last.
        return Side.of_model(label, model)

    def _of_setup(self, label: str, setup: Setup, llvm: int | None = None) -> Side:
        self.notices += (
            f"{path} is outside the repository, so {label} is without it"
            for path in setup.untracked
        )
        model = setup.model(self.options.llvm or llvm or setup.configured_llvm)
        return self._of_model(label, model)

    def _of_tree(self, label: str, tree: Tree, files: Present) -> Side:
        if not (version := files.tree(tree)):
            raise UserError(f"{label} has no builtin table")
        setup = files.setup(tree.root, self.options)
        table = TableReader(self.tools, setup.folder.attributes(setup.overlays)).read(version.table)
        record = read_record(version.record) if version.record.is_file() else None
        finder = BaseFinder(setup.folder, version, table, self.tools)
        named = setup.configured_llvm or named_release(setup.overlays)
        base = self.options.llvm or finder.base(record, named)
        model = self._of_setup(label, setup, base).model
        return replace(_of_table(label, table), model=model)

    def _at_revision(self, label: str, revision: str, other: Path) -> Side:
        """In a tree, the tree then. Elsewhere, the spec and the overlays then."""
        other_tree = None if Tree.find(_HERE) else Tree.find(other)
        past = Past(revision, other_tree.root if other_tree else _HERE)
        try:
            if tree := other_tree or past.tree_around(_HERE):
                self._note_code_of(tree, past, label)
                return self._of_tree(label, tree, past)
            options = self._options_in(_HERE)
            if _is_spec_folder(other) and past.has_version_of(other):
                options = replace(options, spec=other)
            elif _is_overlay(other) and not (options.overlays or past.config(_HERE)):
                options = replace(self.options, overlays=[other])
            if not (options.spec or options.overlays or Present().config(_HERE)):
                raise UserError(
                    f"{label}: run this in a tree, or in a folder with a spec or an overlay"
                )
            return self._of_setup(label, past.setup(_HERE, options))
        except UserError as error:
            raise past.as_named(error) from None

    def _note_code_of(self, tree: Tree, past: Past, label: str) -> None:
        for path in filter(None, (tree.codegen, tree.sema, tree.first(f"llvm/include/{NVVM}"))):
            then = past.of(path)
            if not then.is_file() or _lines(then) != _lines(path):
                self.notices.append(
                    f"{display_path(path)} has changed since {label}, and is not compared; "
                    "'diff clang:OLD clang:NEW' shows what hand-written code does"
                )


def _lines(path: Path) -> list[bytes]:
    return path.read_bytes().splitlines()


def _is_spec_folder(path: Path) -> bool:
    return (path / "releases").is_dir()


def _is_overlay(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in _OVERLAY_SUFFIXES


def _of_table(label: str, table: Table) -> Side:
    return Side(label, table.rows, locations={name: table.location(name) for name in table.rows})
