"""An instruction: an opcode, its operands, and what it does to registers and memory."""

import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Flag, auto
from functools import cached_property, reduce
from operator import or_
from typing import assert_never

from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.isa import READS, WRITES, packaged_isa, words_of
from nvptxgen.ptx.opcode import Opcode, is_integer_type, type_bits

SINK = "_"


@dataclass(frozen=True, slots=True)
class Name:
    """A register, a variable, a label or a function."""

    text: str
    is_negated: bool = False
    """Whether it is a predicate that is written `!p`."""

    offset: int = 0
    """A constant that is added to the name's value, as in `table+4`."""

    def __str__(self) -> str:
        text = f"{self.text}+{self.offset}" if self.offset else self.text
        return f"!{text}" if self.is_negated else text


@dataclass(frozen=True, slots=True)
class Number:
    value: int
    """The integer, or the bits of a float."""
    float_bits: int = 0
    """32 for `0f…`, 64 for `0d…`, and 0 for an integer."""

    def as_float(self, bits: int) -> int:
        """The literal's bits as a float of 32 or 64 bits, or its unchanged value if an integer."""
        if self.float_bits in (0, bits):
            return self.value
        written, wanted = ("<f", "<d") if self.float_bits == 32 else ("<d", "<f")
        (value,) = struct.unpack(written, self.value.to_bytes(self.float_bits // 8, "little"))
        return int.from_bytes(struct.pack(wanted, value), "little")

    def __str__(self) -> str:
        if not self.float_bits:
            return str(self.value)
        return f"0f{self.value:08X}" if self.float_bits == 32 else f"0d{self.value:016X}"


@dataclass(frozen=True, slots=True)
class Group:
    """A vector `{a, b}`, the arguments `(a, b)` of a call, or the two results `d|p`."""

    opener: str
    items: tuple["Operand", ...]

    def __str__(self) -> str:
        if self.opener == "|":
            return "|".join(map(str, self.items))
        closer = "}" if self.opener == "{" else ")"
        return f"{self.opener}{', '.join(map(str, self.items))}{closer}"


@dataclass(frozen=True, slots=True)
class Address:
    base: Name | Number
    offset: int = 0
    rest: tuple["Operand", ...] = ()
    """The sampler and the coordinates that follow a handle."""

    def __str__(self) -> str:
        place = f"{self.base}+{self.offset}" if self.offset else str(self.base)
        return f"[{', '.join([place, *map(str, self.rest)])}]"


Operand = Name | Number | Group | Address


class Access(Flag):
    NONE = 0
    READS = auto()
    WRITES = auto()
    BOTH = READS | WRITES


_ACCESSES = {READS: Access.READS, WRITES: Access.WRITES}
_WITHOUT_RESULT = (
    *("bar", "barrier", "bra", "brx", "call", "cp", "nanosleep", "pmevent", "setmaxnreg"),
    *("stackrestore", "tcgen05.dealloc", "wgmma.wait_group", "fabric"),
)
_WAITS = ("mbarrier.test_wait", "mbarrier.try_wait")
# These opcodes may have several results: all the operands before the address.
_RESULTS_BEFORE_ADDRESS = ("tcgen05.ld", *_WAITS)
# These mnemonics accept an 8-bit integer in a register of any width.
_WIDENING = ("ld", "ldu", "st", "cvt", "suld", "sust")
_ON_POINTER_VALUES = ("mov", "cvta", "isspacep", "mapa", "getctarank")


def access_of(words: Iterable[str]) -> Access:
    """The `Access` that a `memory` value in the table of the ISA stands for."""
    return reduce(or_, (_ACCESSES.get(word, Access.NONE) for word in words), Access.NONE)


def has_result(opcode: Opcode) -> bool:
    """Whether the opcode's first operand is a destination, provided that it is not an address."""
    return "red" in opcode.modifiers or not opcode.starts_with(*_WITHOUT_RESULT)


def takes_addresses(opcode: Opcode) -> bool:
    """Whether the opcode's pointer operands are written in brackets, not as plain values."""
    return not opcode.starts_with(*_ON_POINTER_VALUES, "tcgen05.dealloc")


def leaves(operand: Operand) -> Iterator[Name | Number | Address]:
    """The operand with its groups flattened.

    An address is followed by the other operands in its brackets.
    """
    if isinstance(operand, Group):
        for item in operand.items:
            yield from leaves(item)
        return
    yield operand
    if isinstance(operand, Address):
        for item in operand.rest:
            yield from leaves(item)


def substituted(operand: Operand, replacement: Callable[[Name], Operand]) -> Operand:
    match operand:
        case Name(offset=0):
            return replacement(operand)
        case Name():
            if not isinstance(new := replacement(replace(operand, offset=0)), Name):
                raise PtxError(f"{new} cannot take the offset of {operand}")
            return replace(new, offset=new.offset + operand.offset)
        case Number():
            return operand
        case Group(opener, items):
            members: list[Operand] = []
            for item in (substituted(each, replacement) for each in items):
                # PTX has no vector of vectors.
                if isinstance(item, Group) and item.opener == opener:
                    members += item.items
                else:
                    members.append(item)
            return Group(opener, tuple(members))
        case Address(base, offset, rest):
            new = substituted(base, replacement)
            rest = tuple(substituted(item, replacement) for item in rest)
            return Address(new if isinstance(new, Name | Number) else base, offset, rest)
    assert_never(operand)


@dataclass(frozen=True)
class Instruction:
    opcode: Opcode
    operands: tuple[Operand, ...] = ()
    guard: Name | None = None

    def __str__(self) -> str:
        text = f"{self.opcode} {', '.join(map(str, self.operands))}".rstrip()
        return f"@{self.guard} {text}" if self.guard else text

    @cached_property
    def _result_count(self) -> int:
        if not self.operands or isinstance(self.operands[0], Address | Number):
            return 0
        if self.opcode.starts_with(*_RESULTS_BEFORE_ADDRESS):
            places = (n for n, each in enumerate(self.operands) if isinstance(each, Address))
            return next(places, 1)
        return int(has_result(self.opcode))

    @cached_property
    def takes_byte_registers(self) -> bool:
        """Whether an operand of 8 bits must be in a `.b8` register, rather than in a wider one."""
        opcode = self.opcode
        if opcode.mnemonic == "mov":
            vectors = (each for each in self.operands if isinstance(each, Group))
            return any(8 * len(vector.items) == opcode.bits for vector in vectors)
        widens = opcode.mnemonic in _WIDENING and "async" not in opcode.modifiers
        bytes_ = (name for name in opcode.types if type_bits(name) == 8)
        # The only 8-bit operand of an mbarrier wait is the barrier's report.
        return opcode.starts_with(*_WAITS) or any(
            not (widens and is_integer_type(name)) for name in bytes_
        )

    @cached_property
    def results(self) -> tuple[Name, ...]:
        """The registers that the instruction writes."""
        written = (leaf for each in self.operands[: self._result_count] for leaf in leaves(each))
        return tuple(leaf for leaf in written if isinstance(leaf, Name))

    @cached_property
    def sources(self) -> tuple[Name | Number | Address, ...]:
        """The operands that the instruction reads, in order, without ignored padding."""
        accumulates = self.opcode.starts_with("wgmma.mma_async")
        operands = self.operands[0 if accumulates else self._result_count :]
        if self.opcode.mnemonic in ("tex", "tld4", "suld", "sust", "sured"):
            operands = tuple(_unpadded(self.opcode, operand) for operand in operands)
        return tuple(leaf for operand in operands for leaf in leaves(operand))

    @cached_property
    def names(self) -> frozenset[str]:
        found = (leaf for operand in self.operands for leaf in leaves(operand))
        bases = (leaf.base if isinstance(leaf, Address) else leaf for leaf in found)
        return frozenset(base.text for base in bases if isinstance(base, Name))

    @cached_property
    def memory(self) -> Access:
        """Whether the instruction reads or writes memory.

        If the table of the ISA does not say, an instruction with an address may do both.
        """
        if words := packaged_isa().fact(self.opcode, "memory"):
            return access_of(words_of(words))
        has_address = any(isinstance(operand, Address) for operand in self.operands)
        return Access.BOTH if has_address else Access.NONE

    def substituted(self, replacement: Callable[[Name], Operand]) -> "Instruction":
        guard = self.guard and replacement(self.guard)
        operands = tuple(substituted(operand, replacement) for operand in self.operands)
        return Instruction(self.opcode, operands, guard if isinstance(guard, Name) else self.guard)

    def renamed(self, new_name: Callable[[str], str]) -> "Instruction":
        return self.substituted(lambda name: Name(new_name(name.text), name.is_negated))


def _unpadded(opcode: Opcode, operand: Operand) -> Operand:
    """An operand without its padding: three coordinates are written as a vector of four."""

    def three(vector: Operand) -> Operand:
        return Group("{", vector.items[:3]) if isinstance(vector, Group) else vector

    geometry = set(opcode.modifiers)
    if isinstance(operand, Address) and geometry & {"3d", "a2d", "cube", "2dms"}:
        return Address(operand.base, operand.offset, tuple(map(three, operand.rest)))
    if "grad" in geometry and geometry & {"3d", "cube", "acube"}:
        return three(operand)
    return operand
