"""Runs PTX functions on one warp: their variables, branches and calls.

Each lane has its own program counter. The lanes that are furthest behind run first, so that lanes
which diverged at a branch reconverge. At an instruction with a member mask, lanes wait for the
other lanes that the mask names.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from nvptxgen.ptx.collectives import has_member_mask
from nvptxgen.ptx.errors import PtxError, RunTooLong
from nvptxgen.ptx.frame import Frame, Symbol
from nvptxgen.ptx.initialisers import element_value
from nvptxgen.ptx.instruction import Access, Group, Instruction, Name, Number, Operand, leaves
from nvptxgen.ptx.lanes import ALL_LANES, Lanes, members, uniform, where
from nvptxgen.ptx.machine import Event, FloatUnit, Machine
from nvptxgen.ptx.memory import LANE_STRIDE, Memory
from nvptxgen.ptx.module import Function, Module, Variable
from nvptxgen.ptx.opcode import Opcode
from nvptxgen.ptx.special_registers import launch_registers

MAX_STEPS = 20_000
_MAX_DEPTH = 64
_ALIGNMENT = 256
_PARAMETER_ALIGNMENT = 64
_PASSING = Opcode.of("mov", "b64")
_CONTROL = frozenset(["bra", "ret", "exit", "trap", "call", "brx"])

Watcher = Callable[[Instruction, Event], None]
"""A callback for each execution of an instruction, which is given the operands' values."""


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
        self._launch: dict[str, Lanes] = {}
        self._steps = 0
        self._reads: Counter[str] = Counter()
        self._free = dict.fromkeys(("global", "shared", "const", "local"), _ALIGNMENT)
        self._define(module.variables)

    def watch(self, instructions: Iterable[Instruction], watcher: Watcher) -> None:
        self._watchers |= dict.fromkeys(map(id, instructions), watcher)

    def generic(self, symbol: Symbol) -> Lanes:
        return uniform(self.memory.window(symbol.space) + symbol.address)

    def place_in_block(self, first_thread: int, threads: int) -> None:
        """Gives the special registers the values of a launch of one block, along x."""
        self._launch = launch_registers(first_thread, threads)

    def call(
        self, function: Function, arguments: Sequence[Lanes], lanes: int = ALL_LANES
    ) -> list[Lanes]:
        """Calls a function. Each argument and result is the bytes of a parameter, as a number."""
        if len(arguments) != len(function.params):
            raise PtxError(
                f"the function has {len(function.params)} parameters, not {len(arguments)}"
            )
        if function.is_kernel:
            self.machine.finished = ALL_LANES & ~lanes
        return self._invoke(function, arguments, lanes, 0)

    def _invoke(
        self, function: Function, arguments: Sequence[Lanes], lanes: int, depth: int
    ) -> list[Lanes]:
        formals = (*function.params, *function.results)
        frame = self._frame(
            function, {v.name: self._allocate(v) for v in formals if v.space != "reg"}
        )
        for param, values in zip(function.params, arguments, strict=True):
            self._assign(frame, Name(param.name), values, lanes)
        self._run(frame, lanes, depth)
        return [self._value(frame, Name(result.name), lanes) for result in function.results]

    def run(self, body: Sequence[Instruction], registers: Mapping[str, Lanes]) -> dict[str, Lanes]:
        """Runs instructions that have no declarations, and returns the final registers."""
        frame = self._frame(Function("", (), (), tuple(body)), {})
        frame.registers |= registers
        self._run(frame, ALL_LANES, 0)
        return frame.registers

    def _value(self, frame: Frame, operand: Operand, lanes: int) -> Lanes:
        """What a call passes or returns: the bytes of a parameter, a register or a constant."""
        if symbol := _parameter(frame, operand):
            return self.memory.load(self.generic(symbol), symbol.size, lanes)
        return frame.read(operand, _PASSING)

    def _assign(self, frame: Frame, operand: Operand, values: Lanes, lanes: int) -> None:
        if symbol := _parameter(frame, operand):
            self.memory.store(self.generic(symbol), symbol.size, values, lanes)
        else:
            frame.write(operand, values, lanes, _PASSING.bits)

    def _allocate(self, variable: Variable) -> Symbol:
        area = "local" if variable.space == "param" else variable.space
        alignment = _PARAMETER_ALIGNMENT if variable.space == "param" else _ALIGNMENT
        address = self._free[area] + -self._free[area] % alignment
        self._free[area] = address + (variable.size // alignment + 1) * alignment
        if area == "local" and self._free[area] > LANE_STRIDE:
            raise PtxError("the stack is too deep")
        return Symbol(variable.space, address, variable.size)

    def _define(self, variables: Iterable[Variable]) -> None:
        new = {
            variable.name: variable
            for variable in variables
            if variable.name not in self.symbols and variable.space not in ("local", "param", "reg")
        }
        for name, variable in new.items():
            self.symbols[name] = self._allocate(variable)
        # An initialiser may hold the address of a variable that is declared after it.
        for name, variable in new.items():
            if variable.initial is not None:
                self._initialise(self.symbols[name], variable.element_size, variable.initial)

    def _initialise(self, symbol: Symbol, size: int, initial: Sequence[Number | Name]) -> None:
        """Stores the elements of an initialiser, each of `size` bytes, and zeros after them."""
        start = self.generic(symbol)[0]
        for index in range(symbol.size // size):
            element = initial[index] if index < len(initial) else Number(0)
            value = element_value(element, size, self.symbols, self.memory)
            self.memory.store(uniform(start + index * size), size, uniform(value), 1)

    def _frame(self, function: Function, params: Mapping[str, Symbol]) -> Frame:
        self._define(function.variables)
        own = {
            v.name: self._allocate(v) for v in function.variables if v.space in ("local", "param")
        }
        frame = Frame(function, {**self.symbols, **params, **own}, self.memory, self._reads)
        frame.registers |= self._launch
        return frame

    def _run(self, frame: Frame, lanes: int, depth: int) -> None:
        body = frame.function.body
        places = {0: lanes}
        while places:
            index = self._next_place(frame, places) if len(places) > 1 else next(iter(places))
            present = places.pop(index) & ~self.exited
            if index == len(body) and frame.function.is_kernel:
                self.machine.finished |= present
            if index == len(body) or not present:
                continue
            self._steps += 1
            if self._steps > MAX_STEPS:
                raise RunTooLong(f"the run does not end within {MAX_STEPS} instructions")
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
        """Executes an instruction, and returns whether the lanes branch, return or exit."""
        mnemonic = instruction.opcode.mnemonic
        watcher = self._watchers.get(id(instruction))
        if watcher:
            # Reading the operands for a watcher must not advance a clock register.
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
        if mnemonic == "exit" or (mnemonic == "ret" and frame.function.is_kernel):
            self.machine.finished |= lanes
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
        values = [self._value(frame, argument, lanes) for argument in arguments]
        if not (callee := self.module.functions.get(name)):
            self.machine.record(Opcode.of("call", name), lanes, values)
            returned = self.machine.hashed(len(results), Access.BOTH)
        elif depth >= _MAX_DEPTH:
            raise PtxError(f"calls go deeper than {_MAX_DEPTH}")
        elif (len(results), len(arguments)) != (len(callee.results), len(callee.params)):
            raise PtxError(f"'{instruction}' does not fit the function that it calls")
        else:
            top = self._free["local"]
            returned = self._invoke(callee, values, lanes, depth + 1)
            self._free["local"] = top
        for result, each in zip(results, returned, strict=True):
            self._assign(frame, result, each, lanes)


def _parameter(frame: Frame, operand: Operand) -> Symbol | None:
    symbol = frame.symbols.get(operand.text) if isinstance(operand, Name) else None
    return symbol if symbol and symbol.space == "param" else None


def _call_parts(instruction: Instruction, frame: Frame) -> tuple[str, list[Operand], list[Operand]]:
    """The callee, its results and its arguments."""
    name = ""
    results: list[Operand] = []
    arguments: list[Operand] = []
    for operand in instruction.operands:
        if isinstance(operand, Name) and not name and not frame.function.width(operand.text):
            name = operand.text
        elif isinstance(operand, Group):
            (arguments if name else results).extend(leaves(operand))
        else:
            raise PtxError(f"cannot follow '{instruction}'")
    # A float literal would need converting to its parameter's type, which is not implemented.
    if any(isinstance(each, Number) and each.float_bits for each in arguments):
        raise PtxError(f"cannot follow '{instruction}'")
    return name, results, arguments
