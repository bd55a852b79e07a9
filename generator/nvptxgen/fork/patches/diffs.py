"""Writes the diff of one file for a patch of a series, so that the patch can also apply alone."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import product

from nvptxgen.files import lines_with_ends

_CONTEXT = 3

_Change = tuple[int, int, int, int]
"""A range of old lines, and the range of new lines that takes its place."""


def diff_in_series(name: str, original: str, before: str, after: str) -> str:
    """The diff from `before` to `after`. `original` is the file before the whole series.

    A hunk's context omits the lines that earlier patches added, if the remaining context occurs
    only once in the original file. Two patches that insert at the same place then each apply
    without the other.
    """
    first, old, new = map(lines_with_ends, (original, before, after))
    text = f"--- {f'a/{name}' if before else '/dev/null'}\n+++ b/{name}\n"
    for hunk in _hunks(list(_changes(old, new))):
        start, (lead, end) = hunk[0][0], _context(hunk, old, first)
        lines: list[str] = []
        at = start - lead
        for old_start, old_end, new_start, new_end in hunk:
            lines += (f" {line}" for line in old[at:old_start])
            lines += (f"-{line}" for line in old[old_start:old_end])
            lines += (f"+{line}" for line in new[new_start:new_end])
            at = old_end
        lines += (f" {line}" for line in old[at:end])
        counts = [sum(line[0] != sign for line in lines) for sign in "+-"]
        old_line = start - lead + 1 if counts[0] else 0
        text += f"@@ -{old_line},{counts[0]} +{hunk[0][2] - lead + 1},{counts[1]} @@\n"
        for line in lines:
            text += line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
    return text


def _context(hunk: Sequence[_Change], old: Sequence[str], first: Sequence[str]) -> tuple[int, int]:
    """The number of context lines before a hunk's first change, and the line at which it ends."""
    start, stop = hunk[0][0], hunk[-1][1]
    lead, end = min(_CONTEXT, start), min(stop + _CONTEXT, len(old))
    if _occurrences(old[start - lead : end], first):
        return lead, end
    # Keep at least one line of trailing context, or git anchors the hunk at the end of the file.
    shorter = product(range(lead, -1, -1), range(end, stop, -1))
    unique = (each for each in shorter if _occurrences(old[start - each[0] : each[1]], first) == 1)
    return max(unique, key=sum, default=(lead, end))


def _changes(old: Sequence[str], new: Sequence[str]) -> Iterator[_Change]:
    # Skip the common prefix first. Otherwise the matcher could report an insertion as starting
    # earlier, among identical lines above it.
    pairs = zip(old, new, strict=False)
    same = next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(old), len(new)))
    added = len(new) - len(old)
    if added > 0 and old[same:] == new[same + added :]:
        yield same, same, same, same + added
        return
    for tag, *ranges in SequenceMatcher(None, old[same:], new[same:]).get_opcodes():
        if tag != "equal":
            yield ranges[0] + same, ranges[1] + same, ranges[2] + same, ranges[3] + same


def _hunks(changes: Sequence[_Change]) -> list[list[_Change]]:
    hunks: list[list[_Change]] = []
    for change in changes:
        if hunks and change[0] - hunks[-1][-1][1] <= 2 * _CONTEXT:
            hunks[-1].append(change)
        else:
            hunks.append([change])
    return hunks


def _occurrences(lines: Sequence[str], among: Sequence[str]) -> int:
    starts = (at for at, line in enumerate(among) if lines and line == lines[0])
    return sum(among[at : at + len(lines)] == lines for at in starts)
