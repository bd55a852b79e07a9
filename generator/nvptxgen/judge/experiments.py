"""Conducts experiments: compiles the probe of each, and has the judge of its row give a result."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar

from nvptxgen.judge.checks import Callees, Check, checks_for
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.reference import Reference
from nvptxgen.judge.results import Fault, Result
from nvptxgen.model.atomics import AtomicCase, AtomicOperation
from nvptxgen.model.builtin import is_called_with_no_chip
from nvptxgen.model.entry import Entry
from nvptxgen.model.probe import NEEDS_FEATURE, CompiledTo, Mode, Probe
from nvptxgen.model.stages import Cause, Defect, Stage
from nvptxgen.model.targets import Target
from nvptxgen.model.variant import Variant
from nvptxgen.probe.calls import Call
from nvptxgen.probe.code import Code
from nvptxgen.probe.contexts import cuda_probe
from nvptxgen.probe.header_calls import HeaderCall
from nvptxgen.probe.ir_cases import IrCase
from nvptxgen.probe.reproducer import Reproducer
from nvptxgen.probe.steps import Observation, Observations
from nvptxgen.verdict import Excuse

T = TypeVar("T")
Callee = Call | IrCase | HeaderCall | AtomicCase
_BATCH = 250
_TOO_OLD_A_VERSION = "Minimum required PTX version"
_LACKS_THE_OPTION = re.compile("(?i)unknown (command line )?argument|invalid value")


class Observer(Protocol):
    """A compiler on one target, with or without a CUDA SDK."""

    @property
    def target(self) -> Target: ...

    def observe(
        self, mode: Mode, output: CompiledTo, probes: Sequence[Probe], alone: Collection[str] = ()
    ) -> Observations: ...


class Compiler(Observer, Protocol):
    """The compiler that is being judged, whose faults need reproducers."""

    def reproducer(
        self, mode: Mode, output: CompiledTo, probe: Probe, seen: Observation
    ) -> Reproducer: ...


@dataclass(frozen=True, eq=False)
class Experiment:
    callee: Callee
    check: Check[Any]
    reference: Reference
    probe: Probe
    title: str
    """The call, for a report."""


class Trial(NamedTuple):
    """The result of an experiment, with what was tried and how to see it again."""

    callee: Callee
    title: str
    target: Target
    probe: Probe
    result: Result
    reproducer: Reproducer | None = None
    """Given if there is a fault."""

    @property
    def subject(self) -> Entry | AtomicOperation:
        """What the callee is in the model, with its name and its place in the spec."""
        return self.callee.operation if isinstance(self.callee, AtomicCase) else self.entry

    @property
    def entry(self) -> Entry:
        assert isinstance(self.callee, Call | IrCase), "only these callees are in the model"
        return self.callee.entry

    @property
    def variant(self) -> Variant:
        assert isinstance(self.callee, Call | IrCase), "only these callees are in the model"
        return self.callee.variant or self.entry.variants[0]

    @property
    def header_call(self) -> HeaderCall:
        assert isinstance(self.callee, HeaderCall), "the caller chose header functions"
        return self.callee

    def failed(self, fault: Fault, reproducer: Reproducer) -> "Trial":
        return self._replace(result=Result(self.result.check, fault), reproducer=reproducer)


TrialBatch = Callable[[], list[Trial]]


def in_batches(
    function: Callable[[Target, Sequence[T]], list[Trial]], by_target: Mapping[Target, Sequence[T]]
) -> list[TrialBatch]:
    """Splits each target's items into batches, and returns a call of `function` for each batch.

    Targets with the most items come first, so that all cores stay busy until the end.
    """
    return [
        partial(function, target, items[start : start + _BATCH])
        for target, items in sorted(by_target.items(), key=lambda item: -len(item[1]))
        for start in range(0, len(items), _BATCH)
    ]


def cuda_experiments(
    judge: Judge, callee: Call | HeaderCall, kind: Callees, reference: Reference
) -> list[Experiment]:
    """An experiment for each row that suits a callee which CUDA can call."""
    return [
        cuda_experiment(judge, callee, c, reference) for c in checks_for(judge, kind, reference)
    ]


def cuda_experiment(
    judge: Judge, callee: Call | HeaderCall, check: Check[Any], reference: Reference
) -> Experiment:
    probe = cuda_probe(callee, check.context, **check.values(judge, reference))
    return Experiment(callee, check, reference, probe, str(callee))


def observed(
    compiler: Observer, experiments: Sequence[Experiment]
) -> dict[Experiment, Observation]:
    """Compiles each experiment's probe, in one batch for all probes that need the same command."""
    batches: dict[tuple[Mode, CompiledTo, object], list[Experiment]] = {}
    for each in experiments:
        batches.setdefault((each.check.mode, each.check.output, each.probe.language), []).append(
            each
        )
    found: dict[Experiment, Observation] = {}
    for (mode, output, _), batch in batches.items():
        probes = list({each.probe.function: each.probe for each in batch}.values())
        alone = {each.probe.function for each in batch if _is_known_to_stop(each, compiler.target)}
        seen = compiler.observe(mode, output, probes, alone)
        found |= {each: seen[each.probe.function] for each in batch}
    return found


