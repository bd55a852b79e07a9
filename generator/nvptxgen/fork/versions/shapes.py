"""The shapes that a list of versions has in C++ and TableGen, and how each takes a new member.

A shape is a regular expression for one member, and a way to write another beside it. The members'
keys are SMs, PTX versions or CUDA releases. A new member goes where the order of the keys puts it.
"""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from nvptxgen.fork.source import Source
from nvptxgen.model.targets import CudaRelease, Ptx, Sm

K = TypeVar("K", Sm, Ptx, CudaRelease)
_COLUMNS = 80


class Misshapen(Exception):
    """A list cannot take a new member. The message completes a sentence that names the list."""

    def __init__(self, cause: str, offset: int) -> None:
        super().__init__(cause)
        self.offset = offset


class Shape(Protocol[K]):
    def listed(self, source: Source) -> dict[K, int]:
        """The keys that the list has, each with its offset. Empty if the file has no such list."""

    def add(self, source: Source, key: K) -> None: ...


@dataclass(frozen=True)
class Place(Generic[K]):
    """One list that must have the new versions."""

    what: str
    paths: Sequence[str]
    """The files that have held the list in some release."""
    shapes: Sequence[Shape[K]]
    wanted: Callable[[Collection[K]], Sequence[K]]
    """Takes the keys that the list has, and gives the keys that it should have."""
    by_hand: Callable[[K], str]
    """Gives the lines to add for a key, for a tree whose list has none of the shapes."""
    only_where: str = ""
    """For a list that some releases lack, a pattern that matches the files which have it."""


def _margin(source: Source, offset: int) -> str:
    line = source.text[source.line_start(offset) : source.line_end(offset)]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _refuse_conditional(source: Source, first: int, anchor: int) -> None:
    """Refuses to insert beside a member under an `#if` that the list's first member is outside."""
    directives = re.findall(r"(?m)^[ \t]*#[ \t]*(if|endif)", source.code[first:anchor])
    if directives.count("if") > directives.count("endif"):
        raise Misshapen("has its nearest member under an #if", anchor)


def insert_after(source: Source, start: int, end: int, text: str) -> None:
    """Inserts `text` after the code at `start:end`, on a new line if that code ends its line."""
    line_end = source.line_end(end - 1)
    if source.code[end:line_end].strip() or not source.text.endswith("\n", 0, line_end):
        source.replace(end, end, f" {text}")
    else:
        source.replace(line_end, line_end, f"{_margin(source, start)}{text}\n")


def insert_before(source: Source, start: int, text: str) -> None:
    starts_line = not source.text[source.line_start(start) : start].strip()
    source.replace(start, start, text + (f"\n{_margin(source, start)}" if starts_line else " "))


def function_body(source: Source, name: str) -> tuple[int, int]:
    """The span of the body of the function whose name matches, or an empty span if none does.

    An empty `name` selects the whole file.
    """
    if not name:
        return 0, len(source.text)
    match = re.search(rf"\b{name}\s*\([^()]*\)\s*\{{", source.bare)
    return (match.end(), source.closing(match.end() - 1)) if match else (0, 0)


def _span(match: re.Match[str]) -> tuple[int, int]:
    return match.span("member" if "member" in match.re.groupindex else 0)


@dataclass(frozen=True)
class Statements(Generic[K]):
    """A sorted list in source code, with a statement or an enumerator for each version."""

    pattern: str
    """A pattern for one statement, whose group `key` is the version.

    If the pattern matches surrounding text too, its group `member` is the statement itself.
    """
    parse: Callable[[str], K]
    write: Callable[[re.Match[str], K], str]
    """Gives the statement for a key, from the statement of the nearest key."""
    is_falling: bool = False

    def members(self, source: Source) -> dict[K, re.Match[str]]:
        return {self.parse(match["key"]): match for match in re.finditer(self.pattern, source.code)}

    def listed(self, source: Source) -> dict[K, int]:
        return {key: _span(match)[0] for key, match in self.members(source).items()}

    def add(self, source: Source, key: K) -> None:
        members = self.members(source)
        older = max((each for each in members if each < key), default=None)
        newer = min((each for each in members if each > key), default=None)
        text = self.write(members[older or min(members)], key).replace("\r", "")
        first = min(_span(match)[0] for match in re.finditer(self.pattern, source.code))
        if previous := newer if self.is_falling else older:
            # A file may have the list twice, as in two switches over the same enum.
            for match in reversed(list(re.finditer(self.pattern, source.code))):
                if self.parse(match["key"]) == previous:
                    _refuse_conditional(source, first, match.end())
                    insert_after(source, *_span(match), text)
        else:
            insert_before(source, first, text)


@dataclass(frozen=True)
class Cases:
    """A `switch` on the SM, in which each run of labels returns one value."""

    function: str
    """A pattern for the name of the function that holds the switch."""
    label: str
    """A pattern for one `case` label, whose group `key` is the SM."""
    parse: Callable[[str], Sm]
    write_label: Callable[[re.Match[str], Sm], str]
    value: str
    """A pattern for the returned value."""
    write_value: Callable[[str, Sm], str]
    """Gives the value to return for an SM, modelled on another value of the switch."""

    def _runs(self, source: Source) -> list[tuple[dict[Sm, re.Match[str]], re.Match[str]]]:
        """The labels of each run, and the match of the whole run with its `return`."""
        run = re.compile(rf"(?:\bcase [\w:()]+:\s*)+(?:return (?P<value>{self.value});)?")
        code, runs = source.code, []
        for match in run.finditer(code, *function_body(source, self.function)):
            labels = list(re.compile(self.label).finditer(code, *match.span()))
            if labels and match["value"]:
                runs.append(({self.parse(each["key"]): each for each in labels}, match))
        return runs

    def listed(self, source: Source) -> dict[Sm, int]:
        return {sm: each.start() for labels, _ in self._runs(source) for sm, each in labels.items()}

    def add(self, source: Source, key: Sm) -> None:
        runs = self._runs(source)
        labels, run = runs[-1]
        value = self.write_value(run["value"], key)
        label = self.write_label(next(iter(labels.values())), key)
        if same := next((each for each, run in runs if run["value"] == value), None):
            older = max((sm for sm in same if sm < key), default=None)
            anchor = same[older or min(same)]
            _refuse_conditional(source, runs[0][1].start(), anchor.start())
            if older:
                insert_after(source, *anchor.span(), label)
            else:
                insert_before(source, anchor.start(), label)
            return
        lower = (run for _, run in reversed(runs) if _rank(run["value"]) < _rank(value))
        run = next(lower, run)
        _refuse_conditional(source, runs[0][1].start(), run.end())
        margin = _margin(source, run.start())
        insert_after(source, *run.span(), f"{label}\n{margin}  return {value};")


def _rank(value: str) -> float:
    """A key that sorts a switch's values by their digits. A value with no digit comes last."""
    return float(re.sub(r"\D", "", value) or "inf")


def add_number(source: Source, start: int, end: int, number: int) -> None:
    """Adds a number to the ascending list of numbers between `start` and `end`."""
    numbers = list(re.compile("[0-9]+").finditer(source.code, start, end))
    previous = next((each for each in reversed(numbers) if int(each[0]) < number), None)
    if not previous:
        source.replace(numbers[0].start(), numbers[0].start(), f"{number}, ")
        return
    line = source.text[source.line_start(previous.start()) : source.line_end(previous.start())]
    gap = " "
    if len(f"{line.rstrip()}, {number}") > _COLUMNS:
        gap = "\n" + " " * (start - source.line_start(start))
    source.replace(previous.end(), previous.end(), f",{gap}{number}")
