"""The registers and variables of one call of a function, and how operands read them."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.instruction import SINK, Address, Name, Number, Operand
from nvptxgen.ptx.lanes import ALL_LANES, Lanes, blend, noise, ones, seed_of, truncated, uniform
from nvptxgen.ptx.memory import Memory
from nvptxgen.ptx.module import Function
from nvptxgen.ptx.opcode import Opcode
from nvptxgen.ptx.special_registers import special_register_bits, special_register_value


class Symbol(NamedTuple):
    space: str
    address: int
    """Its address within that space."""
    size: int


class Frame:
    def __init__(
        self, function: Function, symbols: Mapping[str, Symbol], memory: Memory, reads: Counter[str]
    ) -> None:
        self.function = function
        self.symbols = symbols
        self.registers: dict[str, Lanes] = {}
        self._memory = memory
        self._reads = reads
        """How often the warp has read each special register."""

    def read(self, operand: Operand, opcode: Opcode) -> Lanes:
        if isinstance(operand, Name):
            values = self.registers.get(operand.text) or self._unwritten(operand.text)
            if operand.offset:
                mask = ones(self.function.width(operand.text) or self._memory.address_bits)
                return tuple([(value + operand.offset) & mask for value in values])
            return tuple([value ^ 1 for value in values]) if operand.is_negated else values
        if isinstance(operand, Number):
            return uniform(_literal(operand, opcode))
        if isinstance(operand, Address):
            return self.address(operand, opcode)
        raise PtxError(f"{opcode} cannot take {operand} for one value")

    def _unwritten(self, name: str) -> Lanes:
        if symbol := self.symbols.get(name):
            return uniform(symbol.address)
        if special_register_bits(name):
            self._reads[name] += 1
            return special_register_value(name, self._reads[name] - 1)
        if width := self.function.width(name):
            return noise(seed_of(name), width)
        raise PtxError(f"{name} is not declared")

    def address(self, operand: Address, opcode: Opcode) -> Lanes:
        """The address that an operand names.

        The result is a generic address, unless the opcode names several state spaces.
        """
        space = opcode.spaces[0] if len(opcode.spaces) == 1 else ""
        base = operand.base
        if isinstance(base, Name) and (symbol := self.symbols.get(base.text)):
            window = self._memory.window(space if opcode.spaces else symbol.space)
            return uniform(window + symbol.address + operand.offset)
        bases, offset = self.read(base, opcode), operand.offset + self._memory.window(space)
        mask = ones(self._memory.address_bits)
        return tuple([(each + offset) & mask for each in bases]) if offset else bases

    def write(self, register: Operand, values: Lanes, lanes: int, bits: int) -> None:
        """Sets a register in some lanes.

        A negative value is sign-extended to the register's width. `bits` is the width to use if the
        register is not declared.
        """
        if not isinstance(register, Name) or register.offset:
            raise PtxError(f"{register} is not a register")
        if (name := register.text) != SINK:
            width = self.function.width(name) or bits
            values = truncated(values, width)
            if lanes != ALL_LANES:
                values = blend(
                    lanes, values, self.registers.get(name) or noise(seed_of(name), width)
                )
            self.registers[name] = values


def _literal(number: Number, opcode: Opcode) -> int:
    """The bits of a literal operand.

    A float is converted to the opcode's precision, and a negative integer wraps to the operand's
    width.
    """
    last_type = opcode.types[-1] if opcode.types else None
    if number.float_bits and last_type in ("f32", "f64"):
        return number.as_float(opcode.bits)
    if number.value >= 0:
        return number.value
    return number.value & ones(max(opcode.bits, 32) * (2 if "wide" in opcode.modifiers else 1))
