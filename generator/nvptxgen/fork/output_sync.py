"""Puts each output of `emit/outputs.py` in a tree, once the rows of its table are settled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import assert_never

from nvptxgen.emit.cuda_tests import TEST_FOLDER, family_test_files
from nvptxgen.emit.outputs import OUTPUTS, Copied, Merged, Output
from nvptxgen.fork.back_end_sync import BackEndPlan
from nvptxgen.fork.code_context import COMMAND
from nvptxgen.fork.code_sync import CodePlan
from nvptxgen.fork.edits import Edits
from nvptxgen.fork.header_sync import plan_header
from nvptxgen.fork.intrinsic_properties import INTRINSICS_PATH, asks_for_properties, edit_properties
from nvptxgen.fork.source import Source
from nvptxgen.fork.tree import Tree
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
    adopt_header: bool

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
                return Edits(self.code.sources(adopting=self.adopt))
            case Merged.BACK_END:
                return self._back_end()
            case Merged.CUDA_HEADER:
                rows = self.code.context.rows
                return plan_header(self.tree, self.model, rows, adopting=self.adopt_header)
            case _:
                assert_never(output.in_a_tree)

    def _copied(self, output: Output, pattern: str) -> Edits:
        """Each of its files, and an empty text for each that it no longer has."""
        place = self.tree.path(pattern)
        texts = dict.fromkeys(place.parent.glob(place.name), "")
        for name, text in output.files(self.code.model, COMMAND).items():
            texts[self.tree.path(name)] = text
        return Edits([Source.generated(path, text) for path, text in sorted(texts.items())])

    def _tests_of_additions(self) -> Edits:
        """The tree has its own tests of the release's builtins."""
        title = "Builtins that nvptxgen added"
        files = family_test_files(_TEST_FAMILY, title, self.added, self.model.release, COMMAND)
        names = (f"{TEST_FOLDER}/builtins-{_TEST_FAMILY}{part}.cu" for part in ("", "-errors"))
        return Edits(
            [Source.generated(self.tree.path(name), files.get(name, "")) for name in names]
        )

    def _back_end(self) -> Edits:
        edits, records = Edits(), self.back_end.records
        if asks_for_properties(self.model) and records:
            edits.changes += edit_properties(records, self.tree, self.back_end.tools, self.model)
        elif asks_for_properties(self.model):
            edits.notes.append(f"this tree has no {INTRINSICS_PATH}, so no properties were set")
            edits.unread.append("intrinsics")
        edits.add(Edits(list(self.back_end.sources()), self.back_end.changes, self.back_end.notes))
        return edits
