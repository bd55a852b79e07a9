"""Finds the hazards that a change introduces into a tree, as `sync --check` would."""

from collections.abc import Collection

from nvptxgen.diff.difference import BOTH_SIDES, CodeDifference, NotCompared
from nvptxgen.diff.models import Side
from nvptxgen.fork.cxx.hazards import Hazard, HazardKind, Inspection
from nvptxgen.fork.cxx.lowerings import Lowerings
from nvptxgen.fork.cxx.reading import Handler
from nvptxgen.fork.cxx.sites import CODEGEN
from nvptxgen.fork.cxx.survey import Survey
from nvptxgen.fork.source import Source
from nvptxgen.fork.tree import CODEGEN_FOLDER
from nvptxgen.model.errors import ToolAbsent, UserError
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse, Unexamined


def add_hazards(old: Side, new: Side, found: CodeDifference, tools: Tools) -> None:
    """Add to `found` the hazards that the new tree has and the old one did not."""
    if old.rows == new.rows and not found.changes:
        return
    try:
        _add_hazards(old, new, found, tools)
    except UserError as error:
        for code in filter(None, (old.code, new.code)):
            error = code.files.as_named(error)
        found.not_compared.append(NotCompared("the hazards", BOTH_SIDES, str(error)))


def _add_hazards(old: Side, new: Side, found: CodeDifference, tools: Tools) -> None:
    after = _inspection(new, tools)
    hazards = after.since(old.table.folded)
    unlowered = _unlowered(after, found.changes.keys() & old.rows.keys())
    if hazards or unlowered:
        before = _inspection(old, tools)
        known = {(each.builtin, each.kind) for each in before.missing_arguments}
        found.hazards += (each for each in hazards if (each.builtin, each.kind) not in known)
        found.hazards += (
            Hazard(name, HazardKind.UNLOWERED, f"{name} is in the table, and nothing lowers it now")
            for name in sorted(unlowered - _unlowered(before, unlowered))
        )
    added = (after.lowerings.get(name) for name in new.rows.keys() - old.rows.keys())
    if after.intrinsics is None and any(each in (None, Handler.NOTHING) for each in added):
        cause = "the tree has no intrinsics, or there is no llvm-tblgen to read them"
        gap = Unexamined("whether the added builtins are lowered", cause, Excuse.PART_ABSENT)
        found.left_aside.append(gap)


def _unlowered(inspection: Inspection, names: Collection[str]) -> set[str]:
    return {name for name in names if inspection.lowerings.get(name) is Handler.NOTHING}


def _inspection(side: Side, tools: Tools) -> Inspection:
    code, model = side.code, side.model
    assert code and model, "both sides are trees"
    try:
        intrinsics = code.version.intrinsics(tools)
    except ToolAbsent:
        intrinsics = None
    code.files.of(code.tree.path(CODEGEN_FOLDER))  # The survey reads this side's whole folder.
    codegen = code.readings[CODEGEN][1] if CODEGEN in code.readings else None
    choices = Lowerings(code.setup.folder, model, side.rows, intrinsics, {})
    lowerings = Survey(code.version, codegen, choices, {}).lowerings(side.rows)
    shared = list(map(Source, code.version.shared_codegen))
    return Inspection(model, side.table.folded, lowerings, codegen, shared, intrinsics)
