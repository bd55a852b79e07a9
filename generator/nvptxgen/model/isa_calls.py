"""Lines up the arguments of an entry with the operands in the table of the ISA."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from string import digits
from typing import NamedTuple

from nvptxgen.model.ctype import CType
from nvptxgen.model.entry import Entry
from nvptxgen.model.lowering import Param
from nvptxgen.model.variant import RESULT, Variant
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.instruction import SINK, Instruction, Number, Operand
from nvptxgen.ptx.isa import Isa
from nvptxgen.ptx.opcode import Opcode, type_bits
from nvptxgen.ptx.parser import parse_instruction
from nvptxgen.ptx.signatures import IsaOperand, signatures, slots


@cache
def plain_opcode(ptx: str) -> Opcode | None:
    """The opcode in an entry's `ptx`, without any modifier that has a wildcard or alternatives."""
    words = re.sub(r"\([^()]*\)", "*", ptx.partition(" ")[0]).split(".")
    mnemonic = re.split(r"\W", words[0])[0]
    certain = (word for word in words[1:] if re.fullmatch(r"[\w:]+", word))
    try:
        return Opcode.parse(".".join([mnemonic, *certain]))
    except PtxError:
        return None


class PtxCall(NamedTuple):
    """The source operands that one variant passes to its instruction."""

    opcode: Opcode
    sources: tuple[tuple[str, ...], ...]
    """For each source operand, its literal number or its arguments (several, for a vector)."""

    @staticmethod
    def of(variant: Variant, params: Sequence[Param]) -> "PtxCall | None":
        if variant.meaning.lines or not (opcode := plain_opcode(variant.opcode or "")):
            return None
        instruction = variant.operation.instruction if variant.operation else _exact(variant)
        if instruction and instruction.operands:
            return PtxCall(opcode, tuple(_written_sources(instruction, params)))
        # Numbered arguments, such as `at0` and `at1` from `at: 2 x f32`, form one vector operand.
        runs = groupby(variant.meaning.operands, lambda name: name.rstrip(digits) or name)
        return PtxCall(opcode, tuple(tuple(names) for _, names in runs))

    def candidates(self, isa: Isa, position: int) -> list[IsaOperand]:
        """The operands in the ISA table that the source at `position` may correspond to.

        They are matched by position if a signature has as many sources as this call, and otherwise
        by name.
        """
        known = signatures(isa, self.opcode)
        if alike := [each for each in known if len(each.sources) == len(self.sources)]:
            return [signature.sources[position] for signature in alike]
        operands = (operand for signature in known for operand in signature.sources)
        return [each for each in operands if any(map(each.is_named, self.sources[position]))]


def _exact(variant: Variant) -> Instruction | None:
    try:
        return parse_instruction(variant.opcode or "")
    except PtxError:
        return None


def _written_sources(
    instruction: Instruction, params: Sequence[Param]
) -> Iterator[tuple[str, ...]]:
    def names(operand: Operand) -> list[str]:
        return sorted(Instruction(instruction.opcode, (operand,)).names)

    results = {RESULT, SINK, *(f"${param.name}" for param in params if not param.is_input)}
    operands = list(slots(instruction.operands))
    # In `fma $sum, $a, $b, $sum`, the first operand is only the result.
    if instruction.results and operands[0] in operands[1:]:
        del operands[0]
    for operand, found in zip(operands, map(names, operands), strict=True):
        if isinstance(operand, Number) and not operand.float_bits:
            yield (str(operand),)
        elif not (found and results.issuperset(found)):
            yield tuple(name[1:] for name in found if name.startswith("$"))


class WrongSign(NamedTuple):
    what: str
    """The argument or the result, in words."""
    ctype: CType
    isa_type: str


def wrong_signs(isa: Isa, entry: Entry, variant: Variant) -> Iterator[WrongSign]:
    """The integers whose C type is signed where the instruction's is unsigned, or the reverse.

    An integer that is narrower than its operand is extended according to its C type, so it is never
    reported.
    """
    call = PtxCall.of(variant, entry.params)
    if not (call and isa.depends_on_sign(call.opcode)):
        return
    results = (each.operands[:1] for each in signatures(isa, call.opcode))
    places = [
        ("the result", entry.returns, [o for each in results for o in each if o.role == "out"])
    ]
    params = {param.name: param for param in entry.params if not param.immediate}
    for position, names in enumerate(call.sources):
        for param in (params[name] for name in names if name in params):
            ctype = param.memory.type if param.memory else param.type
            places.append((f"the argument {param.name!r}", ctype, call.candidates(isa, position)))
    for what, ctype, operands in places:
        types = {each.type_in(call.opcode) if each.has_a_sign else None for each in operands}
        if len(types) != 1 or not (type_ := types.pop()) or not re.fullmatch(r"[su][0-9]+", type_):
            continue
        if not ctype.is_integer or ctype.is_bool or call.opcode.ignores_kind_of(type_):
            continue
        if 8 * ctype.size == type_bits(type_) and ctype.is_signed != (type_[0] == "s"):
            yield WrongSign(what, ctype, type_)
