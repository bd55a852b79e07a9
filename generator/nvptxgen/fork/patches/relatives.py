"""Ranks what a release has by how closely it is related to an entry that an overlay adds.

Upstream keeps its files in the order of no rule, but it does keep the forms of one instruction
together. So the opcode counts most, and the name settles a tie. An instruction that LLVM has no
form of goes beside one whose mnemonic is like its own, as `movmatrix` is like `stmatrix`.
"""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from functools import cache

from nvptxgen.emit.back_end.loops import common_start
from nvptxgen.model.entry import Entry

_SHORTEST_STEM = 4
"""Mnemonics that share fewer letters are alike only by chance."""


def _words(entry: Entry) -> list[str]:
    return (entry.variants[0].opcode or "").partition(" ")[0].split(".")


@cache
def _likeness(ours: str, theirs: str) -> int:
    if ours == theirs:
        return 2 * len(ours) + _SHORTEST_STEM if ours else 0
    shared = SequenceMatcher(None, ours, theirs).find_longest_match().size
    return shared if shared >= _SHORTEST_STEM else 0


def closest_first(added: Sequence[Entry], others: Iterable[Entry]) -> list[Entry]:
    """`others`, from the closest relative of the first of `added`. A later one wins a tie."""
    ours, words = added[0], _words(added[0])

    def closeness(other: Entry) -> tuple[int, int, int]:
        theirs = _words(other)
        in_name = len(common_start([ours.name.split("_"), other.name.split("_")]))
        return _likeness(words[0], theirs[0]), in_name, len({*words} & {*theirs})

    return sorted(others, key=closeness)[::-1]
