"""A device function as a CUDA SDK declares it."""

from dataclasses import dataclass

from nvptxgen.model.signature import Parameter, ValueType


@dataclass(frozen=True)
class Overload:
    name: str
    returns: ValueType
    parameters: tuple[Parameter, ...]
    file: str
    """The name of the header that declares it."""
    template_argument: str = ""
    is_host: bool = False
    """Whether host code may call it too."""

    @property
    def callee(self) -> str:
        return f"{self.name}<{self.template_argument}>" if self.template_argument else self.name

    @property
    def signature(self) -> str:
        return f"{self.callee}({', '.join(p.type.spelling for p in self.parameters)})"
