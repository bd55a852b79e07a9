"""Judges a call by running its code and its reference on the same inputs.

Floating-point instructions are first left uninterpreted. If the runs agree that way, they agree
whatever those instructions compute. So the evaluator, which is slow, is needed only where the code
and the reference use different instructions.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import assert_never

from nvptxgen.judge.comparison import SLOW_BUT_RIGHT, WITHIN_ACCURACY, RunPair, agree, worst_fault
from nvptxgen.judge.evaluator import FloatUnit, is_fusable
from nvptxgen.judge.ideal_floats import IdealFloatUnit
from nvptxgen.judge.inputs import Inputs
from nvptxgen.judge.reference import Floats, Reference
from nvptxgen.judge.results import Fault, NotJudged, Result
from nvptxgen.judge.spec_reference import SpecReference
from nvptxgen.model.fragment import Encoding
from nvptxgen.model.stages import Cause, Stage
from nvptxgen.probe.code import Code
from nvptxgen.probe.steps import Observation
from nvptxgen.ptx import machine
from nvptxgen.verdict import Excuse


class Judge:
    def __init__(self, encodings: Mapping[str, Encoding]) -> None:
        self.encodings = encodings
        self._exact, self.ideal_floats = FloatUnit(encodings), IdealFloatUnit(encodings)
        # Judgements are cached, since most targets and modes give the same code.
        self.ran = cache(self._ran)
        self.once = cache(lambda judge, reference, code: judge(self, reference, code))
        self._cached_plain_call = cache(self._plain_call)

    def float_unit(self, reference: Reference) -> machine.FloatUnit | None:
        match reference.tolerance.floats:
            case Floats.UNINTERPRETED:
                return None
            case Floats.EXACT:
                return self._exact
            case Floats.IDEAL:
                return self.ideal_floats
            case other:
                assert_never(other)

    def _ran(self, reference: Reference, code: Code, *, exactly: bool = False) -> Fault | None:
        """Compares runs of a probe that only makes the call with runs of the reference."""
        reference = reference.for_code(code)
        if reference.tolerance.floats is Floats.EXACT and not exactly:
            pairs = _run_pairs(reference, code, reference.input_sets(), None)
            if all(agree(reference, pair) for pair in pairs):
                return None
        fault = self._worst_fault(reference, code)
        if fault and (alternative := reference.alternative):
            return self._worst_fault(alternative, code) and fault
        return fault

    def _worst_fault(self, reference: Reference, code: Code) -> Fault | None:
        input_sets, float_unit = reference.input_sets(self.encodings), self.float_unit(reference)
        pairs = _run_pairs(reference, code, input_sets, float_unit)
        return worst_fault(
            reference, pairs, reference.tolerance, partial(reference.explained, code)
        )

    def of_plain_call(self, reference: SpecReference, seen: Observation) -> tuple[Result, ...]:
        """The results of a plain call at -O0, or none if the back end wrote no code."""
        results = self._cached_plain_call(reference, Code.seen(seen)) if seen.ptx else ()
        # Code that ptxas rejects has no defined behaviour, so only its opcode check is kept.
        return tuple(each for each in results if each.check is Stage.OPCODE or not seen.failed)

    def _plain_call(self, reference: SpecReference, code: Code) -> tuple[Result, ...]:
        """Checks that the code has the callee's instruction and behaves as the spec says."""
        if not reference.has_meaning:
            return ()
        if not reference.demands_its_instruction:
            return (Result.of(Stage.OPERANDS, lambda: self.ran(reference, code)),)
        opcode = Result.of(Stage.OPCODE, lambda: reference.wrong_instruction(code))
        if opcode.fault and opcode.fault.cause is Cause.OTHER_INSTRUCTION:
            return (opcode._replace(fault=self._illustrated(opcode.fault, reference, code)),)
        if opcode.fault:
            reference = replace(reference, is_native=False)
        return opcode, Result.of(Stage.OPERANDS, lambda: self.ran(reference, code))

    def optimised(self, reference: SpecReference, code: Code) -> Fault | None:
        """Judges optimised code.

        Other instructions than the spec's are accepted if they behave the same and ptxas cannot
        fuse them.
        """
        fault = reference.wrong_instruction(code) if reference.demands_its_instruction else None
        if not fault:
            return self.ran(reference, code)
        may_fuse = any(is_fusable(instruction.opcode) for instruction in code.function.body)
        if fault.cause is Cause.OTHER_INSTRUCTION and not may_fuse:
            ran = Result.of(Stage.OPTIMISED, lambda: self.ran(reference, code, exactly=True))
            if not (ran.fault or ran.unjudged):
                return None
        return self._illustrated(fault, reference, code)

    def _illustrated(self, fault: Fault, reference: SpecReference, code: Code) -> Fault:
        """Adds a counterexample to a wrong-instruction fault, if any input gives a wrong result."""
        emulated = replace(reference, is_native=False)
        ran = Result.of(Stage.OPCODE, lambda: self.ran(emulated, code, exactly=True))
        return fault._replace(counterexample=ran.fault.counterexample) if ran.fault else fault

    def beside_a_compiler(self, reference: Reference, code: Code) -> Fault | None:
        """Judges code against another compiler's, which may rightly use other instructions."""
        fault = self._ran(reference, code)
        if fault and fault.cause not in SLOW_BUT_RIGHT:
            return fault
        rounding = reference.wrong_instruction(code)
        if not reference.tolerance.is_inexact:
            return rounding or fault
        if rounding and not fault:
            raise NotJudged(WITHIN_ACCURACY, Excuse.OUT_OF_SCOPE)
        return fault


def _run_pairs(
    reference: Reference,
    code: Code,
    input_sets: Iterator[Inputs],
    float_unit: machine.FloatUnit | None,
) -> Iterator[RunPair]:
    for inputs in input_sets:
        expected = reference.expected(code, inputs, float_unit)
        yield RunPair(inputs, expected, reference.actual(code, inputs, float_unit))
