"""Separates the version lists of a builtin table from the meaning of its gates.

Nearly every gate means "this version and all later ones", but a feature string has to list each of
those versions. So adding one SM changes hundreds of feature strings without changing what they
mean. A `FoldedTable` stores the common sequence of versions, the "chain", once, and abbreviates
each list that follows the chain to its end, as in `sm_80+`.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from nvptxgen.model.builtin import TableRow
from nvptxgen.model.features import versions_in
from nvptxgen.model.targets import Ptx, Sm, Version

_LIST = re.compile(r"\bsm_[0-9]+[af]?\b(?:\|sm_[0-9]+[af]?\b)*|\bptx[0-9]+\b(?:\|ptx[0-9]+\b)*")


def is_plain(version: Version) -> bool:
    """Whether a version has no `a` or `f` suffix."""
    return isinstance(version, Ptx) or not version.suffix


def in_order(versions: Iterable[Version]) -> list[Version]:
    """The versions sorted, with all SMs before the PTX versions."""
    return sorted(versions, key=lambda version: (isinstance(version, Ptx), version))


def alike(version: Version, others: Iterable[Version]) -> list[Version]:
    """The sorted members of `others` that are of the same kind as `version`, SM or PTX."""
    return in_order(other for other in others if isinstance(other, Sm) == isinstance(version, Sm))


@lru_cache(maxsize=4096)
def _listed(text: str) -> tuple[Version, ...]:
    return tuple(in_order(set(versions_in(text))))


@dataclass(frozen=True)
class FoldedTable:
    chain: frozenset[Version]
    rows: dict[str, TableRow]

    @staticmethod
    def of(rows: Iterable[TableRow]) -> "FoldedTable":
        rows = list(rows)
        uses = Counter(row.features for row in rows)
        chain = _chain(uses)

        def fold(match: re.Match[str]) -> str:
            if not (listed := _listed(match[0])):
                return match[0]
            onward = tuple(v for v in alike(listed[0], chain) if v >= listed[0])
            is_open = listed == onward and is_plain(listed[0])
            return f"{listed[0]}+" if is_open else "|".join(map(str, listed))

        folded = {features: _LIST.sub(fold, features) for features in uses}
        return FoldedTable(chain, {r.name: r._replace(features=folded[r.features]) for r in rows})

    def unfolded(self, features: str) -> str:
        """A feature string of this table as clang reads it, with each `sm_80+` spelt out."""

        def unfold(match: re.Match[str]) -> str:
            (first,) = versions_in(match[1])
            return "|".join(str(v) for v in alike(first, {first, *self.chain}) if v >= first)

        return re.sub(r"\b(sm_[0-9]+|ptx[0-9]+)\+", unfold, features)

    def gained_over(self, older: "FoldedTable") -> list[Version]:
        """The versions that this chain adds to the older table's, after that chain's start."""
        new = self.chain - older.chain
        return in_order(v for v in new if any(other < v for other in alike(v, older.chain)))


def _chain(uses: Counter[str]) -> frozenset[Version]:
    """Infers a table's chain from its feature strings.

    A version is in the chain if it appears in most of the lists that start at or before it. `uses`
    counts the rows that have each feature string. A list that starts at a version with a suffix is
    ignored, since `sm_90a` does not mean "and later".
    """
    lists: Counter[tuple[Version, ...]] = Counter()
    for features, count in uses.items():
        for listed in map(_listed, _LIST.findall(features)):
            if listed and is_plain(listed[0]):
                lists[listed] += count

    def is_in_most_lists(version: Version) -> bool:
        having = lacking = 0
        for listed, count in lists.items():
            if version in listed:
                having += count
            elif type(listed[0]) is type(version) and listed[0] <= version:
                lacking += count
        return having > lacking

    return frozenset(filter(is_in_most_lists, {version for listed in lists for version in listed}))
