"""Builds the PTX that a call must behave like, on registers named after the call's arguments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from nvptxgen.judge.inputs import WORD
from nvptxgen.model.ctype import CType
from nvptxgen.model.entry import Entry
from nvptxgen.model.lowering import Param, Register
from nvptxgen.model.probe import Widths
from nvptxgen.model.signature import ValueType
from nvptxgen.model.variant import RESULT, Variant
from nvptxgen.probe.calls import Call
from nvptxgen.probe.ir_cases import IrCase
from nvptxgen.ptx.instruction import (
    SINK,
    Address,
    Group,
    Instruction,
    Name,
    Number,
    Operand,
    has_result,
    takes_addresses,
)
from nvptxgen.ptx.opcode import Opcode
from nvptxgen.ptx.parser import parse_instruction

# The address spaces of LLVM that `cvta` converts.
PTX_SPACES = {1: "global", 3: "shared", 4: "const", 5: "local", 7: "shared::cluster"}
_HALVED = {"64": "32", "128": "64"}


class Value(NamedTuple):
    """An argument, a result, or one register of a fragment."""

    name: str
    """The value's name in the meaning: `$a`, or `$a$2` for a register of a fragment."""
    type: CType
    size: int
    param: Param | None = None
    element: int = 0

    @property
    def parts(self) -> tuple[str, ...]:
        """The registers that hold the value.

        Only a vector whose elements are a word or wider has several.
        """
        if self.type.is_pointer or self.size < WORD * self.type.lanes or not self.type.lanes:
            return (self.name,)
        return tuple(f"{self.name}${index}" for index in range(self.type.lanes))


