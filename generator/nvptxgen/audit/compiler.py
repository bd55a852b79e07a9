"""The targets that a compiler knows, found by asking it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nvptxgen.emit.overlay import targets_overlay
from nvptxgen.loader.load import parse_document
from nvptxgen.loader.schema import Document
from nvptxgen.loader.targets import read_release
from nvptxgen.model.errors import UserError
from nvptxgen.model.gate import Gate, Grid
from nvptxgen.model.probe import DEVICE_FLAGS, TRIPLE
from nvptxgen.model.targets import Ptx, Sm
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.toolchain.tools import Tools


def lacking_builtins(tools: Tools, names: Sequence[str]) -> set[str]:
    if not names:
        return set()
    source = "".join(f"void f{name}() {{ {name}(); }}\n" for name in names)
    flags = [*DEVICE_FLAGS, "-x", "cuda", "-fsyntax-only", "-fno-spell-checking"]
    errors = tools.clang.cc1_to_the_end(flags, source, tools.time_limit(len(names))).errors
    return set(re.findall(r"undeclared identifier '(\w+)'", errors))


def refuse_blind_compiler(tools: Tools, targets: Gate) -> None:
    """Raises if the compiler exits 0 on invalid input, since an audit of it would find nothing."""
    pipeline = Pipeline(tools, targets.highest())
    nonsense = "no such thing\n"
    commands = (pipeline.clang_command([], "-emit-llvm-only"), pipeline.back_end_command())
    if any(pipeline.piped([command], nonsense).ok for command in commands):
        raise UserError(
            f"{tools.clang.path} exits 0 on code that is wrong, so it can judge nothing"
        )


@dataclass(frozen=True)
class KnownVersions:
    front_end_sms: frozenset[Sm]
    back_end_sms: frozenset[Sm]
    ptxs: frozenset[Ptx]

    @staticmethod
    def ask(tools: Tools) -> "KnownVersions":
        back_end = tools.clang.back_end_versions(TRIPLE, tools.timeout)
        known = KnownVersions(
            frozenset(tools.clang.front_end_sms(TRIPLE, tools.timeout)),
            frozenset(version for version in back_end if isinstance(version, Sm)),
            frozenset(version for version in back_end if isinstance(version, Ptx)),
        )
        if not (known.sms and known.ptxs):
            raise UserError(f"{tools.clang.path} lists no NVPTX targets; was it built with NVPTX?")
        return known

    @property
    def sms(self) -> frozenset[Sm]:
        return self.front_end_sms & self.back_end_sms

    def targets(self, grid: Grid) -> Gate:
        return grid.box(self.sms, self.ptxs) & grid.valid

    def overlays_beyond(self, layers: Sequence[Document], tools: Tools) -> list[Document]:
        """An overlay that adds the compiler's SMs and PTX versions which `layers` lack, if any."""
        grid = read_release(0, layers).grid
        new_sms, new_ptxs = self.sms - set(grid.sms), self.ptxs - set(grid.ptxs)
        if not (new_sms or new_ptxs):
            return []
        first = {sm: tools.clang.default_ptx(TRIPLE, sm, tools.timeout) for sm in new_sms}
        sms = {str(sm): str(ptx or max(self.ptxs)) for sm, ptx in first.items()}
        text = targets_overlay({"ptx": list(map(str, new_ptxs)), "sm": sms})
        return [parse_document(text, "clang's targets")]
