"""The three kinds of entry: a builtin, an intrinsic that has none, and a wrapper of one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from nvptxgen.model.entry import Entry
from nvptxgen.model.gate import Box, Gate
from nvptxgen.model.probe import NOT_LOWERED
from nvptxgen.model.requirements import Requirement, illegal_constants, requirements
from nvptxgen.model.stages import Intent


class TableRow(NamedTuple):
    """The four strings that clang keeps for a builtin."""

    name: str
    type: str
    attributes: str
    features: str


@dataclass(frozen=True, slots=True)
class TableGate:
    """What a release's table says about where a builtin may be used."""

    features: str
    accepts: Gate
    boxes: tuple[Box, ...] | None
    """None if the feature string was given verbatim."""


class WmmaRole(StrEnum):
    """What a builtin is in nvcc's WMMA interface."""

    LOAD = "load"
    STORE = "store"
    MMA = "mma"


@dataclass(frozen=True, slots=True, kw_only=True)
class Builtin(Entry):
    """An entry of clang's builtin table."""

    table_gate: TableGate
    wmma_role: WmmaRole | None = None
    is_addition: bool = False
    """Whether an overlay, rather than the release, put it in the table."""
    is_if_available: bool = field(default=False, compare=False)
    """Whether a release that has no target for the builtin simply lacks it."""
    has_overlays_types: bool = False
    """Whether an overlay's own entry gave it its types, rather than the spec that it exposes."""
    is_direct: bool = False
    """Whether the release lowers it through a ClangBuiltin on its intrinsic."""
    is_custom: bool = False
    """Whether hand-written code lowers it."""
    is_checked: bool = False
    """Whether Sema checks the ranges and the gates of its constant arguments."""
    either_sign: frozenset[str] = frozenset()
    """The pointer arguments whose integers may be signed or unsigned."""
    no_chip: Intent | None = None
    """Why it must have no SM gate, if upstream's own code calls it with no SM set."""
    with_plain_call: "Builtin | None" = field(default=None, compare=False)
    """The builtin as the spec gives it, if it is lowered in another way to avoid a defect."""

    @property
    def accepted(self) -> Gate:
        return self.table_gate.accepts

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
    def row(self) -> TableRow:
        features = self.table_gate.features
        return TableRow(self.name, self.prototype.encoded, self.attribute_letters, features)

    @property
    def requirements(self) -> list[Requirement]:
        """What clang demands of the constants. Even stock clang refuses one with no lowering."""
        demands = requirements(self)
        if self.is_checked:
            return list(demands)
        return [demand for demand in demands if self.immediates[demand.position].selects]

    def illegal_constants(self) -> Iterator[tuple[int, ...]]:
        return (constants for constants, _ in illegal_constants(self, self.requirements))


@dataclass(frozen=True, slots=True, kw_only=True)
class OutsideTable(Entry):
    """An entry that has no row in the builtin table."""

    release_gate: Gate
    """The targets on which the release takes it: the ISA's, unless the spec says otherwise."""

    @property
    def accepted(self) -> Gate:
        return self.release_gate


@dataclass(frozen=True, slots=True, kw_only=True)
class Intrinsic(OutsideTable):
    """An intrinsic, or an MLIR operation, that no builtin reaches. An overlay can expose it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Wrapper(OutsideTable):
    """One overload of a function in clang's CUDA header that stands for one builtin."""


def wmma_role_of(entry: Entry) -> WmmaRole | None:
    return entry.wmma_role if isinstance(entry, Builtin) else None


def is_called_with_no_chip(entry: Entry) -> bool:
    """Whether upstream's own code calls it in builds that name no SM."""
    return isinstance(entry, Builtin) and entry.no_chip is not None
