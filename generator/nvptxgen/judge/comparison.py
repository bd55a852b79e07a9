"""Where two runs differ: in a result, in memory, or in the log."""

import math
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from nvptxgen.judge.harness import Run
from nvptxgen.judge.inputs import FLOAT_TYPES, Inputs, scalar_ir
from nvptxgen.judge.subject import Subject, Value
from nvptxgen.ptx.comparisons import float_value
from nvptxgen.ptx.lanes import ALL_LANES, Lanes, members, ones, uniform, where
from nvptxgen.ptx.machine import Event
from nvptxgen.ptx.memory import LANE_STRIDE


class Disagreement(NamedTuple):
    lanes: int
    """The mask of the lanes in which it shows."""
    what: str
    expected: Lanes | str
    actual: Lanes | str
    value: Value | None = None
    is_open: bool = False
    """Whether it is of a kind that a value which the ISA leaves open could explain."""

    def words(self, lane: int) -> tuple[str, str]:
        def side(found: Lanes | str) -> str:
            return found if isinstance(found, str) else shown(self.value, found[lane])

        return side(self.expected), side(self.actual)


def _floats(value: Value | None, bits: int) -> list[float]:
    """The elements of a value, or nothing if they are not floats."""
    if not value or value.type.is_pointer or scalar_ir(value.type) not in FLOAT_TYPES:
        return []
    count, type_ = value.type.element_count, FLOAT_TYPES[scalar_ir(value.type)]
    width = 8 * value.size // count
    return [float_value(type_, bits >> (width * i)) for i in range(count)]


def shown(value: Value | None, bits: int) -> str:
    if floats := _floats(value, bits):
        return f"{'/'.join(map(repr, floats))} ({bits:#x})"
    return str(bits) if bits < 10 else f"{bits:#x}"


def _unequal(one: Lanes, other: Lanes, value: Value | None = None) -> int:
    """The mask of the lanes in which two values differ. Any NaN equals any other."""

    def differ(a: int, b: int) -> bool:
        floats = _floats(value, a) if a != b else []
        if any(map(math.isnan, floats)):
            return str(floats) != str(_floats(value, b))
        return a != b

    return 0 if one == other else where(map(differ, one, other))


def _in_the_log(expected: Event | None, actual: Event | None) -> Iterator[Disagreement]:
    if not (expected and actual and expected.opcode == actual.opcode):
        meant, ran = (str(e.opcode) if e else "nothing more" for e in (expected, actual))
        yield Disagreement(ALL_LANES, "it runs", meant, ran)
        return
    name = expected.opcode.mnemonic
    if expected.lanes != actual.lanes:
        lanes = uniform(expected.lanes), uniform(actual.lanes)
        yield Disagreement(expected.lanes ^ actual.lanes, f"the lanes that run {name} are", *lanes)
    if len(expected.operands) != len(actual.operands):
        counts = str(len(expected.operands)), str(len(actual.operands))
        yield Disagreement(ALL_LANES, f"the sources of {name} number", *counts)
    for number, (ours, theirs) in enumerate(
        zip(expected.operands, actual.operands, strict=False), 1
    ):
        if lanes_apart := _unequal(ours, theirs):
            yield Disagreement(lanes_apart, f"source {number} of {name} is", ours, theirs)


def _byte_name(row: int, inputs: Inputs) -> str:
    for name, lanes in inputs.items():
        if name[0] == "$" and lanes[0] > LANE_STRIDE and 0 <= row - lanes[0] < LANE_STRIDE:
            return f"byte {row - lanes[0]} at {name[1:]}"
    return f"byte {row & ones(16)} of what it stores"


def differences(
    subject: Subject, inputs: Inputs, expected: Run, actual: Run, *, with_log: bool
) -> Iterator[Disagreement]:
    ours, theirs = expected.warp.machine, actual.warp.machine
    if with_log and ours.log != theirs.log:
        for pair in zip_longest(ours.log, theirs.log):
            yield from _in_the_log(*pair)
    if expected.returned is not None and expected.warp.exited != ALL_LANES:
        result = subject.results[0]
        if actual.returned is None:
            yield Disagreement(ALL_LANES, "the result is", expected.returned, "none", result)
        elif lanes := _unequal(expected.returned, actual.returned, result):
            both = expected.returned, actual.returned
            yield Disagreement(lanes, "the result is", *both, result, is_open=True)
    for row, one, other in ours.memory.differences(theirs.memory):
        what = f"{_byte_name(row, inputs)} is"
        yield Disagreement(_unequal(one, other), what, one, other, is_open=True)


def counterexample(subject: Subject, inputs: Inputs, difference: Disagreement, lanes: int) -> str:
    lane = members(lanes)[0]
    given = []
    for value in subject.parameters:
        if held := inputs.get(f"*{value.name}"):
            pointee = Value("", value.type.pointee, subject.size_of(value.type.pointee))
            given.append(f"*{value.name[1:]} = {shown(pointee, held[lane])}")
        elif not value.type.is_pointer and not (value.param and value.param.memory):
            given.append(f"{value.name[1:]} = {shown(value, inputs[value.name][lane])}")
    expected, actual = difference.words(lane)
    place = f"for {', '.join(given)} in lane {lane}, " if given else ""
    return f"{place}{difference.what} {actual} where it should be {expected}"
