"""The arguments on which code is run: edge cases and seeded values, different in each lane."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import cycle, islice
from random import Random
from typing import assert_never

from nvptxgen.model.signature import Element, Parameter, Values, ValueType
from nvptxgen.ptx.lanes import ALL_LANES, WARP_SIZE, Lanes, moved, ones, signed, uniform
from nvptxgen.ptx.memory import LANE_STRIDE, OTHER_BLOCKS, Memory, strided

ARRAY_LENGTH = 4
"""The length of the array that a pointer argument points at."""
WORD = 4
_BUFFER = LANE_STRIDE * WARP_SIZE
_MANTISSAS = {"f16": 10, "bf16": 7, "f32": 23, "f64": 52}
_LARGEST_HALF = 65504
_COUNTS_AND_WIDTHS = (0, 0, 1, 2, 3, 4, 5, 8, 16, 24, 31, 32, 33, 63, 64, 255, 256, 65536)
_SHUFFLE_CLAMPS = (0x101F, 0x1800)
_EDGE_BYTES = (0x00, 0x00, 0x01, 0x7F, 0x80, 0x81, 0xFE, 0xFF, 0xFF)
_ODD_AND_EVEN = (0x55555555, 0xAAAAAAAA)
# Each is a way to split the lanes of a warp into the groups that member masks name.
_GROUPS = ((ALL_LANES,), _ODD_AND_EVEN, (0x0000FFFF, 0xFFFF0000), (0x0F0F00F3, 0xF0F0FF0C))
_ANY_SPACE = (Values.GLOBAL, Values.SHARED, Values.CONSTANT, Values.LOCAL, OTHER_BLOCKS)


class InputKind(Enum):
    """What the values of one run are like."""

    ORDINARY = auto()
    """Floats of moderate size, and integers of any bits."""
    EDGES = auto()
    """Zeros, subnormals, infinities, NaN, ties, and the limits of each type."""
    PATTERNS = auto()
    """Floats of any size that an integer holds, and integers whose bytes are each at an edge."""
    REPEATS = auto()
    """Few values, on which the odd lanes agree and the even ones do not."""
    ZEROS = auto()
    ONES = auto()


WHEN_LANES_AGREE = (InputKind.REPEATS, InputKind.ZEROS, InputKind.ONES)
"""The kinds that make lanes agree, without which a vote or a match has nearly one answer only."""


@dataclass(frozen=True)
class Inputs:
    """What one run of a warp starts with. A run must copy the memory before it writes there."""

    parameters: tuple[Parameter, ...]
    arguments: Mapping[str, Lanes]
    memory: Memory

    def with_arguments(self, changed: Mapping[str, Lanes]) -> "Inputs":
        return replace(self, arguments={**self.arguments, **changed})

    @cached_property
    def passed(self) -> list[Lanes]:
        return [as_passed(each.type, self.arguments[each.name]) for each in self.parameters]

    def spare(self, number: int) -> Lanes:
        """A buffer that no argument points to, for what a context has to store."""
        return buffer(-1 - number, self.memory.address_bits)


def as_passed(type_: ValueType, values: Lanes) -> Lanes:
    """A value as the ABI passes it, which widens a narrow integer to a word."""
    if type_.element is Element.SIGNED and type_.count == 1 and type_.size < WORD:
        return tuple(signed(value, 8 * type_.size) & ones(8 * WORD) for value in values)
    return values


def buffer(index: int, address_bits: int = 64) -> Lanes:
    """The address of each lane's own buffer, with high bits set so that truncation shows."""
    return strided((1 << (address_bits - 4)) + (index + 1) * _BUFFER)


def is_given_values(parameter: Parameter) -> bool:
    """Whether a parameter is a pointer whose target is filled with edge cases and the like."""
    pointee = parameter.type.pointee
    return bool(pointee and pointee.size) and parameter.values in (None, Values.WITHIN_A_WORD)