def conduct(
    judge: Judge, compiler: Compiler, experiments: Iterable[Experiment]
) -> dict[Experiment, Trial]:
    trials = {}
    for each, seen in observed(compiler, list(experiments)).items():
        result, check = judged(judge, each, seen), each.check
        trials[each] = Trial(each.callee, each.title, compiler.target, each.probe, result)
        if result.fault:
            reproducer = compiler.reproducer(check.mode, check.output, each.probe, seen)
            trials[each] = trials[each].failed(result.fault, reproducer)
    return trials


def judged(judge: Judge, experiment: Experiment, seen: Observation) -> Result:
    check, callee = experiment.check, experiment.callee
    if seen.tool_is_broken and not check.mode.has_chip and _TOO_OLD_A_VERSION in seen.message:
        # The same call is also tried with the newest PTX version that has it.
        why = "with no chip, this clang takes only later PTX versions"
        return Result(check.stage, unjudged=why, is_applicable=False)
    if seen.tool_is_broken:
        why = f"clang cannot do it: {seen.message}"
        excuse = Excuse.TOOL_ABSENT if _LACKS_THE_OPTION.search(seen.message) else None
        return Result(check.stage, unjudged=why, excuse=excuse)
    if isinstance(callee, Call) and seen.failed:
        may_need_a_chip = not (check.mode.has_chip or is_called_with_no_chip(callee.entry))
        if may_need_a_chip and NEEDS_FEATURE in seen.message:
            return Result(check.stage, unjudged="its gate asks for a chip", is_applicable=False)
        if check.mode.is_host_pass and "undeclared identifier" in seen.message:
            why = "the host's pass was not given the device's builtins"
            return Result(check.stage, unjudged=why, excuse=Excuse.OUT_OF_SCOPE)
    # LLVM does not write the `.target` option that some instructions need, so ptxas rejects their
    # code. The TARGET_OPTION check reports that, and the other checks ignore it.
    lacks_option = isinstance(callee, IrCase) and callee.entry.target_option
    if seen.failed and not (lacks_option and seen.failed is Stage.PTXAS):
        return Result(check.stage, Fault.stopped(check.expected, seen.message))
    if check.output is CompiledTo.DIAGNOSTICS:
        return Result(check.stage)
    code = (
        Code(seen.module.spelt_out(experiment.probe.function)) if seen.module else Code.seen(seen)
    )
    return Result.of(check.stage, partial(judge.once, check.judge, experiment.reference, code))


def known_defects(callee: Callee) -> Sequence[Defect]:
    if isinstance(callee, AtomicCase):
        return callee.operation.defects
    return callee.variant.defects if isinstance(callee, Call | IrCase) and callee.variant else ()


def _is_known_to_stop(experiment: Experiment, target: Target) -> bool:
    if isinstance(experiment.callee, AtomicCase):
        return False  # The operation's defects do not say which of its many cases fail.
    defects = (d for d in known_defects(experiment.callee) if d.stage is experiment.check.stage)
    return any(defect.cause is Cause.STOPS and target in defect.targets for defect in defects)
