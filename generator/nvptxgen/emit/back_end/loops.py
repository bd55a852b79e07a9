"""Finds the `foreach` loops that define the same records as a list of plain definitions.

The input is the definitions themselves, each with the values of its entry's axes. The name and
opcode patterns in the spec are never consulted, since rules and spellings can change their
expansion in ways that TableGen cannot express. So a loop is right by construction: it is kept only
if substituting each of its values into its body gives back exactly the text that it replaces.

The axes are tried from the last to the first. Definitions are grouped if they agree in every other
axis, and in everything but their names and strings. Wherever the texts of a group differ, the
difference must be the loop variable in one of a few `Spelling`s, such as `_relu` in a name and
`.relu` in an opcode. Such a place becomes a *hole*, a placeholder for the variable. The resulting
loop is itself a definition with holes, and may join others in an outer loop. A definition that fits
no loop is written out on its own.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from nvptxgen.model.affixes import common_start

FIXED, NAME, STRING = "", "name", "string"
_FIRST_HOLE = 0xE000
"""Each hole is marked in the text by one character from Unicode's Private Use Area."""
HOLE = re.compile("([\ue000-\uf8ff])")
# Names that a loop variable must not take: TableGen's keywords, and names that a definition may
# use, which the variable would shadow.
_RESERVED = """
    assert bit bits class code dag def defm defset deftype defvar dump else false field foreach if
    in include int let list multiclass string then true addr ins outs set timm vt rc
"""
_TYPE_OR_CLASS = re.compile(r"(v[0-9]+)?(i|f|bf)[0-9]+(imm)?|(vt|rc)[0-9]+|[^a-z].*")


class Term(NamedTuple):
    """A piece of a definition."""

    kind: str
    """FIXED, which no loop may vary; NAME; STRING; or the class of the record that `text` names."""
    text: str
    suffix: str = ""
    """Fixed text that follows, such as an operand's name."""


class Setting(NamedTuple):
    """A field that a `let` around several definitions can give them all."""

    name: str
    value: str | tuple[str, ...]


class Definition(NamedTuple):
    lists: tuple[tuple[Term, ...], ...]
    """The definition's terms, grouped as its `tablegen.Writer` expects."""
    settings: tuple[Setting, ...] = ()

    @property
    def texts(self) -> list[str]:
        return [term.text for terms in self.lists for term in terms]

    def with_texts(self, texts: Sequence[str]) -> "Definition":
        new = iter(texts)
        lists = (tuple(term._replace(text=next(new)) for term in terms) for terms in self.lists)
        return self._replace(lists=tuple(lists))

    @property
    def skeleton(self) -> "Definition":
        """The definition without its variable text.

        All the definitions of one loop must have the same skeleton.
        """
        terms = (term for terms in self.lists for term in terms)
        return self.with_texts([term.text if term.kind == FIXED else "" for term in terms])


class Spelling(Enum):
    """A way to derive text from a loop variable: replacements, and whether to upper-case it."""

    PLAIN = (), False
    DOTTED = (("_", "."),), False
    UPPER = (), True
    JOINED = ((".", "_"),), False
    JOINED_UPPER = ((".", "_"),), True
    FLAT = (("::", "_"), (".", "_")), False
    FLAT_UPPER = (("::", "_"), (".", "_")), True
    FLAT_DOTTED = (("::", "."), ("_", ".")), False

    def of(self, value: str) -> str:
        replacements, is_upper = self.value
        for old, new in replacements:
            value = value.replace(old, new)
        return value.upper() if is_upper else value

    def in_tablegen(self, expression: str) -> str:
        replacements, is_upper = self.value
        for old, new in replacements:
            expression = f'!subst("{old}", "{new}", {expression})'
        return f"!toupper({expression})" if is_upper else expression


class Loop(NamedTuple):
    variable: str
    values: tuple[str, ...]


class Hole(NamedTuple):
    variable: str
    spelling: Spelling


class Statement(NamedTuple):
    """A definition inside some loops, the outermost first."""

    loops: tuple[Loop, ...]
    definition: Definition
    axes: Mapping[str, str]
    """The values of the axes that have not been turned into loops."""


@dataclass
class Folding:
    statements: list[Statement] = field(default_factory=list)
    holes: list[Hole] = field(default_factory=list)

    def hole(self, mark: str) -> Hole:
        return self.holes[ord(mark) - _FIRST_HOLE]

    def mark(self, hole: Hole) -> str:
        if hole not in self.holes:
            self.holes.append(hole)
        return chr(_FIRST_HOLE + self.holes.index(hole))


def folded(members: Sequence[tuple[Mapping[str, str], Definition]]) -> Folding:
    """Fold definitions into loops.

    Each member pairs the values of the axes with a definition.
    """
    axes = _independent_axes([values for values, _ in members])
    folding = Folding(
        [Statement((), each, {a: values.get(a, "") for a in axes}) for values, each in members]
    )
    variables: dict[str, str] = {}
    for axis in axes:
        variables[axis] = _variable(axis, list(variables.values()))
    for axis in reversed(axes):
        groups: dict[object, list[Statement]] = {}
        for each in folding.statements:
            others = tuple(item for item in each.axes.items() if item[0] != axis)
            groups.setdefault((others, each.loops, each.definition.skeleton), []).append(each)
        folding.statements = [
            statement
            for group in groups.values()
            for statement in _loops_over(axis, variables[axis], group, folding)
        ]
    return folding


