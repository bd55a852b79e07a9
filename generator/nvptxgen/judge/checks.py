"""The table of checks, which `check` and `audit` share, for builtins and for intrinsics.

A new kind of check is a row here, a probe in templates/probes/, and a judge.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, Flag, auto
from functools import partial

from nvptxgen.judge import arithmetic, contexts, effects, front_end
from nvptxgen.judge.folding import evaluator_of
from nvptxgen.judge.harness import Code
from nvptxgen.judge.isa_types import has_isa_types
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.results import Fault
from nvptxgen.judge.subject import Subject, has_long
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.probe import Mode
from nvptxgen.model.stages import Cause, Stage
from nvptxgen.model.variant import Effect

Applies = Callable[[Judge, Subject], bool]
_O2 = ("-std=c++14", "-O2")
OPTIMISED = Mode(front_end=_O2, back_end=("-O2",))
_UNOPTIMISED = Mode(front_end=("-std=c++14", "-Werror=conversion", "-Werror=sign-conversion"))
_HOST = Mode(is_host_pass=True)


class CompiledTo(Enum):
    """How far a probe is compiled, and so what its judge is given."""

    DIAGNOSTICS = auto()
    IR = auto()
    PTX = auto()


class Callee(Flag):
    """What a check can be made on."""

    NATIVE = auto()
    """A builtin that a plain call has shown to be its instruction."""
    EMULATED = auto()
    """One that gives the right results by other instructions."""
    OPAQUE = auto()
    """One whose meaning the spec does not give."""
    INTRINSIC = auto()
    """An intrinsic that has no builtin, called from IR."""
    RUNNABLE = NATIVE | EMULATED
    BUILTIN = RUNNABLE | OPAQUE


@dataclass(frozen=True, eq=False)
class Check:
    stage: Stage
    kind: str
    """The kind of finding that a fault is."""
    summary: str
    """What is wrong, in the same words for every entry."""
    applies: Applies | None = None
    """Whether to make the check on a subject. It is None if another module makes the probe."""
    probe: str = ""
    """The probe's name in the templates. Without one, the function only makes the call."""
    judge: Callable[[Judge, Subject, Code], Fault | None] = Judge.optimised
    mode: Mode = OPTIMISED
    output: CompiledTo = CompiledTo.PTX
    callees: Callee = Callee.NATIVE
    expected: str = "code that assembles"
    """What a report says was expected, if a tool refuses the probe."""


def _with(*flags: str) -> Mode:
    return Mode(front_end=(*_O2, *flags))


def _always(_: Judge, subject: Subject) -> bool:
    return True


def _depends_on_widths(_: Judge, subject: Subject) -> bool:
    values = (*subject.parameters, *subject.results)
    return has_long(subject.entry) or any(value.type.is_pointer for value in values)


def _fits_a_32_bit_host(judge: Judge, subject: Subject) -> bool:
    """A 32-bit host has no 128-bit integer."""
    is_wide = any(ctype.ir() == "i128" for ctype in subject.entry.prototype.types)
    return _depends_on_widths(judge, subject) and not is_wide


def _on_floats(_: Judge, subject: Subject) -> bool:
    types = (subject.entry.returns, *(value.type for value in subject.parameters))
    return any(not (ctype.is_pointer or ctype.is_integer or ctype.is_void) for ctype in types)


def _is_exact(judge: Judge, subject: Subject) -> bool:
    return bool(evaluator_of(subject.entry, subject.variant, judge.encodings))


def _could_be_fused(judge: Judge, subject: Subject) -> bool:
    is_sum_or_product = subject.wanted.mnemonic in ("add", "sub", "mul")
    return is_sum_or_product and _on_floats(judge, subject) and _is_exact(judge, subject)


def _has(effect: Effect, *, result: bool | None = None) -> Applies:
    def applies(_: Judge, subject: Subject) -> bool:
        fits = result is None or result == bool(subject.results)
        return bool(subject.ptx) and subject.variant.has(effect) and fits

    return applies


def _may_be_portable(_: Judge, subject: Subject) -> bool:
    builtin = subject.entry
    if not isinstance(builtin, Builtin):
        return False
    if builtin.no_chip:
        return True
    has_answer = bool(subject.ptx or subject.variant.meaning.asks_chip)
    return has_answer and builtin.returns.is_integer and "sm_" not in builtin.table_gate.features


def _is_in_portable_headers(_: Judge, subject: Subject) -> bool:
    entry = subject.entry
    return isinstance(entry, Builtin) and bool(entry.no_chip) and not entry.table_gate.features


