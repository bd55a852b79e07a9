"""Diffs of one file that apply alone, and also after one another.

Each patch is made on top of those before it, so that the series gives exactly the fixed file. The
patch's edits are then restated against the original lines, and its context stops short of the lines
that any other patch changes. Two patches for which that cannot be done are *entangled*, and
`patches.py` merges them into one.
"""

import difflib
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nvptxgen.files import lines_with_ends

_CONTEXT = 3
_NAME = re.compile(r"\b[A-Za-z_]\w*")
_DEFINITION = re.compile(r"\b(?:def|define)\s+(\w+)")
_NOT_CODE = re.compile(r'//.*|"[^"]*"')


class Entangled(Exception):
    """Two patches cannot each apply alone, so they must be one."""

    def __init__(self, first: int, second: int) -> None:
        self.patches = sorted((first, second))


class Edit(NamedTuple):
    """Original lines from `start` up to `end`, and what takes their place."""

    start: int
    end: int
    lines: tuple[str, ...]
    patch: int


def _names(lines: Sequence[str]) -> set[str]:
    return {name for line in lines for name in _NAME.findall(_NOT_CODE.sub("", line))}


class SharedFile:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self._original = lines_with_ends(text)
        self._edits: list[Edit] = []
        self._current: list[tuple[str, int | Edit]] = [
            (line, number) for number, line in enumerate(self._original)
        ]
        """Each line as it is now, with its original number or the edit that wrote it."""

    def record(self, patch: int, text: str) -> None:
        """Records a patch's edits, given the file's text after that patch."""
        old, new = self._current, lines_with_ends(text)
        matcher = difflib.SequenceMatcher(None, [line for line, _ in old], new, autojunk=False)
        self._current = []
        edits = []
        for tag, start, end, new_start, new_end in matcher.get_opcodes():
            if tag == "equal":
                self._current += old[start:end]
                continue
            numbers = []
            for _, origin in old[start:end]:
                if isinstance(origin, Edit):
                    raise Entangled(origin.patch, patch)
                numbers.append(origin)
            later = (origin for _, origin in old[start:] if isinstance(origin, int))
            first = next(later, len(self._original))
            last = numbers[-1] + 1 if numbers else first
            edits.append(edit := Edit(first, last, tuple(new[new_start:new_end]), patch))
            self._current += [(line, edit) for line in edit.lines]
        self._refuse_borrowed_names(edits)
        self._edits += edits

    def _refuse_borrowed_names(self, edits: Sequence[Edit]) -> None:
        """Raises `Entangled` if these edits use a name that an earlier patch defines."""
        known = _names(self._original)
        for edit in edits:
            new_names = _names(edit.lines) - known
            for earlier in self._edits:
                if new_names.intersection(_DEFINITION.findall("".join(earlier.lines))):
                    raise Entangled(earlier.patch, edit.patch)

    def alone(self, patch: int) -> str:
        """The file with only this patch."""
        lines = list(self._original)
        for edit in sorted((each for each in self._edits if each.patch == patch), reverse=True):
            lines[edit.start : edit.end] = edit.lines
        return "".join(lines)

    def diff(self, patch: int) -> str:
        edits = sorted(map(self._past_blank_line, self._edits))
        others = [edit for edit in edits if edit.patch != patch]
        groups: list[list[Edit]] = []
        for edit in (each for each in edits if each.patch == patch):
            if groups and self._are_one_hunk(groups[-1][-1], edit, others):
                groups[-1].append(edit)
            else:
                groups.append([edit])
        text, growth = "", 0
        for group in groups:
            start, end = self._with_context(group, others)
            body = list(self._body(group, start, end))
            length = sum(line[0] != "-" for line in body)
            text += f"@@ -{start + 1},{end - start} +{start + growth + 1},{length} @@\n"
            for line in body:
                text += line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
            growth += length - (end - start)
        return f"--- a/{self.name}\n+++ b/{self.name}\n{text}" if text else ""

    def _past_blank_line(self, edit: Edit) -> Edit:
        """Moves an insertion past a blank line, where that gives the same text.

        The blank line is then free to be context for another patch.
        """
        following = self._original[edit.start : edit.start + 1]
        if edit.start == edit.end and following == [edit.lines[0]] and not edit.lines[0].strip():
            return Edit(edit.start + 1, edit.end + 1, edit.lines[1:] + edit.lines[:1], edit.patch)
        return edit

    @staticmethod
    def _are_one_hunk(first: Edit, second: Edit, others: Sequence[Edit]) -> bool:
        is_parted = any(first.end <= other.start < second.start for other in others)
        return second.start - first.end <= 2 * _CONTEXT and not is_parted

    def _with_context(self, group: Sequence[Edit], others: Sequence[Edit]) -> tuple[int, int]:
        """The range of original lines in a hunk, including its context.

        Git needs a line of context after the edits, and context that occurs only once in the file.
        Raises `Entangled` if a neighbouring patch leaves too little context for that.
        """
        first, last, patch = group[0].start, group[-1].end, group[0].patch
        start, end = max(first - _CONTEXT, 0), min(last + _CONTEXT, len(self._original))
        neighbour = None
        for other in others:
            if other.end <= first:
                if other.end > start or other.start == other.end == first:
                    start, neighbour = other.end, other
            elif other.start <= last:
                raise Entangled(other.patch, patch)
            elif other.start < end:
                end, neighbour = other.start, other
        if neighbour and self._occurrences(self._original[start:end]) != 1:
            raise Entangled(neighbour.patch, patch)
        return start, end

    def _occurrences(self, lines: Sequence[str]) -> int:
        original = self._original
        return sum(original[at : at + len(lines)] == lines for at in range(len(original) + 1))

    def _body(self, group: Sequence[Edit], start: int, end: int) -> Iterator[str]:
        for edit in group:
            yield from (f" {line}" for line in self._original[start : edit.start])
            yield from (f"-{line}" for line in self._original[edit.start : edit.end])
            yield from (f"+{line}" for line in edit.lines)
            start = edit.end
        yield from (f" {line}" for line in self._original[start:end])
