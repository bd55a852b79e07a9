"""Audits the intrinsics that have no builtin, through llc and ptxas.

llc has no gate to quote, and it says no by an abort, which costs a process. So this does not sweep:
it tries each intrinsic on the edges of the ISA's gate and of its constants, from both sides.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from nvptxgen.audit import scripts
from nvptxgen.audit.kinds import Finding, Kind
from nvptxgen.emit.ir_cases import IrCase, distinct
from nvptxgen.emit.llvm_tests import ir_test
from nvptxgen.meaning.experiments import symptom
from nvptxgen.meaning.instruction import Fault, has_operand_order, wrong_instruction, wrong_operands
from nvptxgen.meaning.optimiser import sunk
from nvptxgen.model.builtin import Builtin, Effect
from nvptxgen.model.edges import corners, just_outside
from nvptxgen.model.gate import Gate
from nvptxgen.model.gate_words import describe
from nvptxgen.model.probe import Mode
from nvptxgen.model.release import Style
from nvptxgen.model.requirements import illegal_constants
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Target
from nvptxgen.pipeline.compilers import Pipeline
from nvptxgen.pipeline.steps import Observation
from nvptxgen.toolchain.process import TIMED_OUT
from nvptxgen.toolchain.tools import Tools

_BATCH = 300
_OPTIMISED = Mode(back_end=("-O2",))


class Question(NamedTuple):
    case: IrCase
    is_legal: bool = True
    wrong_constant: str = ""
    """What the constant should be, if it is not."""
    is_under_a_branch: bool = False


class Answer(NamedTuple):
    question: Question
    target: Target
    is_tool_broken: bool = False
    finding: Finding | None = None


def name_of(entry: Builtin) -> str:
    return entry.variants[0].intrinsic or entry.name


def _questions(
    entry: Builtin, targets: Gate, clang_targets: Gate
) -> Iterator[tuple[Target, Question]]:
    cases = [IrCase(entry, variant) for variant in entry.variants]
    for gate in dict.fromkeys(variant.isa_gate for variant in entry.variants):
        first, *others = distinct(case for case in cases if case.variant.isa_gate == gate)
        inside = gate & targets
        edges = {*corners(inside, targets), inside.highest()} if inside else set()
        yield from ((target, Question(first)) for target in edges)
        yield from ((inside.highest(), Question(case)) for case in others if inside)
        outside = just_outside(gate, targets) if gate else [targets.highest()]
        yield from ((target, Question(first, is_legal=False)) for target in outside)
    first = cases[0]
    if home := first.variant.isa_gate & targets:
        tried = {}
        for constants, failed in illegal_constants(replace(entry, is_checked=True)):
            tried[failed, constants[failed.position] > failed.legal[0]] = constants
        for (failed, _), constants in tried.items():
            if not entry.immediates[failed.position].selects:
                case = IrCase(entry, replace(first.variant, constants=constants))
                words = f"{entry.constants[failed.position].name} is {failed.words}"
                yield home.highest(), Question(case, False, words)
        if first.variant.has(Effect.CONVERGENT) and first.results and home & clang_targets:
            yield (home & clang_targets).highest(), Question(first, is_under_a_branch=True)


def intrinsic_runs(
    tools: Tools, style: Style, entries: Sequence[Builtin], targets: Gate, clang_targets: Gate
) -> list[Callable[[], list[Answer]]]:
    plan: dict[tuple[Target, Mode], list[Question]] = {}
    for entry in entries:
        for target, question in _questions(entry, targets, clang_targets):
            mode = (
                _OPTIMISED
                if question.is_under_a_branch
                else Mode(target_option=entry.target_option)
            )
            plan.setdefault((target, mode), []).append(question)
    return [
        partial(
            _answers,
            Pipeline(tools, target, mode, parse_only=True),
            style,
            batch[start : start + _BATCH],
        )
        for (target, mode), batch in sorted(plan.items(), key=lambda item: -len(item[1]))
        for start in range(0, len(batch), _BATCH)
    ]


def _answers(pipeline: Pipeline, style: Style, questions: Sequence[Question]) -> list[Answer]:
    target = pipeline.target
    probes = {
        q: ir_test(q.case, target, style, under_a_branch=q.is_under_a_branch) for q in questions
    }
    unique = list({probe.function: probe for probe in probes.values()}.values())
    alone = {
        q.case.function for q in questions if not q.is_legal or q.case.variant.aborts_on(target)
    }
    is_optimised = pipeline.mode is _OPTIMISED
    seen = pipeline.optimising_ir(unique) if is_optimised else pipeline.from_ir(unique, alone)
    answers = []
    for question, probe in probes.items():
        observation, entry = seen[probe.function], question.case.builtin
        answer = Answer(question, target, observation.tool_is_broken)
        if not answer.is_tool_broken and (verdict := _verdict(question, target, observation)):
            kind, cause, fault = verdict
            commands = pipeline.commands(probe, observation.failed or Stage.BACK_END)
            script = scripts.script(
                probe, [pipeline.back_end_command()] if is_optimised else commands
            )
            where, expected = (
                entry.isa_gate.grid.of([target]),
                fault.words if fault.actual else fault.expected,
            )
            finding = Finding(
                name_of(entry), entry.family, kind, cause, where, "", script, fault.shows, expected
            )
            answer = answer._replace(finding=finding)
        answers.append(answer)
    return answers


def _verdict(
    question: Question, target: Target, seen: Observation
) -> tuple[Kind, str, Fault] | None:
    case, shows = question.case, symptom(seen.message)
    variant, opcode = case.variant, case.variant.opcode_on(target) or ""
    if seen.message == TIMED_OUT:
        return Kind.HANG, shows, Fault("the compiler finishes", "", shows)
    if question.wrong_constant:
        fault = Fault(f"a verifier error, unless {question.wrong_constant}", "", shows)
        return (
            (Kind.UNCHECKED_CONSTANT, "llc takes a constant that the ISA does not", fault)
            if seen.failed is Stage.PTXAS
            else None
        )
    if question.is_under_a_branch:
        moved = sunk(opcode, seen.ptx) if seen.ptx else None
        return moved and (
            Kind.NOT_CONVERGENT,
            "it is moved under a branch on which lanes differ",
            moved,
        )
    if seen.failed is Stage.PTXAS:
        if question.is_legal or not variant.isa_gate:
            return Kind.PTXAS, shows, Fault("PTX that assembles, or no such intrinsic", "", shows)
        return (
            Kind.TOO_LOOSE,
            "llc takes a target that the ISA does not",
            Fault("llc refuses it", "", shows),
        )
    if seen.failed:
        is_fault = question.is_legal or not variant.isa_gate
        return (
            (Kind.ABORT, shows, Fault("code, or no such intrinsic", "", shows))
            if is_fault
            else None
        )
    if not (question.is_legal and opcode and target in variant.native):
        return None
    if wrong := wrong_instruction(opcode, seen.ptx):
        return (
            Kind.WRONG_INSTRUCTION,
            "the instruction is not the one that the intrinsic means",
            wrong,
        )
    if has_operand_order(variant) and variant.meaning.sources is not None:
        wrong = wrong_operands(variant, case.parameters, opcode, seen.ptx)
    return wrong and (Kind.OPERAND_ORDER, "an argument reaches another one's operand", wrong)


def intrinsic_findings(answers: Sequence[Answer], targets: Gate) -> Iterator[Finding]:
    """A fault on every edge inside the gate is taken to be on all of it."""
    legal: dict[str, set[Target]] = {}
    groups: dict[tuple[str, Kind], list[Answer]] = {}
    for answer in sorted(
        answers, key=lambda answer: (answer.target, answer.question.case.function)
    ):
        if answer.question.is_legal:
            legal.setdefault(name_of(answer.question.case.builtin), set()).add(answer.target)
        if answer.finding:
            groups.setdefault((answer.finding.builtin, answer.finding.kind), []).append(answer)
    for (name, kind), group in groups.items():
        finding, gate = group[0].finding, group[0].question.case.builtin.isa_gate & targets
        assert finding
        failing = {answer.target for answer in group}
        where = targets.grid.of(failing)
        if kind in (Kind.UNCHECKED_CONSTANT, Kind.NOT_CONVERGENT) or (
            failing >= legal.get(name, set()) and kind is not Kind.TOO_LOOSE
        ):
            where = gate or targets
        elif kind is Kind.ABORT:
            cause = "llc cannot select it on a target that ptxas takes it on"
            finding = replace(finding, kind=Kind.TOO_TIGHT, cause=cause, expected="code")
        corrected = gate if gate and finding.kind in (Kind.TOO_LOOSE, Kind.TOO_TIGHT) else None
        yield replace(
            finding, where=where, targets=describe(where, targets), corrected_gate=corrected
        )
