"""Runs a compiled call, and runs its meaning, so that the two can be compared."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from nvptxgen.judge.inputs import Inputs, buffer
from nvptxgen.judge.subject import Subject, Value
from nvptxgen.probe.calls import Call
from nvptxgen.probe.ir_cases import IrCase
from nvptxgen.probe.steps import Observation
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.instruction import Instruction
from nvptxgen.ptx.lanes import ALL_LANES, Lanes, joined, moved, ones, signed, truncated
from nvptxgen.ptx.machine import Event, FloatUnit
from nvptxgen.ptx.memory import Memory
from nvptxgen.ptx.module import Function, Module
from nvptxgen.ptx.parser import parse_module
from nvptxgen.ptx.warp import Warp

_NAME = re.compile(r"\.(?:func|entry)\s+(?:\([^)]*\)\s*)?(\w+)\(")
_NUMBERED = re.compile(r"(__local_depot|BB)[0-9]+|//.*")
_PREAMBLE = re.compile(r"//.*|\.(?:version|address_size) .*|\.target \w+$", re.MULTILINE)
_WORD = 4


@dataclass(frozen=True)
class Code:
    """A probe's PTX, without the names and numbers that differ from one batch to the next."""

    text: str
    head: str = ""
    """The variables and functions of its file that are no probe."""

    @staticmethod
    def of(ptx: str, head: str = "") -> "Code":
        if name := _NAME.search(ptx):
            ptx = ptx.replace(f"{name[1]}_param_", "param_")
        return Code(_NUMBERED.sub(r"\1", ptx), _declarations(head))

    @staticmethod
    def seen(observation: Observation) -> "Code":
        return Code.of(observation.ptx, observation.ptx_head)

    @property
    def module(self) -> Module:
        return _parsed(self.head) | _parsed(self.text) if self.head else _parsed(self.text)

    @property
    def function(self) -> Function:
        if function := next(iter(_parsed(self.text).functions.values()), None):
            return function
        raise PtxError("the compiler wrote no function")


@lru_cache(maxsize=64)
def _declarations(head: str) -> str:
    """The head of a PTX file without comments and target, so that it is alike on every target."""
    return _PREAMBLE.sub("", head).strip()


_parsed = lru_cache(maxsize=64)(parse_module)


@dataclass
class Run:
    warp: Warp
    own: list[Event] = field(default_factory=list)
    """Each execution of the entry's instruction."""
    returned: Lanes | None = None

    def watch(self, instructions: Sequence[Instruction]) -> None:
        self.warp.watch(instructions, lambda _, event: self.own.append(event))


def _memory(subject: Subject, inputs: Inputs) -> Memory:
    memory = Memory(subject.widths.pointer(0))
    for value in subject.parameters:
        if held := inputs.get(f"*{value.name}"):
            size = subject.size_of(value.type.pointee)
            memory.store(inputs[value.name], size, held, ALL_LANES)
    return memory


def _extended(value: Value, lanes: Lanes) -> Lanes:
    """A value as the ABI passes it, which widens a narrow integer to a word."""
    if value.type.is_signed and value.size < _WORD:
        return tuple(signed(each, 8 * value.size) & ones(8 * _WORD) for each in lanes)
    return lanes


def result_places(subject: Subject, count: int) -> list[Lanes]:
    """Pointers that a probe takes after the call's own arguments."""
    start = len(subject.parameters)
    return [buffer(start + index, subject.widths.pointer(0)) for index in range(count)]


def arguments_of(subject: Subject, inputs: Inputs) -> list[Lanes]:
    return [_extended(value, inputs[value.name]) for value in subject.parameters]


def start(subject: Subject, code: Code, inputs: Inputs, float_unit: FloatUnit | None = None) -> Run:
    """A warp that is ready to call the probe."""
    run = Run(Warp(code.module, _memory(subject, inputs), float_unit))
    run.watch(subject.wanted.among(code.function.body) if subject.ptx else ())
    return run


def _returned_size(value: Value) -> int:
    return max(value.size, _WORD) if value.type.is_integer else value.size


def _stored_last(
    warp: Warp, function: Function, arguments: Sequence[Lanes], size: int
) -> Lanes | None:
    """The result of a function that keeps it in a variable, stored in one or more parts."""
    stores: list[Event] = []
    candidates = (each for each in function.body if each.opcode.mnemonic == "st")
    warp.watch(candidates, lambda _, event: stores.append(event))
    warp.call(function, arguments)
    if not stores:
        return None
    parts = max(8 * size // (stores[-1].opcode.bits * stores[-1].opcode.vector), 1)
    return warp.memory.load(min(store.operands[0] for store in stores[-parts:]), size, ALL_LANES)


def run_code(subject: Subject, code: Code, inputs: Inputs, float_unit: FloatUnit | None) -> Run:
    """Runs a probe that only makes the call."""
    run, arguments = start(subject, code, inputs, float_unit), arguments_of(subject, inputs)
    if isinstance(subject.probed, IrCase):
        # Each result goes to the same place, through a pointer of its own type where types differ.
        count = len(code.function.params) - len(arguments)
        run.warp.call(code.function, arguments + result_places(subject, 1) * count)
        return run
    if subject.probed.stores_result:
        run.returned = _stored_last(run.warp, code.function, arguments, subject.results[0].size)
        return run
    results = run.warp.call(code.function, arguments)
    if results and subject.results:
        run.returned = truncated(results[0], 8 * _returned_size(subject.results[0]))
    return run


def registers_of(subject: Subject, inputs: Inputs, memory: Memory) -> dict[str, Lanes]:
    """The registers that the meaning starts with."""
    values = [(value, inputs[value.name]) for value in subject.parameters]
    for value in subject.loaded:
        values.append((value, memory.load(_place(value, inputs), value.size, ALL_LANES)))
    registers = {}
    for value, lanes in values:
        bits = 8 * value.size // len(value.parts)
        for index, name in enumerate(value.parts):
            part = tuple([each >> bits * index for each in lanes]) if index else lanes
            registers[name] = truncated(part, bits)
    return registers


def _place(value: Value, inputs: Inputs) -> Lanes:
    assert value.param
    return moved(inputs[f"${value.param.name}"], value.element * value.size)


def run_meaning(
    subject: Subject,
    code: Code,
    meaning: Sequence[Instruction],
    inputs: Inputs,
    float_unit: FloatUnit | None,
) -> Run:
    """Runs the meaning among the code's variables, and leaves its results where the probe does."""
    memory = _memory(subject, inputs)
    run = Run(Warp(code.module, memory, float_unit))
    run.watch([line for line in meaning if line.opcode.mnemonic == subject.wanted.mnemonic])
    registers = run.warp.run(meaning, registers_of(subject, inputs, memory))
    for value in subject.results:
        if not registers.keys() >= set(value.parts):
            raise PtxError(f"its meaning does not set {value.name}")
        lanes = joined([registers[name] for name in value.parts], 8 * value.size)
        lanes = truncated(lanes, 1 if value.type.is_bool else 8 * value.size)
        if not isinstance(subject.probed, Call):
            (place,) = result_places(subject, 1)
            memory.store(place, value.size, lanes, ALL_LANES, is_volatile=True)
        elif value.param:
            memory.store(_place(value, inputs), value.size, lanes, ALL_LANES)
        else:
            run.returned = _extended(value, lanes)
    return run
