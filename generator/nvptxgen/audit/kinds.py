"""The `Finding` record, with the kinds of finding and their severities, each listed worst first."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from nvptxgen.judge.checks import classified
from nvptxgen.judge.results import Fault
from nvptxgen.model.gate import Gate
from nvptxgen.model.stages import Cause, Intent, Stage

ALL_BUILTINS = "*"


class Severity(StrEnum):
    WRONG_CODE = "wrong code"
    NO_CODE = "crash or invalid PTX"
    SLOW_CODE = "slow code"
    REFUSAL = "needless refusal"
    OTHER_TYPE = "other type"
    DEAD = "dead entry"
    HARMLESS = "no known harm"
    """A difference that would count as wrong code, but is deliberate or allowed."""


class Kind(StrEnum):
    heading: str
    severity: Severity

    def __new__(cls, value: str, heading: str, severity: Severity) -> "Kind":
        kind = str.__new__(cls, value)
        kind._value_, kind.heading, kind.severity = value, heading, severity
        return kind

    WRONG_INSTRUCTION = "wrong-instruction", "Wrong instruction", Severity.WRONG_CODE
    OPERAND_ORDER = "wrong-operand-order", "Wrong operand order", Severity.WRONG_CODE
    WRONG_RESULT = "wrong-result", "Wrong result", Severity.WRONG_CODE
    OPTIMISED = "wrong-when-optimised", "Wrong when optimised", Severity.WRONG_CODE
    FOLDED = "wrong-folded-value", "Wrong folded value", Severity.WRONG_CODE
    NOT_CONVERGENT = "not-convergent", "Not convergent", Severity.WRONG_CODE
    EFFECT_LOST = "effect-lost", "Effect lost", Severity.WRONG_CODE
    WRONG_IN_MODE = "wrong-in-mode", "Wrong in one mode", Severity.WRONG_CODE
    WRONG_IN_CONTEXT = "wrong-in-context", "Wrong in one context", Severity.WRONG_CODE
    REGISTER_RANGE = "wrong-register-range", "Wrong range assumed", Severity.WRONG_CODE
    ATOMIC_TOO_WEAK = "atomic-too-weak", "Atomic too weak", Severity.WRONG_CODE
    WRAPPER = "wrong-wrapper", "Wrong wrapper", Severity.WRONG_CODE
    MLIR_EFFECT_LOST = "mlir-effect-lost", "Effect lost in MLIR", Severity.WRONG_CODE
    MLIR_NOT_CONVERGENT = "mlir-not-convergent", "Not convergent in MLIR", Severity.WRONG_CODE
    ATTRIBUTES = "wrong-attributes", "Wrong attributes", Severity.WRONG_CODE
    PROTOTYPE = "wrong-prototype", "Wrong prototype", Severity.WRONG_CODE
    HEADER_VALUE = "header-wrong-value", "Wrong value", Severity.WRONG_CODE
    HEADER_INSTRUCTION = "header-wrong-instruction", "Wrong instruction", Severity.WRONG_CODE
    HEADER_EFFECT_LOST = "header-effect-lost", "Effect lost", Severity.WRONG_CODE
    HEADER_NOT_CONVERGENT = "header-not-convergent", "Not convergent", Severity.WRONG_CODE
    CRASH = "front-end-crash", "Front end crashes", Severity.NO_CODE
    HANG = "hang", "Compiler hangs", Severity.NO_CODE
    ABORT = "back-end-abort", "Back end aborts everywhere", Severity.NO_CODE
    NEEDS_CONSTANT = "constant-not-required", "Only a constant works", Severity.NO_CODE
    TOO_LOOSE = "gate-too-loose", "Gate too loose", Severity.NO_CODE
    NO_UPPER_BOUND = "upper-bound-missing", "Upper bound missing", Severity.NO_CODE
    PTXAS = "ptxas-refuses", "PTX that ptxas refuses", Severity.NO_CODE
    UNCHECKED_CONSTANT = "constant-not-checked", "Constant not checked", Severity.NO_CODE
    FAILS_IN_MODE = "fails-in-mode", "Fails in one mode", Severity.NO_CODE
    FAILS_IN_CONTEXT = "fails-in-context", "Fails in one context", Severity.NO_CODE
    ATOMIC_FAILS = "atomic-fails", "Atomic that does not compile", Severity.NO_CODE
    MLIR_UNVERIFIED = "mlir-verifier-gap", "MLIR verifies what cannot work", Severity.NO_CODE
    HEADER_FAILS = "header-fails", "No valid PTX", Severity.NO_CODE
    HEADER_UNDEFINED = "header-undefined", "Left undefined", Severity.NO_CODE
    ATOMIC_TOO_STRONG = "atomic-too-strong", "Atomic too strong", Severity.SLOW_CODE
    ATOMIC_LOOP = "atomic-loop", "Atomic as a loop", Severity.SLOW_CODE
    HEADER_LOOP = "header-atomic-loop", "Atomic as a loop", Severity.SLOW_CODE
    WIDE_RANGE = "register-range-too-wide", "Range too wide", Severity.SLOW_CODE
    CALL_KEPT = "unused-call-kept", "Unused call kept", Severity.SLOW_CODE
    HEADER_CALL_KEPT = "header-unused-call-kept", "Unused call kept", Severity.SLOW_CODE
    VERSION_LEFT_OUT = "version-left-out", "Version left out", Severity.REFUSAL
    TARGET_LEFT_OUT = "target-left-out", "Target left out", Severity.REFUSAL
    TOO_TIGHT = "gate-too-tight", "Gate too tight", Severity.REFUSAL
    MLIR_REFUSES = "mlir-refuses", "MLIR refuses what works", Severity.REFUSAL
    HEADER_MISSING = "header-missing", "Missing", Severity.REFUSAL
    HEADER_NOT_ON_HOST = "header-missing-on-host", "Missing on the host", Severity.REFUSAL
    HEADER_SIGNATURE = "header-signature", "Other signature", Severity.OTHER_TYPE
    NEVER_LOWERED = "never-lowered", "Never lowered", Severity.DEAD
    HEADER_ALLOWED = "header-allowed", "Allowed difference", Severity.HARMLESS


KINDS = {kind.value: kind for kind in Kind}
MLIR_KINDS = frozenset(kind for kind in Kind if kind.startswith("mlir-"))
HEADER_KINDS = frozenset(kind for kind in Kind if kind.startswith("header-"))
GATE_KINDS = frozenset(
    [Kind.TOO_LOOSE, Kind.NO_UPPER_BOUND, Kind.PTXAS, Kind.VERSION_LEFT_OUT, Kind.TOO_TIGHT]
)


def kind_of(stage: Stage, cause: Cause | None) -> Kind:
    """The kind of finding that a fault or a known defect is, by the table of checks."""
    return KINDS[classified(stage, cause)[0]]


class Behaviour(NamedTuple):
    """What a compiler does with a builtin, over all targets."""

    accepts: Gate
    works: Gate
    """The targets on which the back end and ptxas take some call, whether or not clang does."""
    broken: Gate
    """The targets on which the back end or ptxas fails on every call."""


class Standing(NamedTuple):
    """Why upstream would close a report: it is deliberate, or a later release has fixed it."""

    intent: Intent | None = None
    fixed_in: int | None = None

    def __str__(self) -> str:
        if not self.intent:
            return f"fixed in LLVM {self.fixed_in}"
        if self.intent.link:
            return f"deliberate: {self.intent.why} ({self.intent.link})"
        return f"deliberate: {self.intent.why}"


def severity_of(kind: Kind, standing: Standing | None) -> Severity:
    if standing and standing.intent and kind.severity is Severity.WRONG_CODE:
        return Severity.HARMLESS
    return kind.severity


@dataclass(frozen=True)
class Finding:
    builtin: str
    family: str
    kind: Kind
    cause: str
    """The cause, in the same words for all builtins that share it."""
    where: Gate
    targets: str
    reproducer: str
    shows: str
    """Text that the reproducer prints."""
    expected: str
    calls: tuple[str, ...] = ()
    """The calls concerned, if only some of the builtin's constants are."""
    corrected_gate: Gate | None = None
    standing: Standing | None = None
    counterexample: str = ""
    """Inputs on which the code and its meaning differ, with what each gives."""
    is_known: bool = False
    """Whether the spec lists this finding as a known defect of the release, or as allowed."""

    def showing(self, fault: Fault) -> "Finding":
        return replace(
            self, shows=fault.shows, expected=fault.words, counterexample=fault.counterexample
        )

    @property
    def severity(self) -> Severity:
        return severity_of(self.kind, self.standing)

    @property
    def rank(self) -> tuple[int, int]:
        """Sorts the worst first."""
        return list(Severity).index(self.severity), list(Kind).index(self.kind)
