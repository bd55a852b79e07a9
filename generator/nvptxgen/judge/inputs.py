"""The arguments on which a call is run: edge cases and seeded values, different in each lane."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from random import Random

from nvptxgen.judge.subject import Subject, Value
from nvptxgen.model.ctype import CType
from nvptxgen.ptx.collectives import has_member_mask, is_collective
from nvptxgen.ptx.instruction import Instruction, takes_addresses
from nvptxgen.ptx.lanes import ALL_LANES, WARP_SIZE, Lanes, ones, uniform
from nvptxgen.ptx.memory import LANE_STRIDE, OTHER_BLOCKS, Memory, strided

Inputs = Mapping[str, Lanes]
"""The lanes of each parameter, by its name. `*` before a name is what a pointer points to."""

FLOAT_TYPES = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
_MANTISSAS = {"half": 10, "bfloat": 7, "float": 23, "double": 52}
# Counts, widths and lanes; the clamps of a shuffle; and values whose low bits are all zero.
_INTEGERS = (0, 0, 1, 2, 3, 4, 5, 8, 16, 31, 32, 33, 63, 64, -1, -2, 0x101F, 0x1800, 256, 65536)
_ODD_LANES = 0xAAAAAAAA
_BUFFER = LANE_STRIDE * WARP_SIZE


def scalar_ir(ctype: CType) -> str:
    return CType(ctype.code).ir()


def _float_edges(bits: int, mantissa: int) -> list[int]:
    """The edge cases of a float, of both signs.

    They are zero, subnormals, the least normal, ties, the greatest, infinity and NaN.
    """
    unit = 1 << mantissa
    infinity = ones(bits - 1) - ones(mantissa)
    one = (infinity >> 1) & infinity
    sizes = [0, 1, unit - 1, unit, one - unit, one, one + 1, one + unit // 2, one + unit * 5 // 4]
    sizes += [infinity - 1, infinity, infinity + unit // 2]
    sign = 1 << (bits - 1)
    return [*sizes, *(size | sign for size in sizes)]


@cache
def column(ctype: CType, size: int, seed: int) -> Lanes:
    """A value for each lane. Each seed has the edge cases in other lanes, so many pairs meet."""
    random, count = Random(seed), ctype.element_count
    bits = 8 * size // count
    if ctype.is_bool:
        return tuple(random.getrandbits(1) for _ in range(WARP_SIZE))
    if mantissa := _MANTISSAS.get(scalar_ir(ctype)):
        edges = _float_edges(bits, mantissa)
    else:
        edges = [value & ones(bits) for value in (*_INTEGERS, 1 << (bits - 1), ones(bits - 1))]
    lanes = [0] * WARP_SIZE
    for element in range(count):
        values = [*edges, *(random.getrandbits(bits) for _ in range(WARP_SIZE - len(edges)))]
        random.shuffle(values)
        lanes = [
            whole | (value << (bits * element)) for whole, value in zip(lanes, values, strict=True)
        ]
    return tuple(lanes)


def buffer(index: int, address_bits: int) -> Lanes:
    """The address of each lane's own buffer. It has high bits set, so that their loss shows."""
    return strided((1 << (address_bits - 4)) + (index + 1) * _BUFFER)


def _pointers(subject: Subject, value: Value, index: int, own: Instruction | None) -> Lanes:
    address_bits = subject.widths.pointer(0)
    if value.type.address_space > 1:
        return strided((index + 1) * _BUFFER)
    addresses = buffer(index, address_bits)
    is_generic = not subject.is_buffer(value) and not value.type.address_space
    if is_generic and subject.variant.meaning.points_to == ("shared",):
        return strided(Memory(address_bits).window("shared") + (index + 1) * _BUFFER)
    if own and is_generic:
        if not takes_addresses(own.opcode):
            spaces = ("shared", "const", "local", OTHER_BLOCKS)
            starts = [addresses[0], *map(Memory(address_bits).window, spaces)]
            return tuple(starts[lane % len(starts)] + 16 * lane for lane in range(WARP_SIZE))
        # A narrow atomic may be emulated on the word that holds it.
        if own.opcode.mnemonic == "atom" and 0 < (size := value.type.pointee.size) < 4:
            return tuple(address + lane * size % 4 for lane, address in enumerate(addresses))
    return addresses


def _first(subject: Subject, meaning: Sequence[Instruction], seed: int) -> dict[str, Lanes]:
    inputs: dict[str, Lanes] = {}
    for index, value in enumerate(subject.parameters):
        if value.type.is_pointer:
            own = next((line for line in meaning if value.name in line.names), None)
            inputs[value.name] = _pointers(subject, value, index, own)
        else:
            inputs[value.name] = column(value.type, value.size, seed + index)
    if any(line.opcode.mnemonic == "atom" for line in meaning) and len(subject.parameters) > 1:
        pointer, operand = subject.parameters[:2]
        # In every third lane, memory holds what a compare-and-swap expects.
        held = zip(inputs[operand.name], column(operand.type, operand.size, seed - 1), strict=True)
        inputs[f"*{pointer.name}"] = tuple(b if lane % 3 else a for lane, (a, b) in enumerate(held))
    return inputs


def input_sets(subject: Subject, meaning: Sequence[Instruction], seed: int = 1) -> Iterator[Inputs]:
    """The inputs for each run of the warp."""
    masks = [
        str(line.sources[-1]) for line in meaning if has_member_mask(line.opcode) and line.sources
    ]
    masks = [value.name for value in subject.parameters if value.name in masks]
    inputs = _first(subject, meaning, seed) | dict.fromkeys(masks, uniform(ALL_LANES))
    yield inputs
    if not (masks or any(is_collective(line.opcode) for line in meaning)):
        return
    halves = tuple(_ODD_LANES if lane % 2 else _ODD_LANES >> 1 for lane in range(WARP_SIZE))
    inputs = _first(subject, meaning, seed + 100) | dict.fromkeys(masks, halves)
    yield inputs
    if all(line.opcode.mnemonic not in ("vote", "match") for line in meaning):
        return
    # These give one answer on nearly all inputs, unless the lanes agree.
    scalars = [v.name for v in subject.parameters if not v.type.is_pointer and v.name not in masks]
    for odd, even in ((0, 1), (0, 0), (1, 1)):
        yield inputs | dict.fromkeys(scalars, (even, odd) * (WARP_SIZE // 2))
