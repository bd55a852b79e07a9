"""Plans what `new-intrinsic` adds to a tree's back end, and reads it back through TableGen."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from nvptxgen.emit import back_end
from nvptxgen.fork.placement import before_last_paragraph
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.tree import Tree
from nvptxgen.model.errors import ToolAbsent, UserError
from nvptxgen.model.intrinsic import fitted
from nvptxgen.model.new_intrinsic import NewIntrinsic, new_intrinsics
from nvptxgen.model.release import Model
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse, Unexamined

REGION = "intrinsics"
_LAST_SECTION = re.compile(r"(?m)^Other Intrinsics\r?\n-+")


@dataclass
class BackEndPlan:
    tree: Tree
    tools: Tools
    model: Model
    release: int
    """The release that the tree holds, which the model's may only approximate."""
    changes: list[str] = field(default_factory=list)
    unexamined: list[Unexamined] = field(default_factory=list)

    @cached_property
    def intrinsics(self) -> list[NewIntrinsic]:
        found = new_intrinsics(self.model.builtins)
        back_end.refuse_older_release(found, self.release)
        if not found:
            return found
        for path in (back_end.RECORDS, back_end.INSTRUCTIONS):
            if not self.tree.first(path):
                raise UserError(
                    f"'new-intrinsic' edits {path}, which this tree lacks; use "
                    f"'lower: {{as: asm}}' for {found[0].builtin.name}",
                    found[0].builtin.source,
                )
        return found

    @cached_property
    def records(self) -> Source | None:
        """IntrinsicsNVVM.td with the new records. Any other edit of that file starts from this."""
        text = back_end.records_text(self.intrinsics)
        if not (path := self.tree.first(back_end.RECORDS)):
            return None
        source = Source(path)
        region = source.regions().get(REGION)
        old = re.findall(r"\bdef int_(\w+)", region.body) if region else []
        new = {each.enum: each.name for each in self.intrinsics}
        self.changes += [f"define {name}" for enum, name in new.items() if enum not in old]
        self.changes += [f"remove the record int_{enum}" for enum in old if enum not in new]
        source.set_paragraph(REGION, text, before_last_paragraph)
        if self.intrinsics:
            self._read_back(source)
        return source

    def _read_back(self, source: Source) -> None:
        """Has TableGen check the records, and refuses a name that the tree has already."""
        try:
            hand_written = self.tree.intrinsics(self.tools, source.outside_regions().text)
        except ToolAbsent as error:
            self.unexamined.append(
                Unexamined("the new intrinsics", error.cause, Excuse.TOOL_ABSENT)
            )
            return
        taken = {each.enum: each for each in hand_written.values()}
        for ours in self.intrinsics:
            if theirs := hand_written.get(ours.name) or taken.get(ours.enum):
                raise Conflict(
                    f"this tree already has {theirs.name}, at {theirs.source}; take "
                    f"'new-intrinsic' from {ours.builtin.name} to call that, or give it another "
                    "'intrinsic'",
                    ours.builtin.source,
                )
        defined = self.tree.intrinsics(self.tools, source.text)
        for ours in self.intrinsics:
            fitted(ours.builtin, defined)

    def sources(self) -> Iterator[Source]:
        """The edited files. With no new intrinsic, they lose what was written for earlier ones."""
        if self.records:
            yield self.records
        if path := self.tree.first(back_end.INSTRUCTIONS):
            source = Source(path)
            text = back_end.instructions_text(self.intrinsics, self.model.release)
            source.set_paragraph(REGION, text, before_last_paragraph)
            self._refuse_second_instruction(source)
            yield source
        if path := self.tree.first(back_end.USAGE):
            yield _with_section(Source(path), back_end.usage_text(self.intrinsics))

    def _refuse_second_instruction(self, source: Source) -> None:
        hand_written = source.outside_regions().bare if self.intrinsics else ""
        defined = {match[1]: match.start() for match in re.finditer(r"\bdef (\w+)", hand_written)}
        for ours in self.intrinsics:
            if (name := back_end.instruction_name(ours)) in defined:
                raise Conflict(
                    f"{ours.builtin.name} would define {name} again; give it another 'intrinsic'",
                    source.location(defined[name]),
                )


def _with_section(source: Source, text: str) -> Source:
    """Sets a region in reStructuredText, where its markers need a blank line on each side."""
    if REGION not in source.regions() and text and not _LAST_SECTION.search(source.text):
        source.replace(len(source.text), len(source.text), "\n")
    source.set_paragraph(REGION, text, _before_last_section)
    return source


def _before_last_section(source: Source) -> int:
    heading = _LAST_SECTION.search(source.text)
    return heading.start() if heading else len(source.text)
