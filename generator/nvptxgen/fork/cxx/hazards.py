"""Finds three mistakes that an edit of a tree can make, and that only a build would show.

Each one compiles, and makes clang or its back end fail on a user's program: a builtin that nothing
lowers, a lowering that reads an argument which the prototype lacks, and a gate that admits a
target on which the ISA has no such instruction. `sync --check` looks for them in the hand edits
since the lock, and `diff` in the change from one tree to another.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from nvptxgen.fork.cxx.callees import Callees
from nvptxgen.fork.cxx.reading import Handler, Reading
from nvptxgen.fork.source import Source
from nvptxgen.model.builtin import TableRow
from nvptxgen.model.chains import FoldedTable
from nvptxgen.model.ctype import Prototype
from nvptxgen.model.entry import Entry
from nvptxgen.model.gate import Gate
from nvptxgen.model.gate_words import describe
from nvptxgen.model.intrinsic import IntrinsicRecord, Intrinsics
from nvptxgen.model.release import Model

TO_ACCEPT = "accept the edit with 'nvptxgen import . -o fork.yaml --force'"
_ARGUMENT = re.compile(r"\bgetArg\s*\(\s*([0-9]{1,3})[uU]?\s*\)")
_CHOOSES_ARGUMENTS = re.compile(r"\bgetNumArgs\b|\bNVPTX::")


class HazardKind(StrEnum):
    UNLOWERED = "unlowered"
    MISSING_ARGUMENT = "missing-argument"
    OPEN_GATE = "open-gate"


class Hazard(NamedTuple):
    builtin: str
    kind: HazardKind
    words: str
    """A sentence that names the builtin and says what is wrong."""


@dataclass(frozen=True)
class Inspection:
    """A tree's table with the code that lowers it."""

    model: Model
    table: FoldedTable
    lowerings: Mapping[str, Handler]
    codegen: Reading | None
    shared_code: Sequence[Source]
    """The other files that define functions for CodeGen's cases to call."""
    intrinsics: Intrinsics | None

    def since(self, former: FoldedTable) -> list[Hazard]:
        """The hazards that are new since an earlier version of the table.

        Missing lowerings and open gates are looked for in the rows that changed. Missing arguments
        are looked for in every row, since an edit of the C++ alone can cause one.
        """
        changed = [row for name, row in self.table.rows.items() if row != former.rows.get(name)]
        added = [row.name for row in changed if row.name not in former.rows]
        return [
            *(
                Hazard(name, HazardKind.UNLOWERED, f"{name} is in the table, and nothing lowers it")
                for name in added
                # Without the intrinsics, a ClangBuiltin that lowers the builtin cannot be seen.
                if self.intrinsics is not None and self.lowerings.get(name) is Handler.NOTHING
            ),
            *self.missing_arguments,
            *(found for row in changed for found in self._open_gate(row, former)),
        ]

    @cached_property
    def missing_arguments(self) -> list[Hazard]:
        hazards = []
        for name, row in self.table.rows.items():
            prototype = Prototype.parse(row.type)
            count, reader = self._arguments_read(name)
            if count > len(prototype.params) and not prototype.variadic:
                words = f"{name} has {len(prototype.params)} of the {count} arguments that {reader}"
                hazards.append(Hazard(name, HazardKind.MISSING_ARGUMENT, words))
        return hazards

    def _arguments_read(self, name: str) -> tuple[int, str]:
        """How many arguments a builtin's lowering reads, and a phrase that names the reader."""
        handler = self.lowerings.get(name)
        if handler is Handler.CLANG_BUILTIN and (intrinsic := self._claims.get(name)):
            return len(intrinsic.params), f"its intrinsic {intrinsic.name} takes"
        if not self.codegen:
            return 0, ""
        read = [(0, "")]
        if name in self.codegen.named and (count := self._read_by_hand(self.codegen, name)):
            at = self.codegen.location(name)
            read.append((count, f"its hand-written case reads ({at.file}:{at.line})"))
        if handler in (Handler.GENERATED, Handler.BOTH) and (entry := self._builtins.get(name)):
            read.append((len(entry.params), "its generated case reads"))
        return max(read)

    def _read_by_hand(self, codegen: Reading, name: str) -> int:
        """How many arguments a hand-written case reads, or 0 if the case calls `getNumArgs`."""
        code = " ".join(step.code for step in codegen.own_steps(name))
        if "getNumArgs" in code:
            return 0
        callees = self._callees.of(code, lambda callee: not _CHOOSES_ARGUMENTS.search(callee))
        indices = _ARGUMENT.findall(" ".join([code, *callees.values()]))
        return max(map(int, indices), default=-1) + 1

    @cached_property
    def _callees(self) -> Callees:
        assert self.codegen, "only a case has callees"
        return Callees([self.codegen.expanded, *self.shared_code])

    @cached_property
    def _claims(self) -> dict[str, IntrinsicRecord]:
        return {each.builtin: each for each in (self.intrinsics or {}).values() if each.builtin}

    @cached_property
    def _builtins(self) -> dict[str, Entry]:
        return {builtin.name: builtin for builtin in self.model.builtins}

    def _open_gate(self, row: TableRow, former: FoldedTable) -> Iterator[Hazard]:
        before = former.rows.get(row.name)
        if (before and before.features == row.features) or not (legal := self._isa_gate(row.name)):
            return
        release = self.model.release
        opened = (self._admitted(row) & release.targets) - legal
        if before:
            opened -= self._admitted(before)
        if opened:
            words = (
                f"the gate of {row.name} now admits {describe(opened, release.targets)}, "
                f"and the ISA allows it only on {describe(legal, release.targets)}"
            )
            yield Hazard(row.name, HazardKind.OPEN_GATE, words)

    def _admitted(self, row: TableRow) -> Gate:
        return self.model.release.verbatim_gate(self.table.unfolded(row.features)).accepts

    def _isa_gate(self, name: str) -> Gate | None:
        """The targets on which the ISA allows a builtin, or None if that is unknown.

        For a builtin that the model lacks, these are the targets of the intrinsics that it calls.
        """
        if name in self._builtins:
            return self._builtins[name].isa_gate
        called = {self._claims[name].name} if name in self._claims else set()
        if self.codegen and self.intrinsics:
            code = " ".join(step.code for step in self.codegen.own_steps(name))
            enums = set(re.findall(r"\bIntrinsic::\s*(\w+)", code))
            called.update(each.name for each in self.intrinsics.values() if each.enum in enums)
        if not called:
            return None
        gate = self.model.release.grid.nowhere
        for variant in (variant for entry in self.model.entries for variant in entry.variants):
            if variant.intrinsic in called:
                gate |= variant.isa_gate
        return gate
