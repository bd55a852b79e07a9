"""Takes batches of CUDA, MLIR or LLVM IR probes through the compilers, on one target.

A `Pipeline` builds each tool's command line, and chains the tools as the `Step`s of `steps.py`,
which isolate the probes that fail. Reproducers are built from the same command lines. Clang is run
as `-cc1`, and needs no CUDA SDK.
"""

import re
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import assert_never

from nvptxgen.model.gate import Gate
from nvptxgen.model.probe import (
    HOST_TRIPLE,
    NEEDS_FEATURE,
    NOT_LOWERED,
    CompiledTo,
    Language,
    Mode,
    Probe,
    Widths,
    target_flags,
)
from nvptxgen.model.release import Release
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Target
from nvptxgen.probe.listing import Listing
from nvptxgen.probe.reproducer import Command, Reproducer
from nvptxgen.probe.steps import (
    CLANG_ERROR,
    PTXAS_ERROR,
    Observation,
    Observations,
    Step,
    observe,
    ptxas_read_to_the_end,
)
from nvptxgen.toolchain.process import ProcessResult, run
from nvptxgen.toolchain.tools import Tools

_TRANSLATION = (("mlir-opt", "-convert-nvvm-to-llvm"), ("mlir-translate", "-mlir-to-llvmir"))
_FROM_CODEGEN = re.compile(rf"'\w+' {NEEDS_FEATURE}|{NOT_LOWERED}")
_UNKNOWN_INTRINSIC = re.compile(r"call[.\w]*\s+(?:\(\w+\),\s*)?(llvm\S+?),")


def _prelude(probes: Sequence[Probe]) -> str:
    return "".join(dict.fromkeys(line for probe in probes for line in probe.prelude))


def targets_for_ir(tools: Tools, release: Release) -> Gate:
    """The targets on which IR can be compiled, of which llc may know more than clang does."""
    return release.back_end_targets if tools.found("llc") else release.targets


def listing_of(probes: Sequence[Probe]) -> Listing:
    functions = {probe.function: probe.source for probe in probes}
    if probes and probes[0].language is Language.IR:
        return Listing.declaring(_prelude(probes), functions)
    return Listing(_prelude(probes), functions)


