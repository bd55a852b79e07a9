"""Selects the instances that a rule matches, and applies the rule to them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import filterfalse

from nvptxgen.loader.instances import Condition, Instance
from nvptxgen.loader.nodes import Text, located
from nvptxgen.loader.schema import Rule, Selector
from nvptxgen.loader.vocabulary import Vocabulary
from nvptxgen.model.errors import Location, UserError, suggestion, unknown
from nvptxgen.model.globs import alternatives, glob_regex

MAX_APPLICATIONS = 500_000
_CONSTANT = ""
"""The key in `Index.having` for the instances where the name is a constant, and not an axis."""


class Index:
    """Finds instances by name and by axis, so that a rule costs only what it selects."""

    def __init__(self, instances: Sequence[Instance]) -> None:
        self.instances = instances
        self._axes: dict[str, dict[str, list[int]]] = {}

    @cached_property
    def places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, instance in enumerate(self.instances):
            places.setdefault(instance.name, []).append(place)
        return places

    @cached_property
    def _lines(self) -> str:
        return "".join(f"\n{name}" for name in self.places) + "\n"

    def matching(self, patterns: Sequence[Text]) -> set[int]:
        """The positions of the instances that the patterns name. Each alternative must match."""
        found: set[int] = set()
        for pattern in patterns:
            with located(pattern.at):
                globs = alternatives(pattern)
            for glob in globs:
                names = self.places.keys() & {glob} or list(self.globbed(glob))
                if not names:
                    raise NoSuchBuiltin(glob, pattern.at, sorted(self.places))
                found.update(*(self.places[name] for name in names))
        return found

    def globbed(self, glob: str) -> Iterator[str]:
        """The names that match a glob.

        Matching every name is slow. So all names are searched as one string for the glob's
        longest literal part, and only those that have it are matched.
        """
        literal = max(re.split(r"\[.*\]|[*?\n]", glob), key=len)
        lines, matches = self._lines, glob_regex(glob).fullmatch
        found = lines.find(literal, 1, -1)
        while 0 <= found < len(lines) - 1:
            start = lines.rfind("\n", 0, found) + 1
            end = lines.index("\n", found)
            if matches(name := lines[start:end]):
                yield name
            found = lines.find(literal, end + 1, -1)

    def having(self, axis: str) -> dict[str, list[int]]:
        """Maps each value of an axis, or of a constant so named, to its instances' positions."""
        if axis not in self._axes:
            found = self._axes[axis] = {}
            for place, instance in enumerate(self.instances):
                if axis in instance.axes:
                    found.setdefault(instance.axes[axis], []).append(place)
                if axis in instance.choices:
                    for value in (*instance.choices[axis], _CONSTANT):
                        found.setdefault(value, []).append(place)
        return self._axes[axis]


def apply_rules(
    rules: Iterable[Rule] | None,
    instances: Sequence[Instance],
    vocabulary: Vocabulary,
    *,
    overrides: bool = False,
) -> None:
    index, are_named, applications = Index(instances), False, 0
    for rule in rules or ():
        if not are_named and (rule.match is not None or rule.unless is not None):
            are_named = True
            for instance in instances:
                if not instance.name:
                    instance.rename(vocabulary)
        found = selected(rule, index)
        applications += len(found)
        if applications > MAX_APPLICATIONS:
            cause = f"these rules are over the limit of {MAX_APPLICATIONS} matches in all"
            raise UserError(cause, rule.at)
        for instance, condition in found:
            instance.apply(rule, condition, overrides=overrides)
            if rule.name and instance.name:
                instance.rename(vocabulary)
        if rule.name or rule.immediates or rule.optional or isinstance(rule.args, dict):
            index = Index(instances)


def selected(selector: Selector, index: Index) -> list[tuple[Instance, Condition]]:
    """The instances that a selector matches, each with the condition on its constants."""
    among = None if selector.match is None else index.matching(selector.match)
    if selector.unless is not None:
        inner = index if among is None else Index([index.instances[place] for place in among])
        excepted = {inner.instances[place].name for place in inner.matching(selector.unless)}
        candidates = range(len(index.instances)) if among is None else among
        among = {place for place in candidates if index.instances[place].name not in excepted}
    when, found = selector.when or {}, among
    for axis, values in when.items():
        having = index.having(axis)
        _refuse_unknown_values(axis, values, index, among)
        places = {place for value in (*values, _CONSTANT) for place in having.get(value, ())}
        found = places if found is None else found & places
    instances = (
        index.instances if found is None else [index.instances[place] for place in sorted(found)]
    )
    if not instances:
        raise UserError("this rule matches nothing", selector.at)
    return [
        (instance, {axis: values for axis, values in when.items() if axis in instance.choices})
        for instance in instances
    ]


def _refuse_unknown_values(
    axis: Text, values: list[Text], index: Index, among: set[int] | None
) -> None:
    def occurs(value: str) -> bool:
        places = index.having(axis).get(value, ())
        return bool(places) and (among is None or not among.isdisjoint(places))

    for value in filterfalse(occurs, values):
        if not (valid := sorted(filter(occurs, index.having(axis).keys() - {_CONSTANT}))):
            instances = (
                index.instances if among is None else [index.instances[place] for place in among]
            )
            axes = {name for instance in instances for name in (*instance.axes, *instance.choices)}
            raise unknown("axis", axis, sorted(axes), axis.at)
        hint = suggestion(value, valid)
        raise UserError(f"this rule matches nothing: no {axis} is {value!r}{hint}", value.at)


class NoSuchBuiltin(UserError):
    def __init__(self, glob: str, at: Location, names: Iterable[str]) -> None:
        super().__init__(f"{glob!r} matches nothing{suggestion(glob, names)}", at)
        self.glob = glob


def named(patterns: Sequence[Text], instances: Sequence[Instance]) -> list[Instance]:
    return [instances[place] for place in sorted(Index(instances).matching(patterns))]
