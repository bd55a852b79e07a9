"""Expands entries into one instance per builtin."""

import math
import re
from collections.abc import Container, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, NamedTuple

from nvptxgen.loader.constants import read_immediate
from nvptxgen.loader.decode import OTHER_KEYS, Record, record_keys
from nvptxgen.loader.nodes import ABSENT, Text
from nvptxgen.loader.schema import ASM, Defaults, Document, KnownDefect, Row, Settings, WrittenEntry
from nvptxgen.loader.vocabulary import IDENTIFIER, Vocabulary, answer
from nvptxgen.model.entry import Origin
from nvptxgen.model.errors import Location, UserError, suggestion

MAX_PRODUCT = 20_000

Condition = dict[Text, list[Text]]
"""For each of some constant arguments, the choices that satisfy the condition."""


class Applied(NamedTuple):
    """The settings of an entry, a row or a rule, and the constants for which they hold."""

    settings: Settings
    condition: Condition
    overrides: bool
    """Whether the settings are an override, which changes what an earlier layer said."""


class AppliedDefect(NamedTuple):
    name: Text
    defect: KnownDefect
    condition: Condition


@dataclass(eq=False)
class Instance:
    """One entry while it is being loaded: a value for each axis, and every layer's settings.

    The settings are kept in order and unmerged, since a later layer may still add to them.
    `build.Builder` merges them once all layers have been applied.
    """

    family: str
    axes: dict[str, str]
    source: Location
    applied: list[Applied]
    choices: dict[str, set[str]]
    """For each constant or optional argument, the words by which a rule can select its values."""
    defects: list[AppliedDefect] = field(default_factory=list)
    mended_by: list[Settings] = field(default_factory=list)
    """The rules whose `fixes` removed a defect from this instance."""
    axis_values: Mapping[str, Set[str]] = field(default_factory=dict)
    """The values that each axis takes anywhere in the entry's file, to detect a misspelt value."""
    name: str = ""
    written: WrittenEntry | None = None
    is_exposed_by_default: bool = True
    is_wrapper: bool = False
    is_from_library: bool = False
    is_backport: bool = False
    is_addition: bool = False
    """Whether an overlay, rather than the release, put the builtin in the table."""
    released: int | None = None
    """How many items of `applied` come before the first overlay's settings.

    None if no overlay has been applied, or if an overlay created this instance.
    """
    _latest: dict[str, Any] = field(default_factory=dict)

    def setting(self, key: str) -> Any:
        """The last value given to a setting of the whole builtin."""
        return self._latest.get(key)

    def apply(self, settings: Settings, condition: Condition, *, overrides: bool = False) -> None:
        self.applied.append(Applied(settings, condition, overrides))
        self._latest.update(vars(settings))
        for name, values in (settings.immediates or {}).items():
            immediate = read_immediate(name, values)
            self.choices[name] = {ABSENT, *map(immediate.word, immediate.samples)}
        if isinstance(settings.args, dict):
            for name, expression in settings.args.items():
                if expression == "immediate pred":
                    self.choices.setdefault(name, {ABSENT, "0", "1"})
        for name in settings.optional or ():
            self.choices[name] = {ABSENT, name}
        if settings.fixes and any(each.name in settings.fixes for each in self.defects):
            self.mended_by.append(settings)
            self.defects = [each for each in self.defects if each.name not in settings.fixes]

    def rename(self, vocabulary: Vocabulary) -> None:
        """Sets the name from the `name` pattern, or from the intrinsic if there is none."""
        pattern = self.setting("name") or self.setting("intrinsic")
        if pattern is None or pattern == ABSENT:
            raise UserError("the key 'name' is missing", self.applied[0].settings.at)
        self.name = vocabulary.expand(pattern, self.axes)
        if not self.setting("name"):
            self.name = "_".join([name_of_intrinsic(self.name), *self._overloaded_types()])
        if not IDENTIFIER.fullmatch(self.name):
            raise UserError(f"{self.name!r} is not a C identifier", pattern.at)

    def _overloaded_types(self) -> list[str]:
        """The values of the axes that tell the overloads of a new intrinsic apart."""
        if not self.answer("new_intrinsic", default=False):
            return []
        args = self.setting("args")
        types = {"returns": self.setting("returns"), **(args if isinstance(args, dict) else {})}
        written = " ".join(types.get(name) or "" for name in self.setting("overload") or ())
        values = (self.axes.get(axis) for axis in dict.fromkeys(re.findall(r"<(\w+)", written)))
        return [value for value in values if value and value != ABSENT]

    @property
    def origin(self) -> Origin:
        if not (entry := self.written):
            return Origin()
        axes = tuple((str(a), "" if v == ABSENT else str(v)) for a, v in self.axes.items())
        return Origin(entry.at, axes, str(entry.title or ""), str(entry.description or ""))

    @property
    def is_exposed(self) -> bool:
        """Whether the entry is in the builtin table. If not, only its intrinsic is tested."""
        return self.answer("exposed", default=self.is_exposed_by_default)

    @property
    def is_module(self) -> bool:
        return bool(self.setting("mlir_module")) and not self.is_exposed

    @property
    def can_be_exposed(self) -> bool:
        """Whether this is an intrinsic that `expose` could add to the builtin table.

        An entry that only describes an operation which MLIR must refuse cannot be exposed.
        """
        is_other = self.is_exposed or self.is_module or self.is_wrapper
        return not (is_other or self.setting("mlir_error")) and self.setting("intrinsic") != ABSENT

    @property
    def is_one_instruction(self) -> bool:
        """Whether any setting lowers the entry as `asm` or as a `new-intrinsic`."""
        return any(says_one_instruction(applied.settings) for applied in self.applied)

    def answer(self, key: str, *, default: bool) -> bool:
        return answer(self.setting(key), default=default)

    def overlaid(self, *keys: str) -> Settings | None:
        """The last rule by which an overlay gives one of these keys to an entry of the release."""
        if not self.released:
            return None
        for settings, _, _ in reversed(self.applied[self.released :]):
            if any(key in vars(settings) for key in keys):
                return settings
        return None

    def is_overlaid(self, *keys: str) -> bool:
        return self.overlaid(*keys) is not None

    def copy(self) -> "Instance":
        """An equal instance, to which a layer can add without changing this one."""
        values: dict[str, Any] = {
            name: value.copy() if isinstance(value, list | dict) else value
            for name, value in vars(self).items()
        }
        return Instance(**values)

    def as_released(self) -> "Instance":
        """A copy without the settings that overlays gave it."""
        return replace(self.up_to(self.released), released=None)

    def up_to(self, count: int | None) -> "Instance":
        """A copy with only the first `count` of `applied`, and no defects."""
        instance = replace(self, applied=[], choices={}, defects=[], _latest={})
        for settings, condition, overrides in self.applied[:count]:
            instance.apply(settings, condition, overrides=overrides)
        return instance

    def give(self, at: Location, **words: str) -> None:
        """Applies settings that the loader makes up, as if a file had them at position `at`."""
        settings = Settings()
        vars(settings).update({key: Text(word, at) for key, word in words.items()}, at=at)
        self.apply(settings, {})


