"""Holds a prototype that the model changes against what in the tree already lowers the builtin."""

import re
from collections.abc import Iterable

from nvptxgen.fork.code_sync import CodePlan
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.errors import Location, UserError
from nvptxgen.model.intrinsic import fitted


def refuse_misfit_prototypes(code: CodePlan, changed: Iterable[str]) -> None:
    for name in changed:
        builtin, released = code.context.lowerings.of_model[name], code.context.released.get(name)
        if cause := _reads_too_far(code, builtin) or _misfit(code, builtin, released):
            raise UserError(cause, _rule_for(code, builtin))


def _reads_too_far(code: CodePlan, builtin: Builtin) -> str | None:
    if builtin.variadic or not (edit := code.codegen.edit):
        return None
    text = " ".join(step.text for step in edit.after.own_steps(builtin.name))
    last = max(map(int, re.findall(r"getArg\(([0-9]{1,3})\)", text)), default=-1)
    if last < len(builtin.params):
        return None
    at = edit.before.location(builtin.name)
    return (
        f"this leaves {builtin.name} {len(builtin.params)} of the {last + 1} arguments that its "
        f"hand-written case reads ({at.file}:{at.line})"
    )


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
