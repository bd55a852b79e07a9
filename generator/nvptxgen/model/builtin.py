"""A builtin: its prototype, its gates, and what each choice of constants must compile to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import product
from typing import NamedTuple

from nvptxgen.model.ctype import CType, Prototype
from nvptxgen.model.errors import Location
from nvptxgen.model.fragment import Fragment
from nvptxgen.model.gate import Box, Gate
from nvptxgen.model.targets import Target


class TableRow(NamedTuple):
    """The four strings that clang keeps for a builtin."""

    name: str
    type: str
    attributes: str
    features: str


class Attribute(NamedTuple):
    tablegen: str
    letter: str


@dataclass(frozen=True, slots=True)
class Immediate:
    """The legal values of a constant argument."""

    values: range
    choices: tuple[str, ...] = ()
    """What each value selects. Without choices, the value is passed on to the intrinsic."""

    @property
    def samples(self) -> tuple[int, ...]:
        """Every choice, or both ends of a range."""
        if self.choices:
            return tuple(self.values)
        return tuple(dict.fromkeys((self.values[0], self.values[-1])))


@dataclass(frozen=True, slots=True)
class Param:
    name: str
    type: CType
    fragment: Fragment | None = None
    immediate: Immediate | None = None
    literal: str | None = None
    """For an argument that must be a string literal, one that is legal."""


class Stage(StrEnum):
    """The steps from CUDA or MLIR to machine code at which a builtin can fail."""

    FRONT_END = "front-end"
    IR = "ir"
    BACK_END = "back-end"
    OPCODE = "opcode"
    PTXAS = "ptxas"
    ROUND_TRIP = "round-trip"
    REFUSAL = "refusal"
    TRANSLATION = "translation"

    @property
    def is_mlir(self) -> bool:
        return self in (Stage.ROUND_TRIP, Stage.REFUSAL, Stage.TRANSLATION)


@dataclass(frozen=True, slots=True)
class Defect:
    """A failure that a release is known to have, pinned to its symptom and its targets."""

    name: str
    stage: Stage
    symptom: str
    targets: Gate
    why: str
    source: Location


@dataclass(frozen=True, slots=True)
class Mlir:
    """How the NVVM dialect spells a variant, and what it must become."""

    text: str
    is_module: bool
    """Whether `text` is a whole module, rather than the pattern of one operation."""
    attributes: tuple[tuple[str, str], ...]
    intrinsic: str | None
    """None if it lowers to inline PTX."""
    opcode: str | None
    error: str | None
    """If it must be refused, with what words."""


@dataclass(frozen=True, slots=True)
class Variant:
    """One legal choice of a builtin's constant and optional arguments."""

    constants: tuple[int, ...]
    gate: Gate
    """Where the PTX ISA allows it."""
    native: Gate
    """Where it is `opcode`. On the rest of its gate the back end emulates it."""
    optional: tuple[Param, ...] = ()
    intrinsic: str | None = None
    enum: str | None = None
    """The intrinsic's name in C++."""
    overload: tuple[CType, ...] = ()
    """The types that the intrinsic is overloaded on."""
    ir: tuple[str, ...] = ()
    """Patterns for IR that is not simply the intrinsic called on the arguments."""
    opcode: str | None = None
    omitted_modifiers: tuple[tuple[str, Gate], ...] = ()
    defects: tuple[Defect, ...] = ()
    spaces: tuple[tuple[int, str | None], ...] = ()
    """Each address space that its pointer may be in, with the opcode there."""
    mlir: Mlir | None = None

    def in_space(self, space: int) -> "Variant":
        overload = tuple(ctype.in_space(space) for ctype in self.overload)
        return replace(self, overload=overload, opcode=dict(self.spaces)[space])

    def mangled_intrinsic(self, *, typed_pointers: bool) -> str:
        suffixes = (ctype.mangled(typed_pointers=typed_pointers) for ctype in self.overload)
        return ".".join([self.intrinsic or "", *suffixes])

    def opcode_on(self, target: Target) -> str | None:
        opcode = self.opcode
        for modifier, gate in self.omitted_modifiers:
            if opcode and target in gate:
                opcode = opcode.replace(f".{modifier}", "")
        return opcode


@dataclass(frozen=True, slots=True)
class TableGate:
    """What a release's table says about where a builtin may be used."""

    features: str
    accepts: Gate
    boxes: tuple[Box, ...] | None
    """None if the feature string was given verbatim."""


class WmmaRole(StrEnum):
    """The three forms that clang's MMA tables lower."""

    LOAD = "load"
    STORE = "store"
    MMA = "mma"


@dataclass(frozen=True, slots=True)
class Builtin:
    name: str
    family: str
    returns: CType
    params: tuple[Param, ...]
    variadic: bool
    attributes: tuple[Attribute, ...]
    variants: tuple[Variant, ...]
    table_gate: TableGate
    wmma_role: WmmaRole | None
    notes: tuple[str, ...]
    source: Location
    is_exposed: bool = True
    """If not, it is in no table, and only its intrinsic or its operation is tested."""
    is_addition: bool = False
    """Whether an overlay, rather than the release, put it in the table."""
    is_table_driven: bool = False
    """Whether the generated lowering serves it."""

    @property
    def prototype(self) -> Prototype:
        return Prototype(self.returns, tuple(param.type for param in self.params), self.variadic)

    @property
    def signature(self) -> str:
        params = [p.type.cxx(p.name, headerless=False) for p in self.params]
        params += ["..."] * self.variadic
        return self.returns.cxx(f"{self.name}({', '.join(params)})", headerless=False)

    @property
    def row(self) -> TableRow:
        letters = "".join(attribute.letter for attribute in self.attributes)
        return TableRow(self.name, self.prototype.encoded, letters, self.table_gate.features)

    @property
    def gate(self) -> Gate:
        """Where the PTX ISA allows at least one variant."""
        gate = self.variants[0].gate
        for variant in self.variants[1:]:
            gate |= variant.gate
        return gate

    @property
    def immediates(self) -> tuple[Immediate, ...]:
        return tuple(param.immediate for param in self.params if param.immediate)

    @property
    def fragments(self) -> tuple[Fragment, ...]:
        return tuple(param.fragment for param in self.params if param.fragment)

    def variant(self, *constants: int) -> Variant | None:
        return next((v for v in self.variants if v.constants == constants), None)

    def illegal_constants(self) -> Iterator[tuple[int, ...]]:
        """Excluded combinations, then values just outside each list of choices.

        A choice of two is a boolean to clang, so nothing is outside it. Only the generated
        lowering checks ranges.
        """
        legal = {variant.constants for variant in self.variants}
        yield from (c for c in product(*(i.samples for i in self.immediates)) if c not in legal)
        first = self.variants[0].constants
        for index, immediate in enumerate(self.immediates):
            if len(immediate.choices) > 2 or (self.is_table_driven and not immediate.choices):
                for outside in (immediate.values[0] - 1, immediate.values[-1] + 1):
                    yield (*first[:index], outside, *first[index + 1 :])