def name_of_intrinsic(intrinsic: str) -> str:
    """The name of an intrinsic's entry, unless the entry gives one."""
    return "_" + intrinsic.removeprefix("llvm").replace(".", "_")


def says_one_instruction(settings: Settings) -> bool:
    is_asm = bool(settings.lower and settings.lower.as_ == ASM)
    return is_asm or answer(settings.new_intrinsic, default=False)


def expand_entry(
    entry: WrittenEntry, family: str, vocabulary: Vocabulary, defaults: Defaults | None = None
) -> list[Instance]:
    """An instance for each combination of the axes' values, in each row of an entry."""
    rows = entry.variants
    if rows is None:
        rows = [_empty_row(entry.at)]
    if not rows:
        raise UserError("'variants' has no rows", entry.at)
    # An axis that one row has and another leaves out is absent there.
    absent = {str(axis): ABSENT for row in rows for axis in row.other_keys}
    shared = (defaults and defaults.each) or {}
    instances: list[Instance] = []
    for row in rows:
        own = (entry.each or {}) | row.other_keys
        row_axes = {axis: values for axis, values in shared.items() if axis not in own} | own
        for axis, values in row_axes.items():
            if not values:
                raise UserError(f"the axis {axis!r} has no values", axis.at)
        if len(instances) + math.prod(map(len, row_axes.values())) > MAX_PRODUCT:
            raise UserError(f"the entry is over the limit of {MAX_PRODUCT} builtins", row.at)
        for combination in product(*row_axes.values()):
            axes = dict(absent)
            for axis, value in zip(row_axes, combination, strict=True):
                if "{" in value:  # A value may be a pattern that uses earlier axes.
                    axes[axis] = vocabulary.expand(value, axes) or ABSENT
                else:
                    axes[axis] = value
            sources = [defaults, entry, row] if entry.variants else [defaults, entry]
            instances.append(_instance(family, axes, row.at, sources))
            instances[-1].written = entry
    return instances


