"""Takes batches of probes through clang or nvcc, and then through the SDK's ptxas."""

import json
import os
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, field
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from nvptxgen.judge.headers.code import HeaderCode, PtxFile
from nvptxgen.judge.headers.probes import HeaderProbe
from nvptxgen.model.errors import UserError
from nvptxgen.model.targets import Sm
from nvptxgen.probe.isolate import Attempt, isolate
from nvptxgen.toolchain.cache import cached
from nvptxgen.toolchain.process import ProcessResult, run
from nvptxgen.toolchain.sdk import Sdk
from nvptxgen.toolchain.tools import Tools

EMPTY_KERNEL = "__global__ void empty() {}\n"
# These tools read all of CUDA's headers before they start, which one of `Tools` does not.
_SLOWER = 8
# The interpreter follows no table of branches.
_TO_PTX = ("-O2", "-fno-jump-tables", "-S", "-o", "-")
_PTXAS_ERROR = re.compile(r"line ([0-9]+); (?:error|fatal) *: (.*)")
_NVCC_ERROR = re.compile(r"stdin\(([0-9]+)\)|at line ([0-9]+) of \S*stdin")
_CLANG_ERROR = re.compile(r"<stdin>:([0-9]+):")
# Each use of this is a warning that names both types, and the same run still gives code.
_RESULT_CHECK = "template <class Clang, class Sdk> struct [[deprecated]] Returns {};"
_RESULTS = re.compile(r"<stdin>:([0-9]+):[0-9]+: warning: 'Returns<([^,]*), (.*)>' is deprecated")
_OTHER_PARAMETER = re.compile(
    r"<stdin>:([0-9]+):[0-9]+: warning: implicit conversion.*'.*' to (?:'[^']*' \(aka )?'([^']*)'"
)


class Phase(Enum):
    DIAGNOSTIC = auto()
    CRASH = auto()
    PTXAS = auto()


class Refusal(NamedTuple):
    step: Phase
    message: str


@dataclass
class Compiled:
    outcomes: dict[HeaderProbe, HeaderCode | Refusal] = field(default_factory=dict)
    other_results: dict[HeaderProbe, str] = field(default_factory=dict)
    """The type of each call whose result is not of the declared type."""
    other_parameters: dict[HeaderProbe, str] = field(default_factory=dict)
    """For each call that converts an argument, the type that it converts it to."""


@dataclass(frozen=True)
class Compiler(ABC):
    tools: Tools
    sdk: Sdk
    sm: Sm

    @abstractmethod
    def command(self) -> list[str]:
        """The command that takes CUDA on standard input to optimised PTX on standard output."""

    @abstractmethod
    def _attempt(
        self, compiled: Compiled, probes: Sequence[HeaderProbe]
    ) -> Attempt[HeaderProbe]: ...

    def ptxas_command(self) -> list[str]:
        """The command with which ptxas only parses, which finds the same errors."""
        return [
            str(self.sdk.ptxas),
            "-c",
            f"-arch=compute_{self.sm.version}",
            "-o",
            os.devnull,
            "-",
        ]

    def run(self, command: Sequence[str], text: str, count: int = 0) -> ProcessResult:
        return run(command, text, _SLOWER * self.tools.time_limit(count))

    def compile(self, probes: Sequence[HeaderProbe]) -> Compiled:
        compiled = Compiled()
        found = isolate(probes, partial(self._attempt, compiled))
        if found.is_broken:
            complaint = next(iter(found.failures.values()))
            raise UserError(f"{self.command()[0]} fails on an empty file: {complaint}")
        for probe, message in found.failures.items():
            step = Phase.CRASH if probe in found.crashes else Phase.DIAGNOSTIC
            compiled.outcomes[probe] = Refusal(step, message)
        for text in found.outputs:
            compiled.outcomes.update(self._assembled(text, probes))
        for probe in probes:
            compiled.outcomes.setdefault(probe, Refusal(Phase.CRASH, "it writes no such function"))
        return compiled

    def _assembled(
        self, text: str, probes: Sequence[HeaderProbe]
    ) -> Iterator[tuple[HeaderProbe, HeaderCode | Refusal]]:
        file = PtxFile(text)
        errors = _PTXAS_ERROR.findall(self.run(self.ptxas_command(), text, len(probes)).errors)
        refused = {file.name_at(int(line)): message for line, message in reversed(errors)}
        for probe in (probe for probe in probes if probe.name in file):
            messages = [refused[name] for name in file.needed_by(probe.name) if name in refused]
            yield probe, Refusal(Phase.PTXAS, messages[0]) if messages else file.code(probe.name)


