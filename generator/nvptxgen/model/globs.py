"""Name patterns: shell globs, plus `(a|b)` for alternatives."""

import fnmatch
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice, product

from nvptxgen.model.errors import UserError

MAX_ALTERNATIVES = 1000


@lru_cache(maxsize=1024)
def glob_regex(pattern: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, alternatives(pattern))))


def products(rows: Iterable[tuple[str, ...]]) -> list[tuple[tuple[str, ...], ...]]:
    """Folds rows of equal length into a few Cartesian products whose union is those rows."""
    folded: list[tuple[tuple[str, ...], ...]] = [tuple((word,) for word in row) for row in rows]
    for place in reversed(range(len(folded[0]))):
        groups: dict[tuple[tuple[tuple[str, ...], ...], ...], tuple[str, ...]] = {}
        for row in folded:
            key = (row[:place], row[place + 1 :])
            groups[key] = groups.get(key, ()) + row[place]
        folded = [(*head, words, *tail) for (head, tail), words in groups.items()]
    return folded


def alternatives(pattern: str) -> list[str]:
    """The plain globs that a pattern stands for."""
    pieces = re.split(r"\(([^()]*)\)", pattern)
    choices = [piece.split("|") if index % 2 else [piece] for index, piece in enumerate(pieces)]
    globs = ["".join(parts) for parts in islice(product(*choices), MAX_ALTERNATIVES + 1)]
    if len(globs) > MAX_ALTERNATIVES:
        raise UserError(f"the pattern {pattern!r} has over {MAX_ALTERNATIVES} alternatives")
    return globs


def fold_names(names: Iterable[str], marks: str = "{,}") -> list[str]:
    """Folds names that differ in one word into one, such as `add_{rn,rz}_f`.

    `marks` are the opening, separating and closing characters: `{,}` for a shell, and `(|)` for a
    pattern of the spec.
    """

    def one_of(words: Sequence[str]) -> Sequence[str]:
        if len(words) < 2:
            return words
        lead = "_" * min(len(word) - len(word.lstrip("_")) for word in words)
        return [lead + marks[0] + marks[1].join(word[len(lead) :] for word in words) + marks[2]]

    folded = [tuple(re.findall(r"_*[^_]+|_+", name)) for name in names]
    for index in reversed(range(max(map(len, folded), default=0))):
        groups: dict[tuple[Sequence[str], Sequence[str], bool], list[str]] = {}
        for words in folded:
            key = (words[:index], words[index + 1 :], index < len(words))
            groups.setdefault(key, []).extend(words[index : index + 1])
        folded = [(*head, *one_of(choices), *tail) for (head, tail, _), choices in groups.items()]
    return ["".join(words) for words in folded]
