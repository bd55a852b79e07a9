"""The table of checks, in which each row is a context and the judge of calls compiled in it.

`check`, `audit`, `audit --headers` and `diff` all take their experiments from this table. A new
context is a row here and a `<%def>` in `templates/probes/contexts.cu.mako`. A row that uses only
the `Reference` interface works for every kind of callee.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import Flag, auto
from functools import partial
from typing import Any, Generic, TypeVar

from nvptxgen.judge import arithmetic, atomics, effects, front_end, isa_types, pointers, ranges
from nvptxgen.judge.folding import evaluator_of, unsigned
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.meaning import has_long
from nvptxgen.judge.reference import Reference
from nvptxgen.judge.results import Fault
from nvptxgen.judge.spec_reference import SpecReference
from nvptxgen.judge.vectors import vectors
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.probe import CompiledTo, Language, Mode
from nvptxgen.model.stages import Cause, Stage
from nvptxgen.model.variant import Effect
from nvptxgen.probe.code import Code
from nvptxgen.ptx.instruction import Access

R = TypeVar("R", bound=Reference)
_O2 = ("-std=c++14", "-O2")
OPTIMISED = Mode(front_end=_O2, back_end=("-O2",))
_UNOPTIMISED = Mode(front_end=("-std=c++14", "-Werror=conversion", "-Werror=sign-conversion"))
_HOST = Mode(is_host_pass=True)


class Callees(Flag):
    """The kinds of callee that a row suits."""

    NATIVE = auto()
    """A builtin whose plain call compiles to the instruction that the spec names."""
    EMULATED = auto()
    """A builtin that gives the right results by other instructions."""
    OPAQUE = auto()
    """A builtin whose meaning the spec does not give."""
    INTRINSIC = auto()
    """An intrinsic that has no builtin."""
    OPERATION = auto()
    """The IR that an MLIR operation translates to."""
    HEADER = auto()
    """A function of CUDA's headers, which is compared with nvcc's."""
    ON_THE_HOST_TOO = auto()
    """A header function that the SDK declares for the host as well."""
    COMPARED = auto()
    """A builtin that is compared with another clang's."""
    ATOMIC = auto()
    """One of LLVM's own atomic operations."""
    RUNNABLE = NATIVE | EMULATED
    BUILTIN = RUNNABLE | OPAQUE
    ANY = NATIVE | INTRINSIC | OPERATION | HEADER | COMPARED


def _no_values(_: Judge, reference: Reference) -> Mapping[str, object]:
    return {}


@dataclass(frozen=True, eq=False)
class Check(Generic[R]):
    stage: Stage
    kind: str
    """The kind of finding to report for a fault in this check."""
    summary: str
    """What is wrong, in the same words for every callee."""
    applies: Callable[[Judge, R], bool] | None = None
    """Whether the check applies to a callee; None if another module writes the probe."""
    context: str = ""
    """The context's name in the templates, or empty for a plain call."""
    judge: Callable[[Judge, R, Code], Fault | None] = front_end.compiles
    callees: Callees = Callees.ANY
    mode: Mode = OPTIMISED
    output: CompiledTo = CompiledTo.PTX
    expected: str = "code that assembles"
    """What a report says was expected, if a tool refuses the probe."""
    where: str = ""
    """A phrase for the context, with which `diff` says where a change shows."""
    language: Language = Language.CUDA
    """The language of the context's template."""
    values: Callable[[Judge, R], Mapping[str, object]] = _no_values
    """What the template needs besides the call."""

    @property
    def context_in_words(self) -> str:
        return self.where or f"in the context '{self.stage}'"


def _always(_: Judge, reference: Reference) -> bool:
    return True


def _has(effect: Effect, *, result: bool | None = None) -> Callable[[Judge, Reference], bool]:
    def applies(_: Judge, reference: Reference) -> bool:
        return reference.has(effect) and result in (None, reference.has_result)

    return applies