def _blamed(
    errors: str, place: re.Pattern[str], probes: Sequence[HeaderProbe]
) -> dict[HeaderProbe, str]:
    """The first error of each probe, told by its line.

    Line 1 is the prelude. An error in a header is followed by the line that led to it.
    """
    blamed: dict[HeaderProbe, str] = {}
    for diagnostic in re.split(r"(?m)^(?=.*\b(?:error|warning)(?: #[\w-]+)?: )", errors):
        message = re.match(r".*?\berror(?: #[\w-]+)?: (.*)", diagnostic)
        if message and (found := place.search(diagnostic)):
            index = int(found[found.lastindex or 0]) - 2
            if 0 <= index < len(probes):
                blamed.setdefault(probes[index], message[1])
    return blamed


@dataclass(frozen=True)
class Nvcc(Compiler):
    def command(self) -> list[str]:
        # Without -rdc, it drops each function that no kernel calls.
        return self.sdk.nvcc_command(self.sm, "-rdc=true", "-ptx", "-o", "-")

    def _attempt(self, compiled: Compiled, probes: Sequence[HeaderProbe]) -> Attempt[HeaderProbe]:
        source = "\n".join(["", *(probe.source(probe.name) for probe in probes), ""])
        result = self._kept_result(source, len(probes))
        return Attempt(result, _blamed(result.errors, _NVCC_ERROR, probes))

    def _kept_result(self, source: str, count: int) -> ProcessResult:
        """nvcc's result, which is cached: the witness stays the same while clang changes."""
        results = []

        def compiled() -> bytes:
            results.append(self.run(self.command(), source, count))
            if not results[0].ok:
                raise _NotToBeKept
            return json.dumps(astuple(results[0])).encode()

        key = (self.command(), self.sdk.version, self.sdk.nvcc.stat().st_mtime_ns, source)
        try:
            return ProcessResult(*json.loads(cached(key, ".nvcc", compiled)))
        except _NotToBeKept:
            return results[0]


class _NotToBeKept(Exception):
    """The cache must not keep a failure, which may be the machine's fault."""


@dataclass(frozen=True)
class Clang(Compiler):
    flags: tuple[str, ...] = ()
    header: str = ""
    """A header to include beyond those of CUDA."""

    def command(self, *action: str) -> list[str]:
        target = ["--cuda-device-only", f"--cuda-gpu-arch={self.sm}"]
        driver = [str(self.tools.clang.path), *self.sdk.clang_flags, *self.flags, *target]
        if self.header:
            driver += ["-include", self.header]
        return [*driver, *(action or _TO_PTX), "-x", "cuda", "-"]

    def _attempt(self, compiled: Compiled, probes: Sequence[HeaderProbe]) -> Attempt[HeaderProbe]:
        lines = [probe.source(probe.name, _result_check(probe)) for probe in probes]
        quiet = ["-ferror-limit=0", "-fno-spell-checking", "-fno-caret-diagnostics"]
        quiet += ["-fno-color-diagnostics", "-fno-crash-diagnostics"]
        command = [*self.command(), *quiet, "-Wconversion", "-Wdouble-promotion"]
        result = self.run(command, "\n".join([_RESULT_CHECK, *lines, ""]), len(probes))
        for line, type_, declared in _RESULTS.findall(result.errors):
            if type_ != declared:
                compiled.other_results[probes[int(line) - 2]] = type_
        for line, type_ in _OTHER_PARAMETER.findall(result.errors):
            compiled.other_parameters[probes[int(line) - 2]] = type_
        return Attempt(result, _blamed(result.errors, _CLANG_ERROR, probes))


def _result_check(probe: HeaderProbe) -> str:
    return f"(void)sizeof(Returns<decltype(CALL), {probe.overload.returns.spelling}>); "


def refuse_unfit_pair(clang: Clang, nvcc: Nvcc) -> None:
    """Refuses compilers that fail on an empty kernel. They would give only false findings."""
    pair = f"clang {clang.tools.clang.version} with CUDA {clang.sdk.version} at {clang.sdk.root}"
    for name, compiler in ((pair, clang), (str(nvcc.sdk.nvcc), nvcc)):
        result = compiler.run(compiler.command(), EMPTY_KERNEL)
        if result.ok:
            result = compiler.run(compiler.ptxas_command(), result.output)
        if not result.ok:
            raise UserError(
                f"{name} cannot compile an empty kernel for {compiler.sm}: {result.complaint}; "
                "name an SDK that suits this clang with --cuda-path DIR. To see it:\n"
                f"  echo {shlex.quote(EMPTY_KERNEL.strip())} | {shlex.join(compiler.command())}"
            )
