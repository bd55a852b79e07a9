"""How a builtin's arguments become the operands of one IR operation, and its results come back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from nvptxgen.model.constants import Immediate
from nvptxgen.model.ctype import CXX_KEYWORDS, CType
from nvptxgen.model.forms import Form, InlineAsm, IntrinsicCall
from nvptxgen.model.fragment import Fragment

RETURNS = "returns"
_NARROWEST_REGISTER = 2


class Memory(NamedTuple):
    """The values that a pointer argument leads to, each an operand or a result of its own."""

    length: int
    type: CType
    """The type of each value in IR, which may differ from its type in C."""
    alignment: int
    is_array: bool = True
    """False for a single value, which PTX does not write as a vector."""


@dataclass(frozen=True, slots=True)
class Param:
    name: str
    type: CType
    fragment: Fragment | None = None
    immediate: Immediate | None = None
    literal: str | None = None
    """For an argument that must be a string literal, one that is legal."""
    memory: Memory | None = None
    is_output: bool = False
    is_updated: bool = False
    """Whether the argument is an output whose value before the call is also an operand."""

    @property
    def is_input(self) -> bool:
        return self.is_updated or not self.is_output

    @property
    def c_name(self) -> str:
        return f"{self.name}_" if self.name in CXX_KEYWORDS else self.name


class Operand(NamedTuple):
    """An operand or a result of the IR operation.

    With no `param`, it is a literal `number` or the value that the builtin returns.
    """

    param: Param | None
    type: CType
    """The operand's type in IR."""
    number: int | None = None
    """A literal value. If `param` is set too, this is the alignment of the parameter's pointee."""


class Register(NamedTuple):
    """One IR value. An `Operand` that is a fragment or an array in memory has several."""

    name: str
    operand: Operand
    element: int = 0

    @property
    def type(self) -> CType:
        return self.operand.type

    @property
    def param(self) -> Param | None:
        return self.operand.param

    @property
    def is_constant(self) -> bool:
        return self.operand.number is not None or bool(self.param and self.param.immediate)


@dataclass(frozen=True)
class Lowering:
    form: Form
    operands: tuple[Operand, ...]
    results: tuple[Operand, ...]

    @cached_property
    def inputs(self) -> tuple[Register, ...]:
        return _flattened(self.operands)

    @cached_property
    def outputs(self) -> tuple[Register, ...]:
        return _flattened(self.results)

    @cached_property
    def sign_extended_arguments(self) -> list[Param]:
        """The signed arguments that are narrower than their operands, and so need a sext.

        In `asm`, that includes every non-constant signed byte, which goes in a 16-bit register.
        """
        found = []
        for param, ctype, number in self.operands:
            if param and number is None:
                own = param.type.pointee if param.memory else param.type
                is_in_a_register = isinstance(self.form, InlineAsm) and not param.immediate
                size = max(ctype.size, _NARROWEST_REGISTER) if is_in_a_register else ctype.size
                if own.is_signed and ctype.is_integer and own.size < size:
                    found.append(param)
        return found

    def sign_extended_results(self, returns: CType) -> list[int]:
        """The indices in `outputs` of the signed results that are narrower than their C types."""
        return [
            index
            for index, (_, (param, ctype, _), _) in enumerate(self.outputs)
            if ctype.is_signed and ctype.size < (param.type.pointee if param else returns).size
        ]

    def result_type(self, *, typed_pointers: bool = False) -> str:
        types = [output.type.ir(typed_pointers=typed_pointers) for output in self.outputs]
        if len(types) > 1:
            return f"{{{', '.join(types)}}}"
        return types[0] if types else "void"


def operand_of(param: Param) -> Operand:
    if param.memory:
        return Operand(param, param.memory.type)
    return Operand(param, param.type.pointee if param.is_output else param.type)


def plain_call(params: Sequence[Param], returns: CType) -> Lowering:
    """The default lowering: an intrinsic call on the input arguments, in order.

    The first result is the returned value. The others are stored through the output arguments.
    """
    passed = (p for p in params if p.is_input and not (p.immediate and p.immediate.selects))
    results = [] if returns.is_void else [Operand(None, returns)]
    results += (operand_of(param) for param in params if param.is_output)
    return Lowering(IntrinsicCall(), tuple(map(operand_of, passed)), tuple(results))


def _flattened(operands: tuple[Operand, ...]) -> tuple[Register, ...]:
    registers = []
    for position, operand in enumerate(operands):
        if operand.number is not None:
            registers.append(Register(f"number{position}", operand))
        elif not (param := operand.param):
            registers.append(Register(RETURNS, operand))
        elif param.memory:
            elements = range(param.memory.length)
            registers += [Register(f"{param.name}{i}", operand, i) for i in elements]
        else:
            registers.append(Register(param.name, operand))
    return tuple(registers)
