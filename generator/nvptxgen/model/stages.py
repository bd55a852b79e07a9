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
    # The steps that take a plain call to machine code.
    FRONT_END = "front-end"
    IR = "ir"
    BACK_END = "back-end"
    OPCODE = "opcode"
    OPERANDS = "operands"
    PTXAS = "ptxas"
    # LLVM's definition of the entry's intrinsic.
    DEFINITION = "definition"
    # Whether the call keeps its meaning in other contexts and with other options.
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
    # The entry's MLIR operation.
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
        """Whether the generated MLIR tests cover this stage."""
        return self in (Stage.ROUND_TRIP, Stage.REFUSAL, Stage.TRANSLATION)

    @property
    def needs_operation(self) -> bool:
        """Whether this stage applies only to entries that have an MLIR operation."""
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
    """A tool accepts code that it should refuse."""
    MISMATCH = "mismatch"
    """A tool's output, or a definition in LLVM, differs from the spec."""
    OTHER_INSTRUCTION = "other-instruction"
    STRONGER = "stronger"
    """The right atomic, with a stronger order, a wider scope or a fence."""
    WEAKER_ORDER = "weaker-order"
    NARROWER_SCOPE = "narrower-scope"
    LOOP = "loop"
    OPERAND_ORDER = "operand-order"
    VALUE = "value"
    """The code returns a different result, stores different data, or passes different operands."""
    TOO_WIDE = "too-wide"
    """The range declared for a special register includes values that the register cannot have."""
    POISON = "poison"
    NOT_CONVERGENT = "not-convergent"
    """The intrinsic's definition lacks the `convergent` property."""
    SUNK = "sunk"
    COPIED = "copied"
    MERGED = "merged"
    REMOVED = "removed"
    KEPT = "kept"
    """A call with no side effects is not deleted, although its result is unused."""
    STALE = "stale"
    """A value loaded before the call is reused after it, where memory should be read again."""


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
    """A glob on a tool's diagnostics or output. It is never matched against nvptxgen's wording."""
    targets: Gate
    why: str
    source: Location
    kind: str | None = None
    """The defect's kind of finding, if that does not follow from its stage."""
    intent: Intent | None = None
    cause: Cause | None = None
    is_still_exposed: bool = False
    """Whether `expose` of a whole GPU generation includes an intrinsic despite this defect."""
    is_in_clang: bool = False
    """Whether the defect is in clang's sources, so that a call written in IR is free of it."""

    @property
    def is_only_slow(self) -> bool:
        """Whether the code still gives the right results."""
        return self.cause in (Cause.STRONGER, Cause.LOOP)

    def explains(self, cause: Cause, evidence: str) -> bool:
        symptom = ".*".join(map(re.escape, self.symptom.split("*")))
        return self.cause in (None, cause) and bool(re.search(symptom, evidence))
