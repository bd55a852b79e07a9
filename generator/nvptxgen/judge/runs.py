"""One run of a probe's code on the interpreter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from nvptxgen.judge.inputs import Inputs
from nvptxgen.probe.code import Code, probe_in
from nvptxgen.ptx.instruction import Instruction
from nvptxgen.ptx.lanes import ALL_LANES, WARP_SIZE, Lanes
from nvptxgen.ptx.machine import Event, FloatUnit
from nvptxgen.ptx.memory import Memory
from nvptxgen.ptx.module import Function
from nvptxgen.ptx.warp import Warp


@dataclass
class Run:
    warp: Warp
    own: list[Event] = field(default_factory=list)
    """Each execution of the instructions that `watch` was given."""
    result: Lanes | None = None

    @staticmethod
    def start(code: Code, inputs: Inputs, float_unit: FloatUnit | None = None) -> "Run":
        """A warp that is ready to call the probe."""
        return Run(Warp(code.module, inputs.memory.copy(), float_unit))

    @property
    def function(self) -> Function:
        return probe_in(self.warp.module)

    @property
    def memory(self) -> Memory:
        return self.warp.memory

    @property
    def log(self) -> list[Event]:
        return self.warp.machine.log

    @property
    def defined_lanes(self) -> int:
        """The mask of the lanes whose values are all defined by the ISA."""
        return ALL_LANES & ~self.warp.machine.open_lanes

    @property
    def executions(self) -> int:
        """The most times that any one lane ran the watched instructions.

        Diverged lanes run an instruction in separate events, so counting events would overcount.
        """
        lanes = range(WARP_SIZE)
        return max(sum((event.lanes >> lane) & 1 for event in self.own) for lane in lanes)

    def watch(
        self, instructions: Sequence[Instruction], before: Callable[["Run"], None] | None = None
    ) -> None:
        """Records each execution of some instructions, and calls `before` just ahead of it."""

        def seen(_: Instruction, event: Event) -> None:
            self.own.append(event)
            if before:
                before(self)

        self.warp.watch(instructions, seen)

    def call(self, arguments: Sequence[Lanes]) -> list[Lanes]:
        return self.warp.call(self.function, arguments)
