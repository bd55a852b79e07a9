"""Finds each of the user's patterns for which a run examined no entry.

Without this, a run could exit 0 on the strength of one pattern while it had ignored another.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence, Set

from nvptxgen.model.entry import Entry
from nvptxgen.model.globs import alternatives, glob_regex
from nvptxgen.model.programs import Checkable
from nvptxgen.verdict import Unexamined

Named = Mapping[str, Set[str]]
"""For each glob, the names that it matches. A pattern with `(a|b)` gives one glob per choice."""


def named_by(patterns: Sequence[str], subjects: Sequence[Checkable]) -> Named:
    """The subjects that each glob matches, by their own name or by their intrinsic's name."""
    spellings = {(subject.name, subject.name) for subject in subjects} if patterns else set()
    for entry in (each for each in subjects if patterns and isinstance(each, Entry)):
        spellings |= {(v.intrinsic, entry.name) for v in entry.variants if v.intrinsic}
    return named_among(patterns, spellings)


def named_among(patterns: Sequence[str], spellings: Collection[tuple[str, str]]) -> Named:
    """The names that each glob matches.

    `spellings` pairs each word that a glob may match with the name which that word stands for.
    """
    regexes = {glob: glob_regex(glob) for pattern in patterns for glob in alternatives(pattern)}
    return {
        glob: {name for word, name in spellings if regex.fullmatch(word)}
        for glob, regex in regexes.items()
    }


def idle_patterns(named: Named, examined: Collection[str]) -> Iterator[Unexamined]:
    for glob, names in named.items():
        if names and names.isdisjoint(examined):
            yield Unexamined(glob, "it was asked for by name, and nothing of it was examined")
