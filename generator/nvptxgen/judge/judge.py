"""The one judge of a call: it runs the code and the meaning, and compares what they do.

Floating-point instructions are first left uninterpreted. Runs that agree then agree whatever those
compute, so the evaluator, which is slow, is asked only where code and meaning are spelt apart.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby

from nvptxgen.judge.comparison import counterexample, differences
from nvptxgen.judge.evaluator import FloatUnit, is_fusable
from nvptxgen.judge.folding import evaluator_of
from nvptxgen.judge.harness import Code, Run, registers_of, run_code, run_meaning
from nvptxgen.judge.inputs import Inputs, input_sets
from nvptxgen.judge.instruction import is_plumbing, listed, wrong_instruction
from nvptxgen.judge.results import Fault, NotApplicable, NotJudged, Result
from nvptxgen.judge.subject import Subject
from nvptxgen.judge.vectors import vectors
from nvptxgen.model.fragment import Encoding
from nvptxgen.model.stages import Cause, Stage
from nvptxgen.probe.steps import Observation
from nvptxgen.ptx.instruction import Instruction
from nvptxgen.ptx.lanes import ALL_LANES, WARP_SIZE, Lanes, truncated
from nvptxgen.ptx.memory import Memory
from nvptxgen.verdict import Excuse

_ONLY_ORDER = "the spec gives only the order of its operands, and no 'means'"
_OPEN = "it differs only where the ISA leaves a value open"
_OFFSET_BITS = 28


class OperandsNotGiven(NotJudged):
    def __init__(self) -> None:
        super().__init__("the spec gives it no 'operands'", Excuse.NOT_SPECIFIED)


class Judge:
    def __init__(self, encodings: Mapping[str, Encoding]) -> None:
        self.encodings = encodings
        self.float_unit = FloatUnit(encodings)
        # Most targets and modes get the same code.
        self.ran = cache(self._ran)
        self._cached = cache(self._plain_call)

    def of_plain_call(self, subject: Subject, seen: Observation) -> tuple[Result, ...]:
        """The results of a plain call, of which there are none if the back end wrote no code."""
        results = self._cached(subject, Code.seen(seen)) if seen.ptx else ()
        # What ptxas refuses has no meaning to be run.
        return tuple(each for each in results if each.check is Stage.OPCODE or not seen.failed)

    def _plain_call(self, subject: Subject, code: Code) -> tuple[Result, ...]:
        """Whether unoptimised code is its instruction, and whether it does what that means."""
        if not subject.has_meaning:
            return ()
        if not (subject.ptx and subject.is_native) or subject.wanted.is_copy:
            return (Result.of(Stage.OPERANDS, lambda: self.ran(subject, code)),)
        opcode = Result.of(Stage.OPCODE, lambda: wrong_instruction(subject.wanted, code.function))
        if opcode.fault and opcode.fault.cause is Cause.OTHER_INSTRUCTION:
            return (opcode._replace(fault=self._illustrated(opcode.fault, subject, code)),)
        if opcode.fault:
            subject = replace(subject, is_native=False)
        return opcode, Result.of(Stage.OPERANDS, lambda: self.ran(subject, code))

    def optimised(self, subject: Subject, code: Code) -> Fault | None:
        """Judges optimised code. Other instructions will do if they do the same and cannot fuse."""
        fault = None
        if subject.ptx and subject.is_native and not subject.wanted.is_copy:
            fault = wrong_instruction(subject.wanted, code.function)
        if not fault:
            return self.ran(subject, code)
        may_fuse = any(is_fusable(instruction.opcode) for instruction in code.function.body)
        if fault.cause is Cause.OTHER_INSTRUCTION and not may_fuse:
            ran = Result.of(Stage.OPTIMISED, lambda: self.ran(subject, code, exactly=True))
            if not (ran.fault or ran.unjudged):
                return None
        return self._illustrated(fault, subject, code)

    def _illustrated(self, fault: Fault, subject: Subject, code: Code) -> Fault:
        """A fault, with inputs on which the other instruction gives another result, if any does."""
        emulated = replace(subject, is_native=False)
        ran = Result.of(Stage.OPCODE, lambda: self.ran(emulated, code, exactly=True))
        return fault._replace(counterexample=ran.fault.counterexample) if ran.fault else fault

    def _ran(self, subject: Subject, code: Code, *, exactly: bool = False) -> Fault | None:
        meaning = meaning_for(subject, code)
        if not exactly:
            runs = (
                self._both(subject, code, meaning, each) for each in input_sets(subject, meaning)
            )
            if all(_agree(subject, *run) for run in runs):
                return None
        fault = self._first_fault(subject, code, meaning)
        if fault and subject.variant.meaning.commutes:
            swapped = meaning_for(subject, code, swapped=True)
            return self._first_fault(subject, code, swapped) and fault
        return fault

    def _both(
        self,
        subject: Subject,
        code: Code,
        meaning: Sequence[Instruction],
        inputs: Inputs,
        float_unit: FloatUnit | None = None,
    ) -> tuple[Inputs, Run, Run]:
        expected = run_meaning(subject, code, meaning, inputs, float_unit)
        return inputs, expected, run_code(subject, code, inputs, float_unit)

    def _all_inputs(self, subject: Subject, meaning: Sequence[Instruction]) -> Iterator[Inputs]:
        yield from input_sets(subject, meaning)
        if evaluator := evaluator_of(subject.entry, subject.variant, self.encodings):
            rows, names = vectors(evaluator), [value.name for value in subject.parameters]
            for first in range(0, len(rows), WARP_SIZE):
                batch = (rows[(first + lane) % len(rows)] for lane in range(WARP_SIZE))
                yield dict(zip(names, zip(*batch, strict=True), strict=True))

    def _first_fault(
        self, subject: Subject, code: Code, meaning: Sequence[Instruction]
    ) -> Fault | None:
        is_open, is_compared = False, False
        for inputs in self._all_inputs(subject, meaning):
            _, expected, actual = self._both(subject, code, meaning, inputs, self.float_unit)
            defined = ALL_LANES & ~expected.warp.machine.open_lanes
            is_compared |= bool(defined)
            for found in differences(subject, inputs, expected, actual, with_log=subject.is_native):
                lanes = found.lanes & defined
                if found.is_open and lanes and not lanes & ~actual.warp.machine.open_lanes:
                    is_open = True
                elif lanes:
                    example = counterexample(subject, inputs, found, lanes)
                    return _diagnosed(subject, code, inputs, expected, actual, example)
        if is_open:  # The meaning has a value where the code has none, which nothing excuses.
            raise NotJudged(_OPEN)
        if not is_compared:
            raise NotJudged(_OPEN, Excuse.NOT_SPECIFIED)
        return None


def meaning_for(subject: Subject, code: Code, *, swapped: bool = False) -> list[Instruction]:
    """The instructions that a call means. If the spec has a pattern, the opcode is the code's."""
    meaning = subject.variant.meaning
    variables = sum(not register.is_constant for register in subject.variant.lowering.inputs)
    if meaning.sources is None and not meaning.lines and variables > 1:
        raise OperandsNotGiven
    if meaning.lines or subject.wanted.instruction:
        return subject.meaning(swapped=swapped)
    if subject.wanted.mnemonic == "mov":
        raise NotApplicable("its 'ptx' is a pattern, which does not say what it moves")
    if own := subject.wanted.among(code.function.body):
        return subject.meaning(own[0].opcode, swapped=swapped)
    raise NotJudged("its 'ptx' is a pattern, which cannot be run", Excuse.NOT_SPECIFIED)


