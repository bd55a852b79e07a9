"""The instructions through which the lanes of a warp see each other's values."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

from nvptxgen.ptx.integers import COMBINERS, combined
from nvptxgen.ptx.lanes import WARP_SIZE, Lanes, members, ones, uniform, where
from nvptxgen.ptx.opcode import Opcode, is_integer_type


class Exchanged(NamedTuple):
    results: tuple[Lanes, Lanes]
    """The value, and the predicate that some forms also give."""
    open_lanes: int
    """The lanes whose results the ISA does not define."""


# A collective takes an opcode, a lane, the mask of the lanes that take part, and the source
# operands. It returns that lane's value, its predicate, and the mask of the lanes whose values were
# read.
_Collective = Callable[[Opcode, int, int, Sequence[Lanes]], tuple[int, int, int]]


def _shuffle(opcode: Opcode, lane: int, _: int, sources: Sequence[Lanes]) -> tuple[int, int, int]:
    values, offsets, limits = sources
    offset, segment = offsets[lane] & 31, (limits[lane] >> 8) & 31
    last = (lane & segment) | (limits[lane] & 31 & ~segment)
    if "up" in opcode.modifiers:
        source = lane - offset
        in_range = source >= last
    else:
        if "down" in opcode.modifiers:
            source = lane + offset
        elif "bfly" in opcode.modifiers:
            source = lane ^ offset
        else:
            source = (lane & segment) | (offset & ~segment)
        in_range = source <= last
    source = source if in_range else lane
    return values[source], int(in_range), 1 << source


def _vote(opcode: Opcode, _: int, group: int, sources: Sequence[Lanes]) -> tuple[int, int, int]:
    ballot = sum((sources[0][lane] & 1) << lane for lane in members(group))
    answers = {"all": ballot == group, "any": ballot != 0, "uni": ballot in (0, group)}
    return int(next((answers[w] for w in opcode.modifiers if w in answers), ballot)), 0, group


def _match(opcode: Opcode, lane: int, group: int, sources: Sequence[Lanes]) -> tuple[int, int, int]:
    values, mask = sources[0], ones(opcode.bits)
    same = sum(1 << other for other in members(group) if not (values[other] ^ values[lane]) & mask)
    if "any" in opcode.modifiers:
        return same, 0, group
    return (group, 1, group) if same == group else (0, 0, group)


def _reduce(opcode: Opcode, _: int, group: int, sources: Sequence[Lanes]) -> tuple[int, int, int]:
    operation = next(word for word in opcode.modifiers if word in COMBINERS)
    values = (sources[0][lane] for lane in members(group))
    return reduce(lambda a, b: combined(operation, opcode.types[0], a, b), values), 0, group


_COLLECTIVES: dict[str, _Collective] = {
    "shfl": _shuffle,
    "vote": _vote,
    "match": _match,
    "redux": _reduce,
}
_THE_SAME_IN_A_GROUP = ("vote", "redux")


def is_collective(opcode: Opcode) -> bool:
    if opcode.mnemonic == "redux":
        return bool(opcode.types) and is_integer_type(opcode.types[0])
    return opcode.mnemonic in _COLLECTIVES


def has_member_mask(opcode: Opcode) -> bool:
    """Whether the last source operand is the mask of the lanes that must execute it together."""
    takes_one = opcode.mnemonic in (*_COLLECTIVES, "elect") or opcode.starts_with("bar.warp")
    return takes_one and "sync" in opcode.modifiers


def exchange(
    opcode: Opcode, sources: Sequence[Lanes], active: int, unknown: int, finished: int
) -> Exchanged:
    """Runs a collective in the active lanes.

    `unknown` is the mask of the lanes that already hold a value which the ISA does not define.
    `finished` is the mask of the lanes whose threads have ended. Finished lanes take no part, even
    if a member mask names them.
    """
    groups = uniform(active)
    if has_member_mask(opcode):
        *sources, masks = sources
        groups = tuple(mask & ones(WARP_SIZE) & ~finished for mask in masks)
    agreeing = {group: where(each == group for each in groups) & active for group in set(groups)}
    found: dict[int, tuple[int, int, int]] = {}
    values, predicates, open_lanes = [0] * WARP_SIZE, [0] * WARP_SIZE, 0
    for lane in members(active):
        group = groups[lane]
        # The result is defined only if the mask names this lane, and every lane that the mask names
        # is active and passes the same mask.
        if not (group >> lane) & 1 or group & ~agreeing[group]:
            open_lanes |= 1 << lane
            continue
        if group not in found or opcode.mnemonic not in _THE_SAME_IN_A_GROUP:
            found[group] = _COLLECTIVES[opcode.mnemonic](opcode, lane, group, sources)
        values[lane], predicates[lane], read = found[group]
        if read & (unknown | ~group):
            open_lanes |= 1 << lane
    return Exchanged((tuple(values), tuple(predicates)), open_lanes)
