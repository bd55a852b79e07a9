"""Reads the spec's fix for each known defect as plain data, which only `fix` needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from nvptxgen.loader.decode import plain
from nvptxgen.loader.instances import AppliedDefect, Instance
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.rules import Index, selected
from nvptxgen.loader.schema import Document, Rule, Selector
from nvptxgen.loader.upstream import read_intent
from nvptxgen.loader.vocabulary import settled
from nvptxgen.model.errors import Location, UserError
from nvptxgen.model.release import Model
from nvptxgen.model.stages import Intent

Plain = dict[str, Any]
"""Settings as lists, mappings and words."""
_NO_SETTINGS = ("why", *Selector.__annotations__)


@dataclass(frozen=True)
class StatedDefect:
    """What the spec says about a known defect, other than its symptoms."""

    name: str
    source: Location
    patterns: Sequence[str]
    place: str | None
    intent: Intent | None
    has_fix: bool
    fix: Plain | None
    """The settings that fix the defect, or None if no fix applies to this entry."""
    leaves: Plain | None
    """The lesser defect that remains after the fix."""


StatedDefects = Mapping[str, Mapping[str, StatedDefect]]
"""For each entry, its defects by name."""


def model_with_defects(
    folder: SpecFolder, llvm: int | None, overlays: Sequence[Document]
) -> tuple[Model, StatedDefects]:
    model, stack = folder.stacked(llvm, overlays)
    return model, {
        instance.name: {str(each.name): _stated(each, instance) for each in instance.defects}
        for instance in stack.instances
    }


def _stated(applied: AppliedDefect, instance: Instance) -> StatedDefect:
    defect, text = applied.defect, partial(settled, axes=instance.axes)
    is_reached = defect.fix and _reaches(defect.fix, instance)
    return StatedDefect(
        name=str(applied.name),
        source=applied.name.at,
        patterns=defect.match or (),
        place=defect.place,
        intent=read_intent(defect),
        has_fix=bool(defect.fix),
        fix=plain(defect.fix, text, _NO_SETTINGS) if is_reached else None,
        leaves=plain(defect.leaves, str) if defect.leaves else None,
    )


def _reaches(rule: Rule, instance: Instance) -> bool:
    try:
        return bool(selected(rule, Index([instance])))
    except UserError:  # A selector that matches nothing is an error anywhere else.
        return False
