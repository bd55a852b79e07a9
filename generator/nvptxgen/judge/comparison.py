"""Compares two runs: their logs, their results, and their final memory.

Every command uses this one comparison, and the reference's `Tolerance` says how strict to be.
Values are compared only in the lanes where the ISA defines the reference's values. A wrong value is
reported with a counterexample: one lane's inputs, and the expected and actual values.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from nvptxgen.judge.difference import Difference, numbers_in, shown, unequal_lanes
from nvptxgen.judge.inputs import Inputs, is_given_values
from nvptxgen.judge.log import has_hashes, log_differences, opaque_opcodes
from nvptxgen.judge.reference import Floats, LogRule, Reference, Tolerance
from nvptxgen.judge.results import Fault, NotJudged
from nvptxgen.judge.runs import Run
from nvptxgen.model.signature import Element, Values, ValueType
from nvptxgen.model.stages import Cause
from nvptxgen.ptx.lanes import ALL_LANES, members, ones
from nvptxgen.ptx.memory import LANE_STRIDE
from nvptxgen.verdict import Excuse

WITHIN_ACCURACY = "the two differ, but may both be within CUDA's stated accuracy"
SLOW_BUT_RIGHT = (Cause.STRONGER, Cause.LOOP)
_OPEN_IN_THE_CODE = "it differs only where the ISA leaves a value open"
_ALL_OPEN = "the ISA leaves its result open on all the inputs"
_BYTE = ValueType("unsigned char", Element.UNSIGNED, 1)
# These tolerances are far above any error bound that CUDA documents, so two values that differ by
# more cannot both be right.
_RELATIVE_ERROR = 1e-3
_ABSOLUTE_ERROR = 1e-5
_MOST_ARGUMENTS_SHOWN = 8


class RunPair(NamedTuple):
    inputs: Inputs
    expected: Run
    actual: Run


def differences(returns: ValueType, pair: RunPair, rule: LogRule) -> Iterator[Difference]:
    """Every way in which two runs differ, in the lanes whose values the ISA defines."""
    inputs, expected, actual = pair
    found = list(log_differences(expected.log, actual.log, rule))
    if expected.result is not None and expected.warp.exited != ALL_LANES:
        what, running = "the result is", ALL_LANES & ~expected.warp.exited
        if actual.result is None:
            found.append(Difference(ALL_LANES, what, expected.result, "none", returns))
        elif lanes := unequal_lanes(expected.result, actual.result, returns) & running:
            found.append(Difference(lanes, what, expected.result, actual.result, returns))
    for each in (*found, *_in_memory(inputs, expected, actual)):
        lanes = each.lanes & expected.defined_lanes if each.cause is Cause.VALUE else each.lanes
        if lanes:
            yield each._replace(lanes=lanes)


def _in_memory(inputs: Inputs, expected: Run, actual: Run) -> Iterator[Difference]:
    """The differences in final memory.

    The value that a pointer argument points at is compared in its own type, if the inputs filled
    that value in. All other memory is compared byte by byte.
    """
    rows = list(expected.memory.differences(actual.memory))
    for parameter in filter(is_given_values, inputs.parameters if rows else []):
        places, type_ = inputs.arguments[parameter.name], parameter.type.pointee or _BYTE
        ours, theirs = (
            run.memory.load(places, type_.size, ALL_LANES) for run in (expected, actual)
        )
        if ours != theirs:
            lanes = unequal_lanes(ours, theirs, type_)
            yield Difference(lanes, f"*{parameter.name} is", ours, theirs, type_)
            rows = [each for each in rows if not 0 <= each[0] - places[0] < type_.size]
    for row, ours, theirs in rows:
        what = f"{_byte_name(row, inputs)} is"
        yield Difference(unequal_lanes(ours, theirs), what, ours, theirs, _BYTE)


def _byte_name(row: int, inputs: Inputs) -> str:
    for parameter in (each for each in inputs.parameters if each.type.pointee):
        if 0 <= (offset := row - inputs.arguments[parameter.name][0]) < LANE_STRIDE:
            return f"byte {offset} at {parameter.name}"
    return f"byte {row & ones(16)} of what it stores"


def agree(reference: Reference, pair: RunPair) -> bool:
    found = differences(reference.signature.returns, pair, reference.tolerance.log)
    return bool(pair.expected.defined_lanes) and not any(found)


def worst_fault(
    reference: Reference,
    pairs: Iterable[RunPair],
    tolerance: Tolerance,
    explained: Callable[[Fault, Inputs], Fault] = lambda fault, _: fault,
) -> Fault | None:
    """The worst fault in some runs: a wrong value, else a wrong instruction, else slow code.

    Raises NotJudged if the runs show no fault, but do not show that the code is right either.
    """
    faults: list[Fault] = []
    doubt: NotJudged | None = None
    has_compared = False
    for pair in pairs:
        inputs, expected, _ = pair
        has_compared |= bool(expected.defined_lanes)
        for found in differences(reference.signature.returns, pair, tolerance.log):
            if found.cause is not Cause.VALUE:
                faults.append(Fault(found.cause, *found.words(0)))
                # Uninterpreted results are hashes of the opcode, so a different instruction always
                # gives different values. Report the instruction, not those values.
                if found.cause not in SLOW_BUT_RIGHT and has_hashes(expected.log):
                    return faults[-1]
            elif found.type and (excuse := _doubt(found, pair, tolerance)):
                # Exchanged operands are wrong, even if the ISA gives the code no value for them.
                with suppress(NotJudged):
                    fault = explained(Fault(Cause.VALUE, "", ""), inputs)
                    if fault.cause is Cause.OPERAND_ORDER:
                        return fault
                doubt = doubt or excuse
            else:
                lanes = _far_apart(found) if found.type and tolerance.is_inexact else found.lanes
                return explained(_with_counterexample(found, inputs, members(lanes)[0]), inputs)
    if serious := next((each for each in faults if each.cause not in SLOW_BUT_RIGHT), None):
        return serious
    if not has_compared:
        raise NotJudged(_ALL_OPEN, Excuse.NOT_SPECIFIED)
    if doubt and not faults:
        raise doubt
    return faults[0] if faults else None


def _doubt(found: Difference, pair: RunPair, tolerance: Tolerance) -> NotJudged | None:
    """Why a difference in a result or in memory does not prove the code wrong, or else None."""
    if tolerance.floats is Floats.EXACT and not found.lanes & pair.actual.defined_lanes:
        # The spec defines a value here, but the compiled code met a value that the ISA does not
        # define. This result has no `Excuse`, so the run is not clean.
        return NotJudged(_OPEN_IN_THE_CODE)
    if tolerance.log is LogRule.SAME_GUARANTEES and (
        opaque := opaque_opcodes(pair.expected.log) ^ opaque_opcodes(pair.actual.log)
    ):
        raise NotJudged(f"the interpreter does not know {min(map(str, opaque))}")
    if tolerance.is_inexact and not _far_apart(found):
        return NotJudged(WITHIN_ACCURACY, Excuse.OUT_OF_SCOPE)
    return None


def _far_apart(found: Difference) -> int:
    """The lanes in which the two values cannot both lie within a stated error bound."""
    type_, ours, theirs = found.type, found.expected, found.actual
    if not (type_ and type_.float_format) or isinstance(ours, str) or isinstance(theirs, str):
        return found.lanes

    def are_close(a: float, b: float) -> bool:
        is_close = math.isclose(a, b, rel_tol=_RELATIVE_ERROR, abs_tol=_ABSOLUTE_ERROR)
        return is_close or repr(a) == repr(b)

    return sum(
        1 << lane
        for lane in members(found.lanes)
        if not all(map(are_close, numbers_in(type_, ours[lane]), numbers_in(type_, theirs[lane])))
    )


def _with_counterexample(found: Difference, inputs: Inputs, lane: int) -> Fault:
    expected, actual = found.words(lane)
    example = f"{given(inputs, lane)}, {found.what} {actual} where it should be {expected}"
    return Fault(Cause.VALUE, expected, actual, counterexample=example)


def given(inputs: Inputs, lane: int) -> str:
    """A phrase such as `for a = 1 in lane 3`, without the arguments if there are too many."""
    words = []
    for parameter in inputs.parameters:
        name, type_, values = parameter.name, parameter.type, inputs.arguments[parameter.name]
        if type_.pointee and is_given_values(parameter):
            held = inputs.memory.load(values, type_.pointee.size, ALL_LANES)
            words.append(f"*{name} = {shown(type_.pointee, held[lane])}")
        elif not type_.pointee or parameter.values is Values.ANY_SPACE:
            words.append(f"{name} = {shown(type_, values[lane])}")
    if 0 < len(words) <= _MOST_ARGUMENTS_SHOWN:
        return f"for {', '.join(words)} in lane {lane}"
    return f"in lane {lane}"
