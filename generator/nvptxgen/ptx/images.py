"""How texture and surface instructions group their operands.

These instructions put a handle and a vector of coordinates in one pair of brackets. A vector of
three elements is written with four, of which the last is ignored. An entry of the spec lists the
same values as a flat list of arguments.
"""

from collections.abc import Sequence

from nvptxgen.ptx.instruction import Address, Group, Name, Operand
from nvptxgen.ptx.opcode import Opcode

# For each geometry: the number of dimensions, and the number of coordinates, which includes any
# layer or sample index.
_GEOMETRIES = {
    "1d": (1, 1),
    "2d": (2, 2),
    "3d": (3, 3),
    "cube": (3, 3),
    "a1d": (1, 2),
    "a2d": (2, 3),
    "acube": (3, 4),
    "2dms": (2, 3),
    "a2dms": (2, 4),
}
_QUERIES = ("txq", "suq")
_ACCESSES = ("tex", "tld4", "suld", "sust")


def grouped_image_operands(opcode: Opcode, sources: Sequence[Operand]) -> Sequence[Operand]:
    """Groups a flat list of scalar sources as a texture or surface instruction writes them.

    The list is returned unchanged for any other instruction, or if it has too few coordinates.
    """
    if not sources or not isinstance(handle := sources[0], Name):
        return sources
    if opcode.mnemonic in _QUERIES:
        return [Address(handle), *sources[1:]]
    geometry = next((word for word in opcode.modifiers if word in _GEOMETRIES), None)
    if opcode.mnemonic not in _ACCESSES or not geometry:
        return sources
    dimensions, count = _GEOMETRIES[geometry]
    coordinates, rest = sources[1 : 1 + count], sources[1 + count :]
    if len(coordinates) < count:
        return sources
    address = Address(handle, 0, (_vector(coordinates),))
    if opcode.mnemonic == "sust":
        return [address, Group("{", tuple(rest))]
    if "grad" in opcode.modifiers and len(rest) == 2 * dimensions:
        return [address, _vector(rest[:dimensions]), _vector(rest[dimensions:])]
    return [address, *rest]


def _vector(elements: Sequence[Operand]) -> Group:
    padding = elements[-1:] if len(elements) == 3 else ()
    return Group("{", (*elements, *padding))
