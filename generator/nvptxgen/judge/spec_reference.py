"""The spec as a reference: a call must do what a few lines of PTX do.

The lines come from the entry's `means`, or else from its `ptx` and the order of its operands
(`meaning.py`). The interpreter runs them on the same inputs as the compiled probe, and their
results are put where the probe puts its own, so that the two runs can be compared directly.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, reduce
from itertools import groupby
from operator import or_
from typing import Self

from nvptxgen.judge.folding import evaluator_of
from nvptxgen.judge.inputs import WHEN_LANES_AGREE, WORD, InputKind, Inputs, as_passed, inputs_for
from nvptxgen.judge.instruction import Wanted, is_plumbing, listed, wrong_instruction
from nvptxgen.judge.meaning import Operands, Value, for_widths
from nvptxgen.judge.ordering import weaker_than_its_lowering
from nvptxgen.judge.reference import (
    Floats,
    LogRule,
    Reference,
    Tolerance,
    access_to_changing_memory,
)
from nvptxgen.judge.results import Fault, NotApplicable, NotJudged
from nvptxgen.judge.runs import Run
from nvptxgen.judge.vectors import vectors
from nvptxgen.model.entry import Entry
from nvptxgen.model.fragment import Encoding
from nvptxgen.model.probe import Widths
from nvptxgen.model.signature import VOID, Parameter, Signature, Values
from nvptxgen.model.stages import Cause
from nvptxgen.model.targets import Target
from nvptxgen.model.variant import Effect, Variant
from nvptxgen.probe.calls import Call
from nvptxgen.probe.code import Code
from nvptxgen.probe.ir_cases import IrCase
from nvptxgen.ptx.collectives import has_member_mask, is_collective
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.instruction import Access, Instruction, takes_addresses
from nvptxgen.ptx.lanes import ALL_LANES, WARP_SIZE, Lanes, joined, moved, truncated
from nvptxgen.ptx.machine import FloatUnit
from nvptxgen.ptx.module import Module
from nvptxgen.ptx.opcode import Opcode
from nvptxgen.verdict import Excuse

_ONLY_ORDER = "the spec gives only the order of its operands, and no 'means'"
_OFFSET_BITS = 28
_operands_of = lru_cache(maxsize=512)(Operands)


@dataclass(frozen=True)
class SpecReference(Reference):
    callee: Call | IrCase
    ptx: str
    """The entry's instruction on one target, or empty if the entry has none."""
    is_native: bool
    """Whether the call compiles to its instruction.

    If the call is emulated, only results and memory can be compared.
    """
    widths: Widths = field(default_factory=Widths)
    is_partial: bool = False
    """Whether the spec says no more of the callee than the order of its operands."""
    matched: Opcode | None = None
    """If `ptx` is a pattern, the opcode in the compiled code that fits it."""
    is_swapped: bool = False
    """Whether the first two sources, which commute, have changed places."""

    @staticmethod
    def of(callee: Call | IrCase, target: Target, widths: Widths | None = None) -> "SpecReference":
        assert callee.variant
        widths = widths or Widths()
        ptx = for_widths(callee.entry, callee.variant.opcode_on(target) or "", widths)
        return SpecReference(callee, ptx, target in callee.variant.native, widths)

    def __str__(self) -> str:
        return str(self.wanted) if self.ptx else "its meaning"

    @property
    def entry(self) -> Entry:
        return self.callee.entry

    @property
    def variant(self) -> Variant:
        return self.operands.variant

    @cached_property
    def operands(self) -> Operands:
        return _operands_of(self.callee, self.widths)

    @property
    def wanted(self) -> Wanted:
        return Wanted.of(self.ptx)

    @property
    def has_meaning(self) -> bool:
        return bool(self.ptx or self.variant.meaning.lines)

    @property
    def demands_its_instruction(self) -> bool:
        return bool(self.ptx) and self.is_native and not self.wanted.is_copy

    @cached_property
    def lines(self) -> list[Instruction]:
        """The PTX that the call means, which is empty for a pattern until `for_code` matches it."""
        own = Instruction(self.matched) if self.matched else self.wanted.instruction
        return self.operands.meaning(own, swapped=self.is_swapped)

    def for_code(self, code: Code) -> Self:
        meaning = self.variant.meaning
        variables = sum(not register.is_constant for register in self.variant.lowering.inputs)
        if meaning.sources is None and not meaning.lines and variables > 1:
            raise NotJudged("the spec gives it no 'operands'", Excuse.NOT_SPECIFIED)
        if meaning.lines or self.wanted.instruction:
            return self
        if self.wanted.mnemonic == "mov":
            raise NotApplicable("its 'ptx' is a pattern, which does not say what it moves")
        if own := self.wanted.among(code.function.body):
            return replace(self, matched=own[0].opcode)
        raise NotJudged("its 'ptx' is a pattern, which cannot be run", Excuse.NOT_SPECIFIED)

    @property
    def alternative(self) -> Self | None:
        return replace(self, is_swapped=True) if self.variant.meaning.commutes else None

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance(LogRule.EQUAL if self.is_native else LogRule.IGNORED, Floats.EXACT)

    @property
    def effects(self) -> Set[Effect] | None:
        return self.variant.meaning.effects if self.ptx else None

    @property
    def access(self) -> Access:
        return reduce(or_, map(access_to_changing_memory, self.lines), Access.NONE)

    @property
    def has_result(self) -> bool:
        return bool(self.operands.results)

    @property
    def points_to(self) -> tuple[str, ...]:
        return self.variant.meaning.points_to

    @cached_property
    def pointer(self) -> Parameter | None:
        both = zip(self.operands.parameters, self.signature.parameters, strict=True)
        return next((parameter for value, parameter in both if self._is_generic(value)), None)

    def _is_generic(self, value: Value) -> bool:
        is_operand = value.type.is_pointer and not self.operands.is_buffer(value)
        return is_operand and not value.type.address_space

    @cached_property
    def signature(self) -> Signature:
        operands, lines = self.operands, self.lines
        masks = {str(e.sources[-1]) for e in lines if has_member_mask(e.opcode) and e.sources}
        parameters = tuple(
            Parameter(
                value.name[1:],
                operands.type_of(value),
                values=Values.MEMBERS if value.name in masks else self._place_of(value),
                is_output=bool(operands.is_buffer(value) and value.param and value.param.is_output),
            )
            for value in operands.parameters
        )
        is_returned = isinstance(self.callee, Call) and not self.entry.returns.is_void
        return Signature(operands.type_of(operands.results[0]) if is_returned else VOID, parameters)

    def _place_of(self, value: Value) -> Values | None:
        """Where a pointer argument points, with None for global memory that holds edge cases."""
        if not value.type.is_pointer:
            return None
        if self._is_generic(value) and self.points_to == ("shared",):
            return Values.SHARED
        own = next((line for line in self.lines if value.name in line.names), None)
        if not (own and self._is_generic(value)):
            return Values.GLOBAL
        if not takes_addresses(own.opcode):
            return Values.ANY_SPACE
        if all(line.opcode.mnemonic != "atom" for line in self.lines):
            return Values.GLOBAL
        # A narrow atomic may be emulated on the word that holds it.
        return Values.WITHIN_A_WORD if 0 < value.type.pointee.size < WORD else None

    def input_sets(self, encodings: Mapping[str, Encoding] | None = None) -> Iterator[Inputs]:
        opcodes, parameters = [line.opcode for line in self.lines], self.signature.parameters
        kinds = [InputKind.EDGES]
        if any(has_member_mask(each) or is_collective(each) for each in opcodes):
            kinds.append(InputKind.EDGES)  # The second run has other member masks.
        if any(each.mnemonic in ("vote", "match") for each in opcodes):
            kinds += WHEN_LANES_AGREE
        for number, kind in enumerate(kinds):
            yield (inputs := inputs_for(parameters, kind, number, self.widths.pointer(0)))
        if encodings is not None and (exact := evaluator_of(self.entry, self.variant, encodings)):
            rows, names = vectors(exact), [each.name for each in parameters]
            for first in range(0, len(rows), WARP_SIZE):
                batch = (rows[(first + lane) % len(rows)] for lane in range(WARP_SIZE))
                yield inputs.with_arguments(dict(zip(names, zip(*batch, strict=True), strict=True)))

    def own_instructions(self, module: Module) -> list[Instruction]:
        return self.wanted.among(module.instructions) if self.ptx else []

    def wrong_instruction(self, code: Code) -> Fault | None:
        fault = wrong_instruction(self.wanted, code.function)
        return fault or weaker_than_its_lowering(self.variant, code.function)

    def actual(self, code: Code, inputs: Inputs, float_unit: FloatUnit | None) -> Run:
        run = Run.start(code, inputs, float_unit)
        if isinstance(self.callee, IrCase):
            # An IR probe stores every result at the same address, and has one pointer parameter for
            # each pointer type that it needs.
            count = len(run.function.params) - len(inputs.passed)
            run.call([*inputs.passed, *[inputs.spare(0)] * count])
        elif self.callee.stores_result:
            run.result = _stored_last(run, inputs, self.operands.results[0].size)
        elif (results := run.call(inputs.passed)) and self.operands.results:
            returned = self.operands.results[0]
            size = max(returned.size, WORD) if returned.type.is_integer else returned.size
            run.result = truncated(results[0], 8 * size)
        return run

    def expected(self, code: Code, inputs: Inputs, float_unit: FloatUnit | None) -> Run:
        """Runs the meaning in the code's module, and puts the results where the probe does."""
        run = Run.start(code, inputs, float_unit)
        registers = run.warp.run(self.lines, self._registers(inputs))
        for value in self.operands.results:
            if not all(name in registers for name in value.parts):
                raise PtxError(f"its meaning does not set {value.name}")
            lanes = joined([registers[name] for name in value.parts], 8 * value.size)
            lanes = truncated(lanes, 1 if value.type.is_bool else 8 * value.size)
            if isinstance(self.callee, IrCase):
                run.memory.store(inputs.spare(0), value.size, lanes, ALL_LANES, is_volatile=True)
            elif value.param:
                run.memory.store(_address_of(value, inputs), value.size, lanes, ALL_LANES)
            else:
                run.result = as_passed(self.signature.returns, lanes)
        return run

    def _registers(self, inputs: Inputs) -> dict[str, Lanes]:
        """The registers that the meaning starts with."""
        values = [(each, inputs.arguments[each.name[1:]]) for each in self.operands.parameters]
        for value in self.operands.loaded:
            values.append(
                (value, inputs.memory.load(_address_of(value, inputs), value.size, ALL_LANES))
            )
        registers = {}
        for value, lanes in values:
            bits = 8 * value.size // len(value.parts)
            for index, name in enumerate(value.parts):
                part = tuple([each >> bits * index for each in lanes]) if index else lanes
                registers[name] = truncated(part, bits)
        return registers

    def _first_operands(self, code: Code, inputs: Inputs) -> list[tuple[Lanes, ...]]:
        """The operands of the instruction's first execution, in the meaning and in a plain call."""
        meant, ran = Run.start(code, inputs), Run.start(code, inputs)
        meant.watch([line for line in self.lines if line.opcode.mnemonic == self.wanted.mnemonic])
        meant.warp.run(self.lines, self._registers(inputs))
        ran.watch(self.own_instructions(ran.warp.module))
        count = len(ran.function.params) - len(inputs.passed)
        ran.call([*inputs.passed, *[inputs.spare(0)] * count])
        return [run.own[0].operands if run.own else () for run in (meant, ran)]

    def _argument_names(self, inputs: Inputs, operands: Sequence[Lanes]) -> list[str]:
        """For each operand whose value equals an argument's, the name of that argument."""

        def key(lanes: Lanes) -> Lanes:
            """An address without its window, so that it is the same in every address space."""
            return truncated(lanes, _OFFSET_BITS)

        names = {key(lanes): name[1:] for name, lanes in self._registers(inputs).items()}
        return [names[key(lanes)] for lanes in operands if key(lanes) in names]

    def observed_order(self, code: Code) -> tuple[str, ...]:
        """The arguments in the order in which some code gives them to the instruction."""
        unordered = replace(self, ptx=f"{self.ptx.rstrip('*')}*")  # A pattern assumes no order.
        inputs = next(unordered.input_sets())
        _, passed = unordered._first_operands(code, inputs)
        return tuple(_whole_arguments(self._argument_names(inputs, passed)))

    def explained(self, code: Code, fault: Fault, inputs: Inputs) -> Fault:
        shown = self.described(fault, code)
        meant_operands, passed_operands = self._first_operands(code, inputs)
        meant, passed = (self._argument_names(inputs, e) for e in (meant_operands, passed_operands))
        if meant != passed and Counter(meant) == Counter(passed):
            if _whole_arguments(meant) != _whole_arguments(passed):
                meant, passed = _whole_arguments(meant), _whole_arguments(passed)
            expected, actual = (
                f"{shown.shows} on {', '.join(names).replace('$', '')}" for names in (meant, passed)
            )
            evidence = listed(self.wanted.among(code.function.body))
            return Fault(
                Cause.OPERAND_ORDER, expected, actual, evidence, shown.shows, fault.counterexample
            )
        if self._leaves_something_out(0 < len(meant_operands) < len(passed_operands)):
            raise NotJudged(_ONLY_ORDER, Excuse.NOT_SPECIFIED)
        return shown

    def described(self, fault: Fault, code: Code) -> Fault:
        """A wrong value, with the code that gave it as the evidence."""
        body = [each for each in code.function.body if not is_plumbing(each)]
        own = self.wanted.among(body) if self.ptx else []
        shows = str((own or body)[0].opcode) if body else "ret"
        expected = f"what {self} does"
        return Fault(
            fault.cause, expected, "something else", listed(body), shows, fault.counterexample
        )

    def _leaves_something_out(self, code_has_more_operands: bool) -> bool:
        """Whether an entry has no `means`, and its `ptx` is a pattern or lacks some operands."""
        meaning, own = self.variant.meaning, self.wanted.instruction
        if meaning.lines:
            return False
        if self.is_partial or meaning.sources is None or not own:
            return True
        return code_has_more_operands and not own.operands


def _address_of(value: Value, inputs: Inputs) -> Lanes:
    assert value.param
    return moved(inputs.arguments[value.param.name], value.element * value.size)


def _stored_last(run: Run, inputs: Inputs, size: int) -> Lanes | None:
    """Runs a probe that keeps its result in a variable, stored in one or more parts."""
    run.watch([each for each in run.function.body if each.opcode.mnemonic == "st"])
    run.call(inputs.passed)
    if not (stores := run.own):
        return None
    parts = max(8 * size // (stores[-1].opcode.bits * stores[-1].opcode.vector), 1)
    return run.memory.load(min(store.operands[0] for store in stores[-parts:]), size, ALL_LANES)


def _whole_arguments(names: Sequence[str]) -> list[str]:
    """The arguments that some registers belong to. A fragment or a vector is one argument."""
    return [name for name, _ in groupby(name.partition("$")[0] for name in names)]
