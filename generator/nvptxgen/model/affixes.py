"""What several names have in common."""

from collections.abc import Iterable
from itertools import takewhile


def common_start(rows: Iterable[Iterable[str]]) -> list[str]:
    """The words, or the characters, with which all the rows begin."""
    columns = zip(*rows, strict=False)
    return [column[0] for column in takewhile(lambda each: len(set(each)) == 1, columns)]
