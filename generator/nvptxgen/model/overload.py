"""A device function as a CUDA SDK declares it."""

from collections.abc import Iterable
from dataclasses import dataclass

from nvptxgen.model.signature import Parameter, ValueType


@dataclass(frozen=True)
class Overload:
    name: str
    returns: ValueType
    parameters: tuple[Parameter, ...]
    file: str
    """The name of the header that declares the function."""
    template_argument: str = ""
    is_host: bool = False
    """Whether host code may call the function too."""
    constants: tuple[tuple[int, str], ...] = ()
    """The position and the text of each argument that is fixed, and so is not in `parameters`."""

    @property
    def callee(self) -> str:
        return f"{self.name}<{self.template_argument}>" if self.template_argument else self.name

    @property
    def signature(self) -> str:
        types = (
            p.type.spelling.removesuffix("*") + "&" if p.is_reference else p.type.spelling
            for p in self.parameters
        )
        return f"{self.callee}({', '.join(self.with_constants(types))})"

    def with_constants(self, arguments: Iterable[str]) -> list[str]:
        """Inserts the fixed arguments among `arguments`, which has a text for each parameter."""
        texts = list(arguments)
        for position, text in self.constants:
            texts.insert(position, text)
        return texts
