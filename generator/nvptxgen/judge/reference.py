"""What a call should do, and how closely compiled code must follow that."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Set
from enum import Enum, auto
from typing import NamedTuple, Self

from nvptxgen.judge.inputs import Inputs
from nvptxgen.judge.results import Fault
from nvptxgen.judge.runs import Run
from nvptxgen.model.fragment import Encoding
from nvptxgen.model.signature import Parameter, Signature
from nvptxgen.model.variant import Effect
from nvptxgen.probe.code import Code
from nvptxgen.ptx.instruction import Access, Instruction
from nvptxgen.ptx.machine import FloatUnit
from nvptxgen.ptx.module import Module

_READ_ONLY = ("tex", "tld4", "txq", "suq", "ldu", "prefetch", "prefetchu")


class LogRule(Enum):
    """How to compare two runs' logs, which record what results and memory do not show."""

    IGNORED = auto()
    """The code may use any instructions, as where the back end emulates one."""
    EQUAL = auto()
    """The code must run the same instructions on the same operands."""
    SAME_GUARANTEES = auto()
    """Only what a program can rely on must be equal, since another compiler wrote the reference."""


class Floats(Enum):
    """How floating-point instructions are run."""

    UNINTERPRETED = auto()
    EXACT = auto()
    """Instructions whose result the ISA defines exactly are computed."""
    IDEAL = auto()
    """An `.approx` instruction is computed too, as if it were correctly rounded."""


class Tolerance(NamedTuple):
    log: LogRule
    floats: Floats
    is_inexact: bool = False
    """Whether floats that are close may both be right, as CUDA says of its math functions."""


class Reference(ABC):
    """What a plain call of one callee should do on one target.

    The table of checks and its judges use a reference through this interface. So a row is written
    only once, whatever the callee and the reference.
    """

    @property
    @abstractmethod
    def signature(self) -> Signature: ...

    @property
    @abstractmethod
    def tolerance(self) -> Tolerance: ...

    @property
    @abstractmethod
    def effects(self) -> Set[Effect] | None:
        """The callee's effects, which limit the optimiser, or None if they are not known."""

    @property
    @abstractmethod
    def access(self) -> Access:
        """What the call may do to memory that can change while a kernel runs."""

    @property
    @abstractmethod
    def pointer(self) -> Parameter | None:
        """The generic pointer that the callee's instruction is given, if there is one."""

    @property
    @abstractmethod
    def points_to(self) -> tuple[str, ...]:
        """The address spaces into which `pointer` may point."""

    @property
    @abstractmethod
    def has_result(self) -> bool:
        """Whether the call returns a value, or stores one through an output parameter."""

    @property
    def executions(self) -> int:
        """How many of the callee's own instructions one call runs."""
        return 1

    @abstractmethod
    def __str__(self) -> str:
        """The callee's instruction, for a report."""

    @abstractmethod
    def own_instructions(self, module: Module) -> list[Instruction]:
        """The instructions in some code that do the callee's work."""

    @abstractmethod
    def input_sets(self, encodings: Mapping[str, Encoding] | None = None) -> Iterator[Inputs]:
        """The inputs of each run, including hard cases of rounding if `encodings` is given."""

    @abstractmethod
    def expected(self, code: Code, inputs: Inputs, float_unit: FloatUnit | None) -> Run:
        """A run of the reference itself, with which a run of `code` can be compared."""

    @abstractmethod
    def actual(self, code: Code, inputs: Inputs, float_unit: FloatUnit | None) -> Run:
        """A run of a probe that only makes the call."""

    @abstractmethod
    def wrong_instruction(self, code: Code) -> Fault | None:
        """A fault in the code's choice of instructions, found without running the code."""

    def described(self, fault: Fault, code: Code) -> Fault:
        """Rewords a fault that the runs found, in this reference's terms."""
        return fault

    def explained(self, code: Code, fault: Fault, inputs: Inputs) -> Fault:
        """Like `described`, but for a plain call, where the cause can be diagnosed further."""
        return fault

    def for_code(self, code: Code) -> Self:
        """This reference, with any details that it does not specify taken from the judged code."""
        return self

    @property
    def alternative(self) -> Self | None:
        """Another reference that the code may follow instead."""
        return None

    def has(self, effect: Effect) -> bool:
        return effect in (self.effects or ())


def access_to_changing_memory(instruction: Instruction) -> Access:
    """An instruction's memory access, or none for a prefetch or a read of read-only data."""
    opcode = instruction.opcode
    return (
        Access.NONE
        if opcode.mnemonic in _READ_ONLY or "nc" in opcode.modifiers
        else instruction.memory
    )
