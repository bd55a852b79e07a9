"""Holds the model against LLVM's own definitions of its intrinsics."""

from collections.abc import Iterator, Sequence

from nvptxgen.emit.ir import constant_of
from nvptxgen.model.builtin import Builtin, Effect
from nvptxgen.model.constants import describe_values
from nvptxgen.model.errors import UserError
from nvptxgen.model.globs import glob_regex
from nvptxgen.model.intrinsic import Intrinsics, fitted
from nvptxgen.model.release import NVVM_PREFIX, Model
from nvptxgen.model.stages import Stage
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verify.outcome import Outcome


def check_definitions(
    tools: Tools, model: Model, entries: Sequence[Builtin], *, whole: bool
) -> list[Outcome]:
    """`whole` asks too for the intrinsics that LLVM has and the model lacks."""
    calling = [e for e in entries if any(v.is_lowered and v.intrinsic for v in e.variants)]
    anywhere = model.release.back_end_targets.highest()
    try:
        intrinsics = tools.intrinsics
    except UserError as error:
        return [Outcome(e.name, e.source, Stage.DEFINITION).skipped(error.cause) for e in calling]
    outcomes = []
    for entry in calling:
        outcome = Outcome(entry.name, entry.source, Stage.DEFINITION, anywhere)
        try:
            fitted(entry, intrinsics)
            difference = next(_differences(entry, intrinsics), None)
        except UserError as error:
            difference = error.cause
        defects = (defect for variant in entry.variants for defect in variant.defects)
        if entry.variants[0].meaning.effects is None and difference:
            outcomes.append(outcome.skipped(f"the spec is older than this check: {difference}"))
        else:
            outcomes.append(
                outcome.judged("LLVM's definition agrees", difference).allowing_for(defects)
            )
    library = model.library()
    for name in sorted(model.lacking(intrinsics)) if whole else ():
        outcome = Outcome(name, intrinsics[name].source, Stage.DEFINITION)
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


def _differences(entry: Builtin, intrinsics: Intrinsics) -> Iterator[str]:
    for variant in entry.variants:
        if not (variant.is_lowered and variant.intrinsic):
            continue
        real = intrinsics[variant.intrinsic]
        for index, register in enumerate(variant.lowering.inputs):
            if index in real.ranges and register.is_constant:
                value, legal = constant_of(entry, variant, register), real.ranges[index]
                if value not in legal:
                    words = describe_values(legal)
                    yield f"{real.name} takes {words} as operand {index}, not {value}"
            is_asked = register.param and register.param.immediate and not entry.is_exposed
            if is_asked and index not in real.constants and real.name.startswith(NVVM_PREFIX):
                yield f"operand {index} of {real.name} must be a constant, and is no ImmArg"
        if variant.has(Effect.CONVERGENT) and "IntrConvergent" not in real.properties:
            yield f"{real.name} is not convergent"
