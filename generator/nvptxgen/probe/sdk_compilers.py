"""Takes batches of probes through clang or nvcc with a CUDA SDK's headers, and then its ptxas."""

import json
import os
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property, partial
from typing import Self

from nvptxgen.model.errors import UserError
from nvptxgen.model.probe import CompiledTo, Mode, Probe
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Ptx, Sm, Target
from nvptxgen.probe.code import PtxFile
from nvptxgen.probe.isolate import Attempt, isolate
from nvptxgen.probe.reproducer import Command, Reproducer
from nvptxgen.probe.steps import PTXAS_ERROR, Observation, Observations, ptxas_read_to_the_end
from nvptxgen.toolchain.cache import cached
from nvptxgen.toolchain.process import ProcessResult, run
from nvptxgen.toolchain.sdk import Sdk
from nvptxgen.toolchain.tools import Tools

EMPTY_KERNEL = "__global__ void empty() {}\n"
# These compilers read all of CUDA's headers before they start, so they get longer time limits.
_SLOWER = 8
# The interpreter cannot follow a jump table.
_TO_PTX = ("-O2", "-fno-jump-tables", "-S", "-o", "-")
_QUIET = (
    *("-ferror-limit=0", "-fno-spell-checking", "-fno-caret-diagnostics"),
    *("-fno-color-diagnostics", "-fno-crash-diagnostics"),
)
CONVERSION_WARNINGS = ("-Wconversion", "-Wdouble-promotion")
_NVCC_PLACE = re.compile(r"stdin\(([0-9]+)\)|at line ([0-9]+) of \S*stdin")
_CLANG_PLACE = re.compile(r"<stdin>:([0-9]+):")
_CLANG_WARNING = re.compile(r"<stdin>:([0-9]+):[0-9]+: warning: (.*)")


class FailsOnAnEmptyFile(UserError):
    def __init__(self, compiler: str, complaint: str) -> None:
        super().__init__(f"{compiler} fails on an empty file: {complaint}")
        self.complaint = complaint


@dataclass(frozen=True)
class SdkCompiler(ABC):
    tools: Tools
    sdk: Sdk
    sm: Sm
    header: str = field(default="", kw_only=True)
    """A header to include beyond those that every program has."""

    @abstractmethod
    def command(self) -> Command:
        """The command that takes CUDA on standard input to optimised PTX on standard output."""

    @abstractmethod
    def _compile(
        self, mode: Mode, output: CompiledTo, source: str, count: int
    ) -> ProcessResult: ...

    @property
    @abstractmethod
    def _place(self) -> re.Pattern[str]:
        """The pattern with which this compiler's diagnostics name a line of standard input."""

    @property
    @abstractmethod
    def _description(self) -> str: ...

    def ptxas_command(self) -> Command:
        """A ptxas command that only parses, which finds the same errors as assembling would."""
        architecture = f"-arch=compute_{self.sm.version}"
        return [str(self.sdk.ptxas), "-c", architecture, "-o", os.devnull, "-"]

    def run(self, command: Sequence[str], text: str, count: int = 0) -> ProcessResult:
        return run(command, text, _SLOWER * self.tools.time_limit(count))

    def including(self, header: str) -> Self:
        """The same compiler on the same target, with one more header in every file."""
        other = replace(self, header=header)
        vars(other)["target"] = self.target  # Finding the target again costs a compilation.
        return other

    @cached_property
    def target(self) -> Target:
        """The SM, with the PTX version that this compiler writes for an empty kernel."""
        result = compiled = self.run(self.command(), EMPTY_KERNEL)
        if compiled.ok:
            result = self.run(self.ptxas_command(), compiled.output)
        if not (result.ok and (version := re.search(r"(?m)^\.version (\S+)", compiled.output))):
            raise UserError(
                f"{self._description} cannot compile an empty kernel for {self.sm}: "
                f"{result.complaint}; "
                "name an SDK that suits this clang with --cuda-path DIR. To see it:\n"
                f"  echo {shlex.quote(EMPTY_KERNEL.strip())} | {shlex.join(self.command())}"
            )
        return Target(self.sm, Ptx.parse(version[1]))

    def observe(
        self, mode: Mode, output: CompiledTo, probes: Sequence[Probe], alone: Collection[str] = ()
    ) -> Observations:
        seen = {probe.function: Observation() for probe in probes}
        apart = [probe for probe in probes if probe.function in alone]
        found = isolate(probes, partial(self._attempt, mode, output, seen), apart)
        if found.is_broken:
            raise FailsOnAnEmptyFile(self.command()[0], next(iter(found.failures.values())))
        for probe, message in found.failures.items():
            observation = seen[probe.function]
            observation.message, observation.crashed = message, probe in found.crashes
            observation.failed = Stage.BACK_END if observation.crashed else Stage.FRONT_END
        if output is CompiledTo.PTX:
            for text in found.outputs:
                self._assemble(text, seen)
            for each in (each for each in seen.values() if not (each.failed or each.ptx)):
                each.failed, each.message = Stage.BACK_END, "it writes no such function"
        return seen

    def _attempt(
        self, mode: Mode, output: CompiledTo, seen: Observations, probes: Sequence[Probe]
    ) -> Attempt[Probe]:
        """Compiles a batch with each probe on one line, so that a line number identifies a probe.

        The first line holds all the preludes.
        """
        prelude = "".join(dict.fromkeys(line for probe in probes for line in probe.prelude))
        texts = (prelude, *(probe.source for probe in probes))
        assert not re.search(r"(?m)^\s*#", "\n".join(texts)), "a directive needs its own line"
        source = "".join(" ".join(text.splitlines()) + "\n" for text in texts)
        result, by_line = (
            self._compile(mode, output, source, len(probes)),
            dict(enumerate(probes, 2)),
        )
        for line, warning in _CLANG_WARNING.findall(result.errors):
            if probe := by_line.get(int(line)):
                seen[probe.function].warnings += (warning,)
        errors = reversed(list(self._errors(result.errors)))
        return Attempt(result, {by_line[line]: text for line, text in errors if line in by_line})

    def _errors(self, diagnostics: str) -> Iterator[tuple[int, str]]:
        """Each error's line of standard input, and its message.

        For an error inside a header, the line comes from the notes that follow the error.
        """
        for diagnostic in re.split(r"(?m)^(?=.*\b(?:error|warning)(?: #[\w-]+)?: )", diagnostics):
            message = re.match(r".*?\berror(?: #[\w-]+)?: (.*)", diagnostic)
            if message and (found := self._place.search(diagnostic)):
                yield int(found[found.lastindex or 0]), message[1]

    def _assemble(self, text: str, seen: Observations) -> None:
        file = PtxFile(text)
        needed = {name: file.needed_by(name) for name in seen if name in file.texts}

        def attempt(names: Sequence[str]) -> Attempt[str]:
            part = file.only({each for name in names for each in needed[name]})
            result = self.run(self.ptxas_command(), part, len(names))
            errors = reversed(PTXAS_ERROR.findall(result.errors))
            refused = {file.name_at(int(line)): message for line, message in errors}
            blamed = {n: refused[e] for n in names for e in reversed(needed[n]) if e in refused}
            return Attempt(result, blamed, hides_nothing=ptxas_read_to_the_end(result))

        found = isolate(list(needed), attempt)
        if found.is_broken:
            raise FailsOnAnEmptyFile(str(self.sdk.ptxas), next(iter(found.failures.values())))
        for name, (_, *callees) in needed.items():
            seen[name].code[Stage.BACK_END] = file.texts[name]
            seen[name].ptx_callees = tuple(file.texts[each] for each in callees)
        for name, message in found.failures.items():
            seen[name].failed, seen[name].message = Stage.PTXAS, message


