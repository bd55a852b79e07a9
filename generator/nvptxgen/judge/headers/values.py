"""Runs a probe's code, and finds where the values of two runs differ."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from nvptxgen.judge.headers.code import HeaderCode
from nvptxgen.judge.headers.inputs import HeaderInputs
from nvptxgen.judge.headers.probes import HeaderProbe
from nvptxgen.model.signature import Element, ValueType
from nvptxgen.ptx.comparisons import float_value
from nvptxgen.ptx.lanes import ALL_LANES, Lanes, members, ones, signed, truncated
from nvptxgen.ptx.machine import Event, FloatUnit
from nvptxgen.ptx.warp import Warp

_WORD = 4
_BYTE = ValueType("unsigned char", Element.UNSIGNED, 1)
# No bound that CUDA states comes near these, so values further apart are not both right.
_RELATIVE_ERROR = 1e-3
_ABSOLUTE_ERROR = 1e-5


@dataclass(frozen=True)
class HeaderRun:
    warp: Warp
    result: Lanes | None

    @staticmethod
    def of(
        probe: HeaderProbe, code: HeaderCode, inputs: HeaderInputs, float_unit: FloatUnit
    ) -> "HeaderRun":
        warp = Warp(code.module, inputs.memory.copy(), float_unit)
        types = (parameter.type for parameter in probe.parameters)
        results = warp.call(code.function, list(map(_as_passed, types, inputs.arguments)))
        return HeaderRun(warp, truncated(results[0], 8 * probe.returns.size) if results else None)

    @property
    def log(self) -> list[Event]:
        return self.warp.machine.log


def _as_passed(type_: ValueType, values: Lanes) -> Lanes:
    """An argument as the ABI passes it, which widens a narrow integer to a word."""
    if type_.element is Element.SIGNED and type_.count == 1 and type_.size < _WORD:
        return tuple(signed(value, 8 * type_.size) & ones(8 * _WORD) for value in values)
    return values


class Mismatch(NamedTuple):
    lane: int
    what: str
    type: ValueType
    expected: int
    actual: int

    @property
    def is_small(self) -> bool:
        """Whether both values could lie within a stated error bound."""
        if self.type.element is not Element.FLOAT:
            return False
        expected, actual = _numbers(self.type, self.expected), _numbers(self.type, self.actual)
        return all(
            repr(a) == repr(b)
            or math.isclose(a, b, rel_tol=_RELATIVE_ERROR, abs_tol=_ABSOLUTE_ERROR)
            for a, b in zip(expected, actual, strict=True)
        )


def _numbers(type_: ValueType, whole: int) -> list[float]:
    bits = 8 * type_.element_size
    elements = [(whole >> (bits * index)) & ones(bits) for index in range(type_.count)]
    if type_.element is Element.FLOAT:
        return [float_value(f"f{bits}", element) for element in elements]
    return [signed(each, bits) if type_.element is Element.SIGNED else each for each in elements]


def shown(type_: ValueType, value: int) -> str:
    is_bits = type_.element in (Element.UNSIGNED, Element.POINTER)
    words = [hex(int(n)) if is_bits and n > 9 else repr(n) for n in _numbers(type_, value)]
    return words[0] if len(words) == 1 else f"{{{', '.join(words)}}}"


def given(probe: HeaderProbe, inputs: HeaderInputs, lane: int) -> str:
    """The inputs of one lane, as the start of a sentence."""
    words = []
    for parameter, values, held in zip(
        probe.parameters, inputs.arguments, inputs.pointees, strict=True
    ):
        if held and parameter.type.pointee:
            words.append(f"*{parameter.name} = {shown(parameter.type.pointee, held[lane])}")
        else:
            words.append(f"{parameter.name} = {shown(parameter.type, values[lane])}")
    return f"for {', '.join(words)} in lane {lane}" if words else f"in lane {lane}"


def mismatches(
    probe: HeaderProbe, inputs: HeaderInputs, expected: HeaderRun, actual: HeaderRun
) -> Iterator[Mismatch]:
    """Where two runs differ, in the lanes whose values the ISA defines. All NaNs are alike."""
    lanes = members(ALL_LANES & ~expected.warp.machine.open_lanes & ~expected.warp.exited)
    for what, type_, ours, theirs in _outputs(probe, inputs, expected, actual):
        if ours == theirs:
            continue
        for lane in lanes:
            one, other = ours[lane], theirs[lane]
            if one != other and repr(_numbers(type_, one)) != repr(_numbers(type_, other)):
                yield Mismatch(lane, what, type_, one, other)


def _outputs(
    probe: HeaderProbe, inputs: HeaderInputs, expected: HeaderRun, actual: HeaderRun
) -> Iterator[tuple[str, ValueType, Lanes, Lanes]]:
    if expected.result and actual.result:
        yield "the result", probe.returns, expected.result, actual.result
    ours, theirs = expected.warp.memory, actual.warp.memory
    rows = {row: (one, other) for row, one, other in ours.differences(theirs)}
    for parameter, places in zip(probe.parameters, inputs.arguments, strict=True):
        pointee = parameter.type.pointee
        if pointee and (own := rows.keys() & range(places[0], places[0] + pointee.size)):
            one, other = (memory.load(places, pointee.size, ALL_LANES) for memory in (ours, theirs))
            yield f"*{parameter.name}", pointee, one, other
            rows = {row: values for row, values in rows.items() if row not in own}
    for one, other in rows.values():
        yield "a byte of other memory", _BYTE, one, other
