"""A variant is one legal choice of an entry's constants, with what it must compile to."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import reduce
from operator import or_

from nvptxgen.model.errors import Location
from nvptxgen.model.forms import InlineAsm, IntrinsicCall, PtxOperation
from nvptxgen.model.gate import Gate
from nvptxgen.model.lowering import Lowering, Operand, Param
from nvptxgen.model.stages import Defect, Stage
from nvptxgen.model.targets import Target

RESULT = "$result"
"""The name by which a line of PTX in the spec refers to the value that a builtin returns."""


class Effect(StrEnum):
    """A property of an instruction that limits what the optimiser may do with a call."""

    CONVERGENT = "convergent"
    """The lanes of a warp must run it together."""
    VOLATILE = "volatile"
    """Two calls may give two results."""
    SIDE_EFFECT = "side-effect"
    BARRIER = "barrier"
    """Other threads' stores become visible after the instruction."""


@dataclass(frozen=True, slots=True)
class Meaning:
    """What an instruction does, beyond its opcode. A field is None if the spec does not say."""

    sources: tuple[str, ...] | None = None
    """The arguments that are the instruction's source operands, in PTX's order."""
    commutes: bool = False
    """Whether the first two sources may change places."""
    effects: frozenset[Effect] | None = None
    operands: tuple[str, ...] = ()
    """All source operands in order: the `sources`, the constant arguments and literal numbers."""
    lines: tuple[str, ...] = ()
    """Lines of PTX equivalent to the builtin, where one opcode and its operands are not enough."""
    points_to: tuple[str, ...] = ()
    """The address spaces into which the builtin's generic pointer may point."""
    asks_chip: str = ""
    """The string argument that makes the builtin report which SM the code is compiled for."""
    needs_its_ordering: bool = False
    """Whether an overlay set the atomic's order or scope, which the PTX must then honour.

    A release's own lowering may request a stronger ordering than the builtin needs, so it is
    harmless if the back end drops that ordering.
    """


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
    """The targets on which the call becomes `opcode`. On the others, the back end emulates it."""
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
    """The constant that the call is folded to, so early that no output contains the call."""
    opcode: str | None = None
    omitted_modifiers: tuple[tuple[str, Gate], ...] = ()
    defects: tuple[Defect, ...] = ()
    spaces: tuple[tuple[int, str | None], ...] = ()
    """Each address space that the pointer argument may be in, with the opcode for that space."""
    mlir: Mlir | None = None
    source: Location | None = None
    """The position of the last override that changes the lowering, if there is one."""
    meaning: Meaning = field(default_factory=Meaning)

    @property
    def sound(self) -> Gate:
        """The targets on which a plain call should become `opcode`, and has no known defect."""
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
        return self.failing_at(Stage.BACK_END, Stage.PTXAS)

    def failing_at(self, *stages: Stage) -> Gate:
        """The targets on which the variant is known to fail at any of these stages."""
        failing = (defect.targets for defect in self.defects if defect.stage in stages)
        return reduce(or_, failing, self.isa_gate.grid.nowhere)

    def has(self, effect: Effect) -> bool:
        return effect in (self.meaning.effects or ())

    @property
    def is_lowered(self) -> bool:
        """Whether `lowering` gives the variant's IR, and not just the types of its operands."""
        is_call = isinstance(self.lowering.form, IntrinsicCall)
        return not self.ir and bool(self.intrinsic or not is_call)

    @property
    def operation(self) -> PtxOperation | None:
        """The instruction of an `asm` or `new-intrinsic` lowering, or None if LLVM selects one."""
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
