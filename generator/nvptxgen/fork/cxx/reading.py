"""Says which code deals with each builtin in a tree's CodeGen, Sema or ClangIR.

A `Reading` joins the hand-written function with the generated file beside it. From the steps that
`paths.py` finds for a builtin, it tells whether hand-written code, a generated case, both or
neither lower or check that builtin.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from nvptxgen.files import read_bytes
from nvptxgen.fork.cxx.generated_file import Body
from nvptxgen.fork.cxx.paths import ANY_OTHER, Action, Paths, PathStep
from nvptxgen.fork.cxx.sites import Site
from nvptxgen.fork.cxx.syntax import MENTION
from nvptxgen.fork.source import Source
from nvptxgen.model.errors import Location

_SOURCE_SUFFIXES = (".cpp", ".h", ".inc", ".def")


class Handler(StrEnum):
    """What lowers a builtin, or checks it. The values are the words of nvptxgen.lock."""

    CLANG_BUILTIN = "ClangBuiltin"
    BY_HAND = "hand"
    GENERATED = "generated"
    BOTH = "hand, then generated"
    NOTHING = "nothing"

    @property
    def in_words(self) -> str:
        return {
            Handler.CLANG_BUILTIN: "a ClangBuiltin",
            Handler.BY_HAND: "a hand-written case",
            Handler.GENERATED: "a generated case",
            Handler.BOTH: "hand-written code and then a generated case",
            Handler.NOTHING: "nothing",
        }[self]


@dataclass(frozen=True)
class Reading:
    site: Site
    source: Source
    generated: Mapping[str, Body]
    """The cases of the generated file beside `source`."""

    @cached_property
    def paths(self) -> Paths | None:
        return self.site.paths(self.source, is_final=self.site.is_final)

    @cached_property
    def expanded(self) -> Source:
        """The source with its macros expanded, to which the offsets of steps refer.

        Its line numbers are those of the file.
        """
        return self.site.expanded(self.source)

    @property
    def named(self) -> frozenset[str]:
        return self.paths.named if self.paths else frozenset()

    @cached_property
    def includes_generated(self) -> bool:
        directive = f'"{self.site.generated_file}"'
        return directive in self.source.text and directive in self.source.code

    @cached_property
    def calls_generated(self) -> bool:
        name = self.site.generated_function
        return bool(name) and name in self.source.text and name in self.source.code

    def steps(self, builtin: str, *, is_generated: bool) -> tuple[PathStep, ...]:
        if self.paths:
            return self.paths.steps(builtin, is_generated=is_generated)
        # Before LLVM 17, Sema has no function for NVPTX, and the call stands in a shared one.
        if is_generated and self.calls_generated:
            return (PathStep(Action.CALLS_GENERATED, "", 0),)
        return ()

    def actual_steps(self, builtin: str) -> tuple[PathStep, ...]:
        is_generated = builtin in self.generated and self.includes_generated
        return self.steps(builtin, is_generated=is_generated)

    def reaches_call(self, builtin: str) -> bool:
        steps = self.steps(builtin, is_generated=True)
        return any(step.action is Action.CALLS_GENERATED for step in steps)

    @cached_property
    def _shared_offsets(self) -> frozenset[int]:
        return frozenset(step.offset for step in self.steps(ANY_OTHER, is_generated=False))

    def own_steps(self, builtin: str) -> list[PathStep]:
        """The hand-written steps of this builtin, without those that any builtin would run."""
        return [
            step
            for step in self.actual_steps(builtin)
            if step.action is not Action.CALLS_GENERATED and step.offset not in self._shared_offsets
        ]

    def location(self, builtin: str) -> Location:
        """The last place at which the hand-written code names a builtin."""
        found = list(re.finditer(rf"BI{builtin}\b", self.expanded.code))
        return self.expanded.location(found[-1].start() if found else 0)

    def handler(self, builtin: str) -> Handler:
        steps = self.actual_steps(builtin)
        is_generated = any(step.action is Action.CALLS_GENERATED for step in steps)
        if builtin in self.named and self._is_by_hand(builtin):
            return Handler.BOTH if is_generated else Handler.BY_HAND
        return Handler.GENERATED if is_generated else Handler.NOTHING

    def _is_by_hand(self, builtin: str) -> bool:
        """Whether a builtin's own code returns a result, or leaves one for shared code."""
        own = self.own_steps(builtin)
        if any(step.action is Action.RETURNS for step in own):
            return True
        if self.paths and builtin in self.paths.unparsed:
            return True
        has_case = any(step.switch and step.action is Action.RUNS for step in own)
        return has_case and self.actual_steps(builtin)[-1].action is Action.RETURNS

    def named_elsewhere(self, others: Iterable[Path]) -> set[str]:
        """The builtins that code outside the function names, and so may lower.

        Such code is not followed. `others` are the other files in which to look.
        """
        names: set[str] = set()
        for path in others:
            if b"NVPTX::BI" in read_bytes(path) and not (other := Source(path)).regions():
                names.update(MENTION.findall(other.code))
        steps = self.steps(ANY_OTHER, is_generated=False)
        if any(step.action is Action.RETURNS for step in steps):
            names.update(set(MENTION.findall(self.source.code)) - self.named)
        return names


def sources_in(folder: Path, but: Collection[Path] = ()) -> list[Path]:
    paths = sorted(folder.rglob("*"))
    return [p for p in paths if p.suffix in _SOURCE_SUFFIXES and p not in but and p.is_file()]
