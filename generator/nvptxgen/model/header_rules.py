"""The facts that `audit --headers` needs and cannot read from the SDK's declarations."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

from nvptxgen.model.errors import Location
from nvptxgen.model.globs import glob_regex
from nvptxgen.model.overload import Overload
from nvptxgen.model.signature import Values
from nvptxgen.model.stages import Cause


@dataclass(frozen=True)
class OverloadFilter:
    """Overloads, by globs on their names and on the names of the headers that declare them."""

    names: tuple[str, ...] = ("*",)
    unless: tuple[str, ...] = ()
    files: tuple[str, ...] = ("*",)

    def __contains__(self, overload: Overload) -> bool:
        is_named = _fits(overload.name, self.names) or _fits(overload.callee, self.names)
        is_excepted = _fits(overload.name, self.unless)
        return is_named and not is_excepted and _fits(overload.file, self.files)


def _fits(name: str, globs: tuple[str, ...]) -> bool:
    return any(glob_regex(glob).fullmatch(name) for glob in globs)


@dataclass(frozen=True)
class Domain:
    """The only values for which a function is defined."""

    functions: OverloadFilter
    parameter: str
    values: Values | tuple[int, ...]
    is_constant: bool = False
    """Whether programs pass a constant, so that each value gets a call of its own."""


class AttributeUse(NamedTuple):
    """One way to write an attribute of a kernel, or of a kernel's parameter."""

    name: str
    text: str
    """The macro with its arguments, or with the type of the parameter after it."""
    is_on_a_parameter: bool


@dataclass(frozen=True)
class Allowance:
    """A way in which clang may differ from nvcc."""

    functions: OverloadFilter
    cause: Cause
    instead_of: str
    """A glob on what nvcc gives."""
    why: str
    link: str | None
    """Where upstream decided on this difference, if it did."""


@dataclass(frozen=True)
class PortableFunction:
    """A function of `gpuintrin.h`, whose meaning the spec gives because nvcc has no equivalent."""

    overload: Overload
    ptx: str
    """The meaning, as a PTX function of the same name and type."""
    source: Location


@dataclass(frozen=True)
class HeaderRules:
    left_out: tuple[OverloadFilter, ...] = ()
    any_type: str = ""
    """The type argument to try for a template that lists no types of its own."""
    inexact: tuple[OverloadFilter, ...] = ()
    """The functions whose results CUDA gives only to within an error bound."""
    domains: tuple[Domain, ...] = ()
    allowances: tuple[Allowance, ...] = ()
    portable_header: str = ""
    portable_names: OverloadFilter = OverloadFilter()
    """The functions of `portable_header` that are meant for its users to call."""
    portable: tuple[PortableFunction, ...] = ()
    included: tuple[str, ...] = ()
    """Further SDK headers to audit, which a program has to include explicitly."""
    float_classes: Mapping[str, str] = field(default_factory=dict)
    """PTX's name for the format of each class that holds one float."""
    kernel_attributes: tuple[AttributeUse, ...] = ()

    def is_inexact(self, overload: Overload) -> bool:
        return any(overload in selection for selection in self.inexact)

    def domain(self, overload: Overload, parameter: str) -> Values | tuple[int, ...] | None:
        fitting = (d for d in self.domains if d.parameter == parameter and overload in d.functions)
        return next((domain.values for domain in fitting), None)

    def with_each_constant(self, overload: Overload) -> Iterator[Overload]:
        """The overload once for each choice of its constant arguments, if it has any."""
        domains = [d for d in self.domains if d.is_constant and overload in d.functions]
        choices = {
            position: [f"({parameter.type.spelling}){value}" for value in domain.values]
            for position, parameter in enumerate(overload.parameters)
            for domain in domains
            if domain.parameter == parameter.name
        }
        rest = tuple(p for position, p in enumerate(overload.parameters) if position not in choices)
        for texts in product(*choices.values()):
            constants = tuple(zip(choices, texts, strict=True))
            yield replace(overload, parameters=rest, constants=constants)

    def allowance(self, overload: Overload, cause: Cause, expected: str) -> Allowance | None:
        """The first rule that allows a difference from what nvcc gives, which is `expected`."""
        fitting = (a for a in self.allowances if a.cause is cause and overload in a.functions)
        return next((a for a in fitting if glob_regex(a.instead_of).fullmatch(expected)), None)
