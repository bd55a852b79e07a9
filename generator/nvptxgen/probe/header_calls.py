"""A call of one overload of a function in CUDA's headers, as CUDA source.

Clang and nvcc must pass a probe's parameters in the same way, so that one set of inputs can run the
code of both. They pass classes such as `__half2` differently, so a probe takes and returns the bits
of such a class in an integer. Where the function takes a reference, the probe takes a pointer.
"""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

from nvptxgen.model.overload import Overload
from nvptxgen.model.probe import Probe
from nvptxgen.model.signature import Parameter, ValueType

_BITS = (
    "template <class To, class From> __host__ __device__ To bits(const From &from) "
    "{ To to; memcpy((void *)&to, (const void *)&from, sizeof to); return to; }\n"
)


@dataclass(frozen=True)
class HeaderCall:
    overload: Overload
    arguments: tuple[Parameter, ...]
    """The overload's parameters that the call passes."""

    @staticmethod
    def each(overload: Overload) -> list["HeaderCall"]:
        """A call with every argument, and one that leaves the defaults to the header."""
        calls = [HeaderCall(overload, overload.parameters)]
        required = tuple(each for each in overload.parameters if not each.has_default)
        # A template's default arguments come from the SDK's own header in both compilers, so they
        # need no test.
        if required != overload.parameters and not overload.template_argument:
            calls.append(HeaderCall(overload, required))
        return calls

    @property
    def bare_expression(self) -> str:
        """The call itself, which has the type that the SDK declares."""
        arguments = self.overload.with_constants(map(_argument, self.arguments))
        return f"{self.overload.callee}({', '.join(arguments)})"

    @property
    def expression(self) -> str:
        carrier = self.overload.returns.carrier
        return f"bits<{carrier}>({self.bare_expression})" if carrier else self.bare_expression

    @property
    def outputs(self) -> list[tuple[str, ValueType]]:
        """The name and the pointee type of each output parameter."""
        return [(p.name, p.type.pointee) for p in self.arguments if p.is_output and p.type.pointee]

    @cached_property
    def function(self) -> str:
        """The probe's name, which is the same in any batch so that nvcc's output can be cached."""
        return f"probe_{hashlib.sha256(str(self).encode()).hexdigest()[:12]}"

    def probe(self, first: str = "") -> Probe:
        """A function that only makes the call, after the statement `first`."""
        parameters = ", ".join(declaration(each.type, each.name) for each in self.arguments)
        head = f'extern "C" __device__ {declaration(self.overload.returns, self.function)}'
        source = f"{head}({parameters}) {{ {first}return {self.expression}; }}\n"
        prelude = (_BITS,) if self.outputs or "bits<" in self.expression else ()
        return Probe(self.function, source, prelude, expression=self.expression)

    def __str__(self) -> str:
        return replace(self.overload, parameters=self.arguments).signature


def declaration(type_: ValueType, name: str) -> str:
    """How a probe declares a value of this type."""
    return f"{type_.carrier} {name}" if type_.carrier else type_.declaring(name)


def first_word(name: str) -> str:
    """An expression for the first 32 bits of what a pointer points at."""
    return f"bits<unsigned>(*{name})"


def _argument(parameter: Parameter) -> str:
    if parameter.is_reference:
        return f"*{parameter.name}"
    if parameter.type.carrier:
        return f"bits<{parameter.type.spelling}>({parameter.name})"
    return parameter.name
