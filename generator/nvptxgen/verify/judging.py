"""Turns what the pipeline saw of one function into outcomes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from nvptxgen.meaning.instruction import (
    Fault,
    has_operand_order,
    unextended_load,
    wrong_instruction,
    wrong_operands,
)
from nvptxgen.model.builtin import Builtin, Variant
from nvptxgen.model.lowering import Param
from nvptxgen.model.stages import Defect, Stage
from nvptxgen.model.targets import Target
from nvptxgen.pipeline.steps import Observation
from nvptxgen.verify.outcome import Outcome

Difference = tuple[str, str] | None
"""What was expected and what was seen, unless they agree."""

Judges = Mapping[Stage, Callable[[], Difference]]
"""By the check that each makes."""

_EXPECTED = {
    Stage.FRONT_END: "it compiles",
    Stage.ROUND_TRIP: "it parses, verifies and prints",
    Stage.TRANSLATION: "LLVM IR",
    Stage.BACK_END: "PTX",
    Stage.PTXAS: "it assembles",
}
_CHECKS_OF_OUTPUT = {Stage.FRONT_END: (Stage.IR,), Stage.BACK_END: (Stage.OPCODE, Stage.OPERANDS)}


def judged(
    subject: Outcome,
    seen: Observation,
    judges: Judges,
    defects: Iterable[Defect] = (),
    command: Callable[[Stage], str] = lambda _: "",
) -> Iterator[Outcome]:
    """One for each step that the function reached, and for each check of a step's output."""

    def outcome(check: Stage, difference: Difference) -> Outcome:
        found = subject.renamed(check)
        if difference:
            found = replace(found.failed(*difference), command=command(check))
        return found.allowing_for(defects)

    for step in seen.code:
        yield outcome(step, judges[step]() if step in judges else None)
        for check in _CHECKS_OF_OUTPUT.get(step, ()):
            if check in judges:
                yield outcome(check, judges[check]())
    if seen.failed:
        yield outcome(seen.failed, (_EXPECTED[seen.failed], seen.message))
    elif seen.unassembled:
        yield subject.renamed(Stage.PTXAS).skipped(seen.unassembled)


def instruction_judges(
    variant: Variant, params: Sequence[Param | None], target: Target, ptx: str, ir: str = ""
) -> dict[Stage, Callable[[], Difference]]:
    """Of the opcode and the order of the operands, where the spec gives them."""
    opcode = variant.opcode_on(target)
    if not opcode or target not in variant.native:
        return {}
    judges: dict[Stage, Callable[[], Difference]] = {
        Stage.OPCODE: partial(wrong_opcode, opcode, ptx, ir)
    }
    if has_operand_order(variant) and variant.meaning.sources is not None:
        judges[Stage.OPERANDS] = lambda: _difference(wrong_operands(variant, params, opcode, ptx))
    return judges


def unknown_order(builtin: Builtin) -> list[Outcome]:
    if any(
        v.opcode and has_operand_order(v) and v.meaning.sources is None for v in builtin.variants
    ):
        outcome = Outcome(builtin.name, builtin.source, Stage.OPERANDS)
        return [outcome.left_out("not judged, since the spec gives it no 'operands'")]
    return []


def wrong_opcode(opcode: str, ptx: str, ir: str = "") -> Difference:
    return _difference(wrong_instruction(opcode, ptx) or unextended_load(opcode, ir, ptx))


def _difference(fault: Fault | None) -> Difference:
    return fault and (fault.expected, fault.actual)
