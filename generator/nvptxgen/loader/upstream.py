"""Reads the keys about upstream LLVM: `intrinsic-properties`, `no-chip`, and those of defects."""

import re

from nvptxgen.loader.instances import Instance
from nvptxgen.loader.nodes import Text
from nvptxgen.loader.schema import Failure
from nvptxgen.loader.vocabulary import identifier
from nvptxgen.model.entry import PropertyEdit
from nvptxgen.model.errors import UserError, unknown
from nvptxgen.model.stages import Cause, Intent

_CAUSES = {cause.value: cause for cause in Cause}
_LINK = re.compile(r"https://[\w./#?=&%~+-]+", re.ASCII)


def read_property_edit(instance: Instance) -> PropertyEdit:
    """The properties that all rules add and remove. The last rule to name a property wins."""
    if not instance.setting("intrinsic_properties"):
        return PropertyEdit()
    is_wanted: dict[str, bool] = {}
    for applied in instance.applied:
        if edit := applied.settings.intrinsic_properties:
            for word in edit.add or ():
                if word in (edit.remove or ()):
                    raise UserError(f"{word!r} is both added and removed", word.at)
                is_wanted[str(identifier(word))] = True
            for word in edit.remove or ():
                is_wanted[str(identifier(word))] = False
    return PropertyEdit(
        added=tuple(name for name, wanted in is_wanted.items() if wanted),
        removed=tuple(name for name, wanted in is_wanted.items() if not wanted),
    )


def read_no_chip(instance: Instance) -> Intent | None:
    if not (given := instance.setting("no_chip")):
        return None
    return Intent(f"{given.caller} calls it in builds with no chip", _link(given.link))


def read_cause(failure: Failure) -> Cause | None:
    if failure.cause is None:
        if failure.symptom is None:
            raise UserError("a defect needs a 'cause', a 'symptom' or both", failure.at)
        return None
    if failure.cause not in _CAUSES:
        raise unknown("cause", failure.cause, _CAUSES, failure.cause.at)
    return _CAUSES[failure.cause]


def read_intent(defect: Failure) -> Intent | None:
    if defect.deliberate:
        return Intent(str(defect.deliberate), _link(defect.link))
    if defect.link:
        raise UserError(
            "'link' says where it was decided, so it needs 'deliberate'", defect.link.at
        )
    return None


def _link(text: Text | None) -> str | None:
    if text is None:
        return None
    if not _LINK.fullmatch(text):
        raise UserError(f"{text!r} is not an https:// address", text.at)
    return str(text)
