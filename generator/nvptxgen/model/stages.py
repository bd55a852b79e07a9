"""The respects in which a builtin can fail, and the failures that a release is known to have."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from nvptxgen.model.errors import Location
from nvptxgen.model.gate import Gate


class Stage(StrEnum):
    # From one plain call to machine code.
    FRONT_END = "front-end"
    IR = "ir"
    BACK_END = "back-end"
    OPCODE = "opcode"
    OPERANDS = "operands"
    PTXAS = "ptxas"
    # LLVM's definition of its intrinsic.
    DEFINITION = "definition"
    # What the call means.
    OPTIMISED = "optimised"
    FUSION = "fusion"
    FOLDING = "folding"
    CONVERGENCE = "convergence"
    VOLATILE = "volatile"
    SIDE_EFFECT = "side-effect"
    BARRIER = "barrier"
    SHORT_POINTERS = "short-pointers"
    HOST_32 = "32-bit-host"
    WINDOWS = "windows-host"
    FAST_MATH = "fast-math"
    FLUSH_TO_ZERO = "flush-to-zero"
    WRAPPER = "wrapper"
    # Its MLIR operation.
    ROUND_TRIP = "round-trip"
    REFUSAL = "refusal"
    TRANSLATION = "translation"
    WRONG_TYPE = "wrong-type"
    OLD_CHIP = "old-chip"
    CSE = "cse"

    @property
    def is_plain(self) -> bool:
        return self in _PLAIN

    @property
    def is_mlir(self) -> bool:
        """Whether the generated MLIR tests would meet it."""
        return self in (Stage.ROUND_TRIP, Stage.REFUSAL, Stage.TRANSLATION)


_PLAIN = frozenset(list(Stage)[: list(Stage).index(Stage.PTXAS) + 1])


class Intent(NamedTuple):
    """Why upstream keeps something that looks like a defect, and where that was decided."""

    why: str
    link: str | None


@dataclass(frozen=True, slots=True)
class Defect:
    """A failure that a release is known to have, pinned to its symptom and its targets."""

    name: str
    stage: Stage
    symptom: str
    targets: Gate
    why: str
    source: Location
    kind: str | None = None
    """The kind of finding that it is, where its stage does not tell."""
    intent: Intent | None = None
