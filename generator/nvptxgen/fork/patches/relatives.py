"""Ranks a release's entries by how closely they are related to an entry that an overlay adds.

Upstream's files are not sorted by any rule, but they do keep the forms of one instruction together.
So the mnemonic counts most, and the entry's name breaks a tie. An instruction that is wholly new to
LLVM goes beside one with a similar mnemonic, such as `movmatrix` beside `stmatrix`.
"""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from functools import cache

from nvptxgen.model.affixes import common_start
from nvptxgen.model.entry import Entry

_SHORTEST_STEM = 4
"""The shortest common substring that makes two mnemonics alike. A shorter one is chance."""


def _words(entry: Entry) -> list[str]:
    return (entry.variants[0].opcode or "").partition(" ")[0].split(".")


@cache
def _likeness(ours: str, theirs: str) -> int:
    if ours == theirs:
        return 2 * len(ours) + _SHORTEST_STEM if ours else 0
    shared = SequenceMatcher(None, ours, theirs).find_longest_match().size
    return shared if shared >= _SHORTEST_STEM else 0


def closest_first(added: Sequence[Entry], others: Iterable[Entry]) -> list[Entry]:
    """Sorts `others` by closeness to `added[0]`, closest first. A later entry wins a tie."""
    ours, words = added[0], _words(added[0])

    def closeness(other: Entry) -> tuple[int, int, int]:
        theirs = _words(other)
        in_name = len(common_start([ours.name.split("_"), other.name.split("_")]))
        return _likeness(words[0], theirs[0]), in_name, len({*words} & {*theirs})

    return sorted(others, key=closeness)[::-1]
