"""The three kinds of entry: a builtin, an intrinsic with no builtin, and a builtin's wrapper."""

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
    """The role of a builtin in nvcc's WMMA interface."""

    LOAD = "load"
    STORE = "store"
    MMA = "mma"


@dataclass(frozen=True, slots=True, kw_only=True)
class Builtin(Entry):
    """An entry of clang's builtin table."""

    table_gate: TableGate
    wmma_role: WmmaRole | None = None
    is_addition: bool = False
    """Whether an overlay, rather than the release, put the builtin in the table."""
    is_if_available: bool = field(default=False, compare=False)
    """Whether a release with none of the builtin's targets omits the builtin without an error."""
    has_overlays_types: bool = False
    """Whether an overlay defines the builtin's types, rather than taking them from the spec."""
    is_direct: bool = False
    """Whether a ClangBuiltin on the intrinsic's record lowers the builtin, with no C++."""
    is_custom: bool = False
    """Whether hand-written C++ lowers the builtin, as `kind: custom` declares."""
    is_checked: bool = False
    """Whether Sema checks the ranges and the gates of its constant arguments."""
    either_sign: frozenset[str] = frozenset()
    """The pointer arguments whose integers may be signed or unsigned."""
    no_chip: Intent | None = None
    """Why the builtin must have no SM gate, if upstream's own code calls it with no SM set."""
    with_plain_call: "Builtin | None" = field(default=None, compare=False)
    """The builtin with the spec's own lowering, if `loader/unsound.py` replaced that lowering."""

    @property
    def accepted(self) -> Gate:
        return self.table_gate.accepts

    @property
    def is_overlaid(self) -> bool:
        return self.is_addition or self.is_overridden

    @property
    def is_table_driven(self) -> bool:
        """Whether generated code lowers the builtin even in a tree without `sync --adopt`."""
        return self.is_overlaid and self.needs_codegen

    @property
    def is_lowerable(self) -> bool:
        """Whether the spec describes the lowering well enough to generate its C++."""
        return not self.is_custom and all(variant.is_lowered for variant in self.variants)

    @property
    def needs_codegen(self) -> bool:
        """Whether the builtin needs generated C++, having no ClangBuiltin or custom case."""
        if not self.is_lowerable:
            return False
        if self.is_overridden:
            return True
        # If the release is known to have no lowering for the builtin, generate none until an
        # overlay fixes that defect.
        was_never_lowered = any(d.symptom == NOT_LOWERED for d in self.variants[0].defects)
        return not (self.is_direct or was_never_lowered)

    @property
    def row(self) -> TableRow:
        features = self.table_gate.features
        return TableRow(self.name, self.prototype.encoded, self.attribute_letters, features)

    @property
    def requirements(self) -> list[Requirement]:
        """The requirements that clang enforces on the builtin's constant arguments.

        Without Sema checks, clang still refuses a value for which CodeGen has no intrinsic.
        """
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
    """The targets on which the release accepts a call: the ISA gate, unless `table-gate` is set."""

    @property
    def accepted(self) -> Gate:
        return self.release_gate


@dataclass(frozen=True, slots=True, kw_only=True)
class Intrinsic(OutsideTable):
    """An intrinsic or an MLIR operation that has no builtin, until an overlay exposes it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Wrapper(OutsideTable):
    """One overload of a function in clang's CUDA header that stands for one builtin."""


def wmma_role_of(entry: Entry) -> WmmaRole | None:
    return entry.wmma_role if isinstance(entry, Builtin) else None


def is_called_with_no_chip(entry: Entry) -> bool:
    """Whether upstream's own code calls the entry in builds that name no SM."""
    return isinstance(entry, Builtin) and entry.no_chip is not None