@dataclass(frozen=True)
class Pipeline:
    tools: Tools
    target: Target
    mode: Mode = field(default_factory=Mode)
    parse_only: bool = False
    """Whether ptxas stops after parsing, which is quicker and finds nearly as much."""

    def clang_command(self, probes: Sequence[Probe], *action: str) -> Command:
        mode = self.mode
        if mode.is_host_pass:
            flags = ["-triple", HOST_TRIPLE, "-aux-triple", mode.triple]
        else:
            flags = ["-triple", mode.triple, "-fcuda-is-device"]
        flags += dict.fromkeys(flag for probe in probes for flag in probe.flags)
        if not mode.has_chip:
            flags += ["-target-feature", f"+{self.target.ptx}"]
        elif not mode.is_host_pass:
            flags += target_flags(self.target)
        flags += [*mode.front_end, "-x", "cuda"]
        return self.tools.clang.cc1_command(*flags, *action, "-")

    def back_end_command(self, action: str = "-S") -> Command:
        flags = ["-triple", self.mode.triple, *target_flags(self.target), *self.mode.back_end]
        return self.tools.clang.cc1_command(*flags, "-x", "ir", action, "-o", "-", "-")

    def llc_command(self) -> Command:
        """The llc command or, if llc is not installed, a clang command that imitates llc."""
        if not self.tools.found("llc"):
            as_llc = replace(
                self.mode, back_end=("-O2", "-disable-llvm-passes", *self.mode.back_end)
            )
            return replace(self, mode=as_llc).back_end_command()
        flags = (f"-mcpu={self.target.sm}", f"-mattr=+{self.target.ptx}", *self.mode.back_end)
        return [str(self.tools.needed("llc")), f"-mtriple={self.mode.triple}", *flags]

    def mlir_commands(self, *programs: Sequence[str]) -> list[Command]:
        return [[str(self.tools.needed(name)), *flags] for name, *flags in programs or _TRANSLATION]

    def ptxas_commands(self) -> list[Command]:
        ptxas = self.tools.ptxas_for(self.target)
        return [ptxas.command(self.target, parse_only=self.parse_only)] if ptxas else []

    def piped(self, commands: Sequence[Command], text: str, count: int = 1) -> ProcessResult:
        result = ProcessResult(0, text, "")
        for command in commands:
            if result.ok:
                # Like clang's driver, skip freeing memory before the process exits.
                quick = ["-disable-free"] if "-cc1" in command else []
                result = run([*command, *quick], result.output, self.tools.time_limit(count))
        return result

    def _step(
        self, stage: Stage, read: Callable[[str], Listing] | None, *commands: Command
    ) -> Step:
        is_slow = self.mode.front_end or (stage is Stage.PTXAS and not self.parse_only)
        weight = 10 if is_slow else 1
        errors = None
        if stage is Stage.PTXAS:
            errors = PTXAS_ERROR
        elif "cuda" in commands[0]:
            errors = CLANG_ERROR
        return Step(
            stage,
            lambda text, count: self.piped(commands, text, count * weight),
            read,
            line_errors=errors,
        )

    def _front_end(self, probes: Sequence[Probe]) -> Step:
        def refused(batch: Sequence[str]) -> dict[str, str]:
            names = set(batch)
            found = self.diagnostics([p for p in probes if p.expression and p.function in names])
            return {probe.function: message for probe, message in found.items()}

        command = self.clang_command(probes, "-emit-llvm", "-o", "-")
        return replace(self._step(Stage.FRONT_END, Listing.of_ir, command), blame_more=refused)

    def _back_end(self, alone: Collection[str]) -> Step:
        # The front end has already run the IR passes and the verifier.
        command = [*self.back_end_command(), "-disable-llvm-passes", "-disable-llvm-verifier"]
        return replace(self._step(Stage.BACK_END, Listing.of_ptx, command), alone=alone)

    def _with_target_option(self, ptxas: Step) -> Step:
        def assemble(text: str, count: int) -> ProcessResult:
            line = f".target {self.target.sm}"
            return ptxas.run(text.replace(line, f"{line}, {self.mode.target_option}", 1), count)

        return replace(ptxas, run=assemble) if self.mode.target_option else ptxas

    def through_ptxas(self, steps: Sequence[Step], listings: Sequence[Listing]) -> Observations:
        def names_all(result: ProcessResult) -> bool:
            return self.parse_only and ptxas_read_to_the_end(result)

        # Current versions of ptxas reject 32-bit PTX.
        commands = self.ptxas_commands() if "64" in self.mode.triple else []
        if commands:
            ptxas = replace(self._step(Stage.PTXAS, None, *commands), names_all=names_all)
            steps = [*steps, self._with_target_option(ptxas)]
        seen = observe(steps, listings)
        for observation in seen.values():
            if not commands and "64" in self.mode.triple:
                observation.unassembled = self.tools.why_no_ptxas(self.target)
            # Up to LLVM 22, the back end compiles an unknown intrinsic as a call of a function.
            if "llvm" in observation.ptx and (call := _UNKNOWN_INTRINSIC.search(observation.ptx)):
                observation.failed = Stage.BACK_END
                observation.message = f"a call of {call[1]}, which is no intrinsic"
                for stage in (Stage.BACK_END, Stage.PTXAS):
                    observation.code.pop(stage, None)
        return seen

    def to_ir(self, probes: Sequence[Probe]) -> Observations:
        return observe([self._front_end(probes)], [listing_of(probes)])

    def checked(self, probes: Sequence[Probe]) -> Observations:
        """Takes probes through Sema alone."""
        command = self.clang_command(probes, "-fsyntax-only", "-fno-caret-diagnostics")
        step = self._step(Stage.FRONT_END, None, command)
        return observe([replace(step, names_all=lambda r: r.status == 1)], [listing_of(probes)])

    def completed_ir(self, probes: Sequence[Probe]) -> Observations:
        """IR as LLVM prints it, with the attributes that it gives each intrinsic."""
        step = self._step(Stage.FRONT_END, Listing.of_ir, self.back_end_command("-emit-llvm"))
        return observe([step], [listing_of(probes)])

    def to_ptx(self, probes: Sequence[Probe], alone: Collection[str] = ()) -> Observations:
        return observe([self._front_end(probes), self._back_end(alone)], [listing_of(probes)])

    def from_cuda(self, probes: Sequence[Probe], alone: Collection[str] = ()) -> Observations:
        steps = [self._front_end(probes), self._back_end(alone)]
        return self.through_ptxas(steps, [listing_of(probes)])

    def in_one_step(self, probes: Sequence[Probe], alone: Collection[str] = ()) -> Observations:
        """Compiles CUDA to PTX in one run of clang, as the driver does.

        Some of CUDA's defaults apply only when the front end and the back end run together.
        """
        step = self._step(
            Stage.BACK_END, Listing.of_ptx, self.clang_command(probes, "-S", "-o", "-")
        )
        return self.through_ptxas([replace(step, alone=alone)], [listing_of(probes)])

    def widths(self) -> Widths:
        probe = Probe("f", 'extern "C" __attribute__((device)) long f() { return 0; }\n')
        seen = self.to_ir([probe])["f"]
        long = re.search(r" i([0-9]+) @f", seen.ir)
        if not (long and seen.module):
            return Widths()
        layout = re.findall(r"-p([0-9]*):([0-9]+)", seen.module.head)
        return Widths(int(long[1]), tuple((int(space or 0), int(bits)) for space, bits in layout))

    def by_nvcc(self, probes: Sequence[Probe]) -> Observations:
        def compile_(source: str, count: int) -> ProcessResult:
            assert self.tools.nvcc, "callers look for it first"
            flags = [flag for flag in self.mode.front_end if flag.startswith("-I")]
            flags += ["-ptx", "-rdc=true", f"-arch=compute_{self.target.sm.version}"]
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "f.cu").write_text(source, encoding="utf-8")
                limit = self.tools.time_limit(10_000)
                result = run([self.tools.nvcc.path, *flags, "f.cu"], "", limit, Path(folder))
                return (
                    ProcessResult(0, Path(folder, "f.ptx").read_text(), "") if result.ok else result
                )

        step = Step(Stage.BACK_END, compile_, Listing.of_ptx)
        return self.through_ptxas([step], [listing_of(probes)])

    def from_modules(self, modules: Sequence[Listing], alone: Collection[str] = ()) -> Observations:
        """Runs the back end and ptxas on IR that clang wrote, perhaps for another target."""
        return self.through_ptxas([self._back_end(alone)], modules)

    def from_ir(self, probes: Sequence[Probe], alone: Collection[str] = ()) -> Observations:
        llc = self._step(Stage.BACK_END, Listing.of_ptx, self.llc_command())
        return self.through_ptxas([replace(llc, alone=alone)], [listing_of(probes)])

    def optimising_ir(self, probes: Sequence[Probe], alone: Collection[str] = ()) -> Observations:
        """Takes IR through the IR passes, which llc does not run, and then the back end."""
        step = self._step(Stage.BACK_END, Listing.of_ptx, self.back_end_command())
        return self.through_ptxas([replace(step, alone=alone)], [listing_of(probes)])

    def from_mlir(self, probes: Sequence[Probe], alone: Collection[str] = ()) -> Observations:
        llc = self._step(Stage.BACK_END, Listing.of_ptx, self.llc_command())
        steps = [self._translation(), replace(llc, alone=alone)]
        return self.through_ptxas(steps, [listing_of(probes)])

    def translated(self, probes: Sequence[Probe]) -> Observations:
        return observe([self._translation()], [listing_of(probes)])

    def _translation(self) -> Step:
        return self._step(Stage.TRANSLATION, Listing.of_ir, *self.mlir_commands())

    def from_ptx(self, functions: Mapping[str, str]) -> Observations:
        return self.through_ptxas([], [Listing.for_ptx(self.target, dict(functions))])

    def round_trip(self, probes: Sequence[Probe], *flags: str) -> Observations:
        """Prints MLIR with mlir-opt, and then parses and prints that output again."""
        read = partial(Listing.of_mlir, whole=probes[0].function if len(probes) == 1 else None)
        commands = self.mlir_commands(["mlir-opt", *flags], ["mlir-opt"])
        return observe([self._step(Stage.ROUND_TRIP, read, *commands)], [listing_of(probes)])

    def verified(self, probes: Sequence[Probe], *flags: str) -> Observations:
        """Verifies and prints each probe with mlir-opt.

        `-split-input-file` makes each probe a separate input, so a rejected probe does not stop the
        others.
        """
        commands = self.mlir_commands(["mlir-opt", "-split-input-file", *flags])

        def verify(text: str, count: int) -> ProcessResult:
            result = self.piped(commands, text, 10 * count)
            return replace(result, status=0) if result.status == 1 and count else result

        step = Step(Stage.ROUND_TRIP, verify, partial(Listing.of_mlir, whole=None))
        apart = [replace(probe, source=f"{probe.source}// -----\n") for probe in probes]
        return observe([step], [listing_of(apart)])

    def diagnostics(self, probes: Sequence[Probe]) -> dict[Probe, str]:
        """Clang's error message for each call that it rejects.

        All the calls are put in one function, so that clang reports them all in one run.
        """

        def names_all(result: ProcessResult) -> bool:
            # After an error in Sema, CodeGen has not looked at the function.
            errors = re.findall(r"error: (.*)", result.errors)
            return result.status == 1 and all(map(_FROM_CODEGEN.match, errors))

        params = dict.fromkeys(["bool go", *(param for probe in probes for param in probe.params)])
        head = f"{_prelude(probes)}__device__ void f({', '.join(params)}) {{\n"
        # `if` keeps a builtin that does not return from making the rest unreachable.
        lines = {f"call{n}": f"  if (go) {probe.expression};\n" for n, probe in enumerate(probes)}
        command = self.clang_command(probes, "-emit-llvm-only", "-fno-caret-diagnostics")
        step = replace(self._step(Stage.FRONT_END, None, command), names_all=names_all)
        seen = zip(probes, observe([step], [Listing(head, lines, "}\n")]).values(), strict=True)
        return {probe: observation.message for probe, observation in seen if observation.failed}

    def commands(self, probe: Probe, stage: Stage) -> list[Command]:
        """The commands that take a probe, on standard input, as far as `stage`."""
        if probe.language is Language.IR:
            commands = [self.llc_command()]
        elif probe.language is Language.MLIR:
            commands = self.mlir_commands()
            if stage is not Stage.TRANSLATION:
                commands.append(self.llc_command())
        else:
            action = "-emit-llvm" if stage in (Stage.FRONT_END, Stage.IR) else "-S"
            commands = [self.clang_command([probe], action, "-o", "-")]
        if stage is Stage.PTXAS:
            commands += self.ptxas_commands()
        return commands

    def reproducer(self, probe: Probe, stage: Stage) -> Reproducer:
        return Reproducer.of(probe, self.commands(probe, stage))

    def one_liner(self, probe: Probe, stage: Stage) -> str:
        return self.reproducer(probe, stage).one_liner


