"""The functions of clang's CUDA intrinsics header, and the forms that their bodies take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from nvptxgen.model.ctype import CType
from nvptxgen.model.errors import Location
from nvptxgen.model.overload import Overload
from nvptxgen.model.signature import Parameter
from nvptxgen.model.targets import Sm
from nvptxgen.ptx.opcode import Opcode

HEADER_NAME = "__clang_cuda_intrinsics.h"
NEVER = 1000
"""Stands for a release later than all others."""


class HeaderType(NamedTuple):
    spelling: str
    ctype: CType
    """The C type. A vector type stands for a CUDA struct with members x, y, z and w."""


class HeaderParam(NamedTuple):
    name: str
    type: HeaderType
    default: str | None = None


class LaneClamp(NamedTuple):
    """The operand of a shuffle that cuts the warp into segments."""

    width: HeaderParam
    last_lane: int


Operand = HeaderParam | LaneClamp | int


@dataclass(frozen=True)
class BuiltinCall:
    """A call of a builtin, with casts where its types are not the function's."""

    builtins: tuple[str, ...]
    """One builtin, or one for each member of the result."""
    operands: tuple[Operand, ...]
    takes: tuple[CType, ...] | None
    """The builtin's parameter types, or None for a target-independent `__builtin_` function."""
    gives: CType | None


@dataclass(frozen=True)
class InlinePtx:
    """An inline asm statement.

    A struct operand is a PTX vector if the opcode has `.v2` or `.v4`, and is otherwise packed into
    one register.
    """

    opcode: Opcode
    operands: tuple[HeaderParam | int, ...]
    is_volatile: bool
    gives_predicate: bool


@dataclass(frozen=True)
class Cast:
    """A call of another overload, whose types are these and have the same sizes."""

    returns: HeaderType
    params: tuple[HeaderParam, ...]


@dataclass(frozen=True)
class Split:
    """Two calls of the 32-bit overload, one for each half of a 64-bit value."""

    value: HeaderParam
    word: HeaderType


@dataclass(frozen=True)
class AddressCast:
    """A conversion of the first argument through a pointer to an address space."""

    space: int


Body = BuiltinCall | InlinePtx | Cast | Split | AddressCast


class Condition(NamedTuple):
    """The SMs and CUDA versions for which a function is declared.

    The host pass has no SM, so `first_sm` hides no function from it.
    """

    first_sm: Sm | None = None
    first_cuda: int | None = None
    """The first CUDA version, as a value of the CUDA_VERSION macro."""
    until_cuda: int | None = None


@dataclass(frozen=True)
class HeaderFunction:
    name: str
    returns: HeaderType
    params: tuple[HeaderParam, ...]
    body: Body
    condition: Condition
    source: Location
    has_c_linkage: bool = False
    overrides: bool = False
    """Whether overload resolution prefers this function to one of its type in another header."""
    serves: tuple[str, ...] = ()
    """For a private function, the SDK's public functions that call it."""
    in_stock_from: int = 0
    """The first LLVM release whose own header has the function, or 0 if every release has it.

    For an earlier release, the generated header adds the function.
    """
    symbol: str = ""
    """The symbol of the function in another header that this function replaces, if any."""

    def takes(self, types: Sequence[str]) -> bool:
        given, left = self.params[: len(types)], self.params[len(types) :]
        return [each.type.spelling for each in given] == types and all(p.default for p in left)


@dataclass(frozen=True)
class HeaderSection:
    title: str
    about: str
    functions: tuple[HeaderFunction, ...]
    then_includes: str | None = None
    """A header of the SDK that builds on the last of these functions."""


@dataclass(frozen=True)
class PublicName:
    """A function name that programs call, with the header functions that implement it."""

    name: str
    functions: tuple[HeaderFunction, ...]
    """The implementations, or none if the header's template defines the function itself."""
    source: Location
    is_template: bool = False

    def stands_for(self, overload: Overload, arguments: Sequence[Parameter]) -> bool:
        """Whether a call of this SDK overload reaches the generated header, and not another."""
        if not self.functions:
            return self.is_template == bool(overload.template_argument)
        types = [argument.type.spelling for argument in arguments]
        return any(function.serves or function.takes(types) for function in self.functions)


@dataclass(frozen=True)
class CudaHeader:
    replaces: tuple[str, ...]
    """The include guards of the SDK headers that the generated header replaces."""
    sections: tuple[HeaderSection, ...]
    in_template: tuple[str, ...]
    """The functions that the spec cannot describe, and that the header's template defines.

    The name of a C++ template ends in `<>`.
    """
    stock: frozenset[str]
    """The checksum of each header that a release has shipped."""
    source: Location

    @property
    def functions(self) -> list[HeaderFunction]:
        return [function for section in self.sections for function in section.functions]

    @cached_property
    def public_names(self) -> tuple[PublicName, ...]:
        behind: dict[str, list[HeaderFunction]] = {}
        for function in self.functions:
            for name in function.serves or (function.name,):
                behind.setdefault(name, []).append(function)
        return (
            *(PublicName(name, tuple(found), found[0].source) for name, found in behind.items()),
            *(
                PublicName(name.removesuffix("<>"), (), self.source, name.endswith("<>"))
                for name in self.in_template
            ),
        )
