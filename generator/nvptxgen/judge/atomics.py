"""The reference and the judge for one of LLVM's atomic operations, with an order and a scope."""

from dataclasses import dataclass
from functools import partial

from nvptxgen.judge.compiled_reference import CompiledReference
from nvptxgen.judge.inputs import InputKind, Inputs, inputs_for
from nvptxgen.judge.instruction import is_plumbing, listed
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.ordering import is_ordered, scope_needed
from nvptxgen.judge.reference import Floats, LogRule, Tolerance
from nvptxgen.judge.results import Fault
from nvptxgen.judge.runs import Run
from nvptxgen.model.atomics import AtomicCase
from nvptxgen.model.signature import VOID, Element, Parameter, Signature, Values, ValueType
from nvptxgen.model.stages import Cause
from nvptxgen.probe.atomics import TEMPLATE
from nvptxgen.probe.code import Code
from nvptxgen.ptx.machine import FloatUnit
from nvptxgen.ptx.opcode import SCOPES
from nvptxgen.render import render_part

_WORD = ValueType("unsigned", Element.UNSIGNED, 4)
_ON_MEMORY = ("atom", "red", "ld", "st", "fence", "membar")


@dataclass(frozen=True, eq=False, kw_only=True)
class AtomicReference(CompiledReference):
    case: AtomicCase

    @staticmethod
    def of(case: AtomicCase) -> "AtomicReference":
        """The reference for a case: the spec's PTX in a function that takes a generic pointer."""
        code = Code(render_part(TEMPLATE, "meaning", lines=case.operation.means))
        # A pointer with no `values` is to global memory that holds edge cases.
        place = Values(case.space.name) if case.space.name in ("shared", "local") else None
        pointer = Parameter("ptr", _WORD.pointer, values=place)
        parameters = (pointer, Parameter("value", _WORD), Parameter("other", _WORD))
        has_result = any("$result" in line for line in case.operation.means)
        return AtomicReference(
            code,
            code,
            Signature(_WORD if has_result else VOID, parameters),
            [inputs_for(parameters, InputKind.EDGES)],
            Tolerance(LogRule.IGNORED, Floats.UNINTERPRETED),
            case=case,
        )

    def actual(self, code: Code, inputs: Inputs, float_unit: FloatUnit | None) -> Run:
        run = super().actual(code, inputs, float_unit)
        run.memory.forget_volatile_stores()  # A relaxed store may be written as a volatile one.
        return run


def wrongly_ordered(judge: Judge, reference: AtomicReference, code: Code) -> Fault | None:
    case, inputs = reference.case, reference.inputs[0]
    if (fault := judge.ran(reference, code)) or case.space.name == "local":
        return fault
    run = Run.start(code, inputs)
    own = [i for i in run.function.body if i.opcode.mnemonic in _ON_MEMORY and not is_plumbing(i)]
    run.watch(own)
    run.call(inputs.passed)
    opcodes = [event.opcode for event in run.own]
    has_its_order = partial(is_ordered, opcodes, case.operation.instruction, case.order)
    if has_its_order(scope_needed(case.scope, is_shared=case.space.name == "shared")):
        return None
    cause = Cause.NARROWER_SCOPE if has_its_order(SCOPES[0]) else Cause.WEAKER_ORDER
    actual = "; ".join(map(str, opcodes)) or "no instruction"
    return Fault(cause, str(case), actual, listed(own), str(opcodes[-1]) if opcodes else "ret")
