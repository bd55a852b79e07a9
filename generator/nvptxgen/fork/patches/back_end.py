"""Adds the new intrinsics of one entry to LLVM's files, each beside its closest relative."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from nvptxgen.emit.back_end import INSTRUCTIONS, RECORDS
from nvptxgen.emit.back_end.files import headed
from nvptxgen.emit.back_end.instructions import instructions_of
from nvptxgen.emit.back_end.llc_tests import llc_tests_of
from nvptxgen.emit.back_end.predicates import Predicates
from nvptxgen.emit.back_end.records import records_of
from nvptxgen.emit.back_end.usage import usage_of
from nvptxgen.fork.back_end import BackEnd, before_last_section
from nvptxgen.fork.patches.drafts import Draft
from nvptxgen.fork.placement import beside, offset_of_line, statements
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import UserError
from nvptxgen.model.intrinsic import Intrinsics
from nvptxgen.model.new_intrinsic import NewIntrinsic, only_calls_its_intrinsic
from nvptxgen.model.release import Release
from nvptxgen.probe.ir_functions import TEST_FOLDER

_TARGET_BLOCK = re.compile(r'\blet\s+TargetPrefix\s*=\s*"nvvm"\s+in\s*\{')
_SHARED_DEFINITION = re.compile(
    r"\b(?:class|def)\s+(?:\w*NVPTXInst|hasSM\w*|hasPTX|ADDR|addr|NVVMBuiltin|NVVMPureIntrinsic)\b"
)
_HEAD_OF_DEF = re.compile(r"[ \t]*def\b[^:;{]*:")
_CLOSEST = 40
"""How many relatives to look for in a file. A more distant one says nothing about placement."""


@dataclass
class BackEndEdit:
    """The edits of LLVM for one entry."""

    draft: Draft
    back_end: BackEnd
    relatives: Sequence[Entry]
    """The release's entries, the closest first."""
    new_instructions: str = ""

    @cached_property
    def instructions(self) -> Source:
        return Source(self.draft.tree.path(INSTRUCTIONS))

    @cached_property
    def records(self) -> Source:
        return Source(self.draft.tree.path(RECORDS))

    def defined(self) -> Intrinsics | None:
        """The tree's intrinsics as they are with the edits so far, if TableGen can read them."""
        return self.back_end.intrinsics(self.records.text)

    def sources(
        self, intrinsics: Sequence[NewIntrinsic], release: Release, stem: str
    ) -> Iterator[Source]:
        """Adds the intrinsics and yields the edited files. `stem` names their test files."""
        back_end, idioms = self.back_end, self.back_end.idioms
        with_records = [each for each in intrinsics if each.record_types is not None]
        back_end.refuse_taken_names(with_records, self.records.text)
        if text := headed(intrinsics, records_of(intrinsics, idioms)):
            self._add_records(text)
        back_end.read_back_records(intrinsics, self.records)

        source = self.instructions
        back_end.refuse_taken_instructions(intrinsics, source)
        text = headed(intrinsics, instructions_of(intrinsics, Predicates(idioms)))
        self._insert(source, statements(source), self._relative_instruction(source), text)
        self.new_instructions = text
        yield source

        for manual in back_end.manuals(intrinsics):
            yield self._with_section(manual, usage_of(intrinsics, manual.path.suffix))
        tests = llc_tests_of(intrinsics, release, idioms)
        for target, text in tests.items():
            tail = f"-sm{target.sm.version}-{target.ptx}" if len(tests) > 1 else ""
            yield self.draft.new_file(f"{TEST_FOLDER}/{stem}{tail}", ".ll", text)

    def _add_records(self, text: str) -> None:
        source, defined = self.records, self.defined() or {}
        names = (v.intrinsic or "" for each in self.relatives[:_CLOSEST] for v in each.variants)
        nvvm = (defined[n] for n in names if n in defined and defined[n].enum.startswith("nvvm_"))
        relative = next((offset_of_line(source, each.source.line) for each in nvvm), None)
        if relative is None:
            relative = self._last_mention(source, self._relative_records())
        blocks = [
            statements(source, block.end())
            for first, _ in statements(source)
            if (block := _TARGET_BLOCK.match(source.text, first))
        ]
        holding = (b for b in blocks if b and relative and b[0][0] <= relative < b[-1][1])
        spans = next(holding, max(blocks, key=len, default=[]))
        self._insert(source, spans, relative, text, where=', within `let TargetPrefix = "nvvm"`')

    def _relative_records(self) -> Iterator[str]:
        return (f"int_{each.variants[0].enum}" for each in self.relatives[:_CLOSEST])

    def _relative_instruction(self, source: Source) -> int | None:
        """The offset at which the closest relative's instruction is defined.

        That is found by the name of the relative's intrinsic or, if a loop pastes that name
        together, by its opcode.
        """
        words: list[str] = []
        for relative, record in zip(self.relatives, self._relative_records(), strict=False):
            modifiers = (relative.variants[0].opcode or "").split(".")
            words += (record, f'"{".".join(modifiers[:2])}')
        return self._last_mention(source, (word for word in words if word != '"'))

    @staticmethod
    def _last_mention(source: Source, words: Iterator[str]) -> int | None:
        """The offset of the last use of a word, for the first of `words` that the code has."""
        code = source.code
        for word in words:
            if found := list(re.finditer(rf"{re.escape(word)}\b", code)):
                return found[-1].start()
        return None

    def _insert(
        self,
        source: Source,
        spans: Sequence[tuple[int, int]],
        relative: int | None,
        text: str,
        where: str = "",
    ) -> None:
        """Inserts `text` after the statement at `relative`, and after the classes it may use."""
        used = max((each.start() for each in _SHARED_DEFINITION.finditer(source.bare)), default=0)
        offset = beside(source, [span for span in spans if span[1] > used], relative)
        if offset is None:
            raise Conflict(
                f"this file has no place for a new intrinsic that sync knows; by hand, add these "
                f"lines to it{where}:\n{text.rstrip()}",
                source.location(0),
            )
        self.draft.insert(source, offset, f"\n{text}")

    @staticmethod
    def _with_section(manual: Source, text: str) -> Source:
        if (offset := before_last_section(manual)) is None:
            raise Conflict(
                "this manual has no section 'Other Intrinsics', before which a new one goes; by "
                f"hand, add these lines among its intrinsics:\n{text.rstrip()}",
                manual.location(0),
            )
        manual.replace(offset, offset, f"{text}\n")
        return manual

    def name_builtins_in_records(self, builtins: Sequence[Builtin]) -> None:
        """Makes a ClangBuiltin of each builtin that only calls an intrinsic which the tree has.

        One `def` in a loop may define many records. So an edit is kept only if TableGen then finds
        exactly the wanted ClangBuiltins. The other builtins get a case in CodeGen.
        """
        if not (before := self.defined()):
            return
        by_line: dict[int, dict[str, str]] = {}
        for builtin in filter(only_calls_its_intrinsic, builtins):
            record = before.get(builtin.variants[0].intrinsic or "")
            if record and record.enum.startswith("nvvm_") and not record.builtin:
                by_line.setdefault(record.source.line, {}).setdefault(record.name, builtin.name)
        source = self.records
        for line, wanted in sorted(by_line.items(), reverse=True):
            parent = f'ClangBuiltin<"{min(wanted.values())}">'
            is_derived = all(name == f"__{before[each].enum}" for each, name in wanted.items())
            if is_derived and self.back_end.idioms.has_nvvm_builtin:
                parent = "NVVMBuiltin"
            on_line = {
                name
                for name, each in before.items()
                if each.source.line == line and each.enum.startswith("nvvm_")
            }
            head = _HEAD_OF_DEF.match(source.bare, offset_of_line(source, line))
            if not head or on_line != wanted.keys():
                continue
            unedited, claims = source.text, self._claims()
            source.replace(head.end(), head.end(), f" {parent},")
            if self._claims() != claims | wanted:
                source.text = unedited

    def _claims(self) -> dict[str, str]:
        """For each intrinsic that has a ClangBuiltin, the name of that builtin."""
        try:
            defined = self.defined() or {}
        except UserError:  # NVVMBuiltin has an assertion on the prefix of the record's name.
            return {}
        return {name: each.builtin for name, each in defined.items() if each.builtin}
