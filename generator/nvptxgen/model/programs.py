"""Tests that are not one call: plain memory accesses, MLIR modules, and warp-level GEMMs."""

from dataclasses import dataclass
from enum import StrEnum

from nvptxgen.model.atomics import AtomicOperation
from nvptxgen.model.ctype import CType
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import Location
from nvptxgen.model.fragment import Shape
from nvptxgen.model.gate import Gate
from nvptxgen.model.header_function import PublicName
from nvptxgen.model.stages import Defect


@dataclass(frozen=True)
class MemoryAccess:
    is_store: bool
    is_volatile: bool
    type: CType
    type_name: str
    space: int
    space_name: str
    keeps_volatile: bool
    """Whether PTX has .volatile in this space."""
    source: Location

    @property
    def name(self) -> str:
        words = ["st" if self.is_store else "ld"]
        if self.is_volatile:
            words.append("volatile")
        return "_".join([*words, self.space_name, self.type_name])


@dataclass(frozen=True)
class MlirModule:
    name: str
    text: str
    error: str | None
    """The diagnostic with which MLIR must refuse the module, if it must."""
    opcode: str | None
    gate: Gate
    defects: tuple[Defect, ...]
    source: Location


Checkable = Entry | MemoryAccess | AtomicOperation | MlirModule | PublicName
"""What a check can be about."""


class _Everything:
    def __contains__(self, subject: object) -> bool:
        return True


EVERYTHING = _Everything()


class OperandLayout(StrEnum):
    CONGRUOUS = "congruous"
    """A is column-major and B row-major, so ldmatrix must transpose."""
    CROSSWISE = "crosswise"
    """K runs along the rows of both A and B."""
    INTERLEAVED = "interleaved"
    """Crosswise, in panels narrower than K."""


@dataclass(frozen=True)
class Gemm:
    mma: str
    layout: OperandLayout
    block: Shape
    warp: tuple[int, int]
    panel: int
    source: Location
