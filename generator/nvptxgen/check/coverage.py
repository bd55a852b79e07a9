"""Finds the patterns of which a run examined nothing, whatever it made of the other patterns."""

from collections.abc import Collection, Iterator, Mapping, Sequence, Set

from nvptxgen.model.entry import Entry
from nvptxgen.model.globs import alternatives, glob_regex
from nvptxgen.model.programs import Checkable
from nvptxgen.verdict import Unexamined

Named = Mapping[str, Set[str]]
"""The names of what each glob asks for. A pattern with `(a|b)` gives a glob for each choice."""


def named_by(patterns: Sequence[str], subjects: Sequence[Checkable]) -> Named:
    """What the patterns match, by its own name or by that of an intrinsic."""
    spellings = {(subject.name, subject.name) for subject in subjects} if patterns else set()
    for entry in (each for each in subjects if patterns and isinstance(each, Entry)):
        spellings |= {(v.intrinsic, entry.name) for v in entry.variants if v.intrinsic}
    return named_among(patterns, spellings)


def named_among(patterns: Sequence[str], spellings: Collection[tuple[str, str]]) -> Named:
    """`spellings` pairs each word that a pattern may match with the name that it stands for."""
    regexes = {glob: glob_regex(glob) for pattern in patterns for glob in alternatives(pattern)}
    return {
        glob: {name for word, name in spellings if regex.fullmatch(word)}
        for glob, regex in regexes.items()
    }


def idle_patterns(named: Named, examined: Collection[str]) -> Iterator[Unexamined]:
    for glob, names in named.items():
        if names and names.isdisjoint(examined):
            yield Unexamined(glob, "it was asked for by name, and nothing of it was examined")
