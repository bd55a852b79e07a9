"""A builtin: its prototype, its gates, and what each choice of constants must compile to."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import reduce
from operator import and_, or_
from typing import NamedTuple

from nvptxgen.model.constants import Immediate
from nvptxgen.model.ctype import CType, Prototype
from nvptxgen.model.errors import Location
from nvptxgen.model.forms import InlineAsm, IntrinsicCall, PtxOperation
from nvptxgen.model.fragment import Fragment
from nvptxgen.model.gate import Box, Gate
from nvptxgen.model.lowering import Lowering, Operand, Param
from nvptxgen.model.probe import NOT_LOWERED
from nvptxgen.model.requirements import illegal_constants
from nvptxgen.model.stages import Defect, Intent, Stage
from nvptxgen.model.targets import Target

RESULT = "$result"
"""The name by which a line of PTX in the spec refers to the value that a builtin returns."""

DEFAULT_FAMILY = "other"


class TableRow(NamedTuple):
    """The four strings that clang keeps for a builtin."""

    name: str
    type: str
    attributes: str
    features: str


class Attribute(NamedTuple):
    """A builtin attribute, by its name in TableGen and its letter in a .def table."""

    tablegen: str
    letter: str


class Effect(StrEnum):
    """A property of an instruction that limits what the optimiser may do with a call."""

    CONVERGENT = "convergent"
    """The lanes of a warp must run it together."""
    VOLATILE = "volatile"
    """Two calls may give two results."""
    SIDE_EFFECT = "side-effect"
    BARRIER = "barrier"
    """What other threads stored can be seen after it."""


@dataclass(frozen=True, slots=True)
class Meaning:
    """What an instruction does beyond its opcode. None is a fact that the spec does not give."""

    sources: tuple[str, ...] | None = None
    """The arguments that are the instruction's source operands, in PTX's order."""
    commutes: bool = False
    """Whether the first two sources may change places."""
    effects: frozenset[Effect] | None = None
    operands: tuple[str, ...] = ()
    """The `sources`, with the constant arguments and the numbers that stand among them."""
    lines: tuple[str, ...] = ()
    """Lines of PTX that do what the builtin does, where its opcode and operands do not say it."""
    points_to: tuple[str, ...] = ()
    """The address spaces into which the builtin's generic pointer may point."""
    asks_chip: str = ""
    """The string argument with which the builtin asks which chip the code is for."""


@dataclass(frozen=True, slots=True)
class Mlir:
    """How the NVVM dialect spells a variant, and what it must become."""

    text: str
    attributes: tuple[tuple[str, str], ...]
    intrinsic: str | None
    """The intrinsic that the operation is translated to, or None if it becomes inline PTX."""
    opcode: str | None
    error: str | None
    """The diagnostic with which MLIR must refuse the operation, if it must."""


@dataclass(frozen=True, slots=True)
class Variant:
    """One legal choice of a builtin's constant and optional arguments."""

    constants: tuple[int, ...]
    isa_gate: Gate
    """The targets on which the PTX ISA allows this variant."""
    native: Gate
    """The targets on which it compiles to `opcode`. On the others the back end emulates it."""
    lowering: Lowering
    optional: tuple[Param, ...] = ()
    intrinsic: str | None = None
    enum: str | None = None
    """The intrinsic's name in C++."""
    overload: tuple[Operand, ...] = ()
    """The operands and results whose types the intrinsic is overloaded on."""
    ir: tuple[str, ...] = ()
    """Patterns for IR that no lowering describes."""
    folds_to: int | None = None
    """The constant that LLVM replaces the call by, before any output shows the call."""
    opcode: str | None = None
    omitted_modifiers: tuple[tuple[str, Gate], ...] = ()
    defects: tuple[Defect, ...] = ()
    spaces: tuple[tuple[int, str | None], ...] = ()
    """Each address space that its pointer may be in, with the opcode there."""
    mlir: Mlir | None = None
    source: Location | None = None
    """The last override that changes the lowering, if there is one."""
    meaning: Meaning = field(default_factory=Meaning)

    @property
    def gate(self) -> Gate:
        """The older name of `isa_gate`."""
        return self.isa_gate

    @property
    def sound(self) -> Gate:
        """The targets on which a plain call should become `opcode`, less the known defects."""
        gate = self.native
        for defect in self.defects:
            if defect.stage.is_plain:
                gate -= defect.targets
        return gate

    @property
    def runnable(self) -> Gate:
        """The targets on which a plain call should give the right results, even if emulated."""
        gate = self.isa_gate
        for defect in self.defects:
            if defect.stage.is_plain and defect.stage is not Stage.IR and not defect.is_only_slow:
                gate -= defect.targets
        return gate

    def is_emulated_on(self, target: Target) -> bool:
        is_slow = any(d.is_only_slow and target in d.targets for d in self.defects)
        return is_slow or target not in self.native

    @property
    def broken(self) -> Gate:
        """The targets on which the back end or ptxas is known to fail on this variant."""
        stops = (d.targets for d in self.defects if d.stage in (Stage.BACK_END, Stage.PTXAS))
        return reduce(or_, stops, self.isa_gate.grid.nowhere)

    def has(self, effect: Effect) -> bool:
        return effect in (self.meaning.effects or ())

    @property
    def is_lowered(self) -> bool:
        """Whether `lowering` is its IR, rather than only the shape of its operands."""
        is_call = isinstance(self.lowering.form, IntrinsicCall)
        return not self.ir and bool(self.intrinsic or not is_call)

    @property
    def operation(self) -> PtxOperation | None:
        """Given if the spec, and not LLVM, says which instruction it becomes."""
        form = self.lowering.form
        if isinstance(form, InlineAsm):
            return form.operation
        return form.definition if isinstance(form, IntrinsicCall) else None

    def aborts_on(self, target: Target) -> bool:
        return any(d.stage is Stage.BACK_END and target in d.targets for d in self.defects)

    def in_space(self, space: int) -> "Variant":
        overload = tuple(each._replace(type=each.type.in_space(space)) for each in self.overload)
        return replace(self, overload=overload, opcode=dict(self.spaces)[space])

    def mangled_intrinsic(self, *, typed_pointers: bool) -> str:
        suffixes = (each.type.mangled(typed_pointers=typed_pointers) for each in self.overload)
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


