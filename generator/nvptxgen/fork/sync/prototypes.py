"""Checks that a prototype which the model changes still fits the builtin's lowering in the tree."""

from collections.abc import Iterable

from nvptxgen.fork.cxx.hazards import Inspection
from nvptxgen.fork.sync.code import CodePlan
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.errors import Location, UserError
from nvptxgen.model.intrinsic import fitted


def refuse_misfit_prototypes(
    code: CodePlan, inspection: Inspection, changed: Iterable[str]
) -> None:
    too_few = {hazard.builtin: hazard.words for hazard in inspection.missing_arguments}
    for name in changed:
        builtin, released = code.context.lowerings.of_model[name], code.context.released.get(name)
        if cause := _misfit(code, builtin, released) or too_few.get(name):
            raise UserError(cause, _rule_for(code, builtin))


def _misfit(code: CodePlan, builtin: Builtin, released: Builtin | None) -> str | None:
    if code.intrinsics is None or not (released and builtin.is_lowerable):
        return None
    if not code.context.lowerings.fits(released):
        return None  # The tree's intrinsic is not the one that the model knows.
    try:
        fitted(builtin, code.intrinsics)
    except UserError as error:
        return error.cause
    return None


def _rule_for(code: CodePlan, builtin: Builtin) -> Location:
    keys = ("returns", "args", "without", "immediates", "optional")
    rule = code.model.provenance.overlay_rule(builtin.name, *keys)
    return rule.at if rule else builtin.source
