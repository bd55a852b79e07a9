"""Runs PTX functions on one warp: their variables, branches and calls.

Each lane has its own place in the code. The lanes that are furthest behind go first, so that lanes
which a branch parted meet again. At an instruction with a member mask, they wait for its members.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from nvptxgen.ptx.collectives import has_member_mask
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.frame import Frame, Symbol
from nvptxgen.ptx.instruction import Access, Group, Instruction, Name, Number
from nvptxgen.ptx.lanes import ALL_LANES, Lanes, members, uniform, where
from nvptxgen.ptx.machine import Event, FloatUnit, Machine
from nvptxgen.ptx.memory import LANE_STRIDE, Memory
from nvptxgen.ptx.module import Function, Module, Variable
from nvptxgen.ptx.opcode import Opcode

MAX_STEPS = 20_000
_MAX_DEPTH = 64
_ALIGNMENT = 256
_CONTROL = frozenset(["bra", "ret", "exit", "trap", "call", "brx"])

Watcher = Callable[[Instruction, Event], None]
"""A function that is told of each execution of an instruction, with the values that it read."""


class Warp:
    def __init__(
        self, module: Module, memory: Memory | None = None, float_unit: FloatUnit | None = None
    ) -> None:
        self.module = module
        self.memory = memory or Memory()
        self.machine = Machine(self.memory, float_unit)
        self.exited = 0
        """The lanes that have run `exit` or `trap`."""
        self.symbols: dict[str, Symbol] = {}
        """The variables that outlive a call."""
        self._watchers: dict[int, Watcher] = {}
        self._steps = 0
        self._reads: Counter[str] = Counter()
        self._free = dict.fromkeys(("global", "shared", "const", "local"), _ALIGNMENT)
        self._define(module.variables)

    def watch(self, instructions: Iterable[Instruction], watcher: Watcher) -> None:
        self._watchers |= dict.fromkeys(map(id, instructions), watcher)

    def generic(self, symbol: Symbol) -> Lanes:
        return uniform(self.memory.window(symbol.space) + symbol.address)

    def call(self, function: Function, arguments: Sequence[Lanes]) -> list[Lanes]:
        """Calls a function. Each argument and result is the bytes of a parameter, as a number."""
        if len(arguments) != len(function.params):
            raise PtxError(
                f"the function has {len(function.params)} parameters, not {len(arguments)}"
            )
        symbols = {v.name: self._allocate(v) for v in (*function.params, *function.results)}
        for param, values in zip(function.params, arguments, strict=True):
            self.memory.store(self.generic(symbols[param.name]), param.size, values, ALL_LANES)
        self._run(self._frame(function, symbols), ALL_LANES, 0)
        return [self._contents(symbols[result.name], ALL_LANES) for result in function.results]

    def run(self, body: Sequence[Instruction], registers: Mapping[str, Lanes]) -> dict[str, Lanes]:
        """Runs a few lines that have no declarations. Gives the registers as they are after."""
        frame = self._frame(Function("", (), (), tuple(body)), {})
        frame.registers |= registers
        self._run(frame, ALL_LANES, 0)
        return frame.registers

    def _contents(self, symbol: Symbol, lanes: int) -> Lanes:
        return self.memory.load(self.generic(symbol), symbol.size, lanes)

    def _allocate(self, variable: Variable) -> Symbol:
        area = "local" if variable.space == "param" else variable.space
        address = self._free[area]
        self._free[area] += (variable.size // _ALIGNMENT + 1) * _ALIGNMENT
        if area == "local" and self._free[area] > LANE_STRIDE:
            raise PtxError("the stack is too deep")
        return Symbol(variable.space, address, variable.size)

    def _define(self, variables: Iterable[Variable]) -> None:
        for variable in variables:
            if variable.name in self.symbols or variable.space in ("local", "param", "reg"):
                continue
            self.symbols[variable.name] = symbol = self._allocate(variable)
            if variable.initial is not None:
                self._initialise(symbol, variable.element_size, variable.initial)

    def _initialise(self, symbol: Symbol, size: int, initial: Sequence[Number | Name]) -> None:
        """Stores the elements of an initialiser, each of `size` bytes, and zeros after them."""
        start = self.generic(symbol)[0]
        for index in range(symbol.size // size):
            element = initial[index] if index < len(initial) else Number(0)
            # An element that is an address stays unknown.
            if isinstance(element, Number):
                self.memory.store(uniform(start + index * size), size, uniform(element.value), 1)

    def _frame(self, function: Function, params: Mapping[str, Symbol]) -> Frame:
        self._define(function.variables)
        own = {
            v.name: self._allocate(v) for v in function.variables if v.space in ("local", "param")
        }
        return Frame(function, {**self.symbols, **params, **own}, self.memory, self._reads)

    def _run(self, frame: Frame, lanes: int, depth: int) -> None:
        body = frame.function.body
        places = {0: lanes}
        while places:
            index = self._next_place(frame, places) if len(places) > 1 else next(iter(places))
            present = places.pop(index) & ~self.exited
            if index == len(body) or not present:
                continue
            self._steps += 1
            if self._steps > MAX_STEPS:
                raise PtxError(f"the run does not end within {MAX_STEPS} instructions")
            instruction, chosen = body[index], present
            if instruction.guard:
                chosen &= where(frame.read(instruction.guard, instruction.opcode))
            if chosen and self._leaves(instruction, frame, chosen, places, depth):
                present &= ~chosen
            if present:
                places[index + 1] = places.get(index + 1, 0) | present

    def _next_place(self, frame: Frame, places: Mapping[int, int]) -> int:
        def must_wait(index: int) -> bool:
            instruction = frame.function.body[index]
            elsewhere = sum(places.values()) - places[index]
            if has_member_mask(instruction.opcode) and instruction.sources:
                masks = frame.read(instruction.sources[-1], instruction.opcode)
                return any(masks[lane] & elsewhere for lane in members(places[index]))
            return "aligned" in instruction.opcode.canonical.modifiers

        end = len(frame.function.body)
        return next((i for i in sorted(places) if i == end or not must_wait(i)), min(places))

    def _leaves(
        self, instruction: Instruction, frame: Frame, lanes: int, places: dict[int, int], depth: int
    ) -> bool:
        """Runs it, and says whether the lanes go anywhere but to the next instruction."""
        mnemonic = instruction.opcode.mnemonic
        watcher = self._watchers.get(id(instruction))
        if watcher:
            # To watch must not count as a read of a clock.
            reads = self._reads.copy()
            operands = tuple(self.machine.sources(instruction, frame))
            self._reads.subtract(self._reads - reads)
            watcher(instruction, Event(instruction.opcode, lanes, operands))
        if mnemonic not in _CONTROL:
            self.machine.execute(instruction, frame, lanes)
            return False
        if mnemonic == "call":
            self._call(instruction, frame, lanes, depth)
            return False
        if mnemonic in ("exit", "trap"):
            self.machine.record(instruction.opcode, lanes, [])
            self.exited |= lanes
        elif mnemonic != "ret":
            label = str(instruction.operands[0]) if instruction.operands else ""
            if (target := frame.function.labels.get(label)) is None:
                raise PtxError(f"cannot follow '{instruction}'")
            places[target] = places.get(target, 0) | lanes
        return True

    def _call(self, instruction: Instruction, frame: Frame, lanes: int, depth: int) -> None:
        name, results, arguments = _call_parts(instruction, frame)
        if not (callee := self.module.functions.get(name)):
            values = [self._contents(symbol, lanes) for symbol in arguments]
            self.machine.record(Opcode.of("call", name), lanes, values)
            for symbol, hashed in zip(
                results, self.machine.hashed(len(results), Access.BOTH), strict=True
            ):
                self.memory.store(self.generic(symbol), symbol.size, hashed, lanes)
            return
        if depth >= _MAX_DEPTH:
            raise PtxError(f"calls go deeper than {_MAX_DEPTH}")
        if (len(results), len(arguments)) != (len(callee.results), len(callee.params)):
            raise PtxError(f"'{instruction}' does not fit the function that it calls")
        names = (variable.name for variable in (*callee.results, *callee.params))
        top = self._free["local"]
        self._run(
            self._frame(callee, dict(zip(names, results + arguments, strict=True))),
            lanes,
            depth + 1,
        )
        self._free["local"] = top


def _call_parts(instruction: Instruction, frame: Frame) -> tuple[str, list[Symbol], list[Symbol]]:
    """The callee, its results and its arguments."""
    name = ""
    results: list[Symbol] = []
    arguments: list[Symbol] = []
    for operand in instruction.operands:
        if isinstance(operand, Name) and not name and not frame.function.width(operand.text):
            name = operand.text
        elif isinstance(operand, Group) and all(str(i) in frame.symbols for i in operand.items):
            (arguments if name else results).extend(frame.symbols[str(i)] for i in operand.items)
        else:
            raise PtxError(f"cannot follow '{instruction}'")
    return name, results, arguments
