"""Judges clang's code for a plain call against the witness's: nvcc's, or a meaning in the spec."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from nvptxgen.judge.evaluator import is_fusable
from nvptxgen.judge.headers.code import HeaderCode
from nvptxgen.judge.headers.effects import Departure, Sort, departures, has_hashes, of_sort
from nvptxgen.judge.headers.floats import IdealFloatUnit, is_approximate
from nvptxgen.judge.headers.inputs import HeaderInputs, input_sets
from nvptxgen.judge.headers.probes import HeaderProbe
from nvptxgen.judge.headers.values import HeaderRun, Mismatch, given, mismatches, shown
from nvptxgen.judge.results import Fault, NotJudged
from nvptxgen.model.header_rules import HeaderRules
from nvptxgen.model.stages import Cause
from nvptxgen.ptx.errors import RunTooLong
from nvptxgen.ptx.lanes import ALL_LANES
from nvptxgen.ptx.opcode import Opcode
from nvptxgen.verdict import Excuse

WITHIN_ACCURACY = "the two differ, but may both be within CUDA's stated accuracy"
# A run is 32 calls. Short code gets more of them.
_MANY_RUNS, _FEW_RUNS = 8, 3
_SHORT_CODE = 40
_SLOW_BUT_RIGHT = (Cause.STRONGER, Cause.LOOP)


@dataclass(frozen=True)
class BothCompiled:
    probe: HeaderProbe
    witness: HeaderCode
    code: HeaderCode
    """The code that clang wrote."""


@dataclass(frozen=True)
class HeaderJudge:
    rules: HeaderRules
    float_unit: IdealFloatUnit

    def runs(
        self, pair: BothCompiled, count: int
    ) -> Iterator[tuple[HeaderInputs, HeaderRun, HeaderRun]]:
        for inputs in islice(input_sets(pair.probe, self.rules), count):
            try:
                expected = HeaderRun.of(pair.probe, pair.witness, inputs, self.float_unit)
            except RunTooLong as error:  # The function itself is too long, whatever clang does.
                raise NotJudged(str(error), Excuse.OUT_OF_SCOPE) from None
            yield inputs, expected, HeaderRun.of(pair.probe, pair.code, inputs, self.float_unit)

    def plain_call(self, pair: BothCompiled) -> Fault | None:
        """The worst of what the runs show."""
        is_inexact = self.rules.is_inexact(pair.probe.overload)
        faults: list[Fault] = []
        doubt, has_compared = "", False
        for inputs, expected, actual in self.runs(pair, _run_count(pair)):
            has_compared |= expected.warp.machine.open_lanes != ALL_LANES
            for departure in departures(expected.log, actual.log):
                faults.append(_departed(pair, inputs, departure))
                # After another instruction, the hashes that stand for its results must differ.
                is_serious = departure.cause not in _SLOW_BUT_RIGHT
                if departure.cause is Cause.VALUE or (is_serious and has_hashes(expected.log)):
                    return faults[-1]
            for mismatch in mismatches(pair.probe, inputs, expected, actual):
                if opaque := _opaque(expected) ^ _opaque(actual):
                    raise NotJudged(f"the interpreter does not know {min(map(str, opaque))}")
                if not (is_inexact and mismatch.is_small):
                    return mismatched(Cause.VALUE, pair, inputs, mismatch)
                doubt = WITHIN_ACCURACY
        if serious := next((f for f in faults if f.cause not in _SLOW_BUT_RIGHT), None):
            return serious
        if not has_compared:
            raise NotJudged(
                "the ISA leaves its result open on all the inputs", Excuse.NOT_SPECIFIED
            )
        if rounding := _other_rounding(pair):
            if not is_inexact:
                return rounding
            doubt = WITHIN_ACCURACY
        if doubt and not faults:
            raise NotJudged(doubt, Excuse.OUT_OF_SCOPE)
        return faults[0] if faults else None


def _run_count(pair: BothCompiled) -> int:
    if pair.probe.overload.template_argument:
        return 1  # These pass their arguments on to one instruction, whatever the values.
    is_short = sum(1 for _ in pair.witness.instructions) <= _SHORT_CODE
    return _MANY_RUNS if is_short else _FEW_RUNS


def _opaque(run: HeaderRun) -> set[Opcode]:
    return {event.opcode for event in of_sort(run.log, Sort.OPAQUE)}


def _departed(pair: BothCompiled, inputs: HeaderInputs, departure: Departure) -> Fault:
    cause, expected, actual, lane, what = departure
    if lane is None:
        return Fault(cause, expected, actual)
    return _with_inputs(Fault(cause, expected, actual), given(pair.probe, inputs, lane), what)


def mismatched(cause: Cause, pair: BothCompiled, inputs: HeaderInputs, mismatch: Mismatch) -> Fault:
    expected, actual = (shown(mismatch.type, v) for v in (mismatch.expected, mismatch.actual))
    place = given(pair.probe, inputs, mismatch.lane)
    return _with_inputs(Fault(cause, expected, actual), place, mismatch.what)


def _with_inputs(fault: Fault, place: str, what: str) -> Fault:
    words = f"{place}, {what} is {fault.actual} where it should be {fault.expected}"
    return fault._replace(counterexample=words)


def _other_rounding(pair: BothCompiled) -> Fault | None:
    """What the runs cannot show: they round an approximation correctly, and fuse nothing."""
    ours, theirs = (
        {line.opcode for line in code.instructions} for code in (pair.witness, pair.code)
    )
    for opcode in sorted(theirs, key=str):
        twins = {o for o in ours if (o.mnemonic, o.types) == (opcode.mnemonic, opcode.types)}
        approximates = is_approximate(opcode) and not any(map(is_approximate, twins))
        may_fuse = is_fusable(opcode) and twins and not any(map(is_fusable, twins))
        if approximates or (may_fuse and opcode.types[0][0] == "f"):
            expected = min(map(str, twins), default="a correctly rounded result")
            return Fault(Cause.OTHER_INSTRUCTION, expected, str(opcode), shows=str(opcode))
    return None
