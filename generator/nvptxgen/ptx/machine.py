"""Executes every instruction other than branches and calls on the state of a warp.

An instruction that this module does not implement is uninterpreted. It is logged with the values of
its operands, and its results are a hash of those values. Two programs that give the instruction the
same operands then agree, whatever it really computes.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

from nvptxgen.ptx import collectives, comparisons, integers
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.frame import Frame
from nvptxgen.ptx.instruction import Access, Group, Instruction
from nvptxgen.ptx.integers import LaneFunction
from nvptxgen.ptx.lanes import (
    WARP_SIZE,
    Lanes,
    blend,
    in_each,
    joined,
    members,
    moved,
    seed_of,
    signed,
    truncated,
    uniform,
    where,
)
from nvptxgen.ptx.memory import Memory
from nvptxgen.ptx.opcode import SPACES, Opcode, is_integer_type, type_bits
from nvptxgen.ptx.packed import packed_function

FloatUnit = Callable[[Opcode], LaneFunction | None]
"""Returns the function of a floating-point opcode, or None to leave the opcode uninterpreted."""

_CARRY = "CC.CF"
_ATOMIC_OPERATIONS = ("cas", "exch", "inc", "dec", *integers.COMBINERS)
_NOT_LOGGED = {"volatile", "weak", "v2", "v4", "v8", "param::func", "param::entry", *SPACES}
_ODD = 0x9E3779B97F4A7C15


class Event(NamedTuple):
    """One execution of an instruction."""

    opcode: Opcode
    lanes: int
    operands: tuple[Lanes, ...]


class Machine:
    """The state of a warp. With no `float_unit`, floating-point arithmetic is uninterpreted."""

    def __init__(self, memory: Memory, float_unit: FloatUnit | None = None) -> None:
        self.memory = memory
        self.log: list[Event] = []
        """Events that results and memory do not show; plain accesses and arithmetic are omitted."""
        self.open_lanes = 0
        """The mask of the lanes that have met a value which the ISA does not define."""
        self.finished = 0
        """The lanes that have run `exit`, returned from the kernel, or were never launched."""
        self.uninterpreted: set[Opcode] = set()
        """The opcodes that were only logged, because the interpreter does not implement them."""
        self._float_unit = float_unit or (lambda _: None)
        self._effects = 0

    def execute(self, instruction: Instruction, frame: Frame, lanes: int) -> None:
        try:
            _handler(instruction.opcode)(self, instruction, frame, lanes)
        except (TypeError, ValueError, LookupError, StopIteration, ArithmeticError) as error:
            # The instruction has too few operands, or an invalid combination of modifiers.
            raise PtxError(f"cannot run '{instruction}'") from error

    def sources(self, instruction: Instruction, frame: Frame) -> list[Lanes]:
        return [frame.read(operand, instruction.opcode) for operand in instruction.sources]

    def record(self, opcode: Opcode, lanes: int, operands: Sequence[Lanes]) -> None:
        """Logs an event.

        The operands hold generic addresses, so an opcode with a single state space is logged
        without that space, unless the space is `shared::cluster`.
        """
        logged = opcode.access
        if len(opcode.spaces) == 1 and operands and opcode.spaces[0] != "shared::cluster":
            logged = logged.without(*opcode.spaces)
        visible = tuple(blend(lanes, values, uniform(0)) for values in operands)
        self.log.append(Event(logged, lanes, visible))

    def hashed(self, count: int, access: Access) -> list[Lanes]:
        """Makes `count` results for the event just logged, by hashing its opcode and operands.

        If the instruction accesses memory, the hash also includes how many hashed instructions have
        written memory before, since the instruction could see their writes.
        """
        opcode, _, operands = self.log[-1]
        seed = seed_of(str(opcode)) + (self._effects if access else 0)
        if Access.WRITES in access:
            self._effects += 1
        keys = list(map(hash, zip(uniform(seed), *operands, strict=True))) if count else []
        return [
            tuple([(key * factor) >> 32 for key in keys])
            for factor in range(_ODD, _ODD * (2 * count + 1), 2 * _ODD)
        ]

    def _uninterpreted(self, instruction: Instruction, frame: Frame, lanes: int) -> None:
        opcode, results = instruction.opcode, instruction.results
        self.uninterpreted.add(opcode)
        self.record(opcode, lanes, self.sources(instruction, frame))
        for register, values in zip(
            results, self.hashed(len(results), instruction.memory), strict=True
        ):
            frame.write(register, values, lanes, 128)

    def _arithmetic(self, instruction: Instruction, frame: Frame, lanes: int) -> None:
        opcode = instruction.opcode
        function = integers.integer_function(opcode) or comparisons.selection_function(opcode)
        if not (function := function or packed_function(opcode) or self._float_unit(opcode)):
            self._uninterpreted(instruction, frame, lanes)
            return
        values = in_each(lanes, function, self.sources(instruction, frame))
        if None in values:
            self.open_lanes |= where(value is None for value in values) & lanes
        (result,) = instruction.results
        bits = type_bits(integers.result_type(opcode))
        frame.write(result, tuple([value or 0 for value in values]), lanes, bits)

    def _compare(self, instruction: Instruction, frame: Frame, lanes: int) -> None:
        compare = comparisons.predicates_function(instruction.opcode)
        both = zip(*in_each(lanes, compare, self.sources(instruction, frame)), strict=True)
        for register, values in zip(instruction.results, both, strict=False):
            frame.write(register, values, lanes, 1)

    def _carry(self, instruction: Instruction, frame: Frame, lanes: int) -> None:
        opcode, carries = instruction.opcode, frame.registers.get(_CARRY, uniform(0))
        add = partial(integers.with_carry, opcode)
        values, out = zip(*map(add, carries, *self.sources(instruction, frame)), strict=True)
        frame.write(instruction.results[0], values, lanes, opcode.bits)
        if "cc" in opcode.modifiers:
            frame.registers[_CARRY] = blend(lanes, out, carries)

    def _move(self, instruction: Instruction, frame: Frame, lanes: int) -> None:
        bits = instruction.opcode.bits * instruction.opcode.vector
        whole = joined(self.sources(instruction, frame), bits)
        width = bits // len(results := instruction.results)
        for index, register in enumerate(results):
            part = tuple([value >> (width * index) for value in whole]) if index else whole
            frame.write(register, truncated(part, width), lanes, width)

    def _convert_address(self, instruction: Instruction, frame: Frame, lanes: int) -> None:
        opcode = instruction.opcode
        window = self.memory.window(opcode.spaces[0])
        offset = -window if "to" in opcode.modifiers else window
        (addresses,) = self.sources(instruction, frame)
        frame.write(instruction.results[0], moved(addresses, offset), lanes, opcode.bits)

    def _test_space(self, instruction: Instruction, frame: Frame, lanes: int) -> None:
        # The interpreter keeps parameters in the local window, so an address cannot show whether it
        # is a parameter's. `isspacep.param` is therefore uninterpreted.
        if (space := instruction.opcode.spaces[0]) == "param":
            self._uninterpreted(instruction, frame, lanes)
            return
        (addresses,) = self.sources(instruction, frame)
        answers = tuple(int(self.memory.is_in(space, address)) for address in addresses)
        frame.write(instruction.results[0], answers, lanes, 1)

    def _load(self, instruction: Instruction, frame: Frame, lanes: int) -> None:
        opcode, results = instruction.opcode, instruction.results
        addresses, *hints = self.sources(instruction, frame)
        if opcode.mnemonic == "ldu" or not _NOT_LOGGED.issuperset(opcode.modifiers):
            self.record(opcode, lanes, [addresses, *hints])
        bits = opcode.bits * opcode.vector // len(results)
        for index, register in enumerate(results):
            values = self.memory.load(moved(addresses, index * bits // 8), bits // 8, lanes)
            if opcode.types[0][0] == "s":
                values = tuple([signed(value, bits) for value in values])
            frame.write(register, values, lanes, bits)

    def _store(self, instruction: Instruction, frame: Frame, lanes: int) -> None:
        opcode, stored = instruction.opcode, instruction.operands[1]
        addresses, *rest = self.sources(instruction, frame)
        count = len(stored.items) if isinstance(stored, Group) else 1
        if not _NOT_LOGGED.issuperset(opcode.modifiers):
            self.record(opcode, lanes, [addresses, *rest[count:]])
        size = opcode.bits * opcode.vector // count // 8
        is_volatile = "volatile" in opcode.modifiers
        for index, values in enumerate(rest[:count]):
            place = moved(addresses, index * size)
            self.memory.store(place, size, values, lanes, is_volatile=is_volatile)

    def _atomic(self, instruction: Instruction, frame: Frame, lanes: int) -> None:
        """Runs `atom` or `red`; lanes that share an address go one at a time, lowest first."""
        opcode, size = instruction.opcode, instruction.opcode.bits // 8
        addresses, *operands = self.sources(instruction, frame)
        operands = [truncated(values, opcode.bits) for values in operands]
        self.record(opcode, lanes, [addresses, *operands])
        operation = next(word for word in opcode.modifiers if word in _ATOMIC_OPERATIONS)
        turns = [lanes] if self.memory.are_apart(addresses) else [1 << n for n in members(lanes)]
        seen = uniform(0)
        for turn in turns:
            old, new = self.memory.load(addresses, size, turn), [0] * WARP_SIZE
            for lane in members(turn):
                values = [each[lane] for each in operands]
                if (value := self._updated(operation, opcode.types[0], old[lane], values)) is None:
                    self.open_lanes |= 1 << lane
                new[lane] = value or 0
            self.memory.store(addresses, size, tuple(new), turn)
            seen = blend(turn, old, seen)
        for register in instruction.results:
            frame.write(register, seen, lanes, opcode.bits)

    def _updated(self, operation: str, type_: str, old: int, values: Sequence[int]) -> int | None:
        if operation == "cas":
            return values[1] if old == values[0] else old
        if operation == "exch":
            return values[0]
        if is_integer_type(type_):
            return integers.combined(operation, type_, old, values[0])
        opcode = f"add.rn.{type_}" if operation == "add" else f"{operation}.{type_}"
        if not (function := self._float_unit(Opcode.parse(opcode))):
            return hash((seed_of(opcode), old, values[0]))
        total = function(old, values[0])
        # Whether an f32 atomic flushes subnormals depends on the state space, and the ISA promises
        # neither behaviour. So a result that involves a subnormal is undefined.
        involved = (old, values[0], total or 0) if type_ == "f32" else ()
        return None if any(comparisons.is_subnormal(type_, each) for each in involved) else total

    def _collective(self, instruction: Instruction, frame: Frame, lanes: int) -> None:
        opcode, sources = instruction.opcode, self.sources(instruction, frame)
        masks = [truncated(sources[-1], WARP_SIZE)] if collectives.has_member_mask(opcode) else []
        self.record(opcode, lanes, masks)
        results, open_lanes = collectives.exchange(
            opcode, sources, lanes, self.open_lanes, self.finished
        )
        self.open_lanes |= open_lanes
        for register, values in zip(instruction.results, results, strict=False):
            frame.write(register, values, lanes, WARP_SIZE)

    def _active_mask(self, instruction: Instruction, frame: Frame, lanes: int) -> None:
        self.record(instruction.opcode, lanes, [])
        frame.write(instruction.results[0], uniform(lanes), lanes, WARP_SIZE)


_Handler = Callable[[Machine, Instruction, Frame, int], None]
_HANDLERS: dict[str, _Handler] = {
    "mov": Machine._move,
    "cvta": Machine._convert_address,
    "isspacep": Machine._test_space,
    "ld": Machine._load,
    "ldu": Machine._load,
    "st": Machine._store,
    "atom": Machine._atomic,
    "red": Machine._atomic,
    "setp": Machine._compare,
    "activemask": Machine._active_mask,
    **dict.fromkeys(("addc", "subc", "madc"), Machine._carry),
}


@cache
def _handler(opcode: Opcode) -> _Handler:
    is_vector_atomic = opcode.mnemonic in ("atom", "red") and opcode.vector > 1
    if is_vector_atomic or opcode.starts_with("st.async", "st.bulk", "red.async"):
        return Machine._uninterpreted
    if "cc" in opcode.modifiers:
        return Machine._carry
    if collectives.is_collective(opcode):
        return Machine._collective
    return _HANDLERS.get(opcode.mnemonic, Machine._arithmetic)
