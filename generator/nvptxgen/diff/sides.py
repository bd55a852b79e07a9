"""Reads one side of `diff` from its name on the command line.

A name may be `llvm:N`, `git:REV`, `clang:COMPILER`, or the path of a tree, a spec folder, an
overlay or a table. `git:REV` names only a revision, so it stands for the same kind of thing as the
other side. The reader also records which options the sides can use, so that any other option can be
refused.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from nvptxgen.diff.compilers.compiler import Compiler
from nvptxgen.diff.history import Options, Past, Present, Setup
from nvptxgen.diff.models import Side
from nvptxgen.diff.trees.code import TreeCode
from nvptxgen.files import display_path
from nvptxgen.fork.base import BaseFinder, named_release
from nvptxgen.fork.record import read_record
from nvptxgen.fork.tree import Tree
from nvptxgen.loader.config import NAME
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.vocabulary import integer
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model
from nvptxgen.toolchain.tables import Table, TableReader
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
    applied: set[str] = field(default_factory=set)
    """Which of `--spec`, `--llvm`, `--overlay` and `--llvm-bin` the sides read so far can use."""
    _models: dict[int, Model] = field(default_factory=dict)

    def model_of(self, release: int | None) -> Model:
        """The model of a release, or of the newest for None, with no overlay."""
        number = self.folder.nearest_release(release) if release else max(self.folder.releases)
        if number not in self._models:
            self._models[number] = self.folder.model(number)
        return self._models[number]

    def advice_on(self, compilers: Sequence[Compiler]) -> list[Model]:
        """The models that tell how to call the compilers' builtins, the one with overlays first."""
        releases = sorted({compiler.tools.clang.release for compiler in compilers}, reverse=True)
        models = list(map(self.model_of, releases))
        if compilers:
            self.applied |= {"--spec", "--overlay"}
        if compilers and (setup := Present().setup(_HERE, self.options)).overlays:
            self.applied.add("--llvm")
            named = self.options.llvm or setup.configured_llvm or named_release(setup.overlays)
            models.insert(0, setup.model(named or releases[0]))
        return models

    def read_both(
        self, names: tuple[str, str], compilers: Sequence[Compiler], advice: Sequence[Model]
    ) -> tuple[Side, Side]:
        """Reads both sides.

        A compiler does not show how its table spelt a type, so both sides use the spellings of one
        model.
        """
        by_name = {compiler.label: compiler for compiler in compilers}
        sides = {a: self.read(a, b) for a, b in (names, names[::-1]) if a not in by_name}
        models = [*(side.model for side in sides.values() if side.model), *advice]
        sought = {builtin.name for model in models for builtin in model.builtins}
        sought.update(*(side.rows for side in sides.values()))
        for name, compiler in by_name.items():
            table, unreadable = compiler.table(models[0], sought)
            sides[name] = Side(name, table.rows, unreadable=unreadable)
        return sides[names[0]], sides[names[1]]

    def read(self, name: str, other: str) -> Side:
        """Reads one side. `other` is the other side's name, which says what `git:REV` refers to."""
        scheme, _, rest = name.partition(":")
        if not _is_spec_folder(Path(name)):
            self.applied.add("--spec")
        if scheme.lower() == "llvm" and rest:
            return self._of_release(name, integer(rest, 1, 999))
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
            return self._of_setup(name, now.setup(_HERE, self._with_only(path)))
        if path.is_file():
            self.applied.add("--llvm-bin")
            return _of_table(name, TableReader(self.tools, self.folder.attributes()).read(path))
        raise UserError(
            f"{name} is not a spec folder, an overlay, a table, a tree, llvm:N, git:REV "
            "or clang:COMPILER"
        )

    def _with_only(self, overlay: Path) -> Options:
        return replace(self.options, overlays=[overlay], is_alone=True)

    def _options_in(self, folder: Path) -> Options:
        """The options for a folder, whose subfolder `spec` is the default spec."""
        config = Present().config(folder)
        is_named = self.options.spec or (config and config.spec)
        if is_named or not _is_spec_folder(folder / _SPEC_FOLDER):
            return self.options
        return replace(self.options, spec=folder / _SPEC_FOLDER)

    def _of_model(self, label: str, model: Model) -> Side:
        self.notices += model.notices
        # Load the lazy parts now, since a revision's scratch copies are deleted later.
        _ = model.library(), model.cuda_header, model.header_rules
        return Side.of_model(label, model)

    def _of_release(self, label: str, release: int) -> Side:
        side = self._of_model(label, self.model_of(release))
        if release in self.folder.releases:
            return side
        cause = (
            f"the spec has no such release, and {self.folder.nearest_release(release)} stands in"
        )
        return replace(side, stand_ins={f"LLVM {release}": cause})

    def _of_setup(self, label: str, setup: Setup, llvm: int | None = None) -> Side:
        self.notices += (
            f"{path} is outside the repository, so {label} is without it"
            for path in setup.untracked
        )
        if setup.has_named_overlays:
            self.applied.add("--overlay")
        release = self.options.llvm or llvm or setup.configured_llvm
        side = self._of_model(label, setup.model(release))
        cause = "it was edited, and its earlier version builds on an overlay that git lacks"
        side = replace(side, stand_ins={display_path(p): cause for p in setup.hidden_edits()})
        self.applied.add("--llvm")
        return side if release or setup.overlays else replace(side, whole_spec=setup)

    def _of_tree(self, label: str, tree: Tree, files: Present) -> Side:
        if not (version := files.tree(tree)):
            raise UserError(f"{label} has no builtin table")
        setup = files.setup(tree.root, self.options)
        table = TableReader(self.tools, setup.folder.attributes(setup.overlays)).read(version.table)
        record = read_record(version.record) if version.record.is_file() else None
        finder = BaseFinder(setup.folder, version, table, self.tools)
        named = setup.configured_llvm or named_release(setup.overlays)
        base = self.options.llvm or finder.base(record, named)
        modelled = self._of_setup(label, setup, base)
        self.applied.add("--llvm-bin")
        code = TreeCode(tree, files, version, setup)
        return replace(
            _of_table(label, table), model=modelled.model, stand_ins=modelled.stand_ins, code=code
        )

    def _at_revision(self, label: str, revision: str, other: Path) -> Side:
        """The side `git:REV`: an earlier version of the overlay `other`, the tree or the spec."""
        other_tree = None if Tree.find(_HERE) else Tree.find(other)
        start = other if other_tree or (other / NAME).is_file() else _HERE
        past = Past(revision, start)
        try:
            if _is_overlay(other) and not self.options.overlays and past.of(other).is_file():
                return self._of_setup(label, past.setup(_HERE, self._with_only(other)))
            if tree := other_tree or past.tree_around(start):
                return self._of_tree(label, tree, past)
            options = self._options_in(start)
            if _is_spec_folder(other) and past.has_version_of(other):
                options = replace(options, spec=other)
            elif _is_overlay(other) and not (options.overlays or past.config(_HERE)):
                options = self._with_only(other)
            if not (options.spec or options.overlays or Present().config(start)):
                raise UserError(
                    f"{label}: run this in a tree, or in a folder with a spec or an overlay"
                )
            return self._of_setup(label, past.setup(start, options))
        except UserError as error:
            raise past.as_named(error) from None


def _is_spec_folder(path: Path) -> bool:
    return (path / "releases").is_dir()


def _is_overlay(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in _OVERLAY_SUFFIXES


def _of_table(label: str, table: Table) -> Side:
    return Side(label, table.rows, locations={name: table.location(name) for name in table.rows})
