"""Remedies as a series of patches for `git am`, each with a test that fails without it.

A patch that touches no generated file also applies alone. Two patches that would need the same
lines, or the same new definition, are merged into one.
"""

import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from nvptxgen.files import display_path
from nvptxgen.fix import messages
from nvptxgen.fix.callers import existing_tests
from nvptxgen.fix.hunks import Entangled, SharedFile
from nvptxgen.fix.proposal import Proposer
from nvptxgen.fix.remedies import PROPERTIES, Remedy
from nvptxgen.fork.patches.mail import Mail, series_files
from nvptxgen.fork.record import Record
from nvptxgen.fork.source import Source
from nvptxgen.fork.sync.code import CodePlan
from nvptxgen.fork.sync.intrinsic_properties import INTRINSICS_PATH, edit_properties
from nvptxgen.fork.sync.overlay_tests import overlay_tests
from nvptxgen.fork.sync.plan import patch_text
from nvptxgen.fork.table.editing import edit_table, generated_builtins
from nvptxgen.fork.table.merge import Sides
from nvptxgen.fork.tree import DIAGNOSTICS_PATH, Tree
from nvptxgen.model.chains import FoldedTable
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model
from nvptxgen.toolchain.tables import TableReader

_IN_CXX = {"lower", "intrinsic", "checked", "immediates"}


@dataclass
class _Patch:
    remedies: list[Remedy]
    """The patch's remedies, the worst first."""
    before: Model
    after: Model
    code: list[Source] = field(default_factory=list)
    """The patch's edits to C++, which build on those of the patches before it."""
    tests: list[Source] = field(default_factory=list)
    tables: str = ""
    """The patch's diff of the builtin table and of IntrinsicsNVVM.td."""

    @property
    def is_empty(self) -> bool:
        return not (self.tables or self.code)

    @property
    def called(self) -> set[str]:
        """The names of the builtins and the intrinsics that the patch affects."""
        names = set()
        for remedy in (each for each in self.remedies if not each.targets):
            names.update(remedy.builtins)
            if PROPERTIES in remedy.keys:
                entries = (entry for entry in self.after.near_entries if entry.name in names)
                names |= {v.intrinsic for entry in entries for v in entry.variants if v.intrinsic}
        return names