def _agree(subject: Subject, inputs: Inputs, expected: Run, actual: Run) -> bool:
    defined = ALL_LANES & ~expected.warp.machine.open_lanes
    found = differences(subject, inputs, expected, actual, with_log=subject.is_native)
    return bool(defined) and not any(difference.lanes & defined for difference in found)


def argument_names(subject: Subject, inputs: Inputs, run: Run) -> list[str]:
    """The arguments among the operands on which the instruction first ran."""

    def key(lanes: Lanes) -> Lanes:
        """An address without its window, so that it is the same in every address space."""
        return truncated(lanes, _OFFSET_BITS)

    registers = registers_of(subject, inputs, Memory(subject.widths.pointer(0)))
    names = {key(lanes): name[1:] for name, lanes in registers.items()}
    operands = run.own[0].operands if run.own else ()
    return [names[key(lanes)] for lanes in operands if key(lanes) in names]


def observed_order(subject: Subject, code: Code) -> tuple[str, ...]:
    """The arguments in the order in which the code gives them to the instruction."""
    inputs = next(input_sets(subject, []))
    names = argument_names(subject, inputs, run_code(subject, code, inputs, None))
    return tuple(whole_arguments(names))


def whole_arguments(names: Sequence[str]) -> list[str]:
    """The arguments that some registers are of. A fragment or a vector is one argument."""
    return [name for name, _ in groupby(name.partition("$")[0] for name in names)]


def _diagnosed(
    subject: Subject, code: Code, inputs: Inputs, expected: Run, actual: Run, example: str
) -> Fault:
    body = [each for each in code.function.body if not is_plumbing(each)]
    own = subject.wanted.among(body) if subject.ptx else []
    shows = str((own or body)[0].opcode) if body else "ret"
    meant, passed = (argument_names(subject, inputs, run) for run in (expected, actual))
    if meant != passed and Counter(meant) == Counter(passed):
        if whole_arguments(meant) != whole_arguments(passed):
            meant, passed = whole_arguments(meant), whole_arguments(passed)
        words = (f"{shows} on {', '.join(names).replace('$', '')}" for names in (meant, passed))
        return Fault(Cause.OPERAND_ORDER, next(words), next(words), listed(own), shows, example)
    if _is_partial(subject, expected, actual):
        raise NotJudged(_ONLY_ORDER, Excuse.NOT_SPECIFIED)
    what = f"what {subject.wanted} does" if subject.ptx else "what its meaning does"
    return Fault(Cause.VALUE, what, "something else", listed(body), shows, example)


def _is_partial(subject: Subject, expected: Run, actual: Run) -> bool:
    """Whether an entry has no `means`, and its `ptx` is a pattern or leaves operands out."""
    meaning = subject.variant.meaning
    if meaning.lines:
        return False
    if subject.is_partial or meaning.sources is None or not subject.wanted.instruction:
        return True
    both = expected.own and actual.own and not subject.wanted.instruction.operands
    return bool(both) and len(actual.own[0].operands) > len(expected.own[0].operands)
