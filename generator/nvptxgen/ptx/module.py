"""The functions and variables of a PTX file."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from nvptxgen.ptx.instruction import Instruction, Name, Number


@dataclass(frozen=True, slots=True)
class Variable:
    name: str
    space: str
    element_size: int
    size: int
    """Its size in bytes."""
    initial: tuple[Number | Name, ...] | None = None
    """Its first elements, or None if it has no initialiser."""


@dataclass(frozen=True, eq=False)
class Function:
    """A function's definition.

    A name that is declared in an inner block has the suffix `$N`, where N is the block's number.
    """

    name: str
    params: tuple[Variable, ...]
    results: tuple[Variable, ...]
    body: tuple[Instruction, ...]
    labels: Mapping[str, int] = field(default_factory=dict)
    """For each label, the index in the body of the instruction after it."""
    registers: Mapping[str, int] = field(default_factory=dict)
    """The width in bits of each register. `%r<4>` is kept as `%r`."""
    variables: tuple[Variable, ...] = ()
    is_kernel: bool = False

    def width(self, register: str) -> int | None:
        """The width of a register in bits, or None if it is not declared."""
        return self.registers.get(register) or self.registers.get(register.rstrip("0123456789"))


@dataclass(frozen=True, eq=False)
class Module:
    functions: Mapping[str, Function] = field(default_factory=dict)
    """The functions that the file defines."""
    variables: tuple[Variable, ...] = ()

    @property
    def instructions(self) -> list[Instruction]:
        return [each for function in self.functions.values() for each in function.body]

    def __or__(self, other: "Module") -> "Module":
        return Module({**self.functions, **other.functions}, self.variables + other.variables)