def _in_mode(stage: Stage, mode: Mode) -> Check:
    summary = f"it is not its instruction: {stage}"
    return Check(stage, "wrong-in-mode", summary, _depends_on_widths, mode=mode)


def _in_float_mode(stage: Stage, flushes: Callable[[str], bool], *flags: str) -> Check:
    check = _in_mode(stage, _with(*flags))
    judge = partial(arithmetic.changed_by_float_mode, flushes)
    return replace(check, applies=_on_floats, judge=judge)


def _on_pointer(stage: Stage, space: str, probe: str, words: str) -> Check:
    def applies(_: Judge, subject: Subject) -> bool:
        may_point_there = space in subject.variant.meaning.points_to
        return may_point_there and bool(contexts.generic_pointer(subject))

    summary, judge = f"it goes wrong on a pointer {words}", contexts.wrong_at_its_place
    return Check(stage, "wrong-in-context", summary, applies, probe, judge, callees=Callee.RUNNABLE)


_MOVED = "it is moved under a branch on which lanes differ"
_REMOVED = "it is removed when its result is unused"
_EITHER = Callee.NATIVE | Callee.INTRINSIC
# fmt: off
CHECKS = (
    # A plain call.
    Check(Stage.FRONT_END, "constant-not-checked", "clang takes a constant that the ISA does not"),
    Check(Stage.IR, "wrong-instruction", "its IR is not the one that the spec gives"),
    Check(Stage.OPCODE, "wrong-instruction", "the instruction is not the one that it means"),
    Check(Stage.OPERANDS, "wrong-result", "when it is run, it does not do what it means"),
    Check(Stage.WRAPPER, "wrong-wrapper", "it does not give its instruction on its arguments"),

    # The front end.
    Check(Stage.ISA_TYPES, "wrong-prototype", "its types are not those of its instruction",
          lambda _, subject: has_isa_types(subject), "isa_types", front_end.compiles,
          _UNOPTIMISED, CompiledTo.DIAGNOSTICS, Callee.RUNNABLE, "the types of the ISA"),
    Check(Stage.HAS_BUILTIN, "fails-in-mode", "__has_builtin denies it where it compiles",
          _always, "announced", front_end.compiles,
          _UNOPTIMISED, CompiledTo.DIAGNOSTICS, Callee.BUILTIN, "__has_builtin is true"),
    Check(Stage.HOST_PASS, "fails-in-mode", "the host's pass refuses device code that calls it",
          _always, "", front_end.compiles,
          _HOST, CompiledTo.DIAGNOSTICS, Callee.BUILTIN, "the same prototype in both passes"),
    Check(Stage.HOST_HAS_BUILTIN, "fails-in-mode", "__has_builtin offers it to host code",
          _is_in_portable_headers, "guarded", front_end.compiles,
          _HOST, CompiledTo.DIAGNOSTICS, Callee.BUILTIN, "__has_builtin is false on the host"),
    Check(Stage.NO_CHIP, "wrong-in-mode", "with no chip, its answer is one chip's",
          _may_be_portable, "portable", front_end.decided_early,
          replace(OPTIMISED, has_chip=False), CompiledTo.IR, Callee.BUILTIN, "IR for any chip"),
    Check(Stage.DEFINITION, "not-convergent",
          "the whole warp must run it together, and its intrinsic does not say so",
          _has(Effect.CONVERGENT), "", front_end.not_convergent,
          Mode(), CompiledTo.IR, _EITHER, "IR"),

    # The optimiser.
    Check(Stage.OPTIMISED, "wrong-when-optimised", "at -O2 it is not its instruction",
          _always, callees=Callee.RUNNABLE),
    Check(Stage.FUSION, "wrong-when-optimised",
          "an explicitly rounded operation is fused with another",
          _could_be_fused, "fused", arithmetic.fused),
    Check(Stage.FOLDING, "wrong-folded-value",
          "with constant arguments the result is not the instruction's",
          _is_exact, "folded", arithmetic.misfolded),
    Check(Stage.CONVERGENCE, "not-convergent", _MOVED,
          _has(Effect.CONVERGENT, result=True), "sunk", effects.diverged, callees=_EITHER),
    Check(Stage.CONVERGENCE, "not-convergent", _MOVED,
          _has(Effect.CONVERGENT, result=False), "threaded", effects.diverged),
    Check(Stage.VOLATILE, "effect-lost", "two calls are merged, though their results may differ",
          _has(Effect.VOLATILE, result=True), "twice", effects.merged, callees=_EITHER),
    # Of a builtin with no result, a plain call at -O2 shows this.
    Check(Stage.SIDE_EFFECT, "effect-lost", _REMOVED,
          _has(Effect.SIDE_EFFECT, result=True), "unused", effects.removed),
    Check(Stage.SIDE_EFFECT, "effect-lost", _REMOVED,
          _has(Effect.SIDE_EFFECT), "unused", effects.removed, callees=Callee.INTRINSIC),
    Check(Stage.BARRIER, "effect-lost", "memory is not read again after it",
          _has(Effect.BARRIER), "shared", effects.stale, callees=_EITHER),

    # Modes.
    _in_mode(Stage.SHORT_POINTERS, _with("-fcuda-short-ptr", "-mllvm", "-nvptx-short-ptr")),
    replace(
        _in_mode(Stage.HOST_32, Mode(front_end=_O2, triple="nvptx-nvidia-cuda")),
        applies=_fits_a_32_bit_host,
    ),
    _in_mode(Stage.WINDOWS, _with("-aux-triple", "x86_64-pc-windows-msvc")),
    _in_float_mode(Stage.FAST_MATH, lambda _: True, "-ffast-math"),
    _in_float_mode(Stage.FLUSH_TO_ZERO, lambda type_: type_ == "f32",
                   "-fdenormal-fp-math-f32=preserve-sign"),
    _in_float_mode(Stage.FLUSH_OTHERS, lambda type_: "f16" in type_,
                   "-fdenormal-fp-math=preserve-sign", "-fdenormal-fp-math-f32=ieee"),
    Check(Stage.TARGET_OPTION, "wrong-in-mode",
          "for CUDA, .target lacks the option without which it is another instruction",
          lambda _, subject: bool(subject.entry.target_option), "unused",
          contexts.lacks_target_option, callees=Callee.INTRINSIC),

    # Where its operands come from, and where its result goes.
    _on_pointer(Stage.KERNEL_POINTER, "global", "from_argument", "that is a kernel's argument"),
    _on_pointer(Stage.GLOBAL_POINTER, "global", "from_global", "into a global variable"),
    _on_pointer(Stage.SHARED_POINTER, "shared", "from_shared", "into shared memory"),
    _on_pointer(Stage.STACK_POINTER, "local", "from_stack", "into the stack"),
    Check(Stage.RETURNED_POINTER, "wrong-in-context",
          "a store through its result goes to other memory",
          lambda _, subject: subject.entry.returns.is_pointer, "stored_through",
          contexts.wrong_through_its_result, callees=Callee.RUNNABLE),
    Check(Stage.LOADED_HANDLE, "wrong-in-context",
          "it goes wrong on a handle that is read from memory",
          lambda _, subject: bool(contexts.handles(subject)), "loaded_handles",
          contexts.wrong_with_loaded_handles, callees=Callee.INTRINSIC),

    # Its MLIR operation.
    Check(Stage.ROUND_TRIP, "mlir-refuses", "the operation is refused, though its intrinsic works"),
    Check(Stage.TRANSLATION, "mlir-verifier-gap", "the operation does not become its intrinsic"),
    Check(Stage.REFUSAL, "mlir-verifier-gap", "a form that cannot work is not refused"),
    Check(Stage.WRONG_TYPE, "mlir-verifier-gap", "the operation verifies with a wrong type"),
    Check(Stage.OLD_CHIP, "mlir-verifier-gap", "the operation verifies on a chip that lacks it"),
    Check(Stage.CSE, "mlir-effect-lost", "--cse removes an operation that has an effect"),
)
# fmt: on
BY_STAGE = {check.stage: check for check in CHECKS}
# In a plain call, these causes are kinds of their own.
_OF_A_PLAIN_CALL = {
    Cause.OPERAND_ORDER: ("wrong-operand-order", "an argument reaches another one's operand"),
    Cause.STRONGER: ("atomic-too-strong", "it has a stronger order, a wider scope or a fence"),
    Cause.LOOP: ("atomic-loop", "it is a loop, though the target has the instruction"),
}


def classified(stage: Stage, cause: Cause | None, shows: str = "") -> tuple[str, str]:
    """The kind of finding that a fault or a known defect is, and the words for its cause."""
    if stage.is_plain and cause in _OF_A_PLAIN_CALL:
        return _OF_A_PLAIN_CALL[cause]
    check = BY_STAGE[stage]
    if cause is Cause.STOPS and check.applies and check.output is not CompiledTo.DIAGNOSTICS:
        kind = "fails-in-context" if check.kind == "wrong-in-context" else "fails-in-mode"
        return kind, f"{stage}: {shows}"
    return check.kind, check.summary
