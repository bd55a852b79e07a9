"""The table of the ISA: what each mnemonic, modifier and special register does.

The table is `spec/ptx/instructions.yaml`. The loader checks entries against it, `draft` writes
entries from it, and the interpreter looks up in it whether an instruction reads or writes memory.

This module reads the effects, which every command needs. `ptx/signatures.py` reads the operands,
which only an overlay's entries need. Both modules assume that the file is valid:
`loader/isa_table.py` validates any table but the packaged one first.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from importlib import resources
from itertools import accumulate
from typing import Any, NamedTuple

import yaml

from nvptxgen.ptx.opcode import Opcode

PATH = "ptx/instructions.yaml"
"""The path of the table within a spec folder."""
NONE = "none"
READS, WRITES, ELSEWHERE = MEMORY_WORDS = ("reads", "writes", "elsewhere")

Row = Mapping[str, Any]


class Behaviour(NamedTuple):
    """An opcode's effects according to the table, including those that its modifiers add."""

    effects: frozenset[str]
    memory: frozenset[str]
    """`reads` and `writes`, plus `elsewhere` if memory beyond its addresses is used or ordered."""
    is_known: bool
    """Whether a row gives the opcode's effects; if not, `effects` has only the modifiers'."""


class SpecialRegister(NamedTuple):
    type: str
    effects: frozenset[str]
    values: str
    """The values that a launch can give it, as in `0..31`, if the table says."""
    is_within_launch_bounds: bool


def words_of(value: str | list[str] | None) -> frozenset[str]:
    """A value of the table that is one word, a list of words, or `none`."""
    return frozenset([value] if isinstance(value, str) else value or ()) - {NONE}


@cache
def stems(opcode: Opcode) -> frozenset[str]:
    """The words by which the table can refer to an opcode: `a::b::c` is also `a::b` and `a`."""
    parts = (word.split("::") for word in opcode.words[1:])
    return frozenset(stem for each in parts for stem in accumulate(each, "{}::{}".format))


class Isa:
    def __init__(self, read: Callable[[], Mapping[Any, Any]]) -> None:
        """`read` returns the file's contents, and is called lazily: most commands never need it."""
        self._read = read
        # These lookups are repeated many times for a few opcodes and register names.
        self.rows = cache(self._rows)
        self.behaviour = cache(self._behaviour)
        self.register = cache(self._register)

    @cached_property
    def table(self) -> Mapping[Any, Any]:
        return self._read()

    @cached_property
    def _by_mnemonic(self) -> dict[str, list[tuple[frozenset[str], Row]]]:
        found: dict[str, list[tuple[frozenset[str], Row]]] = {}
        for key, row in self.table["instructions"].items():
            for mnemonic, *words in (pattern.split(".") for pattern in key.split()):
                found.setdefault(mnemonic, []).append((frozenset(words), row))
        return found

    @cached_property
    def _modifiers(self) -> dict[str, Row]:
        return {word: row for key, row in self.table["modifiers"].items() for word in key.split()}

    @property
    def mnemonics(self) -> list[str]:
        return sorted(self._by_mnemonic)

    def _rows(self, opcode: Opcode) -> tuple[Row, ...]:
        """The rows that match an opcode, those with most words first, and ties in file order."""
        rows = self._by_mnemonic.get(opcode.mnemonic, ())
        matching = [(words, row) for words, row in rows if words <= stems(opcode)]
        return tuple(row for _, row in sorted(matching, key=lambda each: -len(each[0])))

    def fact(self, opcode: Opcode, key: str) -> Any:
        """The value of a key in the first matching row that has it, or None."""
        return next((row[key] for row in self.rows(opcode) if key in row), None)

    def _modifier_rows(self, opcode: Opcode) -> Iterator[Row]:
        for word in (*opcode.modifiers, opcode.order):
            row = self._modifiers.get(word or "")
            if row and not words_of(row.get("unless")) & stems(opcode):
                yield row

    def depends_on_sign(self, opcode: Opcode) -> bool:
        """Whether the same bits may give another result with `.s32` than with `.u32`."""
        rows = (*self.rows(opcode), *self._modifier_rows(opcode))
        return any(row.get("by-sign") == "yes" for row in rows)

    def _behaviour(self, opcode: Opcode) -> Behaviour:
        stated = self.fact(opcode, "effects")
        effects, memory = words_of(stated), words_of(self.fact(opcode, "memory"))
        # A call with a side effect is always made, so `volatile` would add nothing.
        implied = {"volatile"} if "side-effect" in effects else set()
        for row in self._modifier_rows(opcode):
            effects |= words_of(row.get("effects")) - implied
            memory |= words_of(row.get("memory"))
        return Behaviour(effects, memory, is_known=stated is not None)

    def _register(self, name: str) -> SpecialRegister | None:
        for pattern, row in self.table["registers"].items():
            if re.fullmatch(pattern, name):
                effects, is_bounded = (
                    words_of(row.get("effects")),
                    row.get("within-launch-bounds") == "yes",
                )
                return SpecialRegister(row["type"], effects, row.get("values", ""), is_bounded)
        return None


@cache
def packaged_isa() -> Isa:
    path = resources.files("nvptxgen.spec").joinpath(PATH)
    return Isa(lambda: yaml.load(path.read_bytes(), yaml.CBaseLoader))
