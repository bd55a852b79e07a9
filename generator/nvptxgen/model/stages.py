"""The stages at which a builtin can fail, and the failures that a release is known to have."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, NamedTuple

from nvptxgen.model.errors import Location
from nvptxgen.model.gate import Gate

Suite = Literal["clang", "meaning", "llvm", "mlir", "plugin", "header"]
"""A group of checks that `check --suite` runs."""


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
    ALIASING = "aliasing"
    WAIT = "wait"
    DEAD_CALL = "dead-call"
    SHORT_POINTERS = "short-pointers"
    HOST_32 = "32-bit-host"
    WINDOWS = "windows-host"
    FAST_MATH = "fast-math"
    FLUSH_TO_ZERO = "flush-to-zero"
    FLUSH_OTHERS = "flush-all-but-f32"
    KERNEL_POINTER = "kernel-pointer"
    GLOBAL_POINTER = "global-pointer"
    SHARED_POINTER = "shared-pointer"
    STACK_POINTER = "stack-pointer"
    RETURNED_POINTER = "returned-pointer"
    LOADED_HANDLE = "loaded-handle"
    TARGET_OPTION = "target-option"
    NO_CHIP = "no-chip"
    REGISTER_RANGE = "register-range"
    HOST_CALL = "host-call"
    HOST_PASS = "host-pass"
    HAS_BUILTIN = "has-builtin"
    HOST_HAS_BUILTIN = "host-has-builtin"
    ISA_TYPES = "isa-types"
    WRAPPER = "wrapper"
    # One of LLVM's own atomic operations.
    MEMORY_ORDER = "memory-order"
    # Its MLIR operation.
    ROUND_TRIP = "round-trip"
    REFUSAL = "refusal"
    TRANSLATION = "translation"
    WRONG_TYPE = "wrong-type"
    WRONG_RESULT_TYPE = "wrong-result-type"
    MISSING_ATTRIBUTE = "missing-attribute"
    OLD_CHIP = "old-chip"
    CSE = "cse"
    TRANSLATED_EFFECTS = "translated-effects"
    TRANSLATED_CONVERGENCE = "translated-convergence"

    @property
    def is_plain(self) -> bool:
        return self in _PLAIN

    @property
    def is_mlir(self) -> bool:
        """Whether it is a stage of the generated MLIR tests."""
        return self in (Stage.ROUND_TRIP, Stage.REFUSAL, Stage.TRANSLATION)

    @property
    def needs_operation(self) -> bool:
        """Whether only an entry that has an MLIR operation can fail at it."""
        return self in _OF_OPERATIONS


_PLAIN = frozenset(list(Stage)[: list(Stage).index(Stage.PTXAS) + 1])
_OF_OPERATIONS = frozenset(list(Stage)[list(Stage).index(Stage.ROUND_TRIP) :])


class Cause(StrEnum):
    """What is wrong, in a form that a known defect can match whatever words a report has."""

    STOPS = "stops"
    """A tool refuses the code, or crashes."""
    UNDEFINED = "undefined"
    """The code calls a function that nothing defines."""
    ACCEPTED = "accepted"
    """A tool takes what it should refuse."""
    MISMATCH = "mismatch"
    """A tool's output, or a definition, is not as the spec has it."""
    OTHER_INSTRUCTION = "other-instruction"
    STRONGER = "stronger"
    """The right atomic, with a stronger order, a wider scope or a fence."""
    WEAKER_ORDER = "weaker-order"
    NARROWER_SCOPE = "narrower-scope"
    LOOP = "loop"
    OPERAND_ORDER = "operand-order"
    VALUE = "value"
    """It gives another result, leaves other memory, or passes on other operands."""
    TOO_WIDE = "too-wide"
    """The optimiser is told of values that a special register cannot have."""
    POISON = "poison"
    NOT_CONVERGENT = "not-convergent"
    """The intrinsic's definition does not say that it is convergent."""
    SUNK = "sunk"
    COPIED = "copied"
    MERGED = "merged"
    REMOVED = "removed"
    KEPT = "kept"
    """A call with no effect stays, though its result is unused."""
    STALE = "stale"
    """Memory is not read again after it."""


class Intent(NamedTuple):
    """Why upstream keeps something that looks like a defect, and where that was decided."""

    why: str
    link: str | None


@dataclass(frozen=True, slots=True)
class Defect:
    """A failure that a release is known to have, pinned to its cause and its targets."""

    name: str
    stage: Stage
    symptom: str
    """A glob on what a tool said or wrote. It is never held against the words of a report."""
    targets: Gate
    why: str
    source: Location
    kind: str | None = None
    """The defect's kind of finding, if that does not follow from its stage."""
    intent: Intent | None = None
    cause: Cause | None = None
    is_still_exposed: bool = False
    """Whether an overlay that exposes a generation of intrinsics takes one with this defect."""
    is_in_clang: bool = False
    """Whether the defect is in clang's sources, so that a call written in IR is free of it."""

    @property
    def is_only_slow(self) -> bool:
        """Whether the code still gives the right results."""
        return self.cause in (Cause.STRONGER, Cause.LOOP)

    def explains(self, cause: Cause, evidence: str) -> bool:
        symptom = ".*".join(map(re.escape, self.symptom.split("*")))
        return self.cause in (None, cause) and bool(re.search(symptom, evidence))