@dataclass(frozen=True)
class Operands:
    """The values that go into one call and come out of it, and the PTX that works on them."""

    callee: Call | IrCase
    widths: Widths

    @property
    def entry(self) -> Entry:
        return self.callee.entry

    @property
    def variant(self) -> Variant:
        assert self.callee.variant
        return self.callee.variant

    def size_of(self, ctype: CType) -> int:
        if ctype.is_pointer:
            return self.widths.pointer(ctype.address_space) // 8
        return ctype.size * self.widths.long // 64 if _is_long(ctype) else ctype.size

    def type_of(self, value: Value) -> ValueType:
        pointee_size = self.size_of(value.type.pointee) if value.type.is_pointer else 0
        return ValueType.of(value.type, value.size, pointee_size)

    def _value(self, param: Param | None, ctype: CType, element: int = 0) -> Value:
        name = f"${param.name}" if param else RESULT
        if param and param.memory:
            name += f"${element}"
        return Value(name, ctype, self.size_of(ctype), param, element)

    def _of_register(self, register: Register) -> Value:
        return self._value(register.param, register.type, register.element)

    def _pointees(self, param: Param) -> list[Value]:
        if not param.memory:
            return [self._value(param, param.type.pointee)]
        return [self._value(param, param.memory.type, i) for i in range(param.memory.length)]

    @cached_property
    def parameters(self) -> list[Value]:
        """The probe's own parameters, with a pointer for each fragment or result in memory."""
        if isinstance(self.callee, IrCase):
            return list(map(self._of_register, self.callee.inputs))
        return [Value(f"${p.name}", p.type, self.size_of(p.type), p) for p in self.callee.variables]

    @cached_property
    def loaded(self) -> list[Value]:
        """The operands that the function reads through its parameters."""
        params = self.callee.variables if isinstance(self.callee, Call) else ()
        return [v for p in params if p.memory and p.is_input for v in self._pointees(p)]

    @cached_property
    def results(self) -> list[Value]:
        if isinstance(self.callee, IrCase):
            return list(map(self._of_register, self.callee.results))
        stored = [v for p in self.callee.variables if p.is_output for v in self._pointees(p)]
        returns = self.entry.returns
        return stored if returns.is_void else [self._value(None, returns), *stored]

    @cached_property
    def _operands(self) -> dict[str, Operand]:
        """What each `$name` stands for."""
        registers: dict[str, list[Operand]] = {}
        by_value = [v for v in self.parameters if not self.is_buffer(v)]
        # A register that is updated is both an operand and a result.
        for value in {v.name: v for v in (*by_value, *self.loaded, *self.results)}.values():
            name = f"${value.param.name}" if value.param else RESULT
            registers.setdefault(name, []).extend(map(Name, value.parts))
        operands: dict[str, Operand] = {
            name: found[0] if len(found) == 1 else Group("{", tuple(found))
            for name, found in registers.items()
        }
        for param, constant in zip(self.entry.constants, self.variant.constants, strict=True):
            operands[f"${param.name}"] = Number(constant)
        return operands

    def is_buffer(self, parameter: Value) -> bool:
        """Whether a parameter only points at operands or results, and is not an operand itself."""
        param = parameter.param
        return isinstance(self.callee, Call) and bool(param and (param.memory or param.is_output))

    def meaning(self, own: Instruction | None, *, swapped: bool = False) -> list[Instruction]:
        """The lines of PTX that the call means.

        `own` is the call's instruction, if it has one. With `swapped`, the first two sources change
        places.
        """
        if self.variant.meaning.lines:
            texts = (for_widths(self.entry, t, self.widths) for t in self.variant.meaning.lines)
            lines = list(map(parse_instruction, texts))
        elif (operation := self.variant.operation) and not swapped:
            lines = [*self._conversions(), operation.instruction, *self._widenings()]
        elif own and own.operands:
            lines = [own]
        elif own:
            on_operands = self._on_its_operands(own.opcode, swapped)
            lines = [*self._conversions(), on_operands, *self._widenings()]
        else:
            lines = []
        return [line.substituted(self._operand) for line in lines]

    def _operand(self, name: Name) -> Operand:
        found = self._operands.get(name.text, name)
        return Name(found.text, name.is_negated) if isinstance(found, Name) else found

    def _on_its_operands(self, opcode: Opcode, swapped: bool) -> Instruction:
        meaning = self.variant.meaning
        names = list(meaning.operands)
        if meaning.sources is None:
            names = [v.param.name for v in self.parameters if v.param and not v.param.is_output]
        if swapped:
            names[:2] = reversed(names[:2])
        pointers = {v.name for v in self.parameters if v.type.is_pointer and not self.is_buffer(v)}
        operands: list[Operand] = []
        for name in names:
            if name.isdecimal():
                operands.append(Number(int(name)))
            elif f"${name}" in pointers and takes_addresses(opcode):
                operands.append(Address(Name(f"${name}")))
            else:
                operands.append(Name(f"${name}"))
        if results := tuple(Name(part) for value in self.results for part in value.parts):
            operands.insert(0, Group("{", results))
        elif operands and has_result(opcode) and not isinstance(operands[0], Address):
            operands.insert(0, Name(SINK))
        return Instruction(opcode, tuple(operands))

    def _conversions(self) -> Iterator[Instruction]:
        """The instructions that convert arguments as the lowering's `as` says.

        For an IR test, the only conversion is to add the case's offset to its pointer.
        """
        if isinstance(self.callee, IrCase):
            pointer = next((v.name for v in self.parameters if v.type.is_pointer), None)
            if pointer and self.callee.offset:
                yield parse_instruction(f"add.u64 {pointer}, {pointer}, {self.callee.offset}")
            return
        lowering = self.variant.lowering
        for value in (*self.parameters, *self.loaded):
            if value.param in lowering.sign_extended_arguments and value.type.is_integer:
                sizes = (each.type.size for each in lowering.operands if each.param == value.param)
                yield _sign_extension(value.name, value.size, max(2, *sizes))
        for param, ctype, number in self.variant.lowering.operands:
            if not param or param.memory or param.immediate or number is not None:
                continue
            both = f"${param.name}, ${param.name}"
            before, after = param.type.address_space, ctype.address_space
            if before != after and before in PTX_SPACES:
                yield parse_instruction(f"cvta.{PTX_SPACES[before]}.u64 {both}")
            if before != after and after in PTX_SPACES:
                yield parse_instruction(f"cvta.to.{PTX_SPACES[after]}.u64 {both}")
            if ctype.is_bool and not param.type.is_bool:
                yield parse_instruction(f"setp.ne.b{8 * param.type.size} {both}, 0")
            elif ctype.size < param.type.size:
                yield parse_instruction(f"mov.b{8 * ctype.size} {both}")

    def _widenings(self) -> Iterator[Instruction]:
        """The instructions that widen results as the lowering's `as` says."""
        for param, ctype, _ in self.variant.lowering.results:
            name, held = (
                (f"${param.name}", param.type.pointee) if param else (RESULT, self.entry.returns)
            )
            if ctype.is_bool:
                yield parse_instruction(f"selp.b32 {name}, 1, 0, {name}")
            elif ctype.size < held.size and ctype.is_signed and not (param and param.memory):
                yield _sign_extension(name, ctype.size, held.size)
            elif ctype.size < held.size and not (param and param.memory):
                yield parse_instruction(f"mov.b{8 * ctype.size} {name}, {name}")


def _sign_extension(register: str, size: int, wider: int) -> Instruction:
    return parse_instruction(f"cvt.s{8 * wider}.s{8 * size} {register}, {register}")


def _is_long(ctype: CType) -> bool:
    return ctype.element.code in ("Li", "ULi")


def has_long(entry: Entry) -> bool:
    return any(map(_is_long, entry.prototype.types))


def for_widths(entry: Entry, ptx: str, widths: Widths) -> str:
    """Adapts the spec's PTX, which assumes 64-bit `long` and pointers, to other widths."""
    if widths == Widths():
        return ptx
    if widths.long == 32 and has_long(entry):
        return re.sub(r"(64|128)\b", lambda number: _HALVED[number[0]], ptx)
    pointer = next((param.type for param in entry.params if param.type.is_pointer), None)
    is_address = all(ctype.element.size < 8 for ctype in entry.prototype.types)
    if pointer and is_address and widths.pointer(pointer.address_space) == 32:
        return re.sub(r"\.u64$", ".u32", ptx)
    return ptx
