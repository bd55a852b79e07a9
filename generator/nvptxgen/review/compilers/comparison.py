"""Gives two compilers the same calls, and says for each builtin how the outcomes differ."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby

from nvptxgen.model.targets import Target
from nvptxgen.ptx.errors import PtxError
from nvptxgen.review.compilers.code import code_changes, summary
from nvptxgen.review.compilers.compiler import (
    Compiled,
    Compiler,
    Crashed,
    Outcome,
    Refused,
    Unfinished,
)
from nvptxgen.review.compilers.properties import property_changes
from nvptxgen.review.compilers.trials import Trial
from nvptxgen.review.difference import BOTH_SIDES, Change, Finding, NotCompared
from nvptxgen.review.pairs import constants_in_words
from nvptxgen.toolchain.process import TIMED_OUT

Plan = Mapping[Target, Sequence[Trial]]
Runner = Callable[[str, Sequence[Callable[[], None]]], object]
"""Runs tasks in parallel, under a title."""

_BATCH = 600


@dataclass
class Comparison:
    compilers: tuple[Compiler, Compiler]
    _findings: dict[str, dict[Trial, dict[Target, list[Finding]]]] = field(default_factory=dict)
    _compiled: set[str] = field(default_factory=set)
    _code_changes: dict[object, list[Change]] = field(default_factory=dict)

    def run(self, legal: Plan, illegal: Plan, runner: Runner) -> None:
        """The `illegal` calls go through the front end alone."""
        for plan in (legal, illegal):
            for target in sorted(plan):
                for trial in plan[target]:
                    self._findings.setdefault(trial.name, {}).setdefault(trial, {})[target] = []
        tasks = [
            partial(compare, target, trials[start : start + _BATCH])
            for compare, plan in ((self._compare_code, legal), (self._compare_errors, illegal))
            for target, trials in sorted(plan.items(), key=lambda item: -len(item[1]))
            for start in range(0, len(trials), _BATCH)
        ]
        runner("Comparing", tasks)

    def has_compiled(self, name: str) -> bool:
        """Whether either compiler gave PTX for any call of a builtin."""
        return name in self._compiled

    def findings(self, name: str) -> Iterator[Finding]:
        """Each once, with the calls and targets that it is true of if it is not true of all."""
        tried = self._findings.get(name, {})
        places: dict[Finding, dict[Trial, list[Target]]] = {}
        for trial, by_target in tried.items():
            for target, findings in by_target.items():
                for finding in findings:
                    places.setdefault(finding, {}).setdefault(trial, []).append(target)
        for finding, found in places.items():
            if isinstance(finding, Change):
                yield finding._replace(where=_where(found, tried))
            else:
                yield finding

    def _compare_code(self, target: Target, trials: Sequence[Trial]) -> None:
        aborting = {trial.calls[0].function for trial in trials if trial.aborts_on(target)}
        before, after = (
            compiler.compile([trial.calls[side] for trial in trials], target, aborting)
            for side, compiler in enumerate(self.compilers)
        )
        for trial, old, new in zip(trials, before, after, strict=True):
            if isinstance(old, Compiled) or isinstance(new, Compiled):
                self._compiled.add(trial.name)
            self._findings[trial.name][trial][target] += self._judged(trial, target, old, new)

    def _judged(
        self, trial: Trial, target: Target, old: Outcome, new: Outcome
    ) -> Iterable[Finding]:
        outcomes = list(zip(self.compilers, (old, new), strict=True))
        if isinstance(old, Unfinished) or isinstance(new, Unfinished):
            return _not_compared(trial, outcomes, Unfinished)
        if isinstance(old, Compiled) and isinstance(new, Compiled):
            return self._between_compiled(trial, old, new)
        if isinstance(old, Compiled) and isinstance(new, Refused | Crashed):
            cause = "It no longer compiles"
            return [Change("compiles", cause, summary(old.code), new.message, breaking=True)]
        if isinstance(new, Compiled) and isinstance(old, Refused | Crashed):
            return [Change("compiles", "It now compiles", old.message, summary(new.code))]
        return [] if trial.aborts_on(target) else _not_compared(trial, outcomes, Crashed)

    def _between_compiled(self, trial: Trial, old: Compiled, new: Compiled) -> Iterator[Finding]:
        is_one_release = len({each.tools.clang.release for each in self.compilers}) == 1
        yield from property_changes(old.properties, new.properties, is_one_release=is_one_release)
        # Most calls have the same code on every target.
        key = (trial, old.code, new.code)
        try:
            if key not in self._code_changes:
                self._code_changes[key] = list(code_changes(trial.calls, old.code, new.code))
            yield from self._code_changes[key]
        except PtxError as error:
            cause = f"the PTX is spelt differently, and cannot be run: {error}"
            yield NotCompared(trial.name, BOTH_SIDES, cause)

    def _compare_errors(self, target: Target, trials: Sequence[Trial]) -> None:
        before, after = (
            compiler.diagnose([trial.calls[side] for trial in trials], target)
            for side, compiler in enumerate(self.compilers)
        )
        for trial, old, new in zip(trials, before, after, strict=True):
            found = self._findings[trial.name][trial][target]
            if TIMED_OUT in (old, new):
                label = self.compilers[0 if old == TIMED_OUT else 1].label
                found.append(NotCompared(trial.name, label, TIMED_OUT))
            elif new and not old:
                cause = "The front end refuses more constants"
                found.append(Change("sema", cause, "accepted", "refused", breaking=True))
            elif old and not new:
                cause = "The front end accepts more constants"
                found.append(Change("sema", cause, "refused", "accepted"))


def _not_compared(
    trial: Trial, outcomes: Iterable[tuple[Compiler, Outcome]], kind: type[Crashed | Unfinished]
) -> list[Finding]:
    return [
        NotCompared(trial.name, compiler.label, outcome.message)
        for compiler, outcome in outcomes
        if isinstance(outcome, kind)
    ]


def _where(found: Mapping[Trial, Sequence[Target]], tried: Mapping[Trial, Iterable[Target]]) -> str:
    words = []
    if any(trial not in found for trial in tried if trial.calls[0].variant):
        words.append(" or ".join(map(_in_words, found)))
    hit = {target for targets in found.values() for target in targets}
    missed = {target for trial in found for target in tried[trial] if target not in found[trial]}
    if missed:
        words.append(f"on {', '.join(_spans(hit, missed))}")
    return ", ".join(words)


def _spans(hit: Set[Target], missed: Set[Target]) -> Iterator[str]:
    """Each run of the targets tried. A PTX version is named only where it makes a difference."""
    mixed = {target.sm for target in missed}
    for is_hit, run in groupby(sorted(hit | missed), hit.__contains__):
        if is_hit:
            names = [str(target if target.sm in mixed else target.sm) for target in run]
            yield " to ".join(dict.fromkeys([names[0], names[-1]]))


def _in_words(trial: Trial) -> str:
    call = trial.calls[1]
    optional = call.variant.optional if call.variant else ()
    return constants_in_words(call.builtin, call.constants, optional)
