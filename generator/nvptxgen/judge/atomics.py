"""Judges whether the code for one of LLVM's atomic operations has its order and its scope.

PTX can express a memory order in two ways. The access itself may say `.acquire` or `.release`. Or
the access may be relaxed, with a fence after it to acquire and a fence before it to release.
Sequential consistency needs a `fence.sc` before the access. Code with a stronger order or a wider
scope is also correct, and is not reported.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from nvptxgen.judge.compiled_reference import CompiledReference
from nvptxgen.judge.inputs import InputKind, Inputs, inputs_for
from nvptxgen.judge.instruction import is_plumbing, listed
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.log import Sort, Strength, sort_of
from nvptxgen.judge.reference import Floats, LogRule, Tolerance
from nvptxgen.judge.results import Fault
from nvptxgen.judge.runs import Run
from nvptxgen.model.atomics import AtomicCase
from nvptxgen.model.forms import GUARANTEES, SYNC_SCOPES
from nvptxgen.model.signature import VOID, Element, Parameter, Signature, Values, ValueType
from nvptxgen.model.stages import Cause
from nvptxgen.probe.atomics import TEMPLATE
from nvptxgen.probe.code import Code
from nvptxgen.ptx.machine import FloatUnit
from nvptxgen.ptx.opcode import SCOPES, Opcode
from nvptxgen.render import render_part

_WORD = ValueType("unsigned", Element.UNSIGNED, 4)
_ON_MEMORY = ("atom", "red", "ld", "st", "fence", "membar")
_ACQUIRING, _RELEASING = ("acquire", "acq_rel", "sc"), ("release", "acq_rel", "sc")
# Only the blocks of one cluster can reach an address in shared memory.
_WIDEST_IN_SHARED_MEMORY = "cluster"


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
    scope = SCOPES[SYNC_SCOPES.index(case.scope)]
    if case.space.name == "shared":
        scope = min(scope, _WIDEST_IN_SHARED_MEMORY, key=SCOPES.index)
    if _is_ordered(case, opcodes, scope):
        return None
    cause = Cause.NARROWER_SCOPE if _is_ordered(case, opcodes, SCOPES[0]) else Cause.WEAKER_ORDER
    actual = "; ".join(map(str, opcodes)) or "no instruction"
    return Fault(cause, str(case), actual, listed(own), str(opcodes[-1]) if opcodes else "ret")


def _is_ordered(case: AtomicCase, opcodes: Sequence[Opcode], scope: str) -> bool:
    """Whether the executed accesses and fences provide the case's memory order at `scope`."""

    def gives(some: Sequence[Opcode], orders: Sequence[str]) -> bool:
        strengths = map(_strength, some)
        return any(
            s.order in orders and SCOPES.index(s.scope) >= SCOPES.index(scope) for s in strengths
        )

    def fences(some: Sequence[Opcode]) -> list[Opcode]:
        return [each for each in some if sort_of(each) is Sort.FENCE]

    instruction, wanted = case.operation.instruction, GUARANTEES[case.order]
    before = after = fences(opcodes)
    access: list[Opcode] = []
    if instruction != "fence":
        # A compare-and-swap loop starts with a plain load, so the last access is the atomic one.
        places = [index for index, each in enumerate(opcodes) if sort_of(each) is not Sort.FENCE]
        last = max(places, default=0)
        before, access, after = (
            fences(opcodes[:last]),
            [*opcodes[last : last + 1]],
            fences(opcodes[last + 1 :]),
        )
        if not gives(access, ("relaxed", *_ACQUIRING, *_RELEASING)):
            return False
    acquires = (
        "acquire" not in wanted or instruction == "store" or gives(access + after, _ACQUIRING)
    )
    releases = (
        "release" not in wanted or instruction == "load" or gives(before + access, _RELEASING)
    )
    return acquires and releases and (case.order != "seq_cst" or gives(before, ("sc",)))


def _strength(opcode: Opcode) -> Strength:
    """An opcode's order and scope, where a volatile access counts as relaxed at system scope."""
    return (
        Strength("relaxed", SCOPES[-1]) if "volatile" in opcode.modifiers else Strength.of(opcode)
    )
