"""Refuses a key that has no effect where it is written.

A file's defaults, an entry or a rule may apply to many entries, and each of its keys needs an
effect on only one of them. The effect may show either just after the key's own file is applied, or
after all files are. So one overlay may set table keys for an intrinsic that only a later overlay
exposes, and a later overlay may replace a value without making the earlier key an error.

`scopes.py` says when each setting has an effect.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cache

from nvptxgen.loader.instances import Condition, Instance
from nvptxgen.loader.nodes import ABSENT, Text
from nvptxgen.loader.schema import Document, Settings
from nvptxgen.loader.scopes import OF_A_MODULE, SCOPES, Use, fixes_a_defect, reaches_every_entry
from nvptxgen.loader.vocabulary import answer
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import Location, UserError
from nvptxgen.model.variant import Variant

Build = Callable[[Instance], Entry]
_Reach = list[tuple[Instance, Condition]]


class Place(StrEnum):
    """The role of a file, which depends on where the file is read from."""

    SPEC = "a file at the top of the spec folder"
    LIBRARY = "a file in an 'intrinsics' folder"
    RELEASE = "a release"
    OVERLAY = "an overlay"


_NOT_THE_LIBRARY = (Place.SPEC, Place.RELEASE, Place.OVERLAY)
_PLACES: dict[str, Sequence[Place]] = {
    "llvm": (Place.RELEASE, Place.OVERLAY),
    "default_release": (Place.SPEC,),
    "tests": (Place.OVERLAY,),
    **dict.fromkeys(("style", "targets", "memory", "gemms", "take"), _NOT_THE_LIBRARY),
    **dict.fromkeys(
        ("atomic_operations", "builtins", "wrappers", "mlir_cases", "expose"), _NOT_THE_LIBRARY
    ),
}
"""The sections that only some files can have."""


def no_effect(key: Text, why: str) -> UserError:
    return UserError(f"{key!r} has no effect {why}", key.at)


def refuse_idle_keys(
    places: Mapping[Document, Place], instances: Iterable[Instance], build: Build
) -> None:
    """Refuses the first key in these files that has no effect."""
    for document, place in places.items():
        _refuse_idle_sections(document, place)
    if places:
        files = {document.at.file: place for document, place in places.items()}
        _refuse_idle_settings(instances, files, build)


def _refuse_idle_sections(document: Document, place: Place) -> None:
    written = document.written
    for field, key in written.items():
        if place not in _PLACES.get(field, Place):
            raise no_effect(key, f"in {place}; it belongs in {' or '.join(_PLACES[field])}")
    answer(document.tests, default=False)
    has_entries = document.builtins or document.intrinsics or document.wrappers
    # When `draft` finds no legal call, it still writes `family` and `defaults`, for the user to add
    # entries by hand.
    is_draft = document.defaults and document.defaults.written.keys() == {"observed"}
    if not (has_entries or is_draft):
        if document.defaults:
            raise no_effect(written["defaults"], "in a file that has no entries")
        if document.family and not (document.title or document.mlir_cases):
            raise no_effect(written["family"], "in a file that has no entries and no 'title'")
        if document.title and not (document.family or document.mlir_cases):
            raise no_effect(written["title"], "in a file that has no entries and no 'family'")
    for case in document.mlir_cases or ():
        if case.error and case.ptx:
            raise no_effect(case.written["ptx"], "on a module that must give an 'error'")
    for defect in (document.defects or {}).values():
        if defect.leaves and not defect.fix:
            raise no_effect(defect.written["leaves"], "on a defect that has no 'fix'")


def _refuse_idle_settings(
    instances: Iterable[Instance], files: Mapping[str, Place], build: Build
) -> None:
    reached: dict[Location, tuple[Settings, _Reach]] = {}
    for instance in instances:
        for settings, condition, _ in instance.applied:
            if settings.at.file in files and settings.written:
                reached.setdefault(settings.at, (settings, []))[1].append((instance, condition))
    stages = cache(_stages)
    for settings, reach in reached.values():
        for field, key in settings.written.items():
            if field in SCOPES and not any(
                _applies(field, settings, stage, condition, build)
                for instance, condition in reach
                for stage in stages(instance, settings.at.file, files[settings.at.file])
            ):
                names = dict.fromkeys(instance.name for instance, _ in reach)
                others = (
                    f", or on the {len(names) - 1} others that it reaches" if len(names) > 1 else ""
                )
                why = f"on {next(iter(names))}{others}: it applies only to {SCOPES[field].words}"
                raise no_effect(key, why)


def _stages(instance: Instance, file: str, place: Place) -> list[Instance]:
    """The states of an instance in which a setting from `file` may have an effect.

    These are the state after all layers, and the state just after that file. Unless the file is an
    overlay, an intrinsic is also tried as exposed, since the spec describes the builtin that an
    overlay would get by exposing it.
    """
    last = max(n for n, each in enumerate(instance.applied, 1) if each.settings.at.file == file)
    stages = [instance] if last == len(instance.applied) else [instance, instance.up_to(last)]
    if place is not Place.OVERLAY and stages[-1].can_be_exposed:
        stages.append(instance.up_to(last))
        stages[-1].give(instance.source, exposed="yes")
    return stages


def _applies(
    field: str, settings: Settings, instance: Instance, condition: Condition, build: Build
) -> bool:
    if instance.is_module:
        return fixes_a_defect(settings, instance) if field == "fixes" else field in OF_A_MODULE
    if reaches_every_entry(field):
        return True
    try:
        entry = build(instance)
    except UserError:
        # The code that needs this entry reports the error. The error may also be harmless: this
        # release may skip the entry, or a later layer may complete or remove it.
        return True
    value = getattr(settings, field)
    uses = (Use(value, settings, instance, entry, each) for each in _variants(entry, condition))
    return any(map(SCOPES[field].holds, uses))


def _variants(entry: Entry, condition: Condition) -> Iterator[Variant]:
    """The variants whose constant and optional arguments meet a rule's condition."""
    names = [param.name for param in entry.constants]
    for variant in entry.variants:
        words = {param.name: param.name for param in variant.optional}
        for name, immediate, value in zip(names, entry.immediates, variant.constants, strict=True):
            words[name] = immediate.word(value)
        if all(words.get(name, ABSENT) in values for name, values in condition.items()):
            yield variant
