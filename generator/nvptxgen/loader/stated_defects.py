"""What the spec says of each known defect for `fix`, as plain data. No other command needs it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nvptxgen.loader.decode import Record
from nvptxgen.loader.instances import AppliedDefect, Instance
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.rules import Index, selected
from nvptxgen.loader.schema import Document, Rule, Selector
from nvptxgen.loader.upstream import read_intent
from nvptxgen.model.errors import Location, UserError
from nvptxgen.model.release import Model
from nvptxgen.model.stages import Intent

Plain = dict[str, Any]
"""Settings as lists, mappings and words."""


@dataclass(frozen=True)
class StatedDefect:
    """What the spec says of a known defect, besides how it shows."""

    name: str
    source: Location
    patterns: Sequence[str]
    place: str | None
    intent: Intent | None
    has_fix: bool
    fix: Plain | None
    """The settings that correct it, or None if it has none that reach this entry."""
    leaves: Plain | None
    """The lesser defect that remains then."""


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
    defect = applied.defect
    return StatedDefect(
        name=str(applied.name),
        source=applied.name.at,
        patterns=defect.match or (),
        place=defect.place,
        intent=read_intent(defect),
        has_fix=bool(defect.fix),
        fix=_plain(defect.fix) if defect.fix and _reaches(defect.fix, instance) else None,
        leaves=_plain(defect.leaves) | {"why": str(defect.leaves.why)} if defect.leaves else None,
    )


def _reaches(rule: Rule, instance: Instance) -> bool:
    try:
        return bool(selected(rule, Index([instance])))
    except UserError:  # A selector that matches nothing is an error anywhere else.
        return False


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        ignored = ("at", "why", *Selector.__annotations__)
        given = {key: each for key, each in vars(value).items() if key not in ignored}
        return {key.strip("_").replace("_", "-"): _plain(each) for key, each in given.items()}
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, list) else str(value)
