"""The types of a function's parameters and result, as a judge needs to know them.

A builtin's types come from clang's table (`CType`), and a header function's from libclang. Both are
reduced to a `ValueType`, which says only how many bits a value has and what they mean. So one
generator makes the inputs of every kind of callee, and one comparison reads their results.
"""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from functools import cache
from typing import NamedTuple

from nvptxgen.model.ctype import CType

POINTER_SIZE = 8


class Element(Enum):
    """What the elements of a type are."""

    VOID = auto()
    BOOL = auto()
    SIGNED = auto()
    UNSIGNED = auto()
    FLOAT = auto()
    """An IEEE float of 2, 4 or 8 bytes."""
    BFLOAT = auto()
    POINTER = auto()
    OTHER = auto()
    """A type for which no test input can be made, such as `long double`."""


HALF_FORMATS = {"f16": Element.FLOAT, "bf16": Element.BFLOAT}


@dataclass(frozen=True)
class ValueType:
    """A scalar, or a vector or structure of like scalars such as `float4`."""

    spelling: str
    element: Element
    element_size: int = 0
    count: int = 1
    pointee: "ValueType | None" = None
    enumerators: tuple[int, ...] = ()
    address_space: int = 0
    carrier: str = ""
    """For a class that compilers pass in different ways, the integer type that holds its bits."""

    def __hash__(self) -> int:
        return hash(self.spelling)  # Types are the keys of caches in the judge's inner loop.

    @staticmethod
    @cache
    def of(ctype: CType, size: int, pointee_size: int = 0) -> "ValueType":
        """A builtin's type. The sizes are given because `long` and pointers vary with the host."""
        spelling = ctype.cxx()
        if ctype.is_pointer:
            pointee = ValueType.of(ctype.pointee, pointee_size)
            return ValueType(spelling, Element.POINTER, size, 1, pointee, (), ctype.address_space)
        count = ctype.element_count
        return ValueType(spelling, _element_of(CType(ctype.code)), size // count, count)

    @property
    def size(self) -> int:
        return self.element_size * self.count

    @property
    def float_format(self) -> str | None:
        """PTX's name for the element type, such as `f32`, if the elements are floats."""
        if self.element is Element.BFLOAT:
            return "bf16"
        return f"f{8 * self.element_size}" if self.element is Element.FLOAT else None

    @property
    def pointer(self) -> "ValueType":
        return ValueType(self.declaring("*"), Element.POINTER, POINTER_SIZE, pointee=self)

    def declaring(self, name: str) -> str:
        return self.spelling + name if self.spelling.endswith("*") else f"{self.spelling} {name}"


def _element_of(scalar: CType) -> Element:
    if scalar.is_void:
        return Element.VOID
    if scalar.is_bool:
        return Element.BOOL
    if scalar.is_integer:
        return Element.SIGNED if scalar.is_signed else Element.UNSIGNED
    return Element.BFLOAT if scalar.ir() == "bfloat" else Element.FLOAT


VOID = ValueType("void", Element.VOID)


class Values(StrEnum):
    """Sets of legal argument values that cannot be written as a list of numbers."""

    MEMBERS = "members"
    """A lane mask, for which every lane in the mask passes the same value."""
    SMALL = "small"
    """Whole numbers so small that every type holds their sums exactly."""
    GLOBAL = "global"
    SHARED = "shared"
    CONSTANT = "const"
    LOCAL = "local"
    ANY_SPACE = "any-space"
    WITHIN_A_WORD = "within-a-word"
    """Pointers to a byte or a short, at each possible offset within a 32-bit word."""


@dataclass(frozen=True)
class Parameter:
    name: str
    type: ValueType
    has_default: bool = False
    values: Values | tuple[int, ...] | None = None
    """The only arguments for which the function is defined, or None if it takes any."""
    is_output: bool = False
    """Whether the parameter is a pointer that the function only writes results through."""
    is_reference: bool = False
    """Whether the function takes a reference where `type` is a pointer."""


class Signature(NamedTuple):
    returns: ValueType
    parameters: tuple[Parameter, ...]