def _can_be_waited_on(_: Judge, reference: Reference) -> bool:
    """Whether the callee's result depends on memory that another thread may change."""
    is_volatile = reference.has(Effect.VOLATILE) and reference.has_result
    return is_volatile and Access.READS in reference.access


def _reaches_memory(_: Judge, reference: Reference) -> bool:
    return reference.effects is not None and bool(reference.pointer and reference.access)


def _is_pure(_: Judge, reference: Reference) -> bool:
    has_no_effect = reference.effects is not None and not reference.effects
    return has_no_effect and reference.has_result and Access.WRITES not in reference.access


def _depends_on_widths(_: Judge, reference: SpecReference) -> bool:
    types = reference.entry.prototype.types
    return has_long(reference.entry) or any(ctype.is_pointer for ctype in types)


def _fits_a_32_bit_host(judge: Judge, reference: SpecReference) -> bool:
    """A 32-bit host has no 128-bit integer."""
    is_wide = any(ctype.ir() == "i128" for ctype in reference.entry.prototype.types)
    return _depends_on_widths(judge, reference) and not is_wide


def _on_floats(_: Judge, reference: Reference) -> bool:
    returns, parameters = reference.signature
    return any(type_.float_format for type_ in (returns, *(each.type for each in parameters)))


def _is_exact(judge: Judge, reference: SpecReference) -> bool:
    return bool(evaluator_of(reference.entry, reference.variant, judge.encodings))


def _could_be_fused(judge: Judge, reference: SpecReference) -> bool:
    is_sum_or_product = reference.wanted.mnemonic in ("add", "sub", "mul")
    return is_sum_or_product and _on_floats(judge, reference) and _is_exact(judge, reference)


def _may_be_portable(_: Judge, reference: SpecReference) -> bool:
    builtin = reference.entry
    if not isinstance(builtin, Builtin):
        return False
    if builtin.no_chip:
        return True
    has_answer = bool(reference.ptx or reference.variant.meaning.asks_chip)
    return has_answer and builtin.returns.is_integer and "sm_" not in builtin.table_gate.features


def _is_in_portable_headers(_: Judge, reference: SpecReference) -> bool:
    entry = reference.entry
    return isinstance(entry, Builtin) and bool(entry.no_chip) and not entry.table_gate.features


def _pointer_index(_: Judge, reference: Reference) -> Mapping[str, object]:
    return {"pointer": reference.signature.parameters.index(reference.pointer)}


def _hard_cases(judge: Judge, reference: SpecReference) -> Mapping[str, object]:
    evaluator = evaluator_of(reference.entry, reference.variant, judge.encodings)
    return {"rows": evaluator and vectors(evaluator), "unsigned": unsigned}


def _in_mode(stage: Stage, *flags: str) -> Check[SpecReference]:
    return Check(
        stage,
        "wrong-in-mode",
        f"it is not its instruction: {stage}",
        _depends_on_widths,
        judge=Judge.optimised,
        callees=Callees.NATIVE,
        mode=Mode(front_end=(*_O2, *flags)),
        where=f"with {' '.join(flags)}",
    )


def _in_float_mode(
    stage: Stage, flushes: Callable[[str], bool], *flags: str
) -> Check[SpecReference]:
    judge = partial(arithmetic.changed_by_float_mode, flushes)
    callees = Callees.NATIVE | Callees.COMPARED
    return replace(_in_mode(stage, *flags), applies=_on_floats, judge=judge, callees=callees)


def _on_pointer(stage: Stage, space: str, context: str, words: str) -> Check[Reference]:
    return Check(
        stage,
        "wrong-in-context",
        f"it goes wrong on a pointer {words}",
        lambda _, reference: bool(reference.pointer) and space in reference.points_to,
        context,
        pointers.wrong_at_its_place,
        Callees.RUNNABLE | Callees.HEADER | Callees.COMPARED,
        where=f"on a pointer {words}",
        values=_pointer_index,
    )


