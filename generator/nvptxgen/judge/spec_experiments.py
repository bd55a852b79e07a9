"""Chooses the experiments that compare a clang's builtins and intrinsics with the spec."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from nvptxgen.judge.atomics import AtomicReference
from nvptxgen.judge.checks import BY_STAGE, OPTIMISED, Callees, Check, checks_for
from nvptxgen.judge.experiments import (
    Experiment,
    Trial,
    TrialBatch,
    conduct,
    cuda_experiment,
    in_batches,
)
from nvptxgen.judge.folding import evaluator_of, is_arithmetic
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.results import Result
from nvptxgen.judge.spec_reference import SpecReference
from nvptxgen.model.atomics import AtomicCase, AtomicOperation
from nvptxgen.model.entry import Entry
from nvptxgen.model.forms import IntrinsicCall
from nvptxgen.model.gate import Gate
from nvptxgen.model.probe import CompiledTo, Language
from nvptxgen.model.release import Model
from nvptxgen.model.stages import Cause, Stage
from nvptxgen.model.targets import Target
from nvptxgen.probe.atomics import atomic_probe
from nvptxgen.probe.calls import Call
from nvptxgen.probe.compilers import BareClang, Pipeline
from nvptxgen.probe.contexts import IrCall, IrContexts
from nvptxgen.probe.ir_cases import IrCase
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse

Emulated = Container[tuple[Call, Target]]
"""The calls and targets for which a plain call is known to be emulated by other instructions."""
_WITH_OTHER_WIDTHS = (Stage.SHORT_POINTERS, Stage.HOST_32, Stage.WINDOWS)


def calls_to_try(entry: Entry) -> list[Call]:
    """The calls to try: each variant, but only one for a matrix builtin.

    The optimiser treats all layouts of a matrix alike.
    """
    calls = Call.each(entry)
    return [calls[0]] if entry.fragments else calls


class Checker:
    """The table of checks, on one clang."""

    def __init__(self, tools: Tools, model: Model, targets: Gate) -> None:
        """`targets` are those that clang knows."""
        self.tools = tools
        self.style = model.release.style
        self.targets = targets
        self.judge = Judge(model.encodings)
        self.widths = cache(lambda mode: Pipeline(tools, targets.highest(), mode).widths())
        self._ir_contexts = IrContexts(Pipeline(tools, targets.highest()))

    def conduct(self, target: Target, experiments: Iterable[Experiment]) -> list[Trial]:
        return list(conduct(self.judge, BareClang(self.tools, target), experiments).values())

    def left_out(self, entry: Entry) -> Iterator[Result]:
        """A result for each check that is skipped because effects or an exact value are unknown."""
        variant, encodings = entry.variants[0], self.judge.encodings
        if variant.meaning.effects is None:
            why = "the spec gives it no 'effects'"
            yield Result(Stage.SIDE_EFFECT, unjudged=why, excuse=Excuse.NOT_SPECIFIED)
        elif is_arithmetic(entry, variant) and not evaluator_of(entry, variant, encodings):
            why = "the evaluator lacks its instruction"
            if ".approx" in (variant.opcode or ""):
                why = "an .approx form has no exact value"
            yield Result(Stage.FOLDING, unjudged=why, is_applicable=False)

    def of_calls(self, emulated: Emulated, target: Target, calls: Iterable[Call]) -> list[Trial]:
        experiments = (e for call in calls for e in self._of_call(target, call, emulated))
        found = self.conduct(target, experiments)
        # If the -O2 check failed, drop the call's other PTX checks, which would repeat that
        # failure.
        lost = {t.title for t in found if t.result.fault and t.result.check is Stage.OPTIMISED}
        return [t for t in found if t.title not in lost or _stands_alone(t.result.stage)]

    def _of_call(self, target: Target, call: Call, emulated: Emulated) -> Iterator[Experiment]:
        reference = SpecReference.of(call, target, self.widths(OPTIMISED))
        if (call, target) in emulated:
            reference = replace(reference, is_native=False)
        kind = Callees.NATIVE if reference.is_native else Callees.EMULATED
        for check in checks_for(
            self.judge, kind if reference.has_meaning else Callees.OPAQUE, reference
        ):
            in_mode = reference
            if check.stage in _WITH_OTHER_WIDTHS:
                in_mode = SpecReference.of(call, target, self.widths(check.mode))
            if check.language is Language.CUDA:
                yield cuda_experiment(self.judge, call, check, in_mode)
            elif self._is_tried_from_ir(reference, target):
                in_ir = IrCall.of(IrCase(call.entry, reference.variant), self.style)
                yield self._ir_experiment(in_ir, check, reference, str(call))

    def _is_tried_from_ir(self, reference: SpecReference, target: Target) -> bool:
        """Whether to try a builtin's intrinsic in IR contexts: only on its newest target."""
        newest = (reference.entry.accepted & reference.variant.isa_gate & self.targets).highest()
        return reference.variant.is_lowered and target == newest

    def atomic_runs(self, operations: Iterable[AtomicOperation]) -> list[TrialBatch]:
        """Batches that try each LLVM atomic operation on its oldest and on its newest target."""
        by_target: dict[Target, list[AtomicCase]] = {}
        for operation in operations:
            if gate := operation.gate & self.targets:
                for target in filter(None, {gate.lowest(), gate.highest()}):
                    by_target.setdefault(target, []).extend(operation.cases(target))
        # One batch has all the cases of a target, since an operation's cases are reported as one
        # outcome.
        return [partial(self._of_atomics, *each) for each in sorted(by_target.items())]

    def _of_atomics(self, target: Target, cases: Sequence[AtomicCase]) -> list[Trial]:
        """Tries one case of each operation and order first, and then the other cases.

        If the first case stops the compiler, the other cases of that operation and order are
        skipped, since each abort costs another process.
        """
        firsts = [
            case for case in cases if not case.scope and case.space == case.operation.spaces[0]
        ]
        trials = self._in_atomic_checks(target, firsts)
        stops = (t.callee for t in trials if t.result.fault and t.result.fault.cause is Cause.STOPS)
        stopped = {(c.operation.name, c.order) for c in stops if isinstance(c, AtomicCase)}
        tried = {case.function for case in firsts}
        rest = (
            c
            for c in cases
            if c.function not in tried and (c.operation.name, c.order) not in stopped
        )
        return [*trials, *self._in_atomic_checks(target, rest)]

    def _in_atomic_checks(self, target: Target, cases: Iterable[AtomicCase]) -> list[Trial]:
        experiments = []
        for case in cases:
            reference, probe = AtomicReference.of(case), atomic_probe(case, self.style)
            for check in checks_for(self.judge, Callees.ATOMIC, reference):
                experiments.append(Experiment(case, check, reference, probe, str(case)))
        return self.conduct(target, experiments)

    def intrinsic_runs(self, sound: Iterable[tuple[IrCase, Gate]]) -> list[TrialBatch]:
        """Batches that try one case of each entry, on the newest target where its call is right."""
        firsts: dict[str, tuple[IrCase, Target]] = {}
        for case, gate in sound:
            if gate & self.targets and isinstance(case.variant.lowering.form, IntrinsicCall):
                firsts.setdefault(case.entry.name, (case, (gate & self.targets).highest()))
        by_target: dict[Target, list[IrCase]] = {}
        for case, target in firsts.values():
            by_target.setdefault(target, []).append(case)
        return in_batches(self._of_intrinsics, by_target)

    def _of_intrinsics(self, target: Target, cases: Iterable[IrCase]) -> list[Trial]:
        experiments: list[Experiment] = []
        for case in cases:
            reference, call = SpecReference.of(case, target), IrCall.of(case, self.style)
            experiments += self.ir_experiments(call, Callees.INTRINSIC, reference, case.function)
        return self.conduct(target, experiments)

    def ir_experiments(
        self, call: IrCall, kind: Callees, reference: SpecReference, title: str
    ) -> list[Experiment]:
        """An experiment for each row that suits a callee which only IR can call."""
        checks = checks_for(self.judge, kind, reference)
        return [self._ir_experiment(call, check, reference, title) for check in checks]

    def _ir_experiment(
        self, call: IrCall, check: Check[Any], reference: SpecReference, title: str
    ) -> Experiment:
        if check.context and check.language is Language.CUDA:
            probe = self._ir_contexts.probe(call, check.context)
        else:
            probe = call.probe(check.context, **check.values(self.judge, reference))
        return Experiment(reference.callee, check, reference, probe, title)


def _stands_alone(stage: Stage) -> bool:
    """Whether a check's result is still worth reporting for a call that is wrong at -O2."""
    is_other_fault = stage in (Stage.OPTIMISED, Stage.FOLDING, Stage.RETURNED_POINTER)
    return is_other_fault or BY_STAGE[stage].output is not CompiledTo.PTX
