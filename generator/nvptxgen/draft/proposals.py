"""The entries that the table of the ISA suggests for an instruction, before ptxas has seen them.

The table leaves some things open, such as which operands an opcode has and how many registers a
fragment fills. So an instruction has several proposals, of which ptxas picks one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, product

from nvptxgen.draft.entries import values_words
from nvptxgen.loader.operation import address_spaces
from nvptxgen.ptx.instruction import SINK, Address, Group, Instruction, Name, Operand
from nvptxgen.ptx.isa import Isa
from nvptxgen.ptx.opcode import Opcode, is_integer_type, type_bits
from nvptxgen.ptx.signatures import IsaOperand, Signature, read_syntax, signatures, slots

_MOST_PROPOSALS = 600
_MOST_GUESSED_SOURCES = 5
_WORD = 32
_WIDTHS = (8, 16, 32, 64, 128)
# The types of PTX that the spec has under the same name.
_OWN_TYPES = ("pred", "f16", "f16x2", "bf16", "bf16x2", "f32", "f64")
_GUESSED_OPERANDS = (
    "the table of the ISA lacks its operands, so these are the first that ptxas took"
)


@dataclass(frozen=True, eq=False)
class Proposal:
    """An entry to try for one instruction, with its values written in the spec language."""

    opcode: Opcode
    operands: str
    """The operands for the entry's `ptx` key, or "" if they are just the arguments in order."""
    returns: str
    args: dict[str, str]
    constants: dict[str, Sequence[int] | None]
    """The values that each constant may have, or None if the table does not say."""
    guesses: tuple[str, ...] = ()
    """A sentence for the user about each thing that was guessed."""
    measured: dict[str, str] = field(default_factory=dict)
    """The settings that were added after ptxas accepted the proposal."""

    @property
    def ptx(self) -> str:
        return f"{self.opcode} {self.operands}".rstrip()

    @property
    def immediates(self) -> dict[str, str]:
        return {name: values_words(values or (0,)) for name, values in self.constants.items()}


def carrier(type_: str) -> str:
    """The spec's type for a PTX type.

    A type that C lacks is held in an unsigned integer.
    """
    if type_ in _OWN_TYPES or (type_[0] == "s" and type_[1:] in ("8", "16", "32", "64")):
        return type_
    return f"u{next((bits for bits in _WIDTHS if bits >= type_bits(type_)), _WORD)}"


def proposals(isa: Isa, wanted: Instruction, more: Sequence[Signature] = ()) -> list[Proposal]:
    """The proposals for an instruction.

    If the instruction has operands, only operand lists of the same shape are proposed.
    """
    if register := next((name for name in sorted(wanted.names) if _is_special(isa, name)), None):
        returns = carrier(wanted.opcode.types[0]) if wanted.opcode.types else "u32"
        return [Proposal(wanted.opcode, f"$result, {register}", returns, {}, {})]
    return _of_signatures(wanted, (*signatures(isa, wanted.opcode), *more))


def _is_special(isa: Isa, name: str) -> bool:
    """Whether a name is a special register, or looks like one that the table lacks."""
    return bool(isa.register(name) or re.fullmatch(r"%(?![a-z]{1,2}[0-9]+$)[\w.]+", name))


def guessed_proposals(wanted: Instruction) -> list[Proposal]:
    """Fallback proposals, for when ptxas accepts none from the table of the ISA.

    They combine an optional result, an optional address and a few source operands.
    """
    if any(name.startswith("%") for name in wanted.names) and wanted.opcode.mnemonic == "mov":
        return []
    found = _of_signatures(wanted, list(_common_signatures(wanted.opcode)))
    return [replace(each, guesses=(_GUESSED_OPERANDS,)) for each in found]


def _common_signatures(opcode: Opcode) -> Iterator[Signature]:
    first, last = ("first", "last") if opcode.types else ("u32", "u32")
    descriptions = {"d": f"out vector {first}", "p": "out pred", "addr": "pointer"}
    for count, result, address in product(
        range(_MOST_GUESSED_SOURCES), (["d"], [], ["p"]), ([], ["[addr]"])
    ):
        names = ["a", "b", "c", "e"][:count]
        for type_ in (f"vector {last}", "u32"):
            text = ", ".join([*result, *address, *names]) or "none"
            yield read_syntax(text, descriptions | dict.fromkeys(names, type_))


