"""What builtins, intrinsics and wrappers share: a prototype, and variants that have gates."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import reduce
from operator import and_, or_
from typing import NamedTuple

from nvptxgen.model.constants import Immediate
from nvptxgen.model.ctype import CType, Prototype
from nvptxgen.model.errors import Location
from nvptxgen.model.fragment import Fragment
from nvptxgen.model.gate import Gate
from nvptxgen.model.lowering import Param
from nvptxgen.model.variant import Variant

DEFAULT_FAMILY = "other"


class Attribute(NamedTuple):
    """A builtin attribute, by its name in TableGen and its letter in a .def table."""

    tablegen: str
    letter: str


@dataclass(frozen=True, slots=True)
class PropertyEdit:
    """What an intrinsic's IntrProperties must have and must lack, by TableGen's names."""

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.added or self.removed)


class Origin(NamedTuple):
    """The entry in a spec file from which an `Entry` was expanded, and the axis values used.

    Entries with the same `at` share a patch, a loop in TableGen and a section of LLVM's manual.
    """

    at: Location | None = None
    axes: tuple[tuple[str, str], ...] = ()
    """Each axis with its value, which is the empty string for an absent axis."""
    title: str = ""
    description: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry(ABC):
    """Something that can be called, and whose calls the spec describes."""

    name: str
    family: str
    returns: CType
    params: tuple[Param, ...]
    variadic: bool
    attributes: tuple[Attribute, ...]
    """The builtin's attributes, or those that an intrinsic would get if it were exposed."""
    variants: tuple[Variant, ...]
    notes: tuple[str, ...]
    source: Location
    origin: Origin = field(default=Origin(), compare=False)
    is_overridden: bool = False
    """Whether the release has this entry, and an overlay changes its lowering."""
    is_observed: bool = False
    """Whether the gate and opcode were observed in a compiler, and nobody has confirmed them."""
    target_option: str = ""
    """The option that the entry's instruction needs on PTX's `.target` line."""
    intrinsic_properties: PropertyEdit = PropertyEdit()

    @property
    @abstractmethod
    def accepted(self) -> Gate:
        """The targets on which the release accepts a call, whether or not the ISA allows it."""

    @property
    def is_overlaid(self) -> bool:
        return self.is_overridden

    @property
    def prototype(self) -> Prototype:
        return Prototype(self.returns, tuple(param.type for param in self.params), self.variadic)

    @property
    def signature(self) -> str:
        params = [p.type.cxx(p.c_name, headerless=False) for p in self.params]
        if self.variadic:
            params.append("...")
        return self.returns.cxx(f"{self.name}({', '.join(params)})", headerless=False)

    @property
    def attribute_letters(self) -> str:
        return "".join(attribute.letter for attribute in self.attributes)

    @property
    def isa_gate(self) -> Gate:
        """The targets on which the PTX ISA allows at least one variant."""
        return reduce(or_, (variant.isa_gate for variant in self.variants))

    @property
    def safe_gate(self) -> Gate:
        """The targets on which the ISA allows a variant that the back end and ptxas also accept."""
        return reduce(or_, (variant.isa_gate - variant.broken for variant in self.variants))

    @property
    def broken(self) -> Gate:
        """The targets on which the back end or ptxas is known to fail on every variant."""
        return reduce(and_, (variant.broken for variant in self.variants))

    @property
    def constants(self) -> tuple[Param, ...]:
        return tuple(param for param in self.params if param.immediate)

    @property
    def immediates(self) -> tuple[Immediate, ...]:
        return tuple(param.immediate for param in self.params if param.immediate)

    @property
    def fragments(self) -> tuple[Fragment, ...]:
        return tuple(param.fragment for param in self.params if param.fragment)

    @property
    def legal_constants(self) -> list[tuple[int, ...]]:
        return list(dict.fromkeys(variant.constants for variant in self.variants))

    def variant(self, *constants: int) -> Variant | None:
        return next((v for v in self.variants if v.constants == constants), None)
