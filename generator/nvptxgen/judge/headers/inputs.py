"""The arguments on which both compilers' code is run: one set for each lane of a warp."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from itertools import cycle, islice
from random import Random
from typing import assert_never

from nvptxgen.judge.headers.probes import HeaderProbe
from nvptxgen.judge.inputs import buffer
from nvptxgen.model.header_rules import HeaderRules
from nvptxgen.model.signature import Element, Parameter, Values, ValueType
from nvptxgen.ptx.lanes import ALL_LANES, WARP_SIZE, Lanes, moved, ones, uniform
from nvptxgen.ptx.memory import Memory

ARRAY_LENGTH = 4
"""How many values a pointer is given to point at."""
_ADDRESS_BITS = 64
_FLOAT_CODES = {4: "<f", 8: "<d"}
_MANTISSAS = {4: 23, 8: 52}
_EDGE_INTEGERS = (0, 1, 2, 3, 5, 8, 16, 24, 31, 32, 33, 63, 64, 255, 256, 65536, -1, -2, -32)
_EDGE_BYTES = (0x00, 0x00, 0x01, 0x7F, 0x80, 0x81, 0xFE, 0xFF, 0xFF)
# Each is how the lanes of a warp are split into groups.
_GROUPS = (
    (ALL_LANES,),
    (0x55555555, 0xAAAAAAAA),
    (0x0000FFFF, 0xFFFF0000),
    (0x0F0F00F3, 0xF0F0FF0C),
)
_SPACES = (Values.GLOBAL, Values.SHARED, Values.CONSTANT, Values.LOCAL)


class InputKind(Enum):
    """What the values of one run are like."""

    ORDINARY = auto()
    """Floats of moderate size, and integers of any bits."""
    EDGES = auto()
    """Zeros, subnormals, infinities, NaN, ties, and the limits of each type."""
    PATTERNS = auto()
    """Floats of any size that an integer holds, and integers whose bytes are each at an edge."""
    REPEATS = auto()
    """Few values, so that the lanes of a group agree."""


@dataclass(frozen=True)
class HeaderInputs:
    arguments: tuple[Lanes, ...]
    pointees: tuple[Lanes | None, ...]
    """What each pointer points at first."""
    memory: Memory


def input_sets(probe: HeaderProbe, rules: HeaderRules) -> Iterator[HeaderInputs]:
    """Sets of inputs without end. They are the same in every run."""
    for number, style in enumerate(cycle(InputKind)):
        yield _inputs(probe, rules, style, number)


def _inputs(probe: HeaderProbe, rules: HeaderRules, style: InputKind, number: int) -> HeaderInputs:
    memory = Memory(_ADDRESS_BITS)
    arguments: list[Lanes] = []
    pointees: list[Lanes | None] = []
    for index, parameter in enumerate(probe.parameters):
        seed = 100 * number + 10 * index
        domain = rules.domain(probe.overload, parameter.name)
        values = _argument(parameter, index, domain, style, seed)
        pointee, held = parameter.type.pointee, None
        if pointee and pointee.size and not domain:
            for element in range(ARRAY_LENGTH):
                column = _column(pointee, style, seed + 1 + element)
                memory.store(moved(values, element * pointee.size), pointee.size, column, ALL_LANES)
                held = held or column
            # A string ends.
            memory.store(moved(values, ARRAY_LENGTH * pointee.size), 1, uniform(0), ALL_LANES)
        elif not (pointee or domain):
            values = _meeting_the_first(probe, values, parameter.type, arguments, pointees)
        arguments.append(values)
        pointees.append(held)
    return HeaderInputs(tuple(arguments), tuple(pointees), memory)


def _meeting_the_first(
    probe: HeaderProbe,
    values: Lanes,
    type_: ValueType,
    arguments: list[Lanes],
    pointees: list[Lanes | None],
) -> Lanes:
    """An argument's values, where in some lanes the second equals the first or its pointee."""
    first = probe.parameters[0].type
    if len(arguments) != 1 or type_ not in (first, first.pointee):
        return values
    twins = pointees[0] or arguments[0]
    return tuple(twins[lane] if lane % 5 == 4 else values[lane] for lane in range(WARP_SIZE))


