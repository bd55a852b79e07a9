"""Checks the model against LLVM's own TableGen definitions of its intrinsics."""

from collections.abc import Iterator, Sequence

from nvptxgen.check.outcome import Outcome
from nvptxgen.judge.results import Fault
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.constants import describe_values
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import ToolAbsent, UserError
from nvptxgen.model.globs import glob_regex
from nvptxgen.model.intrinsic import Intrinsics, fitted, with_overlays_fitted
from nvptxgen.model.release import NVVM_PREFIX, Model
from nvptxgen.model.stages import Cause, Stage
from nvptxgen.probe.ir import constant_of
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse, Unexamined

_AGREES = "LLVM's definition agrees"


def held_against_llvm(model: Model, tools: Tools) -> tuple[Model, list[Unexamined]]:
    """The model, with its overlays' lowerings checked against LLVM's intrinsic definitions.

    If LLVM's definitions are not installed, the model is returned unchanged. The second result then
    reports that the check was not made.
    """
    if not any(builtin.is_overlaid and builtin.is_lowerable for builtin in model.builtins):
        return model, []
    try:
        intrinsics = tools.intrinsics
    except ToolAbsent as error:
        what = "the overlays' lowerings against their intrinsics"
        return model, [Unexamined(what, error.cause, Excuse.TOOL_ABSENT)]
    return with_overlays_fitted(model, intrinsics), []


def check_definitions(
    tools: Tools, model: Model, entries: Sequence[Entry], *, whole: bool
) -> list[Outcome]:
    """Checks each entry against LLVM's definition of its intrinsic.

    With `whole`, it also looks for intrinsics that LLVM has and the model lacks.
    """
    calling = [e for e in entries if any(v.is_lowered and v.intrinsic for v in e.variants)]
    anywhere = model.release.back_end_targets.highest()
    try:
        intrinsics = tools.intrinsics
    except UserError as error:
        excuse = Excuse.TOOL_ABSENT if isinstance(error, ToolAbsent) else None
        unjudged = (Outcome.of(entry.name, entry.source, Stage.DEFINITION) for entry in calling)
        return [outcome.skipped(error.cause, excuse) for outcome in unjudged]
    is_unstated = Stage.DEFINITION in model.unstated_checks
    outcomes = []
    for entry in calling:
        outcome = Outcome.of(entry.name, entry.source, Stage.DEFINITION, anywhere)
        try:
            fitted(entry, intrinsics)
            fault = next(_faults(entry, intrinsics), None)
        except UserError as error:
            fault = Fault.mismatch(_AGREES, error.cause)
        # Convergence has a check of its own, which needs no TableGen.
        defects = (
            d for v in entry.variants for d in v.defects if d.cause is not Cause.NOT_CONVERGENT
        )
        if fault and is_unstated and not entry.is_overlaid:
            why_not = f"the spec says too little for this check: {fault.actual}"
            outcomes.append(outcome.skipped(why_not, Excuse.NOT_SPECIFIED))
        else:
            outcomes.append(outcome.with_fault(fault).allowing_for(defects))
    if not whole:
        return outcomes
    library = model.library()
    for name in sorted(model.lacking(intrinsics)):
        outcome = Outcome.of(name, intrinsics[name].source, Stage.DEFINITION)
        reasons = (
            why for glob, why in library.unmodelled.items() if glob_regex(glob).fullmatch(name)
        )
        if why := next(reasons, None):
            outcomes.append(outcome.left_out(why))
        elif library.is_whole:
            outcomes.append(
                outcome.failed("an entry", "the spec lacks it; 'nvptxgen draft' writes one")
            )
        else:
            outcomes.append(outcome.left_out("the spec has no 'intrinsics' folder"))
    return outcomes


def _faults(entry: Entry, intrinsics: Intrinsics) -> Iterator[Fault]:
    for variant in entry.variants:
        if not (variant.is_lowered and variant.intrinsic):
            continue
        real = intrinsics[variant.intrinsic]
        for index, register in enumerate(variant.lowering.inputs):
            if index in real.ranges and register.is_constant:
                value, legal = constant_of(entry, variant, register), real.ranges[index]
                if value not in legal:
                    words = describe_values(legal)
                    yield Fault.mismatch(
                        _AGREES, f"{real.name} takes {words} as operand {index}, not {value}"
                    )
            is_asked = (
                register.param and register.param.immediate and not isinstance(entry, Builtin)
            )
            if is_asked and index not in real.constants and real.name.startswith(NVVM_PREFIX):
                words = f"operand {index} of {real.name} must be a constant, and is no ImmArg"
                yield Fault.mismatch(_AGREES, words)
