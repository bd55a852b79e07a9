"""The operands that the table of the ISA gives to an opcode.

A row writes its operands as PTX does, such as `d, [a], cache_policy`, and a description says what
each name stands for:

    [optional] [out|inout|constant] [vector|COUNTS x] TYPE [in VALUES] [if WORDS] [alias NAMES]

A signature is one list of operands for one opcode, in which each `if` has been decided and each
`optional` operand is either there or not.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.instruction import SINK, Address, Group, Name, Operand
from nvptxgen.ptx.isa import NONE, Isa, stems
from nvptxgen.ptx.opcode import Opcode, type_bits
from nvptxgen.ptx.parser import parse_instruction

POINTER = "pointer"
_NUMBERS = r"-?[0-9]+(?:\.\.[0-9]+(?: step [1-9][0-9]*)?|(?:\|-?[0-9]+)*)"
_DESCRIPTION = re.compile(
    r"(?P<optional>optional )?(?:(?P<role>out|inout|constant) )?"
    rf"(?:(?P<vector>vector )|(?P<counts>{_NUMBERS}) x )?"
    r"(?P<type>(?:const )?(?:(?:generic|global|shared|tensor) )?pointer|(?:packed )?"
    r"(?:first|second|last|wide|pred|[subf](?:8|16|32|64|128)))"
    rf"(?: in (?P<values>{_NUMBERS}))?(?: if (?P<words>[\w:|]+))?(?: alias (?P<aliases>[\w|]+))?"
)
_PLACES = {"first": 0, "second": 1, "last": -1, "wide": -1}


class IsaOperand(NamedTuple):
    name: str
    type: str
    """A PTX type, a pointer, or which of the opcode's types to use (see `type_in`)."""
    role: str = ""
    """`out`, `inout`, `constant`, or nothing for a source that may be in a register."""
    counts: Sequence[int] = ()
    """The possible numbers of registers, if the operand is a list in braces."""
    is_vector: bool = False
    """Whether the operand has as many registers as the opcode's `.v2`, `.v4` or `.v8` says."""
    values: Sequence[int] | None = None
    """The legal values of a constant operand, if the ISA limits them."""
    is_optional: bool = False
    needs: frozenset[str] = frozenset()
    """If not empty, the operand is present only when the opcode has one of these words."""
    aliases: tuple[str, ...] = ()

    @property
    def is_pointer(self) -> bool:
        return self.type.endswith(POINTER)

    @property
    def has_a_sign(self) -> bool:
        """Whether signedness matters, unlike for a count or a mask of a fixed unsigned type."""
        return self.type in _PLACES or bool(re.fullmatch(r"s[0-9]+", self.type))

    def is_named(self, name: str) -> bool:
        """Whether `name` is this operand's name or an alias, ignoring case and underscores."""
        names = {_plain(each) for each in (self.name, *self.aliases)}
        return _plain(name) in names

    def type_in(self, opcode: Opcode) -> str | None:
        """The operand's PTX type in an opcode; None for a pointer or if the opcode lacks it."""
        packed, _, word = self.type.rpartition(" ")
        if self.is_pointer or (word in _PLACES and len(opcode.types) <= max(_PLACES[word], 0)):
            return None
        found = opcode.types[_PLACES[word]] if word in _PLACES else word
        if word == "wide":
            return f"{found[0]}{2 * type_bits(found)}"
        return "b32" if packed and found not in ("f32", "f64", "s32") else found


class Signature(NamedTuple):
    syntax: tuple[Operand, ...]
    """The operands as PTX writes them, each by its name."""
    operands: tuple[IsaOperand, ...]
    """What each of those names stands for, in order."""

    @property
    def sources(self) -> tuple[IsaOperand, ...]:
        return tuple(each for each in self.operands if each.role != "out")

    def __str__(self) -> str:
        return ", ".join(map(str, self.syntax))


def _plain(name: str) -> str:
    return name.lower().replace("_", "")


def numbers(text: str) -> Sequence[int]:
    """The numbers that `4|8|16`, `0..15` or `24..256 step 8` stands for."""
    if span := re.fullmatch(r"(.+)\.\.([0-9]+)(?: step (.+))?", text):
        return range(int(span[1]), int(span[2]) + 1, int(span[3] or 1))
    return tuple(map(int, text.split("|")))


@cache
def described(name: str, description: str) -> IsaOperand:
    if not (match := _DESCRIPTION.fullmatch(description)):
        raise PtxError(f"cannot read the description of the operand {name!r}")
    return IsaOperand(
        name,
        match["type"],
        match["role"] or "",
        numbers(match["counts"]) if match["counts"] else (),
        bool(match["vector"]),
        numbers(match["values"]) if match["values"] else None,
        bool(match["optional"]),
        frozenset(match["words"].split("|") if match["words"] else ()),
        tuple(match["aliases"].split("|") if match["aliases"] else ()),
    )


def slots(operands: Sequence[Operand]) -> Iterator[Operand]:
    """The operands, with `d|p` and address brackets flattened, but lists in braces kept whole."""
    for operand in operands:
        if isinstance(operand, Address):
            yield operand.base
            yield from slots(operand.rest)
        elif isinstance(operand, Group) and operand.opener == "|":
            yield from operand.items
        else:
            yield operand


def _without(operands: Sequence[Operand], names: set[str]) -> Iterator[Operand]:
    for operand in operands:
        if isinstance(operand, Address):
            if str(operand.base) not in names:
                yield Address(operand.base, 0, tuple(_without(operand.rest, names)))
        elif isinstance(operand, Group):
            kept = tuple(_without(operand.items, names))
            yield from [Group(operand.opener, kept)] if len(kept) > 1 else kept
        elif str(operand) not in names:
            yield operand


def read_syntax(text: str, descriptions: Mapping[str, str]) -> Signature:
    """Parses a row's operand list, keeping every conditional and optional operand."""
    syntax = () if text == NONE else parse_instruction(f"opcode {text}").operands
    names = [str(each) for each in slots(syntax) if each != Name(SINK)]
    for name in names:
        if name not in descriptions:
            raise PtxError(f"the operand {name!r} has no description in 'where' or 'operands'")
    return Signature(syntax, tuple(described(name, descriptions[name]) for name in names))


@cache
def signatures(isa: Isa, opcode: Opcode) -> tuple[Signature, ...]:
    """The lists of operands that an opcode may have, in the table's order and then by length."""
    texts = isa.fact(opcode, "operands") or []
    descriptions = dict(isa.table["operands"])
    for row in reversed(isa.rows(opcode)):
        descriptions |= row.get("where", {})
    found: dict[str, Signature] = {}
    for text in [texts] if isinstance(texts, str) else texts:
        syntax, operands = read_syntax(text, descriptions)
        absent = {each.name for each in operands if each.needs and not each.needs & stems(opcode)}
        optional = [each.name for each in operands if each.is_optional and each.name not in absent]
        for count in range(len(optional) + 1):
            for present in combinations(optional, count):
                left_out = absent | set(optional) - set(present)
                kept = tuple(each for each in operands if each.name not in left_out)
                signature = Signature(tuple(_without(syntax, left_out)), kept)
                found.setdefault(str(signature), signature)
    return tuple(found.values())
