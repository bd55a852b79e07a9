"""The value of each element of a variable's initialiser."""

import re
from collections.abc import Mapping

from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.frame import Symbol
from nvptxgen.ptx.instruction import Name, Number
from nvptxgen.ptx.memory import Memory

_MASKED = re.compile(r"(0[xX][fF]{2}(?:00)*)\((.*)\)")
_ADDRESS = re.compile(r"(?:generic\(([\w$%]+)\)|([\w$%]+))(?:\+(-?[0-9]{1,20}))?")


def element_value(
    element: Number | Name, size: int, symbols: Mapping[str, Symbol], memory: Memory
) -> int:
    """An element of `size` bytes: a number, a variable's address, or one byte of an address."""
    if isinstance(element, Number):
        return element.as_float(8 * size) if size in (4, 8) else element.value
    masked = _MASKED.fullmatch(element.text)
    found = _ADDRESS.fullmatch(masked[2] if masked else element.text)
    if not (found and (symbol := symbols.get(found[1] or found[2]))):
        raise PtxError(f"the value of {element.text[:80]!r} in an initialiser is not known")
    address = symbol.address + int(found[3] or 0) + (memory.window(symbol.space) if found[1] else 0)
    return (address >> (int(masked[1], 16).bit_length() - 8)) & 255 if masked else address