def _of_signatures(wanted: Instruction, known: Sequence[Signature]) -> list[Proposal]:
    if wanted.operands:
        known = list(filter(None, (_in_the_shape_of(wanted, each) for each in known)))
    found = (each for signature in known for each in _of_signature(wanted.opcode, signature))
    return list(islice(found, _MOST_PROPOSALS))


def _outline(operand: Operand) -> tuple[str, int]:
    if isinstance(operand, Address):
        return "[", len(operand.rest)
    if isinstance(operand, Group) and operand.opener == "|":
        return "|", len(operand.items)
    return "", 0


def _in_the_shape_of(wanted: Instruction, signature: Signature) -> Signature | None:
    """The signature, with the instruction's register counts, or None if the two do not match."""
    if list(map(_outline, wanted.operands)) != list(map(_outline, signature.syntax)):
        return None
    pairs = zip(slots(wanted.operands), slots(signature.syntax), strict=True)
    given = (operand for operand, name in pairs if name != Name(SINK))
    fitted = []
    for operand, described in zip(given, signature.operands, strict=True):
        count = len(operand.items) if isinstance(operand, Group) else 1
        if count not in (described.counts or [wanted.opcode.vector if described.is_vector else 1]):
            return None
        fitted.append(described._replace(counts=(count,)) if described.counts else described)
    return Signature(signature.syntax, tuple(fitted))


def _of_signature(opcode: Opcode, signature: Signature) -> Iterator[Proposal]:
    syntax, operands = signature
    if any(not (each.is_pointer or each.type_in(opcode)) for each in operands):
        return
    bases = [str(each.base) for each in syntax if isinstance(each, Address)]
    returned = next((each for each in operands if _can_be_returned(each, opcode)), None)
    in_ptx = partial(_in_ptx, returned=returned.name if returned else "")
    text = ", ".join(map(str, Instruction(opcode, syntax).renamed(in_ptx).operands))
    constants = {each.name: each.values for each in operands if each.role == "constant"}
    for counts in product(*(each.counts or [0] for each in operands)):
        types = {
            each.name: _pointer(each, opcode, bases) if each.is_pointer else _value(each, opcode, n)
            for each, n in zip(operands, counts, strict=True)
        }
        returns = (
            types.pop(returned.name).removeprefix("out ").removesuffix("*") if returned else ""
        )
        yield Proposal(opcode, text, returns, types, constants)


def _in_ptx(name: str, returned: str) -> str:
    if name == SINK:
        return name
    return "$result" if name == returned else f"${name}"


def _can_be_returned(operand: IsaOperand, opcode: Opcode) -> bool:
    return operand.role == "out" and not _array_length(operand, opcode, len(operand.counts))


def _array_length(operand: IsaOperand, opcode: Opcode, count: int) -> int:
    """How many elements an operand has in memory, or 0 if it is passed by value.

    A C vector of narrow elements is packed into one register, so it cannot stand for `.v2.f16`.
    """
    if operand.is_vector and opcode.vector > 1:
        return opcode.vector if type_bits(operand.type_in(opcode) or "b32") < _WORD else 0
    return count


def _value(operand: IsaOperand, opcode: Opcode, count: int) -> str:
    type_ = operand.type_in(opcode)
    assert type_, "callers pass over a signature that has an operand with no type"
    if operand.role == "constant":
        return f"immediate {carrier(type_)}"
    if length := _array_length(operand, opcode, count):
        return f"{operand.role or 'in'} {length} of {carrier(type_)}"
    held = carrier(type_)
    if operand.is_vector and opcode.vector > 1:
        is_scalar = is_integer_type(type_) or type_ in ("f32", "f64")
        held = f"vector({opcode.vector}) {held if is_scalar else 'u32'}"
    return f"{operand.role} {held}*" if operand.role else held


def _pointer(operand: IsaOperand, opcode: Opcode, bases: Sequence[str]) -> str:
    """A pointer's type.

    Its address space comes from the table of the ISA, or else the opcode.
    """
    words = operand.type.split()[:-1]
    if not set(words) - {"const"}:
        legal = address_spaces(opcode, bases.index(operand.name) if operand.name in bases else 0)
        is_own_block = "shared" in legal and "shared::cluster" not in opcode.spaces
        words.append("shared" if is_own_block else legal[0])
    return " ".join([*(word for word in words if word != "generic"), "void*"])