def _under_launch_bounds(context: str, *bounds: int) -> Check[SpecReference]:
    return Check(
        Stage.REGISTER_RANGE,
        "wrong-register-range",
        "the optimiser takes the register never to have some of its legal values",
        lambda _, reference: bool(ranges.register_of(reference)),
        context,
        partial(ranges.wrong_range, bounds),
        Callees.NATIVE | Callees.INTRINSIC,
        output=CompiledTo.IR,
        expected="IR",
        language=Language.IR,
        values=lambda *_: {"bounds": bounds},
    )


_MOVED = "it is moved under a branch on which lanes differ"
_SYNTAX, _IR = CompiledTo.DIAGNOSTICS, CompiledTo.IR
# fmt: off
CHECKS: tuple[Check[Any], ...] = (
    # A plain call.
    Check(Stage.FRONT_END, "constant-not-checked", "clang takes a constant that the ISA does not"),
    Check(Stage.IR, "wrong-instruction", "its IR is not the one that the spec gives"),
    Check(Stage.OPCODE, "wrong-instruction", "the instruction is not the one that it means"),
    Check(Stage.OPERANDS, "wrong-result", "when it is run, it does not do what it means",
          mode=Mode(), where="at -O0"),
    Check(Stage.WRAPPER, "wrong-wrapper", "it does not give its instruction on its arguments",
          judge=Judge.optimised),

    # The front end.
    Check(Stage.ISA_TYPES, "wrong-prototype", "its types are not those of its instruction",
          lambda _, reference: isa_types.has_isa_types(reference), "isa_types",
          callees=Callees.RUNNABLE, mode=_UNOPTIMISED, output=_SYNTAX,
          expected="the types of the ISA",
          values=lambda _, reference: {"isa": isa_types, "reference": reference}),
    Check(Stage.HAS_BUILTIN, "fails-in-mode", "__has_builtin denies it where it compiles",
          _always, "announced", callees=Callees.BUILTIN, mode=_UNOPTIMISED, output=_SYNTAX,
          expected="__has_builtin is true"),
    Check(Stage.HOST_PASS, "fails-in-mode", "the host's pass refuses device code that calls it",
          _always, callees=Callees.BUILTIN, mode=_HOST, output=_SYNTAX,
          expected="the same prototype in both passes"),
    Check(Stage.HOST_HAS_BUILTIN, "fails-in-mode", "__has_builtin offers it to host code",
          _is_in_portable_headers, "guarded", callees=Callees.BUILTIN, mode=_HOST, output=_SYNTAX,
          expected="__has_builtin is false on the host"),
    Check(Stage.HOST_CALL, "header-missing-on-host", "only nvcc lets host code call it",
          _always, "on_host", callees=Callees.ON_THE_HOST_TOO, mode=_HOST, output=_SYNTAX,
          expected="host code that compiles"),
    Check(Stage.NO_CHIP, "wrong-in-mode", "with no chip, its answer is one chip's",
          _may_be_portable, "portable", front_end.decided_early, Callees.BUILTIN,
          replace(OPTIMISED, has_chip=False), _IR, "IR for any chip"),
    Check(Stage.DEFINITION, "not-convergent",
          "the whole warp must run it together, and its intrinsic does not say so",
          _has(Effect.CONVERGENT), "", front_end.not_convergent,
          Callees.NATIVE | Callees.INTRINSIC, Mode(), _IR, "IR"),

    # The optimiser, on arithmetic.
    Check(Stage.OPTIMISED, "wrong-when-optimised", "at -O2 it is not its instruction",
          _always, "", Judge.optimised, Callees.RUNNABLE),
    Check(Stage.FUSION, "wrong-when-optimised",
          "an explicitly rounded operation is fused with another",
          _could_be_fused, "fused", arithmetic.fused, Callees.NATIVE,
          values=lambda _, reference: {"operation": reference.wanted.mnemonic}),
    Check(Stage.FOLDING, "wrong-folded-value",
          "with constant arguments the result is not the instruction's",
          _is_exact, "folded", arithmetic.misfolded, Callees.NATIVE, values=_hard_cases),

    # The optimiser, on effects.
    Check(Stage.CONVERGENCE, "not-convergent", _MOVED,
          _has(Effect.CONVERGENT, result=True), "sunk", effects.diverged,
          where="when only some lanes use its result"),
    Check(Stage.CONVERGENCE, "not-convergent", _MOVED,
          _has(Effect.CONVERGENT, result=False), "threaded", effects.diverged,
          where="between two branches"),
    Check(Stage.VOLATILE, "effect-lost", "two calls are merged, though their results may differ",
          _has(Effect.VOLATILE), "twice", effects.merged, where="when it is called twice"),
    Check(Stage.SIDE_EFFECT, "effect-lost", "it is removed when its result is unused",
          _has(Effect.SIDE_EFFECT), "unused", effects.removed, where="when its result is unused"),
    Check(Stage.BARRIER, "effect-lost", "memory is not read again after it",
          _has(Effect.BARRIER), "shared", effects.stale, where="between accesses to memory"),
    Check(Stage.ALIASING, "effect-lost", "a plain access to the same memory is moved across it",
          _reaches_memory, "between_stores", effects.out_of_order,
          Callees.NATIVE | Callees.HEADER | Callees.COMPARED,
          where="between stores through its pointer", values=_pointer_index),
    Check(Stage.WAIT, "effect-lost", "a helper that waits on it in a loop is not called",
          _can_be_waited_on, "waited", effects.never_waits, where="in a helper that waits on it"),
    Check(Stage.DEAD_CALL, "unused-call-kept", "it has no effect, and yet an unused call stays",
          _is_pure, "unused", effects.kept, Callees.ANY & ~Callees.OPERATION,
          where="when its result is unused"),

    # The optimiser, on special registers. In the last row, the product of the launch bounds
    # overflows to 1 in 32 bits.
    _under_launch_bounds("launched"),
    _under_launch_bounds("in_a_small_block", 16, 2),
    _under_launch_bounds("in_a_huge_block", 641, 6700417),

    # LLVM's atomic operations. Each combination of order and scope is a separate callee.
    Check(Stage.MEMORY_ORDER, "wrong-result", "when it is run, it does not do what it means",
          _always, "", atomics.wrongly_ordered, Callees.ATOMIC),

    # Modes.
    _in_mode(Stage.SHORT_POINTERS, "-fcuda-short-ptr", "-mllvm", "-nvptx-short-ptr"),
    replace(_in_mode(Stage.HOST_32), applies=_fits_a_32_bit_host,
            mode=Mode(front_end=_O2, triple="nvptx-nvidia-cuda")),
    _in_mode(Stage.WINDOWS, "-aux-triple", "x86_64-pc-windows-msvc"),
    _in_float_mode(Stage.FAST_MATH, lambda _: True, "-ffast-math"),
    _in_float_mode(Stage.FLUSH_TO_ZERO, lambda type_: type_ == "f32",
                   "-fdenormal-fp-math-f32=preserve-sign"),
    _in_float_mode(Stage.FLUSH_OTHERS, lambda type_: "f16" in type_,
                   "-fdenormal-fp-math=preserve-sign", "-fdenormal-fp-math-f32=ieee"),
    Check(Stage.TARGET_OPTION, "wrong-in-mode",
          "for CUDA, .target lacks the option without which it is another instruction",
          lambda _, reference: bool(reference.entry.target_option), "",
          pointers.lacks_target_option, Callees.INTRINSIC),

    # Where the call's operands come from, and where its result goes.
    _on_pointer(Stage.KERNEL_POINTER, "global", "from_argument", "that is a kernel's argument"),
    _on_pointer(Stage.GLOBAL_POINTER, "global", "from_global", "into a global variable"),
    _on_pointer(Stage.SHARED_POINTER, "shared", "from_shared", "into shared memory"),
    _on_pointer(Stage.STACK_POINTER, "local", "from_stack", "into the stack"),
    Check(Stage.RETURNED_POINTER, "wrong-in-context",
          "a store through its result goes to other memory",
          lambda _, reference: reference.entry.returns.is_pointer, "stored_through",
          pointers.wrong_through_its_result, Callees.RUNNABLE),
    Check(Stage.LOADED_HANDLE, "wrong-in-context",
          "it goes wrong on a handle that is read from memory",
          lambda _, reference: bool(pointers.handles(reference)), "loaded_handles",
          pointers.wrong_with_loaded_handles, Callees.INTRINSIC, language=Language.IR,
          values=lambda _, reference: {"handles": len(pointers.handles(reference))}),

    # The callee's MLIR operation.
    Check(Stage.ROUND_TRIP, "mlir-refuses", "the operation is refused, though its intrinsic works"),
    Check(Stage.TRANSLATION, "mlir-verifier-gap", "the operation does not become its intrinsic"),
    Check(Stage.REFUSAL, "mlir-verifier-gap", "a form that cannot work is not refused"),
    Check(Stage.WRONG_TYPE, "mlir-verifier-gap", "the operation verifies with a wrong type"),
    Check(Stage.WRONG_RESULT_TYPE, "mlir-verifier-gap",
          "the operation verifies with a result of another shape"),
    Check(Stage.MISSING_ATTRIBUTE, "mlir-verifier-gap",
          "the operation verifies without an attribute that it needs"),
    Check(Stage.OLD_CHIP, "mlir-verifier-gap", "the operation verifies on a chip that lacks it"),
    Check(Stage.CSE, "mlir-effect-lost", "--cse removes an operation that has an effect"),
    Check(Stage.TRANSLATED_EFFECTS, "mlir-effect-lost",
          "the IR that the operation becomes lets the optimiser drop or move its effect"),
    Check(Stage.TRANSLATED_CONVERGENCE, "mlir-not-convergent",
          "the IR that the operation becomes is moved under a branch on which lanes differ"),
)
# fmt: on
BY_STAGE = {check.stage: check for check in CHECKS}
# In a plain call, each of these causes has its own kind of finding and summary.
_OF_A_PLAIN_CALL = {
    Cause.OPERAND_ORDER: ("wrong-operand-order", "an argument reaches another one's operand"),
    Cause.STRONGER: ("atomic-too-strong", "it has a stronger order, a wider scope or a fence"),
    Cause.LOOP: ("atomic-loop", "it is a loop, though the target has the instruction"),
}
# In these checks, the given cause has its own kind of finding and summary.
_IN_A_CONTEXT = {
    (Stage.REGISTER_RANGE, Cause.TOO_WIDE): (
        "register-range-too-wide",
        "the range that the optimiser is given has values that no launch can give the register",
    ),
    (Stage.MEMORY_ORDER, Cause.WEAKER_ORDER): ("atomic-too-weak", "it loses its memory order"),
    (Stage.MEMORY_ORDER, Cause.NARROWER_SCOPE): ("atomic-too-weak", "it gets a narrower scope"),
    (Stage.MEMORY_ORDER, Cause.STOPS): ("atomic-fails", "the back end or ptxas stops at it"),
}


def checks_for(judge: Judge, callees: Callees, reference: Reference) -> list[Check[Any]]:
    """The rows that suit a callee."""
    fitting = (check for check in CHECKS if callees & check.callees)
    return [check for check in fitting if check.applies and check.applies(judge, reference)]


def classified(stage: Stage, cause: Cause | None, shows: str = "") -> tuple[str, str]:
    """The kind of finding and the summary for a fault or a known defect."""
    if stage.is_plain and cause in _OF_A_PLAIN_CALL:
        return _OF_A_PLAIN_CALL[cause]
    if cause and (stage, cause) in _IN_A_CONTEXT:
        return _IN_A_CONTEXT[stage, cause]
    check = BY_STAGE[stage]
    if cause is Cause.STOPS and check.applies and check.output is not CompiledTo.DIAGNOSTICS:
        kind = "fails-in-context" if check.kind == "wrong-in-context" else "fails-in-mode"
        return kind, f"{stage}: {shows}"
    return check.kind, check.summary
