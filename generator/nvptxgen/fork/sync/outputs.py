"""Plans each output of `emit/outputs.py` for a tree, once the rows of its table are decided."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import assert_never

from nvptxgen.emit.back_end import INSTRUCTIONS, RECORDS, USAGES
from nvptxgen.emit.back_end.files import LLC_TESTS
from nvptxgen.emit.outputs import OUTPUTS, Copied, Merged, Output
from nvptxgen.emit.tests.cuda import TEST_FOLDER, family_test_files
from nvptxgen.emit.tests.fixes import CLANG_TESTS, OPT_TESTS
from nvptxgen.fork.cxx.sites import CODEGEN, SEMA
from nvptxgen.fork.source import Source
from nvptxgen.fork.sync.back_end import BackEndPlan
from nvptxgen.fork.sync.code import CodePlan
from nvptxgen.fork.sync.code_context import COMMAND
from nvptxgen.fork.sync.edits import Edits
from nvptxgen.fork.sync.header import IN_TREE, HeaderPlan
from nvptxgen.fork.sync.intrinsic_properties import sync_properties
from nvptxgen.fork.tree import CODEGEN_PATHS, DIAGNOSTICS_PATH, SEMA_PATHS, TABLE_PATHS, Tree
from nvptxgen.fork.versions.plan import DRIVER_TEST
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.release import Model

_TEST_FAMILY = "nvptxgen"


@dataclass
class OutputPlan:
    tree: Tree
    model: Model
    table: Edits
    """The edit of the table, on which all the others depend."""
    added: Sequence[Builtin]
    """The builtins in the table's generated region."""
    back_end: BackEndPlan
    code: CodePlan
    adopt: bool
    header: HeaderPlan

    def edits(self) -> Edits:
        edits = Edits()
        for output in OUTPUTS:
            edits.add(self._edits_of(output))
        return edits

    def _edits_of(self, output: Output) -> Edits:
        match output.in_a_tree:
            case None:
                return Edits()
            case Copied(pattern):
                return self._copied(output, pattern)
            case Merged.TABLE:
                return self.table
            case Merged.CUDA_TESTS:
                return self._tests_of_additions()
            case Merged.CODE:
                return Edits(self.code.sources(adopting=self.adopt), undone=self.code.undone)
            case Merged.BACK_END:
                return self._back_end()
            case Merged.CUDA_HEADER:
                return self.header.edits(self.model, self.code.context.rows)
            case _:
                assert_never(output.in_a_tree)

    def _copied(self, output: Output, pattern: str) -> Edits:
        """The files of an output, with an empty text for each stale file that is to be deleted."""
        place = self.tree.path(pattern)
        texts = dict.fromkeys(place.parent.glob(place.name), "")
        # The llc tests use only the lit features that the tree's own configuration defines.
        files = self.back_end.llc_test_files if pattern == LLC_TESTS else output.files
        for name, text in files(self.code.model, COMMAND).items():
            texts[self.tree.path(name)] = text
        return Edits([Source.generated(path, text) for path, text in sorted(texts.items())])

    def _tests_of_additions(self) -> Edits:
        """Tests of the added builtins only, since the tree has its own tests of the release's."""
        title = "Builtins that nvptxgen added"
        files = family_test_files(_TEST_FAMILY, title, self.added, self.model.release, COMMAND)
        names = (f"{TEST_FOLDER}/builtins-{_TEST_FAMILY}{part}.cu" for part in ("", "-errors"))
        return Edits(
            [Source.generated(self.tree.path(name), files.get(name, "")) for name in names]
        )

    def _back_end(self) -> Edits:
        plan, back_end = self.back_end, self.back_end.back_end
        edits = sync_properties(plan.records, self.tree, back_end.tools, self.model)
        edits.add(
            Edits(list(plan.sources()), plan.changes, list(plan.notes()), back_end.unexamined)
        )
        return edits


def places_of_generated_text(tree: Tree) -> Iterator[Path]:
    """Each file, other than the lock, in which `sync` may have written."""
    yield from map(tree.path, (*TABLE_PATHS, IN_TREE, RECORDS, INSTRUCTIONS, *USAGES))
    yield from map(tree.path, (DRIVER_TEST, DIAGNOSTICS_PATH))
    for site, names in ((CODEGEN, CODEGEN_PATHS), (SEMA, SEMA_PATHS)):
        paths = list(map(tree.path, names))
        yield from paths
        yield from dict.fromkeys(path.with_name(site.generated_file) for path in paths)
    copied = (each.in_a_tree.pattern for each in OUTPUTS if isinstance(each.in_a_tree, Copied))
    tests = (f"{TEST_FOLDER}/builtins-{_TEST_FAMILY}{{}}.cu", CLANG_TESTS, OPT_TESTS)
    for pattern in map(tree.path, (*copied, *(name.format("*") for name in tests))):
        yield from sorted(pattern.parent.glob(pattern.name))