@dataclass(frozen=True)
class BareClang:
    """Clang with no CUDA SDK, on one target, in whatever mode an experiment asks for."""

    tools: Tools
    target: Target

    def observe(
        self, mode: Mode, output: CompiledTo, probes: Sequence[Probe], alone: Collection[str] = ()
    ) -> Observations:
        pipeline = Pipeline(self.tools, self.target, mode, parse_only=True)
        is_ir = probes[0].language is Language.IR
        match output:
            case CompiledTo.DIAGNOSTICS:
                return pipeline.checked(probes)
            case CompiledTo.IR:
                return pipeline.completed_ir(probes) if is_ir else pipeline.to_ir(probes)
            case CompiledTo.PTX if is_ir:
                return pipeline.optimising_ir(probes, alone)
            case CompiledTo.PTX:
                return pipeline.in_one_step(probes, alone)
        assert_never(output)

    def reproducer(
        self, mode: Mode, output: CompiledTo, probe: Probe, seen: Observation
    ) -> Reproducer:
        pipeline = Pipeline(self.tools, self.target, mode, parse_only=True)
        if probe.language is Language.IR:
            action = "-S" if output is CompiledTo.PTX else "-emit-llvm"
            ptxas = pipeline.ptxas_commands() if seen.failed is Stage.PTXAS else []
            return Reproducer.of(probe, [pipeline.back_end_command(action), *ptxas])
        if output is not CompiledTo.PTX:
            return pipeline.reproducer(probe, Stage.IR)
        last = Stage.PTXAS if seen.failed is Stage.PTXAS else Stage.BACK_END
        return pipeline.reproducer(probe, last)
