"""A function of clang's CUDA intrinsics header: what it stands for, and how it adapts to that."""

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
    """The C type. One with lanes is a structure of CUDA's, whose members are x, y, z and w."""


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
    """The builtin's parameters, or None for a builtin of all targets, which the spec lacks."""
    gives: CType | None


@dataclass(frozen=True)
class InlinePtx:
    """An asm statement. A structure is a vector if the opcode has `.v2` or `.v4`, else packed."""

    opcode: Opcode
    operands: tuple[HeaderParam | int, ...]
    is_volatile: bool
    gives_predicate: bool


@dataclass(frozen=True)
class Cast:
    """A call of the overload that has these types, of the same sizes."""

    returns: HeaderType
    params: tuple[HeaderParam, ...]


@dataclass(frozen=True)
class Split:
    """A call of the overload that takes a word, for each half of a 64-bit value."""

    value: HeaderParam
    word: HeaderType


@dataclass(frozen=True)
class AddressCast:
    """The first argument, taken through a pointer to an address space."""

    space: int


Body = BuiltinCall | InlinePtx | Cast | Split | AddressCast


class Condition(NamedTuple):
    """Where a function is declared. The host's pass has no SM, and sees every function."""

    first_sm: Sm | None = None
    first_cuda: int | None = None
    """The first version of CUDA, as CUDA_VERSION counts it."""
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
    """Whether overload resolution prefers it to a function of the same type in another header."""
    serves: tuple[str, ...] = ()
    """For a private function, the SDK's public functions that call it."""
    in_stock_from: int = 0
    """The first release whose own header has it, or 0 if all have. Before that, it is added."""
    symbol: str = ""
    """The symbol of the function in another header whose place it takes, if any."""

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
    """A name that programs call, with the entries behind it."""

    name: str
    functions: tuple[HeaderFunction, ...]
    """The entries. There are none if the template writes the function out."""
    source: Location
    is_template: bool = False

    def stands_for(self, overload: Overload, arguments: Sequence[Parameter]) -> bool:
        """Whether this header serves a call of the SDK's overload. Other headers serve others."""
        if not self.functions:
            return self.is_template == bool(overload.template_argument)
        types = [argument.type.spelling for argument in arguments]
        return any(function.serves or function.takes(types) for function in self.functions)


@dataclass(frozen=True)
class CudaHeader:
    replaces: tuple[str, ...]
    """The include guards of the SDK's headers whose place it takes."""
    sections: tuple[HeaderSection, ...]
    in_template: tuple[str, ...]
    """The functions that no entry can describe, and that the template writes out.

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
