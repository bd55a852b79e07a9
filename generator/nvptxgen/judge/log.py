"""Compares the logs of two runs, which record cache hints, memory orders, scopes and barriers.

None of those shows in a result or in memory. Where the reference is the spec or another clang, the
logs must simply be equal. But clang and nvcc seldom write the same instructions, even when both are
right. One loads a `float4` as four words and the other as two doubles; one spells a fence `membar`.
So in a comparison with nvcc, each sort of instruction is reduced to what a program can rely on, and
only that is compared. Lanes are then compared one by one, since the two compilers may run the arms
of a branch in either order.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

from nvptxgen.judge.difference import Difference, unequal_lanes
from nvptxgen.judge.reference import LogRule
from nvptxgen.model.stages import Cause
from nvptxgen.ptx.collectives import is_collective
from nvptxgen.ptx.instruction import Access, Instruction, has_result
from nvptxgen.ptx.lanes import ALL_LANES, WARP_SIZE, members, ones, uniform
from nvptxgen.ptx.machine import Event
from nvptxgen.ptx.opcode import ORDERS, SCOPES, Opcode

_MEMBAR_SCOPES = {"cta": "cta", "gl": "gpu", "sys": "sys"}
_PLAIN = "a plain access"
_NOTHING = "nothing"


class Sort(Enum):
    HINTED = auto()
    """A load or a store with a cache hint."""
    ORDERED = auto()
    """A load or a store with an order and a scope."""
    ATOMIC = auto()
    FENCE = auto()
    COLLECTIVE = auto()
    """A shuffle, a vote or the like, which the interpreter runs."""
    OPAQUE = auto()
    """A pure instruction that the interpreter does not implement."""
    OTHER = auto()
    """Any other instruction, such as a barrier, a texture fetch, a copy or a trap."""


@cache
def sort_of(opcode: Opcode) -> Sort:
    if opcode.mnemonic in ("ld", "ldu", "st"):
        return Sort.ORDERED if opcode.scope else Sort.HINTED
    if opcode.mnemonic in ("atom", "red"):
        return Sort.ATOMIC
    if opcode.mnemonic in ("fence", "membar"):
        return Sort.FENCE
    if is_collective(opcode) or opcode.mnemonic == "activemask":
        return Sort.COLLECTIVE
    is_pure = has_result(opcode) and opcode.types and Instruction(opcode).memory is Access.NONE
    return Sort.OPAQUE if is_pure else Sort.OTHER


def of_sort(log: Sequence[Event], *sorts: Sort) -> list[Event]:
    return [event for event in log if sort_of(event.opcode) in sorts]


def has_hashes(log: Sequence[Event]) -> bool:
    """Whether a run has an uninterpreted instruction with effects, whose results are hashes."""
    is_on_vector = any(event.opcode.vector > 1 for event in of_sort(log, Sort.ATOMIC))
    return is_on_vector or bool(of_sort(log, Sort.OTHER))


def opaque_opcodes(log: Sequence[Event]) -> set[Opcode]:
    return {event.opcode for event in of_sort(log, Sort.OPAQUE)}


def log_differences(
    expected: Sequence[Event], actual: Sequence[Event], rule: LogRule
) -> Iterator[Difference]:
    if rule is LogRule.IGNORED or expected == actual:
        return
    if rule is LogRule.EQUAL:
        for pair in zip_longest(expected, actual):
            yield from _between_events(*pair)
        return
    for compare in (_hints, _atomics, _fences, _member_masks, _other_instructions):
        yield from compare(expected, actual)


def _between_events(expected: Event | None, actual: Event | None) -> Iterator[Difference]:
    if not (expected and actual and expected.opcode == actual.opcode):
        meant, ran = (str(e.opcode) if e else "nothing more" for e in (expected, actual))
        yield Difference(ALL_LANES, "it runs", meant, ran)
        return
    name = expected.opcode.mnemonic
    if expected.lanes != actual.lanes:
        lanes = uniform(expected.lanes), uniform(actual.lanes)
        yield Difference(expected.lanes ^ actual.lanes, f"the lanes that run {name} are", *lanes)
    if len(expected.operands) != len(actual.operands):
        counts = str(len(expected.operands)), str(len(actual.operands))
        yield Difference(ALL_LANES, f"the sources of {name} number", *counts)
    for number, both in enumerate(zip(expected.operands, actual.operands, strict=False), 1):
        if lanes_apart := unequal_lanes(*both):
            yield Difference(lanes_apart, f"source {number} of {name} is", *both)


def _instead(cause: Cause, expected: str, actual: str) -> Difference:
    """A difference in which instructions run, whatever the inputs."""
    return Difference(ALL_LANES, "it runs", expected, actual, cause=cause)


def _listed(opcodes: Iterable[object], nothing: str = _NOTHING) -> str:
    return " and ".join(sorted(set(map(str, opcodes)))) or nothing


def _hinted_bits(log: Sequence[Event]) -> Counter[Opcode]:
    """The total bits loaded or stored with each cache hint, however the accesses are split."""
    moved: Counter[Opcode] = Counter()
    for event in of_sort(log, Sort.HINTED):
        moved[event.opcode.without(*event.opcode.types)] += (
            event.opcode.bits * event.lanes.bit_count()
        )
    return moved


def _hints(expected: Sequence[Event], actual: Sequence[Event]) -> Iterator[Difference]:
    ours, theirs = _hinted_bits(expected), _hinted_bits(actual)
    if ours.keys() != theirs.keys():
        yield _instead(Cause.OTHER_INSTRUCTION, _listed(ours, _PLAIN), _listed(theirs, _PLAIN))
    elif ours - theirs:
        yield _instead(Cause.OTHER_INSTRUCTION, _listed(ours), f"{_PLAIN} for a part of it")


class Strength(NamedTuple):
    """The memory order and the scope of an atomic access or of a fence."""

    order: str
    scope: str

    @staticmethod
    def of(opcode: Opcode) -> "Strength":
        if opcode.mnemonic == "membar":
            return Strength("sc", _MEMBAR_SCOPES.get(opcode.modifiers[0], SCOPES[0]))
        return Strength(opcode.order or ORDERS[0], opcode.scope or SCOPES[0])

    def covers(self, other: "Strength") -> bool:
        if {self.order, other.order} == {"acquire", "release"}:
            return False
        is_as_ordered = ORDERS.index(self.order) >= ORDERS.index(other.order)
        return is_as_ordered and SCOPES.index(self.scope) >= SCOPES.index(other.scope)

    def __str__(self) -> str:
        return f"{self.order}.{self.scope}"


def _by_strength(name: str, ours: Sequence[Event], theirs: Sequence[Event]) -> Iterator[Difference]:
    wanted, found = ({Strength.of(event.opcode) for event in log} for log in (ours, theirs))
    if wanted != found:
        is_enough = all(any(each.covers(least) for each in found) for least in wanted)
        one, other = (
            _listed((f"{name}.{s}" for s in side), f"no {name}") for side in (wanted, found)
        )
        yield _instead(Cause.STRONGER if is_enough else Cause.OTHER_INSTRUCTION, one, other)


def _atomics(expected: Sequence[Event], actual: Sequence[Event]) -> Iterator[Difference]:
    """The differences in loops, order and scope between two runs' atomics.

    A wrong operation shows in memory. A vector atomic is uninterpreted, so its opcode and operands
    are compared here.
    """
    ours, theirs = of_sort(expected, Sort.ATOMIC), of_sort(actual, Sort.ATOMIC)
    swaps = [any("cas" in event.opcode.modifiers for event in log) for log in (ours, theirs)]
    if swaps == [False, True] and ours:
        instruction = _listed(event.opcode.without(*ORDERS, *SCOPES) for event in ours)
        yield _instead(Cause.LOOP, instruction, "a loop of atom.cas")
    yield from _by_strength("atom", ours, theirs)
    reads = [any(event.opcode.mnemonic == "atom" for event in log) for log in (ours, theirs)]
    if reads == [True, False] and theirs:  # `red` reads nothing, so it cannot acquire.
        yield _instead(Cause.OTHER_INSTRUCTION, "atom", "red")
    vectors = (
        [e._replace(opcode=e.opcode.without(*ORDERS, *SCOPES)) for e in log if e.opcode.vector > 1]
        for log in (ours, theirs)
    )
    yield from _lane_by_lane(*vectors)


def _fences(expected: Sequence[Event], actual: Sequence[Event]) -> Iterator[Difference]:
    for name, sort in (("fence", Sort.FENCE), ("access", Sort.ORDERED)):
        yield from _by_strength(name, of_sort(expected, sort), of_sort(actual, sort))
    ours, theirs = (
        min((event.opcode.bits for event in of_sort(log, Sort.ORDERED)), default=0)
        for log in (expected, actual)
    )
    if 0 < theirs < ours:
        one, other = (f"an access that is atomic for {bits} bits" for bits in (ours, theirs))
        yield _instead(Cause.OTHER_INSTRUCTION, one, other)


def _member_masks(expected: Sequence[Event], actual: Sequence[Event]) -> Iterator[Difference]:
    """How the member masks differ, since no result shows which lanes wait for each other."""
    ours, theirs = (
        [event for event in of_sort(log, Sort.COLLECTIVE) if event.operands]
        for log in (expected, actual)
    )
    if ours and not theirs:
        yield _instead(Cause.OTHER_INSTRUCTION, _listed(e.opcode for e in ours), "no .sync")
        return
    if not ours:
        return
    for lane in range(WARP_SIZE):
        wanted, found = (
            _listed(hex(event.operands[0][lane]) for event in log if (event.lanes >> lane) & 1)
            for log in (ours, theirs)
        )
        if wanted != found:
            yield Difference(1 << lane, "the member mask is", wanted, found)


def _other_instructions(expected: Sequence[Event], actual: Sequence[Event]) -> Iterator[Difference]:
    return _lane_by_lane(of_sort(expected, Sort.OTHER), of_sort(actual, Sort.OTHER))


def _lane_by_lane(expected: Sequence[Event], actual: Sequence[Event]) -> Iterator[Difference]:
    if list(expected) == list(actual):
        return
    for lane, both in enumerate(zip(_of_each_lane(expected), _of_each_lane(actual), strict=True)):
        for ours, theirs in zip_longest(*both):
            if not (ours and theirs and ours.opcode == theirs.opcode):
                one, other = (str(event.opcode) if event else _NOTHING for event in (ours, theirs))
                yield _instead(Cause.OTHER_INSTRUCTION, one, other)
                return
            pairs = zip_longest(_operands(ours, lane), _operands(theirs, lane), fillvalue=_NOTHING)
            for number, (one, other) in enumerate(pairs, 1):
                if one != other:
                    yield Difference(1 << lane, f"source {number} of {ours.opcode} is", one, other)
                    return


def _of_each_lane(log: Sequence[Event]) -> list[list[Event]]:
    events: list[list[Event]] = [[] for _ in range(WARP_SIZE)]
    for event in log:
        for lane in members(event.lanes):
            events[lane].append(event)
    return events


def _operands(event: Event, lane: int) -> list[str]:
    values = [operand[lane] for operand in event.operands]
    if event.opcode.mnemonic == "sust":  # A byte is stored from the low half of a register.
        count = event.opcode.vector
        values[-count:] = [value & ones(event.opcode.bits) for value in values[-count:]]
    return list(map(hex, values))
