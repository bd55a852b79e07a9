"""Turns a gate into the TableGen predicates of an instruction.

A gate is translated as it was written, and not as the list of targets that a release happens to
know. So `sm_90` becomes "90 or later" and `sm_100f` becomes its whole family, and both stay right
when an SM is added to the tree. If the tree has no predicate for a condition, a new named predicate
is defined.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, groupby

from nvptxgen.emit.back_end.idioms import Idioms
from nvptxgen.emit.back_end.tablegen import INDENT, INNER_BREAK, wrapped
from nvptxgen.model.gate import Gate, Grid
from nvptxgen.model.targets import Ptx, Sm

_SM, _PTX = "Subtarget->getSmVersion()", "Subtarget->getPTXVersion()"
_HAS_ARCH = "Subtarget->hasArchAccelFeatures()"
_HAS_FAMILY = "Subtarget->hasFamilySpecificFeatures()"
# The C++ tests that accept only some suffixes of one SM number, keyed by those suffixes.
_OF_SUFFIXES = {
    ("",): [f"!{_HAS_FAMILY}"],
    ("a",): [_HAS_ARCH],
    ("f",): [_HAS_FAMILY, f"!{_HAS_ARCH}"],
    ("a", "f"): [_HAS_FAMILY],
    ("", "f"): [f"!{_HAS_ARCH}"],
    ("", "a"): [f"(!{_HAS_FAMILY} || {_HAS_ARCH})"],
}

Condition = list[list[str]]
"""A disjunction of conjunctions of C++ tests."""


@dataclass
class Predicates:
    """Names the predicates for gates, and collects the definitions of those that are new."""

    idioms: Idioms
    _new: dict[str, str] = field(default_factory=dict)
    _unwritten: list[str] = field(default_factory=list)

    def names(self, gate: Gate, subject: str) -> tuple[str, ...]:
        """The names of the predicates that together express a gate.

        `subject` is a capitalised word to use in the name of a new predicate.
        """
        grid = gate.grid
        boxes = gate.boxes(grid.all_pairs)
        sides = [(_of_sms(box.sms, grid), _of_ptxs(box.ptxs, grid)) for box in boxes]
        if len(boxes) != 1:
            either = [[*tests, *ptxs] for sms, ptxs in sides for tests in sms]
            return (self._named(either or [["false"]], subject),)
        (sms, ptxs), only = sides[0], boxes[0].sms or ()
        if self.idioms.one_sm and [sm.suffix for sm in only] == ["a"]:
            return self.idioms.one_sm.format(only[0].version), *self._of_tests(ptxs, subject)
        if len(sms) == 1 and len(sms[0]) <= 1:
            return (*self._of_tests(sms[0], subject), *self._of_tests(ptxs, subject))
        return self._named(sms, subject), *self._of_tests(ptxs, subject)

    def _of_tests(self, tests: Sequence[str], subject: str) -> Iterator[str]:
        others = []
        for test in tests:
            getter, _, number = test.partition(" >= ")
            if pattern := {_SM: self.idioms.from_sm, _PTX: self.idioms.from_ptx}.get(getter):
                yield pattern.format(number)
            else:
                others.append(test)
        if others:
            yield self._named([others], subject)

    def _named(self, condition: Condition, subject: str) -> str:
        alternatives = [" && ".join(tests) for tests in condition]
        if len(condition) > 1:
            alternatives = [f"({each})" if " && " in each else each for each in alternatives]
        text = " || ".join(alternatives)
        if known := self.idioms.predicates.get(text.replace(" ", "")) or self._new.get(text):
            return known
        names = (f"has{subject}Support{n if n > 1 else ''}" for n in count(1))
        name = next(n for n in names if n not in self.idioms.taken and n not in self._new.values())
        self._new[text] = name
        pieces = text.replace("&& ", f'&& "{INNER_BREAK}"').replace("|| ", f'|| "{INNER_BREAK}"')
        lines = wrapped(2 * INDENT, f'"{pieces}">;', 2 * INDENT)
        self._unwritten += [f"def {name} : Predicate<", *(x.replace('" "', "") for x in lines), ""]
        return name

    def take_definitions(self) -> str:
        """The definitions of the predicates that have been named since the last call."""
        lines, self._unwritten = self._unwritten, []
        return "".join(f"{line}\n" for line in lines)


def _of_ptxs(ptxs: Sequence[Ptx] | None, grid: Grid) -> list[str]:
    if not ptxs:
        return []
    tests = _between(_PTX, ptxs[0].number, ptxs[-1].number, [ptx.number for ptx in grid.ptxs])
    gaps = (ptx for ptx in grid.ptxs if ptxs[0] < ptx < ptxs[-1] and ptx not in ptxs)
    return [*tests, *(f"{_PTX} != {ptx.number}" for ptx in gaps)]


def _between(getter: str, first: int, last: int, numbers: Sequence[int]) -> list[str]:
    """The C++ tests for a range of versions.

    A range that reaches the newest version has no upper bound.
    """
    if first == last != numbers[-1]:
        return [f"{getter} == {first}"]
    tests = [f"{getter} >= {first}"] if first != numbers[0] else []
    return tests if last == numbers[-1] else [*tests, f"{getter} <= {last}"]


def _of_sms(sms: Sequence[Sm] | None, grid: Grid) -> Condition:
    if not sms:
        return [[]]
    left, condition = set(sms), []
    numbers = sorted({sm.number for sm in grid.sms})

    def is_whole(number: int) -> bool:
        return all(sm in sms for sm in grid.sms if sm.number == number)

    for are_whole, group in groupby(numbers, is_whole):
        if are_whole:
            run = list(group)
            condition.append(_between(_SM, run[0], run[-1], numbers))
            left -= {sm for sm in sms if sm.number in run}
    for oldest in sorted(sm for sm in left if sm.suffix == "f" and sm not in grid.renamed):
        if oldest in left and left.issuperset(family := grid.family(oldest)):
            condition.append(_of_family(oldest, family, numbers))
            left -= {sm for sm in family if sm.number // 10 == oldest.number // 10}
    for number, same in groupby(sorted(left), lambda sm: sm.number):
        condition.append([f"{_SM} == {number}", *_OF_SUFFIXES[tuple(sm.suffix for sm in same)]])
    return condition


def _of_family(oldest: Sm, family: Sequence[Sm], numbers: Sequence[int]) -> list[str]:
    major, members = oldest.number // 10, {sm.number for sm in family}
    tests = [f"{_SM} / 10 == {major}"]
    if oldest.number % 10:
        tests.append(f"{_SM} >= {oldest.number}")
    later = (number for number in numbers if number // 10 == major and number > oldest.number)
    return [*tests, *(f"{_SM} != {n}" for n in later if n not in members), _HAS_FAMILY]
