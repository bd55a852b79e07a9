"""A value in each lane of a warp. A set of lanes is an int with a bit for each."""

import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from random import Random

WARP_SIZE = 32
ALL_LANES = (1 << WARP_SIZE) - 1

Lanes = tuple[int, ...]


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
    return tuple(inside[i] if lanes >> i & 1 else outside[i] for i in range(WARP_SIZE))


def truncated(values: Lanes, bits: int) -> Lanes:
    mask = ones(bits)
    if min(values) >= 0 and max(values) <= mask:
        return values
    return tuple([value & mask for value in values])


def moved(addresses: Lanes, offset: int) -> Lanes:
    return tuple([address + offset for address in addresses]) if offset else addresses


def joined(parts: Sequence[Lanes], bits: int) -> Lanes:
    """The value of `bits` bits that some parts make up. The first part is the lowest."""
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


@lru_cache(maxsize=8192)
def noise(seed: int, bits: int = 64) -> Lanes:
    """Values that stand for what nobody has set."""
    random = Random(seed)
    return tuple(random.getrandbits(bits) for _ in range(WARP_SIZE))
