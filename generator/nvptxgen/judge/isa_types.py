"""The C types that a builtin should have, given its instruction's types and memory accesses.

A probe passes arguments of these types, with clang's conversion warnings made errors. So the check
compares the ISA with the compiler's real prototype, not with the prototype in the spec.
"""

from nvptxgen.judge.meaning import PTX_SPACES
from nvptxgen.judge.spec_reference import SpecReference
from nvptxgen.model.ctype import CType
from nvptxgen.model.lowering import Param
from nvptxgen.ptx.instruction import Access, Address, Instruction, Name
from nvptxgen.ptx.opcode import Opcode, is_integer_type, type_bits
from nvptxgen.ptx.special_registers import special_register_bits

_INTEGERS = {8: "char", 16: "short", 32: "int", 64: "long long"}
# For these mnemonics, the result has the opcode's first type, and each value operand has its last
# type.
_ON_VALUES = (
    "cvt",
    "mul",
    "mul24",
    "sad",
    "min",
    "max",
    "abs",
    "neg",
    "atom",
    "redux",
    "ld",
    "ldu",
)
_SPACE_NUMBERS = {space: number for number, space in PTX_SPACES.items()}


def _opcode(reference: SpecReference) -> Opcode | None:
    instruction = reference.wanted.instruction
    return instruction.opcode if instruction else None


def _integer(opcode: Opcode, type_: str, own: CType) -> CType:
    """The C type for a PTX integer type, with `own`'s signedness if the sign is irrelevant."""
    if not (own.is_integer and not own.is_bool and is_integer_type(type_)):
        return own
    is_signed = own.is_signed
    if type_[0] != "b" and not opcode.ignores_kind_of(type_):
        is_signed = type_[0] == "s"
    if (is_signed, 8 * own.size) == (own.is_signed, type_bits(type_)):
        return own
    if not (name := _INTEGERS.get(type_bits(type_))):
        return own
    if not is_signed:
        return CType.named(f"unsigned {name}")
    return CType.named("signed char" if name == "char" else name)


def result_type(reference: SpecReference) -> CType:
    returns, opcode = reference.entry.returns, _opcode(reference)
    if not opcode:
        return returns
    if returns.is_pointer and opcode.spaces:
        return returns.in_space(_SPACE_NUMBERS.get(opcode.spaces[0], returns.address_space))
    for register in reference.wanted.registers:
        return _integer(opcode, f"b{special_register_bits(register)}", returns)
    if opcode.mnemonic in _ON_VALUES and opcode.types:
        return _integer(opcode, opcode.types[0], returns)
    return returns


def argument_type(reference: SpecReference, param: Param) -> CType:
    opcode, own = _opcode(reference), param.type
    if not opcode or param.is_output:
        return own
    if param.memory:  # The registers of a fragment or an array are only read.
        return _to_const(own)
    if own.is_pointer:
        return _pointer(opcode, own)
    sources = reference.variant.meaning.sources or ()
    is_member_mask = opcode.mnemonic == "redux" and param.name in sources[1:]
    if opcode.mnemonic in _ON_VALUES and opcode.types and not is_member_mask:
        return _integer(opcode, opcode.types[-1], own)
    return own


def _pointer(opcode: Opcode, own: CType) -> CType:
    """The pointer type that an instruction calls for.

    A generic pointer is always acceptable, and so is a shared pointer for `shared::cluster`.
    """
    if own.address_space and len(opcode.spaces) == 1 and opcode.spaces[0] != "shared::cluster":
        own = own.in_space(_SPACE_NUMBERS.get(opcode.spaces[0], own.address_space))
    only_reads = Instruction(opcode, (Address(Name("a")),)).memory is Access.READS
    return _to_const(own) if only_reads else own


def _to_const(pointer: CType) -> CType:
    if "C" in pointer.suffixes:
        return pointer
    return pointer.element.suffixed("C", *pointer.suffixes)


def has_isa_types(reference: SpecReference) -> bool:
    """Whether the instruction constrains the types of the builtin's arguments or result."""
    opcode, types = _opcode(reference), reference.entry.prototype.types
    if not opcode:
        return False
    if any(ctype.is_pointer for ctype in types) or reference.wanted.registers:
        return True
    return opcode.mnemonic in _ON_VALUES and any(ctype.is_integer for ctype in types)
