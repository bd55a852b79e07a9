"""Values that have one element for each lane of a warp.

Such a value is a `Lanes` tuple. A set of lanes is an int that is used as a bit mask.
"""

import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from operator import itemgetter
from random import Random
from typing import Any, TypeVar

WARP_SIZE = 32
ALL_LANES = (1 << WARP_SIZE) - 1

T = TypeVar("T")
Lanes = tuple[int, ...]
_Selection = Callable[[tuple[Any, ...]], tuple[Any, ...]]


def ones(bits: int) -> int:
    return (1 << bits) - 1


def signed(value: int, bits: int) -> int:
    """The low bits of a value, as two's complement."""
    sign = 1 << (bits - 1)
    return ((value & ones(bits)) ^ sign) - sign


def uniform(value: int) -> Lanes:
    return (value,) * WARP_SIZE


@lru_cache(maxsize=1024)
def members(lanes: int) -> tuple[int, ...]:
    return tuple(lane for lane in range(WARP_SIZE) if lanes >> lane & 1)


def where(conditions: Iterable[object]) -> int:
    """The lanes in which a condition holds."""
    return sum(1 << lane for lane, holds in enumerate(conditions) if holds)


def blend(lanes: int, inside: Lanes, outside: Lanes) -> Lanes:
    if lanes == ALL_LANES:
        return inside
    return _choice_by(lanes)(outside + inside)


@lru_cache(maxsize=1024)
def _choice_by(lanes: int) -> _Selection:
    return itemgetter(*(lane + WARP_SIZE * (lanes >> lane & 1) for lane in range(WARP_SIZE)))


def in_each(lanes: int, function: Callable[..., T], sources: Sequence[Lanes]) -> tuple[T, ...]:
    """Applies a pure function to each lane's sources.

    A lane outside `lanes` is not computed, and gets a copy of another lane's result.
    """
    if lanes == ALL_LANES:
        return _mapped(function, *sources)
    gather, scatter = _gather_and_scatter(lanes)
    return scatter(_mapped(function, *map(gather, sources)))


@lru_cache(maxsize=2048)
def _mapped(function: Callable[..., T], *sources: Lanes) -> tuple[T, ...]:
    """A cached `map`, since compiled code and its reference mostly compute the same values."""
    return tuple(map(function, *sources))


@lru_cache(maxsize=1024)
def _gather_and_scatter(lanes: int) -> tuple[_Selection, _Selection]:
    """One function that packs the values of some lanes together, and one that puts them back."""
    active = members(lanes)
    places = [active.index(lane) if lane in active else 0 for lane in range(WARP_SIZE)]
    if len(active) == 1:  # Given one index, itemgetter would return no tuple.
        active *= 2
    return itemgetter(*active), itemgetter(*places)


def truncated(values: Lanes, bits: int) -> Lanes:
    mask = ones(bits)
    if min(values) >= 0 and max(values) <= mask:
        return values
    return tuple([value & mask for value in values])


@lru_cache(maxsize=1024)
def moved(addresses: Lanes, offset: int) -> Lanes:
    return tuple([address + offset for address in addresses]) if offset else addresses


def joined(parts: Sequence[Lanes], bits: int) -> Lanes:
    """Concatenates equally wide parts, lowest first, into a value of `bits` bits."""
    if len(parts) == 1:
        return parts[0]
    width = bits // len(parts)
    return tuple(
        sum((part & ones(width)) << (width * index) for index, part in enumerate(lane))
        for lane in zip(*parts, strict=True)
    )


def seed_of(text: str) -> int:
    """A hash of a text. Unlike `hash`, it is the same in every process."""
    return zlib.crc32(text.encode())


@lru_cache(maxsize=1024)
def noise(seed: int, bits: int = 64) -> Lanes:
    """Repeatable pseudo-random values, which stand for uninitialised registers and memory."""
    random = Random(seed)
    return tuple(random.getrandbits(bits) for _ in range(WARP_SIZE))
