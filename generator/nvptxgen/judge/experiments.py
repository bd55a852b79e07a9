"""Compiles the probes that the table of checks calls for, and has each judged."""

import re
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple, TypeVar, assert_never

from nvptxgen.judge.checks import BY_STAGE, CHECKS, OPTIMISED, Callee, Check, CompiledTo
from nvptxgen.judge.folding import evaluator_of, is_arithmetic
from nvptxgen.judge.harness import Code
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.probes import cuda_probe, ir_probe
from nvptxgen.judge.results import Fault, Result
from nvptxgen.judge.subject import Subject
from nvptxgen.model.builtin import is_called_with_no_chip
from nvptxgen.model.entry import Entry
from nvptxgen.model.forms import IntrinsicCall
from nvptxgen.model.gate import Gate
from nvptxgen.model.probe import NEEDS_FEATURE, Language, Mode, Probe, Widths
from nvptxgen.model.release import Model
from nvptxgen.model.stages import Cause, Stage
from nvptxgen.model.targets import Target
from nvptxgen.model.variant import Variant
from nvptxgen.probe.calls import Call
from nvptxgen.probe.compilers import Command, Pipeline
from nvptxgen.probe.ir_cases import IrCase
from nvptxgen.probe.steps import Observation, Observations
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse

T = TypeVar("T")
_BATCH = 250
_LACKS_THE_OPTION = re.compile("(?i)unknown (command line )?argument|invalid value")


class Trial(NamedTuple):
    """A result, with what was tried and how to see it again."""

    entry: Entry
    variant: Variant
    title: str
    target: Target
    result: Result
    probe: Probe
    commands: Sequence[Command] = ()
    """The commands that show the fault, when they are fed the probe."""

    def failed(self, fault: Fault, commands: Sequence[Command]) -> "Trial":
        return self._replace(result=Result(self.result.check, fault), commands=commands)


@dataclass(frozen=True, eq=False)
class Experiment:
    subject: Subject
    title: str
    check: Check
    probe: Probe


Emulated = Container[tuple[Call, Target]]
"""Where a plain call is known to give its results by other instructions than its own."""

TrialBatch = Callable[[], list[Trial]]


def in_batches(
    function: Callable[[Target, Sequence[T]], list[Trial]], by_target: Mapping[Target, Sequence[T]]
) -> list[TrialBatch]:
    """A run of `function` for each batch, longest first, so that every core is busy to the end."""
    return [
        partial(function, target, items[start : start + _BATCH])
        for target, items in sorted(by_target.items(), key=lambda item: -len(item[1]))
        for start in range(0, len(items), _BATCH)
    ]


def calls_to_try(entry: Entry) -> list[Call]:
    """A builtin's calls. To the optimiser a matrix's layouts are alike, so one stands for all."""
    calls = Call.each(entry)
    return [calls[0]] if entry.fragments else calls


