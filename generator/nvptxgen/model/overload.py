"""A device function as a CUDA SDK declares it."""

from dataclasses import dataclass
from enum import Enum, auto


class Element(Enum):
    """What the elements of a type are."""

    VOID = auto()
    BOOL = auto()
    SIGNED = auto()
    UNSIGNED = auto()
    FLOAT = auto()
    POINTER = auto()
    OTHER = auto()
    """Such as `long double`, of which no input can be made."""


@dataclass(frozen=True)
class ValueType:
    """A scalar, or a structure of like scalars such as `float4`."""

    spelling: str
    element: Element
    element_size: int = 0
    count: int = 1
    pointee: "ValueType | None" = None
    enumerators: tuple[int, ...] = ()

    @property
    def size(self) -> int:
        return self.element_size * self.count

    def declaring(self, name: str) -> str:
        return self.spelling + name if self.spelling.endswith("*") else f"{self.spelling} {name}"


@dataclass(frozen=True)
class Parameter:
    name: str
    type: ValueType
    has_default: bool = False


@dataclass(frozen=True)
class Overload:
    name: str
    returns: ValueType
    parameters: tuple[Parameter, ...]
    file: str
    """The name of the header that declares it."""
    template_argument: str = ""

    @property
    def callee(self) -> str:
        return f"{self.name}<{self.template_argument}>" if self.template_argument else self.name

    @property
    def signature(self) -> str:
        return f"{self.callee}({', '.join(p.type.spelling for p in self.parameters)})"
