"""Makes one clang's code for a call the reference that another clang's code is compared with."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from nvptxgen.judge.compiled_reference import CompiledReference
from nvptxgen.judge.inputs import InputKind, inputs_for
from nvptxgen.judge.reference import Floats, LogRule, Tolerance
from nvptxgen.model.ctype import CType
from nvptxgen.model.lowering import Param
from nvptxgen.model.signature import Parameter, Signature, Values, ValueType
from nvptxgen.probe.calls import Call
from nvptxgen.probe.code import Code
from nvptxgen.ptx.collectives import has_member_mask
from nvptxgen.ptx.instruction import Instruction, Number
from nvptxgen.ptx.lanes import WARP_SIZE

# An instruction that the other compiler lacks is a change, even if it gave the same values.
_EXACTLY = Tolerance(LogRule.EQUAL, Floats.UNINTERPRETED)
_ANY_POINTER_MAY_BE_IN = ("global", "shared")


def reference_from(call: Call, old: Code, new: Code) -> CompiledReference:
    """Takes the old compiler's code for a call as the reference for the new compiler's."""
    bodies = [*old.function.body, *new.function.body]
    parameters = tuple(_parameter(param, bodies) for param in call.variables)
    inputs = [inputs_for(each, InputKind.EDGES) for each in _variations(parameters, bodies)]
    signature = Signature(_value_type(call.entry.returns), parameters)
    spaces = (call.variant and call.variant.meaning.points_to) or _ANY_POINTER_MAY_BE_IN
    return CompiledReference(old, new, signature, inputs, _EXACTLY, stated_spaces=spaces)


def _value_type(ctype: CType) -> ValueType:
    return ValueType.of(ctype, ctype.size, ctype.pointee.size)


def _parameter(param: Param, bodies: Sequence[Instruction]) -> Parameter:
    values = None
    if param.type.is_pointer and not any(each.opcode.mnemonic == "atom" for each in bodies):
        # Releases differ in the width of a shared-memory address, so a pointer that is used as one
        # must really point into shared memory.
        is_operand = not (param.memory or param.is_output)
        is_shared = is_operand and any("shared" in each.opcode.spaces for each in bodies)
        values = Values.SHARED if is_shared else Values.GLOBAL
    return Parameter(param.name, _value_type(param.type), values=values, is_output=param.is_output)


def _variations(
    parameters: tuple[Parameter, ...], bodies: Sequence[Instruction]
) -> Iterator[tuple[Parameter, ...]]:
    """The parameters as given, then with each in turn set to values that edge cases would miss.

    Those values are the neighbours of any constant that the code compares with, and member masks.
    """
    yield parameters
    comparisons = (each for each in bodies if each.opcode.mnemonic in ("setp", "min", "max"))
    numbers = {s.value for each in comparisons for s in each.sources if isinstance(s, Number)}
    near = sorted({number + step for number in numbers - {0, 1} for step in (-1, 0, 1)})
    special: list[Values | tuple[int, ...]] = [
        tuple(near[start : start + WARP_SIZE]) for start in range(0, len(near), WARP_SIZE)
    ]
    if any(has_member_mask(each.opcode) for each in bodies):
        special.append(Values.MEMBERS)
    for index, parameter in enumerate(parameters):
        if parameter.type.pointee or parameter.type.size == 1:
            continue
        for values in special:
            yield (*parameters[:index], replace(parameter, values=values), *parameters[index + 1 :])
