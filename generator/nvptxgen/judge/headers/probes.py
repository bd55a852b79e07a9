"""Small device functions that call one overload. Each is one line, so a diagnostic names it."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from nvptxgen.model.overload import Overload
from nvptxgen.model.signature import Element, Parameter, ValueType

VOID = ValueType("void", Element.VOID)
INT = ValueType("int", Element.SIGNED, 4)
BOOL = ValueType("bool", Element.BOOL, 1)
_POINTER_SIZE = 8
_PLAIN = "return CALL;"


def pointer_to(type_: ValueType) -> ValueType:
    return ValueType(type_.declaring("*"), Element.POINTER, _POINTER_SIZE, pointee=type_)


@dataclass(frozen=True)
class HeaderProbe:
    overload: Overload
    arguments: tuple[Parameter, ...]
    """The overload's parameters that the call passes."""
    returns: ValueType
    body: str
    """Its statements, with `CALL` for the call."""
    extra: tuple[Parameter, ...] = ()

    @staticmethod
    def plain(overload: Overload) -> Iterator["HeaderProbe"]:
        """A call with every argument, and one that leaves the defaults to the header."""
        probe = HeaderProbe(overload, overload.parameters, overload.returns, _PLAIN)
        yield probe
        required = tuple(each for each in overload.parameters if not each.has_default)
        # A template's defaults are in the SDK's text, which both compilers read.
        if required != overload.parameters and not overload.template_argument:
            yield replace(probe, arguments=required)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.arguments + self.extra

    @property
    def call(self) -> str:
        return f"{self.overload.callee}({', '.join(each.name for each in self.arguments)})"

    @property
    def has_context(self) -> bool:
        return self.body != _PLAIN

    @property
    def signature(self) -> str:
        return replace(self.overload, parameters=self.arguments).signature

    @cached_property
    def name(self) -> str:
        """The function's name. It is the same in any batch, so that nvcc's output can be kept."""
        return f"probe_{hashlib.sha256(self.source('').encode()).hexdigest()[:12]}"

    def source(self, name: str, first: str = "") -> str:
        """The function's text. `first` is a statement to put before the body."""
        parameters = ", ".join(each.type.declaring(each.name) for each in self.parameters)
        body = (first + self.body).replace("CALL", self.call)
        return f'extern "C" __device__ {self.returns.declaring(name)}({parameters}) {{ {body} }}'