def _independent_axes(rows: Sequence[Mapping[str, str]]) -> list[str]:
    """The axes that vary, except those whose value is determined by another axis."""
    axes = list(dict.fromkeys(axis for row in rows for axis in row))
    columns = {axis: [row.get(axis, "") for row in rows] for axis in axes}
    kept = [axis for axis in axes if len(set(columns[axis])) > 1]
    for axis in reversed(list(kept)):
        others = (columns[other] for other in kept if other != axis)
        if any(len(set(zip(c, columns[axis], strict=True))) == len(set(c)) for c in others):
            kept.remove(axis)
    return kept


def _variable(axis: str, taken: Sequence[str]) -> str:
    name = re.sub(r"\W", "_", axis, flags=re.ASCII)
    if name in _RESERVED.split() or _TYPE_OR_CLASS.fullmatch(name):
        name = f"the_{name}"
    while name in taken:
        name += "_"
    return name


def _loops_over(
    axis: str, variable: str, group: Sequence[Statement], folding: Folding
) -> Iterator[Statement]:
    """One loop for the whole group if possible, and otherwise loops for subsets of the group."""
    if len(group) > 1 and (whole := _one_loop(axis, variable, group, folding)):
        yield whole
        return
    parts: list[tuple[list[Statement], Statement]] = []
    for statement in group:
        for index, (members, _) in enumerate(parts):
            if loop := _one_loop(axis, variable, [*members, statement], folding):
                parts[index] = [*members, statement], loop
                break
        else:
            parts.append(([statement], statement))
    yield from (result for _, result in parts)


def _one_loop(
    axis: str, variable: str, members: Sequence[Statement], folding: Folding
) -> Statement | None:
    columns = list(zip(*(each.definition.texts for each in members), strict=True))
    differing = [column for column in dict.fromkeys(columns) if len(set(column)) > 1]
    for values in _candidates([each.axes[axis] for each in members], differing):
        spelt = {
            texts: folding.mark(Hole(variable, spelling))
            for texts, spelling in _spellings(values).items()
        }
        templates = {}
        for column in differing:
            if (template := _template(column, spelt)) is None:
                break
            templates[column] = template
        else:
            first, texts = members[0], [templates.get(column, column[0]) for column in columns]
            axes = {name: value for name, value in first.axes.items() if name != axis}
            loops = (Loop(variable, values), *first.loops)
            return Statement(loops, first.definition.with_texts(texts), axes)
    return None


@lru_cache(maxsize=1024)
def _spellings(values: tuple[str, ...]) -> dict[tuple[str, ...], Spelling]:
    """Each list that can be derived from a loop's values, with the simplest way to derive it."""
    found: dict[tuple[str, ...], Spelling] = {}
    for spelling in Spelling:
        if len(set(texts := tuple(map(spelling.of, values)))) > 1:
            found.setdefault(texts, spelling)
    return found


def _candidates(
    written: Sequence[str], columns: Sequence[Sequence[str]]
) -> Iterator[tuple[str, ...]]:
    """The lists of values that a loop might run over, with the most readable first."""
    from_axis = (
        written,
        [value and f"_{value}" for value in written],
        [re.sub(r"^[a-z](?=[0-9]+$)", "", value) for value in written],  # The 32 of b32.
    )
    tried = set()
    for values in map(tuple, chain(from_axis, map(_differing_modifiers, columns))):
        are_words = all(re.fullmatch(r"[\w.:]*", value, re.ASCII) for value in values)
        if are_words and len(set(values)) == len(written) and values not in tried:
            tried.add(values)
            yield values


def _differing_modifiers(texts: Sequence[str]) -> list[str]:
    """The modifiers in which some opcodes differ, each with its dot.

    The list is empty if the texts differ in anything but modifiers.
    """
    rows = [re.findall(r"\.[\w:]+|[^.]+", text) for text in texts]
    start = len(common_start(rows))
    end = len(common_start(row[start:][::-1] for row in rows))
    parts = ["".join(row[start : len(row) - end]) for row in rows]
    return parts if all(part[:1] in ("", ".") for part in parts) else []


def _template(texts: Sequence[str], spelt: Mapping[tuple[str, ...], str]) -> str | None:
    """A text with holes that expands to each of `texts`, or None if there is no such text.

    `spelt` maps the expansions of each available hole, one for each text, to the hole's mark.
    """
    # The first hole must be near the first character at which the texts differ.
    longest = max(len(value) for values in spelt for value in values)
    start = max(len(common_start(texts)) - longest, 0)
    pending, seen = [((start,) * len(texts), texts[0][:start])], set()
    while pending:
        offsets, template = pending.pop()
        if len(rests := {text[at:] for text, at in zip(texts, offsets, strict=True)}) == 1:
            return template + rests.pop()
        if offsets in seen:
            continue
        seen.add(offsets)
        following = {rest[:1] for rest in rests}
        if len(following) == 1 and (character := following.pop()):
            pending.append((tuple(at + 1 for at in offsets), template + character))
        for values, mark in reversed([*spelt.items()]):
            if all(map(str.startswith, texts, values, offsets)):
                after = tuple(at + len(value) for at, value in zip(offsets, values, strict=True))
                pending.append((after, template + mark))
    return None
