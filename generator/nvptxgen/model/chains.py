"""Tells a table's lists of versions apart from its gates.

Nearly every gate says "this version and all later ones" by listing them, so a new SM changes
hundreds of strings and no meaning. Here a table is its chain, the versions that such lists run
through, and its rows with each such list folded to `sm_80+`.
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
    return isinstance(version, Ptx) or not version.suffix


def in_order(versions: Iterable[Version]) -> list[Version]:
    """SMs, then PTX versions."""
    return sorted(versions, key=lambda version: (isinstance(version, Ptx), version))


def alike(version: Version, others: Iterable[Version]) -> list[Version]:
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

    def gained_over(self, older: "FoldedTable") -> list[Version]:
        """The versions that its lists run through and those of `older` could have, but do not."""
        new = self.chain - older.chain
        return in_order(v for v in new if any(other < v for other in alike(v, older.chain)))


def _chain(uses: Counter[str]) -> frozenset[Version]:
    """Each version that is in most of the lists that start, plainly, at or before it."""
    lists: Counter[tuple[Version, ...]] = Counter()
    for features, count in uses.items():
        for listed in map(_listed, _LIST.findall(features)):
            if listed and is_plain(listed[0]):
                lists[listed] += count
    return frozenset(
        version
        for version in {version for listed in lists for version in listed}
        if sum(
            count if version in listed else -count
            for listed, count in lists.items()
            if type(listed[0]) is type(version) and listed[0] <= version
        )
        > 0
    )
