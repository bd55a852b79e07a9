"""Finds on which targets each answer to a question holds, without trying every target.

There are hundreds of targets, but along the PTX versions of one SM an answer changes in few places.
So where two tried versions of an SM give different answers, the version halfway between them is
tried next. Where they give the same answer, the versions between are taken to give it too. That
misses a change that is undone before the next tried version.

Starting a compiler costs far more than giving it one more function. So all questions advance
together, in rounds, and each round groups them by target.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TypeVar

from nvptxgen.model.gate import Gate
from nvptxgen.model.targets import Sm, Target

Question = TypeVar("Question", bound=Hashable)
Answer = TypeVar("Answer", bound=Hashable)

Plan = dict[Target, list[Question]]
"""The questions to ask on each target in one round."""


def plan_of(wanted: Iterable[tuple[Question, Iterable[Target]]]) -> Plan[Question]:
    plan: Plan[Question] = {}
    for question, targets in wanted:
        for target in targets:
            plan.setdefault(target, []).append(question)
    return plan


def row_ends(targets: Gate) -> set[Target]:
    """The targets that pair each SM with its first and with its last PTX version."""
    return {_row(sm, targets)[end] for sm in targets.sms for end in (0, -1)}


def midpoints(answers: Mapping[Target, Hashable], targets: Gate) -> list[Target]:
    """The targets to try next: one in the middle of each gap whose two ends disagree."""
    return [
        between[len(between) // 2]
        for before, after, between in _gaps(answers, targets)
        if between and answers[before] != answers[after]
    ]


def regions(answers: Mapping[Target, Answer], targets: Gate) -> dict[Answer, Gate]:
    """The targets where each answer holds: those tried, and each gap whose two ends agree."""
    found: dict[Answer, list[Target]] = {}
    for target, answer in answers.items():
        found.setdefault(answer, []).append(target)
    for before, after, between in _gaps(answers, targets):
        if answers[before] == answers[after]:
            found[answers[before]] += between
    return {answer: targets.grid.of(each) for answer, each in found.items()}


def bisected(
    questions: Sequence[Question],
    targets: Gate,
    ask: Callable[[Plan[Question]], Iterable[tuple[Target, Mapping[Question, Answer]]]],
) -> dict[Question, dict[Answer, Gate]]:
    """Where each answer to each question holds. `ask` answers all the questions of one round."""
    answers: dict[Question, dict[Target, Answer]] = {question: {} for question in questions}
    ends = sorted(row_ends(targets))
    plan = plan_of((question, ends) for question in questions)
    while plan:
        for target, found in ask(plan):
            for question in plan[target]:
                answers[question][target] = found[question]
        plan = plan_of((each, midpoints(known, targets)) for each, known in answers.items())
    return {question: regions(known, targets) for question, known in answers.items()}


def _gaps(
    tried: Iterable[Target], targets: Gate
) -> Iterator[tuple[Target, Target, Sequence[Target]]]:
    """Each two neighbouring tried targets of one SM, with the untried targets between them."""
    for before, after in pairwise(sorted(target for target in tried if target in targets)):
        if before.sm == after.sm:
            row = _row(before.sm, targets)
            yield before, after, row[row.index(before) + 1 : row.index(after)]


@lru_cache(maxsize=4096)
def _row(sm: Sm, targets: Gate) -> tuple[Target, ...]:
    return tuple(Target(sm, ptx) for ptx in targets.ptxs_of(sm))