def _argument(
    parameter: Parameter,
    index: int,
    domain: Values | tuple[int, ...] | None,
    style: InputKind,
    seed: int,
) -> Lanes:
    type_ = parameter.type
    match domain or type_.enumerators or None:
        case None:
            return buffer(index, _ADDRESS_BITS) if type_.pointee else _column(type_, style, seed)
        case tuple(numbers):
            chosen = list(islice(cycle(numbers), WARP_SIZE))
            Random(seed).shuffle(chosen)
            return tuple(number & ones(8 * type_.size) for number in chosen)
        case Values.MEMBERS:
            groups = _GROUPS[(seed // 100 + seed // 400) % len(_GROUPS)]
            return tuple(next(g for g in groups if (g >> lane) & 1) for lane in range(WARP_SIZE))
        case Values.SMALL:
            random = Random(seed)
            return tuple(_encoded(type_, random.randint(-99, 99)) for _ in range(WARP_SIZE))
        case Values.ANY_SPACE:
            return tuple(_address(_SPACES[lane % 4], index, lane) for lane in range(WARP_SIZE))
        case Values.GLOBAL | Values.SHARED | Values.CONSTANT | Values.LOCAL as space:
            return tuple(_address(space, index, lane) for lane in range(WARP_SIZE))
        case other:
            assert_never(other)


def _address(space: Values, index: int, lane: int) -> int:
    if space is Values.GLOBAL:
        return buffer(index, _ADDRESS_BITS)[lane]
    return Memory(_ADDRESS_BITS).window(space) + 16 * (WARP_SIZE * index + lane + 1)


def _encoded(type_: ValueType, number: float) -> int:
    if type_.element is not Element.FLOAT:
        return int(number) & ones(8 * type_.element_size)
    return int.from_bytes(struct.pack(_FLOAT_CODES[type_.element_size], number), "little")


@cache
def _column(type_: ValueType, style: InputKind, seed: int) -> Lanes:
    random, whole = Random(seed), uniform(0)
    for element in range(type_.count):
        values = _scalars(type_, style, random)
        shift = 8 * type_.element_size * element
        whole = tuple(each | (value << shift) for each, value in zip(whole, values, strict=True))
    return whole


def _scalars(type_: ValueType, style: InputKind, random: Random) -> list[int]:
    lanes, bits = range(WARP_SIZE), 8 * type_.element_size
    is_float = type_.element is Element.FLOAT
    if type_.element is Element.BOOL:
        return [random.getrandbits(1) for _ in lanes]
    match style:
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
        case InputKind.REPEATS:
            # One half of the warp, and every other lane, agree; the rest differ in the top half.
            usual = _encoded(type_, random.choice((0, 3)))
            others = (usual, _encoded(type_, 1), usual ^ (1 << (bits - 2)))
            return [usual if lane < 16 or lane % 2 else random.choice(others) for lane in lanes]
        case _:
            assert_never(style)


def _integer_edges(bits: int) -> list[int]:
    half = 1 << (bits // 2)
    numbers = (*_EDGE_INTEGERS, 1 << (bits - 1), ones(bits - 1), half, half - 1, half // 2)
    return [number & ones(bits) for number in numbers]


def _float_edges(type_: ValueType) -> list[int]:
    bits, unit = 8 * type_.element_size, 1 << _MANTISSAS[type_.element_size]
    infinity = ones(bits - 1) - (unit - 1)
    numbers = (0, 0.5, 1, 1.5, 2.5, 2.0**31, 2.0**32, 2.0**63)
    sizes = [_encoded(type_, number) for number in numbers]
    sizes += [1, unit - 1, unit, _encoded(type_, 0.5) - 1, infinity - 1, infinity]
    sizes.append(infinity + unit // 2)
    sign = 1 << (bits - 1)
    return [*sizes, *(size | sign for size in sizes)]
