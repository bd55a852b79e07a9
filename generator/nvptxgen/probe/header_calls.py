"""A call of one overload of a function in CUDA's headers, as CUDA source."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

from nvptxgen.model.overload import Overload
from nvptxgen.model.probe import Probe
from nvptxgen.model.signature import Parameter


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
        # A template's defaults are in the SDK's text, which both compilers read.
        if required != overload.parameters and not overload.template_argument:
            calls.append(HeaderCall(overload, required))
        return calls

    @property
    def expression(self) -> str:
        return f"{self.overload.callee}({', '.join(each.name for each in self.arguments)})"

    @cached_property
    def function(self) -> str:
        """The probe's name. It is the same in any batch, so that nvcc's output can be cached."""
        return f"probe_{hashlib.sha256(str(self).encode()).hexdigest()[:12]}"

    def probe(self, first: str = "") -> Probe:
        """A function that only makes the call, after the statement `first`."""
        parameters = ", ".join(each.type.declaring(each.name) for each in self.arguments)
        head = f'extern "C" __device__ {self.overload.returns.declaring(self.function)}'
        source = f"{head}({parameters}) {{ {first}return {self.expression}; }}\n"
        return Probe(self.function, source, expression=self.expression)

    def __str__(self) -> str:
        return replace(self.overload, parameters=self.arguments).signature
