"""Audits the intrinsics that have no builtin, through llc (or clang) and ptxas.

Unlike clang, llc has no diagnostic that quotes a gate. It aborts instead, so each failure costs a
process. An intrinsic is therefore first tried only just inside and just outside the ISA's gate and
the legal range of each constant. If that shows a fault which depends on the target, bisection then
finds all the targets that have the fault.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from nvptxgen.audit.kinds import KINDS, Finding, Kind
from nvptxgen.audit.sweep import RunAll
from nvptxgen.judge.checks import classified
from nvptxgen.judge.results import Fault, Result
from nvptxgen.judge.spec_experiments import Checker
from nvptxgen.judge.spec_reference import SpecReference
from nvptxgen.model.edges import corners, just_outside
from nvptxgen.model.entry import Entry
from nvptxgen.model.gate import Gate
from nvptxgen.model.gate_words import describe
from nvptxgen.model.probe import Mode
from nvptxgen.model.requirements import illegal_constants, requirements
from nvptxgen.model.stages import Cause, Stage
from nvptxgen.model.targets import Target
from nvptxgen.probe.bisect import Plan, midpoints, plan_of, regions, row_ends
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.probe.ir_cases import IrCase, distinct
from nvptxgen.probe.ir_functions import ir_test
from nvptxgen.probe.steps import Observation
from nvptxgen.toolchain.process import TIMED_OUT
from nvptxgen.verdict import Excuse

_BATCH = 300


class Question(NamedTuple):
    case: IrCase
    is_legal: bool = True
    """Whether the ISA allows the call on the targets where it is tried."""
    wrong_constant: str = ""
    """For a call with an illegal constant, a description of the legal values."""

    @property
    def should_be_refused(self) -> bool:
        """Whether llc would be right to refuse the call.

        This is false for an intrinsic that the ISA allows on no target. Such an intrinsic should
        not exist, so its failure is a finding.
        """
        return not self.is_legal and bool(self.case.variant.isa_gate)


Answers = dict[Target, Result | None]
"""For each target that was tried, the result of the failed check, or None if none failed."""


def name_of(entry: Entry) -> str:
    return entry.variants[0].intrinsic or entry.name


def _classified(question: Question, result: Result) -> tuple[Kind, str]:
    """The kind of finding that a fault is, and the words for its cause."""
    fault = result.fault
    assert fault, "only a result with a fault is kept"
    if fault.cause is not Cause.STOPS:
        kind, cause = classified(result.stage, fault.cause)
        return KINDS[kind], cause
    if fault.evidence == TIMED_OUT:
        return Kind.HANG, fault.shows
    if question.wrong_constant:
        return Kind.UNCHECKED_CONSTANT, "llc takes a constant that the ISA does not"
    if question.should_be_refused:
        return Kind.TOO_LOOSE, "llc takes a target that the ISA does not"
    return Kind.PTXAS if result.check is Stage.PTXAS else Kind.ABORT, fault.shows


def _on_the_edges(entry: Entry, targets: Gate) -> Iterator[tuple[Target, Question]]:
    cases = [IrCase(entry, variant) for variant in entry.variants]
    for gate in dict.fromkeys(variant.isa_gate for variant in entry.variants):
        first, *others = distinct(case for case in cases if case.variant.isa_gate == gate)
        if inside := gate & targets:
            edges = {*corners(inside, targets), inside.highest()}
            yield from ((target, Question(first)) for target in edges)
            yield from ((inside.highest(), Question(case)) for case in others)
        outside = just_outside(gate, targets) if gate else [targets.highest()]
        yield from ((target, Question(first, is_legal=False)) for target in outside)
    if allowed := cases[0].variant.isa_gate & targets:
        tried = {}
        for constants, failed in illegal_constants(entry, list(requirements(entry))):
            tried[failed, constants[failed.position] > failed.legal[0]] = constants
        for (failed, _), constants in tried.items():
            if not entry.immediates[failed.position].selects:
                case = IrCase(entry, replace(cases[0].variant, constants=constants))
                words = f"{entry.constants[failed.position].name} is {failed.words}"
                yield allowed.highest(), Question(case, False, words)


@dataclass
class IntrinsicAudit:
    checker: Checker
    targets: Gate
    run_all: RunAll
    answers: dict[Question, Answers] = field(default_factory=dict)
    broken: set[Target] = field(default_factory=set)
    """The targets on which a tool fails even on an empty file."""
    unjudged: set[tuple[str, Result]] = field(default_factory=set)

    def run(self, entries: Sequence[Entry]) -> None:
        plan: Plan[Question] = {}
        for entry in entries:
            for target, question in _on_the_edges(entry, self.targets):
                plan.setdefault(target, []).append(question)
        self._ask("Trying intrinsics", plan)
        unsure = [question for question in self.answers if self._depends_on_the_target(question)]
        while plan := plan_of((question, self._next_targets(question)) for question in unsure):
            self._ask("Finding the range of each fault", plan)

    def _side(self, question: Question) -> Gate:
        """The targets on which a question makes sense: inside the ISA's gate, or outside it."""
        gate = question.case.variant.isa_gate
        if question.is_legal or question.wrong_constant:
            return self.targets & gate
        return self.targets - gate

    def _depends_on_the_target(self, question: Question) -> bool:
        """Whether a question's fault needs bisection to find its targets.

        A fault that appears on every edge inside the gate is assumed to hold on the whole gate.
        """
        kinds = set(self._kinds(question).values())
        return Kind.HANG not in kinds and (len(kinds) > 1 or Kind.TOO_LOOSE in kinds)

    def _kinds(self, question: Question) -> dict[Target, Kind | None]:
        return {
            target: result and _classified(question, result)[0]
            for target, result in self.answers[question].items()
        }

    def _next_targets(self, question: Question) -> list[Target]:
        side, kinds = self._side(question), self._kinds(question)
        return sorted({*row_ends(side), *midpoints(kinds, side)} - kinds.keys() - self.broken)

    def _ask(self, title: str, plan: Plan[Question]) -> None:
        batches: dict[tuple[Target, str], list[Question]] = {}
        for target, questions in plan.items():
            for question in questions:
                key = (target, question.case.entry.target_option)
                batches.setdefault(key, []).append(question)
        tasks = [
            partial(self._answer, self._pipeline(*key), batch[start : start + _BATCH])
            for key, batch in sorted(batches.items(), key=lambda item: -len(item[1]))
            for start in range(0, len(batch), _BATCH)
        ]
        self.run_all(title, tasks)

    def _pipeline(self, target: Target, option: str = "") -> Pipeline:
        return Pipeline(self.checker.tools, target, Mode(target_option=option), parse_only=True)

    def _answer(self, pipeline: Pipeline, questions: Sequence[Question]) -> None:
        target = pipeline.target
        probes = {q.case.function: ir_test(q.case, target, self.checker.style) for q in questions}
        alone = {q.case.function for q in questions if self._is_likely_to_abort(q, target)}
        observations = pipeline.from_ir(list(probes.values()), alone)
        for question in questions:
            seen = observations[question.case.function]
            if seen.tool_is_broken:
                self.broken.add(target)
            else:
                self.answers.setdefault(question, {})[target] = self._judged(question, target, seen)

    def _is_likely_to_abort(self, question: Question, target: Target) -> bool:
        """Guesses whether a call aborts llc, and so should be compiled outside the batch.

        A wrong guess only costs time.
        """
        if question.is_legal:
            return question.case.variant.aborts_on(target)
        return not any(list(self.answers.get(question, {}).values()))

    def _judged(self, question: Question, target: Target, seen: Observation) -> Result | None:
        def stopped(expected: str) -> Result:
            fault = Fault.stopped(expected, seen.message)._replace(actual="")
            return Result(seen.failed or Stage.BACK_END, fault)

        if seen.message == TIMED_OUT:
            return stopped("the compiler finishes")
        if seen.failed is Stage.PTXAS and question.case.entry.target_option:
            # A reproducer could show this refusal only by editing the compiler's PTX.
            why = "ptxas refuses it only under a .target option that LLVM does not write"
            result = Result(Stage.PTXAS, unjudged=why, excuse=Excuse.OUT_OF_SCOPE)
            self.unjudged.add((name_of(question.case.entry), result))
            return None
        if seen.unassembled:
            result = Result(Stage.PTXAS, unjudged=seen.unassembled, excuse=Excuse.TOOL_ABSENT)
            self.unjudged.add((name_of(question.case.entry), result))
        if question.should_be_refused:
            if seen.failed is not Stage.PTXAS:
                return None
            if question.wrong_constant:
                return stopped(f"a verifier error, unless {question.wrong_constant}")
            return stopped("llc refuses it")
        if seen.failed is Stage.PTXAS:
            return stopped("PTX that assembles, or no such intrinsic")
        if seen.failed:
            return stopped("code, or no such intrinsic")
        return self._wrong_code(question.case, target, seen) if question.is_legal else None

    def _wrong_code(self, case: IrCase, target: Target, seen: Observation) -> Result | None:
        results = self.checker.judge.of_plain_call(SpecReference.of(case, target), seen)
        self.unjudged.update((name_of(case.entry), each) for each in results if each.unjudged)
        return next((each for each in reversed(results) if each.fault), None)

    def sound_cases(self) -> Iterator[tuple[IrCase, Gate]]:
        """Each call with the targets on which it was tried and was right."""
        for question in sorted(self.answers, key=lambda question: question.case.function):
            if question.is_legal:
                right = (target for target, wrong in self.answers[question].items() if not wrong)
                yield question.case, self.targets.grid.of(right)

    def _range(self, question: Question, kind: Kind) -> Gate:
        if not self._depends_on_the_target(question):
            return self._side(question)
        return regions(self._kinds(question), self._side(question))[kind]

    def findings(self) -> Iterator[Finding]:
        groups: dict[tuple[str, Kind], dict[Question, tuple[Target, Result]]] = {}
        for question in sorted(self.answers, key=lambda question: question.case.function):
            for target, result in sorted(self.answers[question].items()):
                if result:
                    key = (name_of(question.case.entry), _classified(question, result)[0])
                    groups.setdefault(key, {}).setdefault(question, (target, result))
        return (self._finding(name, group) for (name, _), group in groups.items())

    def _finding(self, name: str, group: Mapping[Question, tuple[Target, Result]]) -> Finding:
        first, (target, result) = next(iter(group.items()))
        (kind, cause), fault, stage = _classified(first, result), result.fault, result.stage
        assert fault
        entry, where = first.case.entry, self.targets.grid.nowhere
        for question in group:
            where |= self._range(question, kind)
        if kind is Kind.ABORT and first.is_legal and where != self._side(first):
            kind, cause = Kind.TOO_TIGHT, "llc cannot select it on a target that ptxas takes it on"
            fault = fault._replace(expected="code")
        probe = ir_test(first.case, target, self.checker.style)
        script = self._pipeline(target).reproducer(probe, stage).script
        finding = Finding(
            name, entry.family, kind, cause, where, describe(where, self.targets), script, "", ""
        )
        if kind in (Kind.TOO_LOOSE, Kind.TOO_TIGHT):
            finding = replace(finding, corrected_gate=entry.isa_gate & self.targets or None)
        return finding.showing(fault)