@lru_cache(maxsize=128)
def inputs_for(
    parameters: tuple[Parameter, ...], kind: InputKind, number: int = 0, address_bits: int = 64
) -> Inputs:
    """The inputs for a function's run number `number`, which are the same in every process."""
    memory = Memory(address_bits)
    arguments: dict[str, Lanes] = {}
    first: Lanes = ()
    for index, parameter in enumerate(parameters):
        seed, type_ = 100 * number + 10 * index, parameter.type
        values = held = _argument(parameter, index, kind, number, memory)
        if type_.pointee and is_given_values(parameter):
            held = _fill(memory, values, type_.pointee, kind, seed + 1)
        elif index == 1 and not (parameter.values or type_.pointee):
            values = _meeting(values, type_, first, parameters[0])
        arguments[parameter.name], first = values, first or held
    return Inputs(parameters, arguments, memory)


def _fill(memory: Memory, at: Lanes, type_: ValueType, kind: InputKind, seed: int) -> Lanes:
    """Stores an array and then a zero byte, to end a string, and returns the first element."""
    for index in range(ARRAY_LENGTH):
        values = column(type_, kind, seed + index)
        memory.store(moved(at, index * type_.size), type_.size, values, ALL_LANES)
    memory.store(moved(at, ARRAY_LENGTH * type_.size), 1, uniform(0), ALL_LANES)
    return column(type_, kind, seed)


def _meeting(values: Lanes, type_: ValueType, first: Lanes, of_first: Parameter) -> Lanes:
    """Makes a second argument equal the first, or what the first points at, in every fifth lane.

    Without that, a comparison would hardly ever hold, nor a compare-and-swap succeed.
    """
    other = of_first.type.pointee if is_given_values(of_first) else of_first.type
    if other is None or of_first.values is Values.MEMBERS or other != type_:
        return values
    return tuple(first[lane] if lane % 5 == 4 else values[lane] for lane in range(WARP_SIZE))


