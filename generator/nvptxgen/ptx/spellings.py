"""The ways in which a compiler may print an instruction, for tests that match only text."""

import re

from nvptxgen.ptx.instruction import Instruction
from nvptxgen.ptx.opcode import ORDERS, SCOPES, Opcode, type_bits
from nvptxgen.ptx.special_registers import special_register_bits

# PTX allows modifiers in any order. To keep tests readable, a glob allows both orders only for the
# pairs that LLVM reorders.
_MOVED = re.compile(
    r"\.(ftz|sat)\.(sat|ftz)\b|\.(cta_group::\w+)\.(L2::cache_hint)\b|\.(ashift)\.(collector[\w:]+)"
)
_SHARED = ("shared", "shared::cta")


def spellings(instruction: Instruction) -> str:
    """A glob, with `(a|b)`, `?` and `*`, that matches each spelling of the instruction.

    A `$name` operand from the spec matches any register.
    """
    opcode = instruction.opcode
    words = [f".{word}" for word in opcode.modifiers if not _is_packable(opcode, word)]
    words = [".(shared|shared::cta)" if word[1:] in _SHARED else word for word in words]
    glob = opcode.mnemonic + "".join(_with_defaults(opcode, words)) + _types(opcode)
    if not _types_come_last(opcode):
        glob = str(opcode)
    glob = _MOVED.sub(_in_either_order, glob)
    operands = re.sub(r"\$\w+|\b_\b", "*", ", ".join(map(str, instruction.operands)))
    is_copy = opcode.mnemonic == "mov" and not any(map(special_register_bits, instruction.names))
    return glob if is_copy or not operands else f"{glob} {operands}"


def _types_come_last(opcode: Opcode) -> bool:
    return opcode.words[1:] == (*opcode.modifiers, *opcode.types)


def _in_either_order(match: re.Match[str]) -> str:
    first, second = filter(None, match.groups())
    return f".({first}.{second}|{second}.{first})"


def _is_packable(opcode: Opcode, word: str) -> bool:
    return opcode.access is not opcode.canonical and word == f"v{opcode.vector}"


def _with_defaults(opcode: Opcode, words: list[str]) -> list[str]:
    """The modifiers, with an atomic's or mbarrier's order and scope where compilers print them.

    The order and the scope go before the state space of an `mbarrier`, and first in `atom` or
    `red`. A default order or scope is optional in the glob.
    """
    if opcode.mnemonic not in ("atom", "red", "mbarrier") or not opcode.defaults:
        return words
    slots = [
        f"(|.{word})" if word in opcode.defaults else f".{word}"
        for word in (opcode.order, opcode.scope)
    ]
    rest = [word for word in words if word[1:] not in (*ORDERS, *SCOPES)]
    place = 0
    if opcode.mnemonic == "mbarrier":
        place = len(rest) - len(opcode.spaces)
    return [*rest[:place], *slots, *rest[place:]]


def _types(opcode: Opcode) -> str:
    # Only a copy may have a floating-point type in place of an integer one.
    any_kind = "?" if opcode.is_copy else "(u|s|b)"
    kinds = [f"{any_kind}{type_bits(t)}" if opcode.ignores_kind_of(t) else t for t in opcode.types]
    if not any(_is_packable(opcode, word) for word in opcode.modifiers):
        return "".join(f".{kind}" for kind in kinds)
    bits = opcode.bits * opcode.vector
    vectors = [f"v{count}.?{bits // count}" for count in (4, 2) if count <= opcode.vector]
    return f".({'|'.join([*vectors, f'?{bits}'])})"
