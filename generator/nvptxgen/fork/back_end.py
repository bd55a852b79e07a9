"""A tree's NVPTX back end, as new intrinsics need it: its idioms, and whether edits read back."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from nvptxgen.emit.back_end import INSTRUCTIONS, RECORDS, USAGES
from nvptxgen.emit.back_end.files import refuse_older_release
from nvptxgen.emit.back_end.idioms import Idioms
from nvptxgen.emit.back_end.instructions import instruction_name
from nvptxgen.files import display_path, read_text
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.tree import Tree
from nvptxgen.model.errors import ToolAbsent, UserError
from nvptxgen.model.intrinsic import Intrinsics, fitted
from nvptxgen.model.new_intrinsic import NewIntrinsic
from nvptxgen.toolchain.target_description import first_error
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse, Unexamined

_TARGET = "llvm/lib/Target/NVPTX/NVPTX.td"
_SHARED = "llvm/lib/Target/NVPTX/NVPTXInstrInfo.td"
_LIT_CONFIG = "llvm/test/lit.cfg.py"
_LAST_SECTION = re.compile(r"(?m)^(?:Other Intrinsics\r?\n-+|### Other Intrinsics)")


def before_last_section(manual: Source) -> int | None:
    """The offset of the manual's closing section on intrinsics, before which new ones go."""
    heading = _LAST_SECTION.search(manual.text)
    return heading.start() if heading else None


@dataclass
class BackEnd:
    tree: Tree
    tools: Tools
    release: int
    """The release that the tree holds, which a model's may only approximate."""
    unexamined: list[Unexamined] = field(default_factory=list)

    @cached_property
    def idioms(self) -> Idioms:
        """Those of the hand-written text, so that what `sync` wrote does not change them."""
        paths = (self.tree.first(name) for name in (RECORDS, _SHARED, INSTRUCTIONS))
        records, shared, own = (Source(p).outside_regions().text if p else "" for p in paths)
        lit = self.tree.first(_LIT_CONFIG)
        return Idioms.of_tree(self.release, records, shared, own, read_text(lit) if lit else "")

    def refuse_unless_it_can_take(self, intrinsics: Sequence[NewIntrinsic]) -> None:
        refuse_older_release(intrinsics, self.release)
        for path in (RECORDS, INSTRUCTIONS):
            if intrinsics and not self.tree.first(path):
                raise UserError(
                    f"'new-intrinsic' edits {path}, which this tree lacks; use "
                    f"'lower: {{as: asm}}' for {intrinsics[0].entry.name}",
                    intrinsics[0].entry.source,
                )

    def manuals(self, intrinsics: Sequence[NewIntrinsic]) -> list[Source]:
        """NVPTXUsage, in each form that the tree has. A tree with none is told what it misses."""
        paths = list(filter(None, map(self.tree.first, USAGES)))
        cause = f"this tree has no {USAGES[0]} or .md, so they get no section there"
        gap = Unexamined("the manual of the new intrinsics", cause, Excuse.PART_ABSENT)
        if intrinsics and not paths and gap not in self.unexamined:
            self.unexamined.append(gap)
        return [Source(path) for path in paths]

    def intrinsics(self, text: str | None = None) -> Intrinsics | None:
        """What TableGen reads in IntrinsicsNVVM.td, or in `text`. None if it cannot be run."""
        try:
            return self.tree.intrinsics(self.tools, text)
        except ToolAbsent as error:
            gap = Unexamined("the new intrinsics", error.cause, Excuse.TOOL_ABSENT)
            if gap not in self.unexamined:
                self.unexamined.append(gap)
            return None

    def names_in_regions(self, records: Source) -> set[str]:
        """The intrinsics that the regions of IntrinsicsNVVM.td define, if TableGen can say."""
        try:
            whole = self.tree.intrinsics(self.tools, records.text)
            return whole.keys() - self.tree.intrinsics(self.tools, records.outside_regions().text)
        except UserError:  # The edit is about to replace the regions, and is read back itself.
            return set()

    def refuse_taken_names(self, intrinsics: Sequence[NewIntrinsic], hand_written: str) -> None:
        by_name = self.intrinsics(hand_written) or {}
        by_enum = {each.enum: each for each in by_name.values()}
        for ours in intrinsics:
            if theirs := by_name.get(ours.name) or by_enum.get(ours.enum):
                raise Conflict(
                    f"this tree already has {theirs.name}, at {theirs.source}; take "
                    f"'new-intrinsic' from {ours.entry.name} to call that, or give it another "
                    "'intrinsic'",
                    ours.entry.source,
                )

    def read_back_records(self, intrinsics: Sequence[NewIntrinsic], records: Source) -> None:
        """Has TableGen read the edited file, and holds each new record to its entry."""
        if (defined := self.intrinsics(records.text)) is None:
            return
        for ours in intrinsics:
            if ours.name in defined and defined[ours.name].builtin == ours.clang_builtin:
                # A builtin's other intrinsics are among `intrinsics` too, or were defined before.
                fitted(ours.entry, defined)
            else:
                cause = f"the record of {ours.name} does not read back as it was written"
                raise Conflict(cause, records.location(0))

    def refuse_taken_instructions(
        self, intrinsics: Sequence[NewIntrinsic], hand_written: Source
    ) -> None:
        defined = {
            match[1]: match.start() for match in re.finditer(r"\bdef (\w+)", hand_written.bare)
        }
        for ours in intrinsics:
            if (name := instruction_name(ours)) in defined:
                raise Conflict(
                    f"{ours.entry.name} would define {name} again; give it another 'intrinsic'",
                    hand_written.location(defined[name]),
                )

    def read_back_instructions(self, records: Source, instructions: Source, added: str) -> None:
        """Has TableGen read the whole back end with both edits. `added` is the new text."""
        what = "the new instructions"
        target, tblgen = self.tree.first(_TARGET), self.tools.tablegen("llvm-tblgen")
        if not (target and tblgen):
            cause = "there is no llvm-tblgen" if target else f"this tree has no {_TARGET}"
            excuse = Excuse.TOOL_ABSENT if target else Excuse.PART_ABSENT
            self.unexamined.append(Unexamined(what, cause, excuse))
            return
        includes = [target.parent, self.tree.path("llvm/include")]
        edited = {each.path: each.text for each in (records, instructions)}
        if not (error := first_error(tblgen, target, includes, edited)):
            return
        if stock_error := first_error(tblgen, target, includes, {}):
            cause = f"{tblgen} cannot read {display_path(target)} as it is: {stock_error}"
            self.unexamined.append(Unexamined(what, cause, Excuse.TOOL_ABSENT))
            return
        raise Conflict(
            f"TableGen refuses the new instructions in this back end: {error}; by hand, adapt "
            f"these lines and add them:\n{added.rstrip()}",
            instructions.location(0),
        )