@dataclass(frozen=True, slots=True)
class PropertyEdit:
    """What an intrinsic's IntrProperties must have and must lack, by TableGen's names."""

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.added or self.removed)


class WmmaRole(StrEnum):
    """What a builtin is in nvcc's WMMA interface."""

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
    """Whether it is in the builtin table. If not, only its intrinsic or operation is tested."""
    is_addition: bool = False
    """Whether an overlay, rather than the release, put it in the table."""
    is_overridden: bool = False
    """Whether the release has this builtin, and an overlay changes its lowering."""
    is_direct: bool = False
    """Whether the release lowers it through a ClangBuiltin on its intrinsic."""
    is_custom: bool = False
    """Whether hand-written code lowers it."""
    is_checked: bool = False
    """Whether Sema checks the ranges and the gates of its constant arguments."""
    is_observed: bool = False
    """Whether its gate and opcode were measured from a compiler, and no one has confirmed them."""
    either_sign: frozenset[str] = frozenset()
    """The pointer arguments whose integers may be signed or unsigned."""
    target_option: str = ""
    intrinsic_properties: PropertyEdit = PropertyEdit()
    no_chip: Intent | None = None
    """Why it must have no SM gate, if upstream's own code calls it with no SM set."""

    @property
    def is_overlaid(self) -> bool:
        return self.is_addition or self.is_overridden

    @property
    def is_table_driven(self) -> bool:
        """Whether generated code lowers it without adoption."""
        return self.is_overlaid and self.needs_codegen

    @property
    def is_lowerable(self) -> bool:
        """Whether generated code can lower it."""
        return not self.is_custom and all(variant.is_lowered for variant in self.variants)

    @property
    def needs_codegen(self) -> bool:
        """Whether generated code must lower it, since no ClangBuiltin or custom case does."""
        if not self.is_lowerable:
            return False
        if self.is_overridden:
            return True
        # A builtin that the release never lowered stays so until that defect is fixed.
        was_never_lowered = any(d.symptom == NOT_LOWERED for d in self.variants[0].defects)
        return not (self.is_direct or was_never_lowered)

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
    def row(self) -> TableRow:
        letters = "".join(attribute.letter for attribute in self.attributes)
        return TableRow(self.name, self.prototype.encoded, letters, self.table_gate.features)

    @property
    def isa_gate(self) -> Gate:
        """The targets on which the PTX ISA allows at least one variant."""
        return reduce(or_, (variant.isa_gate for variant in self.variants))

    @property
    def gate(self) -> Gate:
        """The older name of `isa_gate`."""
        return self.isa_gate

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

    def illegal_constants(self) -> Iterator[tuple[int, ...]]:
        return (constants for constants, _ in illegal_constants(self))

    def variant(self, *constants: int) -> Variant | None:
        return next((v for v in self.variants if v.constants == constants), None)
