"""The instructions that an entry gives, for finding an entry by its instruction."""

from collections.abc import Iterator

from nvptxgen.model.entry import Entry
from nvptxgen.model.globs import alternatives
from nvptxgen.model.variant import Variant
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.instruction import Instruction
from nvptxgen.ptx.opcode import Opcode
from nvptxgen.ptx.parser import parse_instruction

_SHORT_RANGE = 16
# By mnemonic, the modifiers that the ISA makes an instruction mean whether or not it has them.
_IMPLIED = {
    "cp": ("tile",),
    "st": ("weak",),
    "tcgen05": ("collector::a::discard", "collector::b0::discard"),
}


def comparable(opcode: Opcode) -> Opcode:
    """One spelling for all the opcodes that mean the same. ptxas may not take it."""
    return opcode.without(*_IMPLIED.get(opcode.mnemonic, ())).canonical


def ptx_texts(entry: Entry) -> Iterator[tuple[Variant, str]]:
    """The `ptx` of each variant, also in each address space and with each constant of a range."""
    for variant in entry.variants:
        texts = [variant.opcode, *(text for _, text in variant.spaces)]
        texts += _within_short_ranges(entry, variant)
        for text in dict.fromkeys(filter(None, texts)):
            yield from ((variant, each) for each in alternatives(text))


def opcodes_of(entry: Entry) -> Iterator[tuple[Variant, Instruction]]:
    """Each of `ptx_texts` as an instruction. A wildcard in it is taken to stand for nothing."""
    for variant, text in ptx_texts(entry):
        try:
            yield variant, parse_instruction(text.replace(".*.", ".").replace("*", ""))
        except PtxError:
            continue


def _within_short_ranges(entry: Entry, variant: Variant) -> Iterator[str]:
    """A range has a variant for each of its ends only, though each value may be in the opcode."""
    for position, immediate in enumerate(entry.immediates):
        values = immediate.values
        if not (immediate.is_range and 2 < len(values) <= _SHORT_RANGE):
            continue
        constants = list(variant.constants)
        constants[position] = values[-1]
        other = entry.variant(*constants)
        first, last = variant.opcode or "", (other and other.opcode) or ""
        differing = (n for n, pair in enumerate(zip(first, last, strict=False)) if len({*pair}) > 1)
        if (place := next(differing, None)) is not None:
            end = place + len(str(values[0]))
            yield from (f"{first[:place]}{value}{first[end:]}" for value in values[1:-1])
