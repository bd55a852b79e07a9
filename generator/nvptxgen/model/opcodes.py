"""Lists the PTX instructions that an entry emits, so that it can be looked up by instruction."""

from collections.abc import Iterator

from nvptxgen.model.entry import Entry
from nvptxgen.model.globs import alternatives
from nvptxgen.model.variant import Variant
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.instruction import Instruction
from nvptxgen.ptx.opcode import Opcode
from nvptxgen.ptx.parser import parse_instruction

_SHORT_RANGE = 16
# For each mnemonic, the modifiers that are defaults: writing them does not change the meaning.
_IMPLIED = {
    "cp": ("tile",),
    "st": ("weak",),
    "tcgen05": ("collector::a::discard", "collector::b0::discard"),
}


def comparable(opcode: Opcode) -> Opcode:
    """A canonical spelling for comparing opcodes, which ptxas does not necessarily accept."""
    return opcode.without(*_IMPLIED.get(opcode.mnemonic, ())).canonical


def ptx_texts(entry: Entry) -> Iterator[tuple[Variant, str]]:
    """Each variant's `ptx`, also for each address space and each value of a short range."""
    for variant in entry.variants:
        texts = [variant.opcode, *(text for _, text in variant.spaces)]
        texts += _within_short_ranges(entry, variant)
        for text in dict.fromkeys(filter(None, texts)):
            yield from ((variant, each) for each in alternatives(text))


def opcodes_of(entry: Entry) -> Iterator[tuple[Variant, Instruction]]:
    """Parses each of `ptx_texts` without its wildcards, and skips any that does not parse."""
    for variant, text in ptx_texts(entry):
        try:
            yield variant, parse_instruction(text.replace(".*.", ".").replace("*", ""))
        except PtxError:
            continue


def _within_short_ranges(entry: Entry, variant: Variant) -> Iterator[str]:
    """The variant's `ptx` for each value strictly inside a short range of a constant.

    Only the two ends of a range have variants, although the value may be part of the opcode.
    """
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