def _empty_row(at: Location) -> Row:
    row = Row()
    row.at, row.other_keys = at, {}
    return row


def _instance(
    family: str, axes: dict[str, str], at: Location, sources: Sequence[Settings | None]
) -> Instance:
    instance = Instance(family, axes, at, [], {})
    for settings in filter(None, sources):
        instance.apply(settings, {})
    return instance


def refuse_unused_axes(document: Document) -> None:
    entries = [*(document.builtins or ()), *(document.intrinsics or ()), *(document.wrappers or ())]
    shared = words_in([document.defaults, document.rules]) | {"shape"}  # Fragments read `shape`.
    unused = list(document.defaults.each or ()) if document.defaults else []
    for entry in entries:
        # If an entry has rows, its `each` axes are not checked: one with a single value may exist
        # only so that later layers can select by it.
        axes = [axis for row in entry.variants or () for axis in row.other_keys]
        axes = axes if entry.variants else list(entry.each or ())
        if axes or unused:
            used = shared | words_in(entry)
            refuse_unknown_axes(axes, used, Row)
            unused = [axis for axis in unused if axis not in used]
    refuse_unknown_axes(unused, (), Row)


def refuse_unknown_axes(axes: Sequence[Text], used: Container[str], row: type) -> None:
    """Refuses an axis that nothing uses. A misspelt key of a row would otherwise pass as one."""
    for axis in axes:
        if axis not in used:
            if axis == "name" and row is Row:
                rule = "rules: [{when: {AXIS: VALUE}, name: NAME}]"
                raise UserError(f"a row cannot set 'name'; set it in a rule: {rule}", axis.at)
            keys = [key for key in (*record_keys(row), *axes) if key not in (axis, OTHER_KEYS)]
            cause = f"unknown key {axis!r}: no pattern or rule uses it{suggestion(axis, keys)}"
            raise UserError(cause, axis.at)


def words_in(node: object) -> set[str]:
    """Every word under a node that could be the use of an axis."""
    return set(re.findall(r"\w+", " ".join(_values(node))))


def _values(node: object) -> Iterator[str]:
    if isinstance(node, Text):
        yield node
    elif isinstance(node, list):
        for item in node:
            yield from _values(item)
    elif isinstance(node, dict):
        yield from _values(list(node.values()))
    elif isinstance(node, Record):
        fields = vars(node)
        yield from fields.get("when") or ()
        for values in fields.get(OTHER_KEYS, {}).values():
            yield from (value for value in values if "{" in value)
        skipped = ("at", "why", "title", "description", OTHER_KEYS, "when")
        yield from _values([value for key, value in fields.items() if key not in skipped])
