"""Checks that a tree's NVPTX back end can take the intrinsics that `new-intrinsic` adds.

`sync` and `sync --patches` both use this module. It finds the TableGen idioms that the new text
should follow, refuses names that the tree already defines, and has TableGen read the edited files
before they are written. A check that cannot run, for lack of a file or a tool, is reported as
unexamined.
"""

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
    """The release that the tree holds. If the spec lacks it, the model is of the nearest one."""
    unexamined: list[Unexamined] = field(default_factory=list)

    @cached_property
    def idioms(self) -> Idioms:
        """The idioms of the hand-written TableGen. Regions are ignored, since `sync` wrote them."""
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
        """The tree's NVPTXUsage.rst and .md. If it has neither, that is reported as unexamined."""
        paths = list(filter(None, map(self.tree.first, USAGES)))
        cause = f"this tree has no {USAGES[0]} or .md, so they get no section there"
        gap = Unexamined("the manual of the new intrinsics", cause, Excuse.PART_ABSENT)
        if intrinsics and not paths and gap not in self.unexamined:
            self.unexamined.append(gap)
        return [Source(path) for path in paths]

    def intrinsics(self, text: str | None = None) -> Intrinsics | None:
        """The intrinsics in IntrinsicsNVVM.td, or in `text`. None if TableGen cannot be run."""
        try:
            return self.tree.intrinsics(self.tools, text)
        except ToolAbsent as error:
            gap = Unexamined("the new intrinsics", error.cause, Excuse.TOOL_ABSENT)
            if gap not in self.unexamined:
                self.unexamined.append(gap)
            return None

    def names_in_regions(self, records: Source) -> set[str]:
        """The intrinsics that the regions of IntrinsicsNVVM.td define. Empty if TableGen fails."""
        try:
            whole = self.tree.intrinsics(self.tools, records.text)
            return whole.keys() - self.tree.intrinsics(self.tools, records.outside_regions().text)
        except UserError:  # The regions are about to be replaced, and the new text is checked.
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
        """Runs TableGen on the edited file, and checks each new record against its spec entry."""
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
        """Runs TableGen on the whole back end, with both edited files.

        `added` is the text of the new instructions, which is shown to the user if TableGen fails.
        """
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
