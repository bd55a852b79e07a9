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
    """In bytes."""
    initial: tuple[Number | Name, ...] | None = None
    """Its first elements. None if it has no initialiser."""


@dataclass(frozen=True, eq=False)
class Function:
    """A name that is declared in an inner block gets `$` and the number of that block."""

    name: str
    params: tuple[Variable, ...]
    results: tuple[Variable, ...]
    body: tuple[Instruction, ...]
    labels: Mapping[str, int] = field(default_factory=dict)
    """The index in the body of the instruction after each."""
    registers: Mapping[str, int] = field(default_factory=dict)
    """The width in bits of each. `%r<4>` is kept as `%r`."""
    variables: tuple[Variable, ...] = ()
    is_kernel: bool = False

    def width(self, register: str) -> int | None:
        """None if no such register is declared."""
        return self.registers.get(register) or self.registers.get(register.rstrip("0123456789"))


@dataclass(frozen=True, eq=False)
class Module:
    functions: Mapping[str, Function] = field(default_factory=dict)
    """Those that are defined."""
    variables: tuple[Variable, ...] = ()

    def __or__(self, other: "Module") -> "Module":
        return Module({**self.functions, **other.functions}, self.variables + other.variables)