def _argument(
    parameter: Parameter, index: int, kind: InputKind, number: int, memory: Memory
) -> Lanes:
    type_, seed, lanes = parameter.type, 100 * number + 10 * index, range(WARP_SIZE)
    own = buffer(index, memory.address_bits)

    def within(space: str) -> Lanes:
        start = memory.window(space) + (index + 1) * _BUFFER
        return own if space == Values.GLOBAL else strided(start)

    if type_.address_space > 1:  # Such a pointer is an offset into its space.
        return strided((index + 1) * _BUFFER)
    match parameter.values or type_.enumerators or None:
        case None:
            return own if type_.pointee else column(type_, kind, seed)
        case tuple(numbers):
            chosen = list(islice(cycle(numbers), WARP_SIZE))
            Random(seed).shuffle(chosen)
            return tuple(each & ones(8 * type_.size) for each in chosen)
        case Values.MEMBERS:
            groups = _GROUPS[(number + number // len(_GROUPS)) % len(_GROUPS)]
            if kind is InputKind.REPEATS:
                groups = _ODD_AND_EVEN
            return tuple(next(each for each in groups if (each >> lane) & 1) for lane in lanes)
        case Values.SMALL:
            random = Random(seed)
            return tuple(_encoded(type_, random.randint(-99, 99)) for _ in lanes)
        case Values.WITHIN_A_WORD:
            size = type_.pointee.size if type_.pointee else 0
            return tuple(own[lane] + lane * size % WORD for lane in lanes)
        case Values.ANY_SPACE:
            return tuple(within(_ANY_SPACE[lane % len(_ANY_SPACE)])[lane] for lane in lanes)
        case Values.GLOBAL | Values.SHARED | Values.CONSTANT | Values.LOCAL as space:
            return within(space)
        case other:
            assert_never(other)


def _encoded(type_: ValueType, number: float) -> int:
    """The bits of one element. A number that is too large for a half becomes the largest half."""
    match type_.float_format:
        case None:
            return int(number) & ones(8 * type_.element_size)
        case "f16":
            packed = struct.pack("<e", max(-_LARGEST_HALF, min(number, _LARGEST_HALF)))
        case "bf16":
            packed = struct.pack("<f", number)[2:]
        case other:
            packed = struct.pack("<f" if other == "f32" else "<d", number)
    return int.from_bytes(packed, "little")


@lru_cache(maxsize=1024)
def column(type_: ValueType, kind: InputKind, seed: int) -> Lanes:
    """A value for each lane.

    Each seed puts the edge cases in different lanes, so that two arguments cover many pairs of edge
    cases.
    """
    random, whole = Random(seed), uniform(0)
    for element in range(type_.count):
        values = _scalars(type_, kind, random)
        shift = 8 * type_.element_size * element
        whole = tuple(each | (value << shift) for each, value in zip(whole, values, strict=True))
    return whole


def _scalars(type_: ValueType, kind: InputKind, random: Random) -> list[int]:
    lanes, bits = range(WARP_SIZE), 8 * type_.element_size
    is_float, is_bool = bool(type_.float_format), type_.element is Element.BOOL
    match kind:
        case InputKind.ZEROS | InputKind.ONES:
            return [_encoded(type_, int(kind is InputKind.ONES))] * WARP_SIZE
        case InputKind.REPEATS if is_bool:
            return [1 if lane % 2 else random.getrandbits(1) for lane in lanes]
        case InputKind.REPEATS:
            usual = _encoded(type_, random.choice((0, 3)))
            others = (usual, _encoded(type_, 1), usual ^ (1 << (bits - 2)))
            return [usual if lane < 16 or lane % 2 else random.choice(others) for lane in lanes]
        case InputKind.ORDINARY | InputKind.EDGES | InputKind.PATTERNS if is_bool:
            return [random.getrandbits(1) for _ in lanes]
        case InputKind.ORDINARY if is_float:
            ranges = ((0, 1), (-1, 1), (1, 2), (-12, 12))
            return [_encoded(type_, random.uniform(*random.choice(ranges))) for _ in lanes]
        case InputKind.ORDINARY:
            return [
                random.getrandbits(bits) if lane % 4 else random.randint(0, 9) for lane in lanes
            ]
        case InputKind.EDGES:
            edges = _float_edges(type_) if is_float else _integer_edges(bits)
            values = [*edges, *(random.getrandbits(bits) for _ in lanes[len(edges) :])]
            return random.sample(values, WARP_SIZE)
        case InputKind.PATTERNS if is_float:
            sizes = (2.0 ** random.randint(-2, 66) for _ in lanes)
            return [_encoded(type_, random.uniform(-size, size)) for size in sizes]
        case InputKind.PATTERNS:
            patterns = (random.choices(_EDGE_BYTES, k=type_.element_size) for _ in lanes)
            return [int.from_bytes(pattern, "little") for pattern in patterns]
        case _:
            assert_never(kind)


def _integer_edges(bits: int) -> list[int]:
    half = 1 << (bits // 2)
    limits = (-1, -2, -32, 1 << (bits - 1), ones(bits - 1), half, half - 1, half // 2)
    return [each & ones(bits) for each in (*_COUNTS_AND_WIDTHS, *_SHUFFLE_CLAMPS, *limits)]


def _float_edges(type_: ValueType) -> list[int]:
    """The bits of a float's edge cases, with both signs.

    These are zero, rounding ties, the limits of integer types, subnormals, the largest finite
    value, infinity and NaN.
    """
    bits, unit = 8 * type_.element_size, 1 << _MANTISSAS[type_.float_format or ""]
    infinity = ones(bits - 1) - (unit - 1)
    numbers = (0, 0.5, 1, 1.5, 2.5, 2.0**31, 2.0**32, 2.0**63)
    sizes = [_encoded(type_, number) for number in numbers]
    sizes += [1, unit - 1, unit, _encoded(type_, 0.5) - 1, infinity - 1, infinity]
    sizes.append(infinity + unit // 2)
    sign = 1 << (bits - 1)
    return [*sizes, *(size | sign for size in sizes)]