@dataclass
class Series:
    """Makes the patches for a tree. It only reads the tree, and edits a copy of a few files."""

    proposer: Proposer
    tree: Tree
    reader: TableReader
    author: str
    record: str
    """The `Request:` lines that each patch carries, by which a later run continues the series."""
    notes: list[str] = field(default_factory=list)

    def files(self, remedies: Sequence[Remedy]) -> dict[str, str]:
        """The text of each patch, by its file's name."""
        lowering = next((remedy for remedy in remedies if "lower" in remedy.keys), None)
        if lowering and not self.tree.codegen:
            cause = f"{self.tree.root} has no lib/CodeGen, which the fix for {lowering.kind} edits"
            raise UserError(cause)
        # The patch that lists new versions is made first, so that it need not rewrite the gates
        # that other patches set.
        groups = [[remedy] for remedy in sorted(remedies, key=lambda each: not each.targets)]
        while True:
            try:
                patches = self._made(groups)
                break
            except Entangled as entangled:
                first, second = entangled.patches
                groups[first] = sorted(groups[first] + groups.pop(second), key=lambda r: r.rank)
        for patch in patches:
            if patch.is_empty:
                title = messages.title(patch.remedies, patch.before)
                self.notes.append(f"no patch is needed, since the tree has this already: {title}")
        patches = _worst_first([patch for patch in patches if not patch.is_empty])
        callers = existing_tests(self.tree, set().union(*(patch.called for patch in patches)))
        return series_files([self._mail(patch, callers) for patch in patches], self.author)

    @cached_property
    def _stock(self) -> Model:
        return self.proposer.folder.model(self.proposer.model.release.number)

    def _made(self, groups: Sequence[list[Remedy]]) -> list[_Patch]:
        patches: list[_Patch] = []
        shared: dict[Path, SharedFile] = {}
        with _scratch_copy(self.tree) as copy:
            before = self.proposer.model
            for index, group in enumerate(groups):
                after = self.proposer.fixed([each for one in groups[: index + 1] for each in one])
                patches.append(patch := _Patch(group, before, after))
                tables = self._edit(copy, patch)
                patch.tests = list(self._tests(copy, patch))
                for source in tables:
                    name = source.path.relative_to(copy.root).as_posix()
                    file = shared.setdefault(source.path, SharedFile(name, source.original or ""))
                    file.record(index, source.text)
                for source in (*tables, *patch.code, *patch.tests):
                    source.path.parent.mkdir(parents=True, exist_ok=True)
                    source.path.write_bytes(source.data)
                    source.path = source.path.relative_to(copy.root)
                before = after
            for index, patch in enumerate(patches):
                patch.tables = "".join(file.diff(index) for file in shared.values())
                if copy.table in shared and not patch.code:
                    self.reader.read(copy.table, shared[copy.table].alone(index))
        return patches

    def _edit(self, tree: Tree, patch: _Patch) -> list[Source]:
        """Makes a patch's edits, and returns the edited table and IntrinsicsNVVM.td.

        The edits of C++ go in `patch.code`. Only the cases of the patch's own builtins are adopted.
        """
        reader, after = self.reader, patch.after
        keys = {key for remedy in patch.remedies for key in remedy.keys}
        removes = [name for remedy in patch.remedies for name in remedy.removes]
        source, table = Source(tree.table), reader.read(tree.table)
        rows = (table.rows.values(), patch.before.table(), after.table())
        theirs, old, new = map(FoldedTable.of, rows)
        generated = generated_builtins(source)
        plan = Sides(Record(old), theirs, new, old, generated, after.removed, False).merge()
        added = {builtin.name for builtin in edit_table(source, table, plan, after, reader)}
        tables = [source]
        if PROPERTIES in keys:
            tables.append(Source(tree.path(INTRINSICS_PATH)))
            edit_properties(tables[-1], tree, reader.tools, after)
        if removes or keys & _IN_CXX:
            present = replace(
                after, builtins=tuple(b for b in after.builtins if b.name in plan.rows)
            )
            folder, number = self.proposer.folder, self._stock.release.number
            code = CodePlan(
                tree, reader.tools, folder, present, self._stock, number, added, removes
            )
            adopting = "lower" in keys or bool(removes and tree.codegen)
            only = [name for remedy in patch.remedies for name in remedy.builtins]
            sources = code.sources(adopting=adopting, only=only)
            if code.changes or removes:  # Otherwise the edit would only move code and fix nothing.
                patch.code = [each for each in sources if each.is_changed]
        return [each for each in tables if each.is_changed]

    def _tests(self, copy: Tree, patch: _Patch) -> Iterator[Source]:
        overlay = self.proposer.overlay(patch.remedies)
        for name, text in overlay_tests(overlay, patch.before, patch.after).items():
            while copy.path(name).exists() or self.tree.path(name).exists():
                name = re.sub(r"(?=\.\w+$)", "-more", name)
            source = Source(copy.path(name))
            source.replace(0, 0, text)
            yield source

    def _mail(self, patch: _Patch, callers: dict[str, set[str]]) -> Mail:
        paragraphs: list[str] = []
        for remedy in patch.remedies:
            paragraphs += messages.paragraphs(remedy, patch.after)
            if not any(each.targets for each in patch.remedies):
                paragraphs += messages.unlisted_versions(remedy, self.proposer.model, patch.after)
        if called := patch.called:
            paths = [path for path, names in callers.items() if names & called]
            has_tests = self.tree.path("clang/test").is_dir()
            paragraphs += messages.tests_paragraph(paths, has_tests=has_tests)
        if any(source.path.suffix == ".inc" for source in patch.code):
            paragraphs += messages.generated_paragraphs(patch.remedies, patch.after.release.number)
        return Mail(
            messages.title(patch.remedies, patch.before),
            is_of_clang=any(remedy.keys - {"fixes"} != {PROPERTIES} for remedy in patch.remedies),
            paragraphs=paragraphs,
            diff=patch.tables + patch_text(Path(), [*patch.code, *patch.tests]),
            note=self.record,
        )


def _worst_first(patches: Sequence[_Patch]) -> list[_Patch]:
    """Sorts the patches worst first, except that those which edit C++ keep their relative order."""
    ranked = sorted(patches, key=lambda patch: patch.remedies[0].rank)
    with_code = iter([patch for patch in patches if patch.code])
    return [next(with_code) if patch.code else patch for patch in ranked]


@contextmanager
def _scratch_copy(tree: Tree) -> Iterator[Tree]:
    """A copy of the tree. An error names the tree's own file, since the copy will be gone."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            yield _copied(tree, Path(folder))
        except UserError as error:
            at = error.at
            if at and Path(at.file).is_relative_to(folder):
                at = at._replace(file=display_path(tree.root / Path(at.file).relative_to(folder)))
            raise UserError(error.cause.replace(folder, display_path(tree.root)), at) from None


def _copied(tree: Tree, root: Path) -> Tree:
    """A tree with copies of what a patch edits or reads, and links to LLVM's other headers."""
    files = [*tree.table.parent.glob("Builtins*"), *filter(None, [tree.codegen, tree.sema])]
    files += [path for file in files for path in file.parent.glob("NVPTX*.*")]
    files += tree.shared_codegen
    files += filter(None, map(tree.first, (INTRINSICS_PATH, DIAGNOSTICS_PATH)))
    for path in dict.fromkeys(files):
        (copy := root / path.relative_to(tree.root)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    for folder in Path(INTRINSICS_PATH).parents[:-2]:
        for path in (tree.root / folder).glob("*"):
            if not (link := root / folder / path.name).exists():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(path.absolute())
    return replace(tree, root=root)