class Checker:
    """The table of checks, on one compiler."""

    def __init__(self, tools: Tools, model: Model, targets: Gate) -> None:
        """`targets` are those that clang knows."""
        self.tools = tools
        self.style = model.release.style
        self.targets = targets
        self.judge = Judge(model.encodings)
        self._result = cache(self._fresh_result)
        self.widths = cache(lambda mode: Pipeline(tools, targets.highest(), mode).widths())

    def _widths_in(self, check: Check) -> Widths:
        """The widths in a check's mode. Only another host or an option on pointers changes them."""
        is_other_host = check.stage in (Stage.SHORT_POINTERS, Stage.HOST_32, Stage.WINDOWS)
        return self.widths(check.mode if is_other_host else OPTIMISED)

    def left_out(self, entry: Entry) -> Iterator[Result]:
        """The checks that cannot be made on a builtin, for want of a fact or of an exact value."""
        variant = entry.variants[0]
        if variant.meaning.effects is None:
            why = "the spec gives it no 'effects'"
            yield Result(Stage.SIDE_EFFECT, unjudged=why, excuse=Excuse.NOT_SPECIFIED)
        elif is_arithmetic(entry, variant) and not evaluator_of(
            entry, variant, self.judge.encodings
        ):
            why = "the evaluator lacks its instruction"
            if ".approx" in (variant.opcode or ""):
                why = "an .approx form has no exact value"
            yield Result(Stage.FOLDING, unjudged=why, is_applicable=False)

    def of_calls(self, emulated: Emulated, target: Target, calls: Iterable[Call]) -> list[Trial]:
        experiments = (e for call in calls for e in self._of_call(target, call, emulated))
        found = list(self.compiled(target, experiments))
        # Where -O2 alone loses the instruction, what else looks for it would only say so again.
        lost = {t.title for t in found if t.result.fault and t.result.check is Stage.OPTIMISED}
        return [t for t in found if t.title not in lost or _stands_alone(t.result.check)]

    def _checks(self, subject: Subject, callee: Callee) -> Iterator[Check]:
        fitting = (check for check in CHECKS if callee in check.callees)
        return (check for check in fitting if check.applies and check.applies(self.judge, subject))

    def _of_call(self, target: Target, call: Call, emulated: Emulated) -> Iterator[Experiment]:
        subject = Subject.of(call, target, self.widths(OPTIMISED))
        if (call, target) in emulated:
            subject = replace(subject, is_native=False)
        callee = Callee.NATIVE if subject.is_native else Callee.EMULATED
        for check in self._checks(subject, callee if subject.has_meaning else Callee.OPAQUE):
            in_mode = subject
            if (widths := self._widths_in(check)) != subject.widths:
                in_mode = replace(Subject.of(call, target, widths), is_native=subject.is_native)
            probe = cuda_probe(self.judge, subject, call, check.probe)
            yield Experiment(in_mode, str(call), check, probe)

    def intrinsic_runs(self, sound: Iterable[tuple[IrCase, Gate]]) -> list[TrialBatch]:
        """Runs of one form of each entry, on the newest target on which a plain call is right."""
        firsts: dict[str, tuple[IrCase, Target]] = {}
        for case, gate in sound:
            if gate & self.targets:
                firsts.setdefault(case.entry.name, (case, (gate & self.targets).highest()))
        by_target: dict[Target, list[IrCase]] = {}
        for case, target in firsts.values():
            by_target.setdefault(target, []).append(case)
        return in_batches(self.of_intrinsics, by_target)

    def of_intrinsics(self, target: Target, cases: Iterable[IrCase]) -> list[Trial]:
        experiments = []
        for case in cases:
            if not isinstance(case.variant.lowering.form, IntrinsicCall):
                continue
            subject = Subject.of(case, target)
            for check in self._checks(subject, Callee.INTRINSIC):
                probe = ir_probe(subject, case, check.probe or "unused", self.style)
                experiments.append(Experiment(subject, case.function, check, probe))
        return list(self.compiled(target, experiments))

    def compiled(self, target: Target, experiments: Iterable[Experiment]) -> Iterator[Trial]:
        """Compiles and judges experiments. Those that need the same command share one run."""
        batches: dict[tuple[Mode, CompiledTo], list[Experiment]] = {}
        for experiment in experiments:
            key = (experiment.check.mode, experiment.check.output)
            batches.setdefault(key, []).append(experiment)
        for (mode, output), batch in batches.items():
            pipeline = Pipeline(self.tools, target, mode, parse_only=True)
            probes = list({each.probe.function: each.probe for each in batch}.values())
            alone = {each.probe.function for each in batch if _is_known_to_stop(each, target)}
            observations = _observed(pipeline, output, probes, alone)
            for experiment in batch:
                seen, probe = observations[experiment.probe.function], experiment.probe
                result, subject = self._judged(experiment, seen), experiment.subject
                commands = _commands(pipeline, output, probe, seen) if result.fault else []
                yield Trial(
                    subject.entry,
                    subject.variant,
                    experiment.title,
                    target,
                    result,
                    probe,
                    commands,
                )

    def _judged(self, experiment: Experiment, seen: Observation) -> Result:
        check, subject = experiment.check, experiment.subject
        if seen.tool_is_broken:
            why = f"clang cannot do it: {seen.message}"
            excuse = Excuse.TOOL_ABSENT if _LACKS_THE_OPTION.search(seen.message) else None
            return Result(check.stage, unjudged=why, excuse=excuse)
        may_need_a_chip = not (check.mode.has_chip or is_called_with_no_chip(subject.entry))
        if may_need_a_chip and NEEDS_FEATURE in seen.message:
            return Result(check.stage, unjudged="its gate asks for a chip", is_applicable=False)
        if check.mode.is_host_pass and "undeclared identifier" in seen.message:
            why = "the host's pass was not given the device's builtins"
            return Result(check.stage, unjudged=why, excuse=Excuse.OUT_OF_SCOPE)
        if seen.failed:
            return Result(check.stage, Fault.stopped(check.expected, seen.message))
        if seen.module:
            code = Code(seen.module.spelt_out(experiment.probe.function))
        else:
            code = Code.seen(seen)
        return self._result(check, subject, code)

    def _fresh_result(self, check: Check, subject: Subject, code: Code) -> Result:
        return Result.of(check.stage, partial(check.judge, self.judge, subject, code))


def _stands_alone(stage: Stage) -> bool:
    """Whether a check says something even of a call that is wrong at -O2."""
    is_other_fault = stage in (Stage.OPTIMISED, Stage.FOLDING, Stage.RETURNED_POINTER)
    return is_other_fault or BY_STAGE[stage].output is not CompiledTo.PTX


def _observed(
    pipeline: Pipeline, output: CompiledTo, probes: Sequence[Probe], alone: Collection[str]
) -> Observations:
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


def _commands(
    pipeline: Pipeline, output: CompiledTo, probe: Probe, seen: Observation
) -> list[Command]:
    if probe.language is Language.IR:
        return [pipeline.back_end_command("-S" if output is CompiledTo.PTX else "-emit-llvm")]
    if output is not CompiledTo.PTX:
        return pipeline.commands(probe, Stage.IR)
    return pipeline.commands(probe, Stage.PTXAS if seen.failed is Stage.PTXAS else Stage.BACK_END)


def _is_known_to_stop(experiment: Experiment, target: Target) -> bool:
    defects = (d for d in experiment.subject.variant.defects if d.stage is experiment.check.stage)
    return any(defect.cause is Cause.STOPS and target in defect.targets for defect in defects)