@dataclass(frozen=True)
class Nvcc(SdkCompiler):
    _place = _NVCC_PLACE

    @property
    def _description(self) -> str:
        return str(self.sdk.nvcc)

    def command(self) -> Command:
        # Without -rdc, nvcc drops each function that no kernel calls.
        include = ("-include", self.header) if self.header else ()
        return self.sdk.nvcc_command(self.sm, *include, "-rdc=true", "-ptx", "-o", "-")

    def _compile(self, mode: Mode, output: CompiledTo, source: str, count: int) -> ProcessResult:
        """nvcc's result, which is cached: nvcc stays the same while the user changes clang."""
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
class Clang(SdkCompiler):
    flags: tuple[str, ...] = ()
    _place = _CLANG_PLACE

    @property
    def _description(self) -> str:
        return f"clang {self.tools.clang.version} with CUDA {self.sdk.version} at {self.sdk.root}"

    def command(self, *action: str) -> Command:
        target = ["--cuda-device-only", f"--cuda-gpu-arch={self.sm}"]
        driver = [str(self.tools.clang.path), *self.sdk.clang_flags, *self.flags, *target]
        if self.header:
            driver += ["-include", self.header]
        return [*driver, *(action or _TO_PTX), "-x", "cuda", "-"]

    def _command_in(self, mode: Mode, output: CompiledTo) -> Command:
        if output is CompiledTo.PTX:
            return self.command()
        return self.command("-fsyntax-only", *(["--cuda-host-only"] if mode.is_host_pass else []))

    def _compile(self, mode: Mode, output: CompiledTo, source: str, count: int) -> ProcessResult:
        command = [*self._command_in(mode, output), *_QUIET, *CONVERSION_WARNINGS]
        return self.run(command, source, count)

    def reproducer(
        self, mode: Mode, output: CompiledTo, probe: Probe, seen: Observation
    ) -> Reproducer:
        ptxas = [self.ptxas_command()] if seen.failed is Stage.PTXAS else []
        return Reproducer.of(probe, [self._command_in(mode, output), *ptxas])


def refuse_unfit_pair(clang: Clang, nvcc: Nvcc) -> None:
    """Raises UserError if either compiler fails on an empty kernel.

    Such a pair of compilers would give only false findings.
    """
    for compiler in (clang, nvcc):
        _ = compiler.target
