"""Follows a PTX function's arguments through its registers and its stack, byte by byte.

It reads the statements once, from top to bottom, so it is for code with no loop.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from nvptxgen.pipeline.listing import own_instructions, statements

LITERAL, RESULT, COMPUTED = "#", "=", "?"
_OPERAND = re.compile(r"\{[^}]*\}|\[[^\]]*\]|[^,\s][^,]*")
_WORD = re.compile(r"-?[%$\w.]+")
_NUMBER = re.compile(r"0[fdx]([0-9A-F]+)U?|(-?[0-9]+)U?", re.IGNORECASE)
_WIDTH = re.compile(r"\.[a-z]+([0-9]+)(x2)?\b")


class Byte(NamedTuple):
    root: str
    """`2` is parameter 2, `*2` what that points to, and `@2` its address; or a sign above."""
    offset: int = 0
    """Of a literal, its value. Of a result, which of the instruction's registers it is."""
    moved: int = 0
    """What has been added to the pointer that it is part of."""

    @property
    def parameter(self) -> int | None:
        return int(digits) if (digits := self.root.lstrip("*")).isdecimal() else None


Value = tuple[Byte, ...]
"""Empty for a register that nothing has written."""


class Store(NamedTuple):
    place: Byte
    value: Value
    statement: str


class Flow(NamedTuple):
    operands: list[list[Value]]
    """For each time that the instruction stands, each of its registers and literals."""
    stores: list[Store]
    """Those through a pointer argument, in order."""


class _Statement(NamedTuple):
    mnemonic: str
    size: int
    operands: tuple[tuple[str, ...], ...]


@lru_cache(maxsize=16384)
def _parsed(statement: str) -> _Statement:
    opcode, _, rest = re.sub(r"^@\S+ ", "", statement).partition(" ")
    widths = [int(bits) // (4 if pair else 8) for bits, pair in _WIDTH.findall(opcode)]
    size = (widths[0 if opcode.startswith("cvt.") else -1] if widths else 0) or 1
    operands = tuple(tuple(_WORD.findall(operand)) for operand in _OPERAND.findall(rest))
    return _Statement(opcode.partition(".")[0], size, operands)


@lru_cache(maxsize=16384)
def _constant(word: str) -> Value:
    if number := _NUMBER.fullmatch(word):
        value = int(number[1], 16) if number[1] else int(number[2])
        return tuple(Byte(LITERAL, value >> shift & 255) for shift in range(0, 64, 8))
    return () if word[0] == "%" else (Byte(f"@{word.rpartition('_param_')[2]}"),)


def literal(value: Value) -> int | None:
    if value and all(byte.root == LITERAL for byte in value):
        return sum(byte.offset << 8 * index for index, byte in enumerate(value))
    return None


def _sized(value: Value, size: int) -> Value:
    if len(value) < size and literal(value) is not None:
        return (Byte(COMPUTED),) * size
    return (value * size)[:size]


class _Machine:
    def __init__(self) -> None:
        self.registers: dict[str, Value] = {}
        self.memory: dict[tuple[str, int], Byte] = {}
        self.stores: list[Store] = []

    def read(self, word: str) -> Value:
        return self.registers.get(word) or _constant(word)

    def _place(self, address: Sequence[str]) -> tuple[str, int]:
        pointer = (*self.read(address[0]), Byte(COMPUTED))[0]
        root = pointer.root[1:] if pointer.root[0] == "@" else f"*{pointer.root}"
        return root, pointer.moved + sum(int(word) for word in address[1:] if word[0] != "%")

    def _spread(self, words: Iterable[str], value: Value, size: int) -> None:
        for index, word in enumerate(words):
            self.registers[word] = value[index * size : (index + 1) * size]

    def step(self, text: str) -> None:
        mnemonic, size, operands = _parsed(text)
        if len(operands) < 2 or not all(operands):
            return
        first, second = operands[:2]
        if mnemonic == "ld":
            root, start = self._place(second)
            offsets = range(start, start + size * len(first))
            loaded = (self.memory.get((root, at)) or Byte(root, at) for at in offsets)
            self._spread(first, tuple(loaded), size)
        elif mnemonic == "st":
            root, start = self._place(first)
            for index, word in enumerate(second):
                value, at = _sized(self.read(word), size), start + index * size
                self.memory.update(((root, at + i), byte) for i, byte in enumerate(value))
                if root[0] == "*":
                    self.stores.append(Store(Byte(root, at), value, text))
        elif mnemonic in ("mov", "cvta"):
            parts = (_sized(self.read(word), size // len(second)) for word in second)
            self._spread(first, sum(parts, ()), size // len(first))
        else:
            sources = [self.read(word) for operand in operands[1:] for word in operand]
            self.registers.update(dict.fromkeys(first, _computed(mnemonic, size, sources)))


def _computed(mnemonic: str, size: int, sources: Sequence[Value]) -> Value:
    value = tuple(byte for source in sources for byte in source if byte.root != LITERAL)
    amount = literal(sources[-1])
    if amount and mnemonic in ("add", "or"):
        value = tuple(byte._replace(moved=byte.moved + amount) for byte in value)
    elif amount and mnemonic == "shr":
        value = value[amount // 8 :] or value
    return (value[:size] if mnemonic == "cvt" else value) or (Byte(COMPUTED),)


@lru_cache(maxsize=4096)
def flow(ptx: str, opcode: str = "") -> Flow:
    machine, found = _Machine(), []
    watched = own_instructions(opcode, ptx) if opcode else []
    for text in statements(ptx):
        if text not in watched:
            machine.step(text)
            continue
        words = [word for operand in _parsed(text).operands for word in operand]
        values = list(map(machine.read, words))
        for index, word in enumerate(words):
            if not values[index]:
                values[index] = machine.registers[word] = (Byte(RESULT, index),)
        found.append(values)
    return Flow(found, machine.stores)
