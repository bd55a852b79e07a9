"""Plans the regions that `new-intrinsic` adds to a tree's back end."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from nvptxgen.emit.back_end import INSTRUCTIONS, RECORDS, files
from nvptxgen.fork.back_end import BackEnd, before_last_section
from nvptxgen.fork.placement import before_last_paragraph
from nvptxgen.fork.source import Source
from nvptxgen.model.new_intrinsic import NewIntrinsic, new_intrinsics
from nvptxgen.model.release import Model

REGION = "intrinsics"


@dataclass
class BackEndPlan:
    back_end: BackEnd
    model: Model
    changes: list[str] = field(default_factory=list)

    @cached_property
    def intrinsics(self) -> list[NewIntrinsic]:
        found = new_intrinsics(self.model.near_entries)
        self.back_end.refuse_unless_it_can_take(found)
        return found

    @cached_property
    def records(self) -> Source | None:
        """IntrinsicsNVVM.td with the new records. Other edits of the file start from this text."""
        intrinsics, back_end = self.intrinsics, self.back_end
        if not (path := back_end.tree.first(RECORDS)):
            return None
        source = Source(path)
        had_region = REGION in source.regions()
        text = files.records_text(intrinsics, back_end.idioms) if intrinsics else ""
        old = back_end.names_in_regions(source) if had_region else set()
        source.set_paragraph(REGION, text, _place_of_records)
        new = dict.fromkeys(each.name for each in intrinsics)
        if source.is_changed:
            self.changes += [f"define {name}" for name in new if name not in old]
            self.changes += [f"remove the record of {name}" for name in sorted(old - new.keys())]
        if intrinsics:
            back_end.refuse_taken_names(intrinsics, source.outside_regions().text)
            back_end.read_back_records(intrinsics, source)
        return source

    def sources(self) -> Iterator[Source]:
        """The edited files. If the model has no new intrinsic, their regions are removed."""
        intrinsics, back_end = self.intrinsics, self.back_end
        if self.records:
            yield self.records
        if path := back_end.tree.first(INSTRUCTIONS):
            source = Source(path)
            text = files.instructions_text(intrinsics, back_end.idioms) if intrinsics else ""
            source.set_paragraph(REGION, text, before_last_paragraph)
            if intrinsics and self.records:
                back_end.refuse_taken_instructions(intrinsics, source.outside_regions())
                if source.is_changed:
                    back_end.read_back_instructions(self.records, source, text)
            yield source
        for manual in back_end.manuals(intrinsics):
            yield _with_section(manual, files.usage_text(intrinsics, manual.path.suffix))

    def notes(self) -> Iterator[str]:
        """Notes each builtin for which `clang-builtin: yes` has no effect.

        That happens if the intrinsic's record is hand-written, since `sync` would have to add the
        ClangBuiltin outside its regions.
        """
        added = (each for each in self.model.builtins if each.is_addition and each.is_direct)
        stated = [builtin for builtin in added if not builtin.variants[0].operation]
        defined = self.back_end.intrinsics() if stated and self.records else None
        for builtin in stated:
            record = (defined or {}).get(builtin.variants[0].intrinsic or "")
            if record and not record.builtin:
                yield (
                    f"{record.source}: {builtin.name} gets a generated case, since this "
                    "hand-written record names no ClangBuiltin; add that, as 'sync --patches' does"
                )

    def llc_test_files(self, model: Model, command: str) -> dict[str, str]:
        return files.llc_test_files(model, command, self.back_end.idioms) if self.intrinsics else {}


def _place_of_records(source: Source) -> int:
    """The offset for the new records: before the last paragraph, and after the classes they use."""
    classes = re.finditer(r"\bclass\s+NVVM(?:Builtin|PureIntrinsic)\b", source.bare)
    return before_last_paragraph(source, max((each.end() for each in classes), default=0))


def _with_section(source: Source, text: str) -> Source:
    """Sets a region in the manual, where its markers need a blank line on each side."""
    if REGION not in source.regions() and text and before_last_section(source) is None:
        source.replace(len(source.text), len(source.text), "\n")
    source.set_paragraph(REGION, text, lambda _: before_last_section(source) or len(source.text))
    return source
