"""Finds what a side of `diff` names."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nvptxgen.fork.tables import BASE_TD, TableReader
from nvptxgen.fork.tree import TABLE_PATHS, Tree
from nvptxgen.loader.load import SpecFolder, load
from nvptxgen.loader.vocabulary import integer
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model
from nvptxgen.review.diff import Side
from nvptxgen.toolchain.git import check_out


@dataclass
class SideReader:
    folder: SpecFolder
    spec: Path | None
    """The folder's path, if the user named one."""
    llvm: int | None
    overlays: Sequence[str | Path]
    reader: TableReader
    notices: list[str]

    def read(self, name: str) -> Side:
        scheme, _, rest = name.partition(":")
        if scheme.lower() == "llvm" and rest:
            return self._of_model(name, self.folder.model(integer(rest, 1, 999)))
        if scheme.lower() == "git" and rest:
            return self._at_revision(name, rest)
        path = Path(name)
        if tree := Tree.find(path):
            return self._of_table(name, tree.table)
        if (path / "releases").is_dir():
            return self._of_model(name, load(path, self.llvm, self.overlays))
        if path.is_file() and path.suffix.lower() in (".yaml", ".yml"):
            return self._of_model(name, load(self.spec, self.llvm, [path]))
        if path.is_file():
            return self._of_table(name, path)
        raise UserError(
            f"{name} is not a spec folder, an overlay, a table, a tree, llvm:N or git:REV"
        )

    def _of_table(self, label: str, path: Path) -> Side:
        table = self.reader.read(path)
        return Side(
            label, table.rows, locations={name: table.location(name) for name in table.rows}
        )

    def _of_model(self, label: str, model: Model) -> Side:
        self.notices += model.notices
        builtins = {builtin.name: builtin for builtin in model.builtins}
        return Side(label, {name: builtin.row for name, builtin in builtins.items()}, builtins)

    def _at_revision(self, label: str, revision: str) -> Side:
        """In a tree, its table then. Elsewhere, the spec folder and the overlays then."""
        with tempfile.TemporaryDirectory() as name:
            then = Path(name)
            if tree := Tree.find(Path()):
                files = (*TABLE_PATHS, f"clang/include/{BASE_TD}")
                check_out(revision, map(tree.path, files), then)
                if not (old := Tree.find(then)):
                    raise UserError(f"{label} has no builtin table")
                return self._of_table(label, old.table)
            paths = [Path(os.path.relpath(path)) for path in (self.spec or "spec", *self.overlays)]
            here = [path for path in paths if path.exists() and ".." not in path.parts]
            if not here:
                raise UserError(
                    f"{label}: run this in a tree, or in a folder with a spec or an overlay"
                )
            check_out(revision, here, then)
            spec = then / paths[0] if paths[0] in here else self.spec
            overlays = [
                then / path if path in here else given
                for given, path in zip(self.overlays, paths[1:], strict=True)
                if path not in here or (then / path).exists()
            ]
            return self._of_model(label, load(spec, self.llvm, overlays))
