"""Gives two compilers the same calls, and says for each builtin how the outcomes differ."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby

from nvptxgen.audit.subjects import arguments_are_guessed
from nvptxgen.diff.compilers.code import code_changes, summary
from nvptxgen.diff.compilers.compiler import (
    Compiled,
    CompileOutcome,
    Compiler,
    Crashed,
    Refused,
    Unfinished,
)
from nvptxgen.diff.compilers.contexts import PLAIN, Context, other_contexts
from nvptxgen.diff.compilers.properties import property_changes
from nvptxgen.diff.compilers.trials import PairedCall
from nvptxgen.diff.difference import BOTH_SIDES, Change, ChangeOrDoubt, NotCompared
from nvptxgen.diff.pairs import constants_in_words
from nvptxgen.model.targets import Target
from nvptxgen.ptx.errors import PtxError
from nvptxgen.toolchain.process import TIMED_OUT
from nvptxgen.verdict import Excuse

Plan = Mapping[Target, Sequence[PairedCall]]
Runner = Callable[[str, Sequence[Callable[[], None]]], object]
"""Runs tasks in parallel, under a title."""

_BATCH = 600


@dataclass
class Comparison:
    compilers: tuple[Compiler, Compiler]
    runner: Runner
    _findings: dict[str, dict[PairedCall, dict[Target, list[ChangeOrDoubt]]]] = field(
        default_factory=dict
    )
    _compiled_on: dict[PairedCall, list[Target]] = field(default_factory=dict)
    """Where both compilers gave PTX."""
    _refusals: dict[str, list[Refused]] = field(default_factory=dict)
    """For each builtin, the refusals of the calls that both refused."""
    _code_changes: dict[object, list[Change]] = field(default_factory=dict)

    def run(self, legal: Plan, illegal: Plan) -> None:
        """Tries both plans. The `illegal` calls go through the front end alone."""
        tasks = [
            *self._tasks(legal, self._compare_code),
            *self._tasks(illegal, self._compare_errors),
        ]
        self.runner("Comparing", tasks)
        self.runner("Comparing in other contexts", self._tasks(self._rest(), self._compare_code))

    @property
    def calls(self) -> int:
        """How many each compiler was given."""
        return sum(len(targets) for tried in self._findings.values() for targets in tried.values())

    def _rest(self) -> Plan:
        """The other contexts of the calls that agree so far. The rest would only differ again."""
        plan: dict[Target, list[PairedCall]] = {}
        for tried in self._findings.values():
            for trial, by_target in tried.items():
                if trial in self._compiled_on and not any(by_target.values()):
                    contexts = other_contexts(trial.calls[1])
                    trials = plan.setdefault(max(self._compiled_on[trial]), [])
                    trials += (replace(trial, context=context) for context in contexts)
        return plan

    def _tasks(
        self, plan: Plan, compare: Callable[[Target, Sequence[PairedCall]], None]
    ) -> list[Callable[[], None]]:
        """The tasks, largest first. Each finding's place is made here, to fix their order."""
        groups: dict[tuple[Target, Context], list[PairedCall]] = {}
        for target in sorted(plan):
            for trial in plan[target]:
                self._findings.setdefault(trial.name, {}).setdefault(trial, {})[target] = []
                groups.setdefault((target, trial.context), []).append(trial)
        return [
            partial(compare, target, trials[start : start + _BATCH])
            for (target, _), trials in sorted(groups.items(), key=lambda item: -len(item[1]))
            for start in range(0, len(trials), _BATCH)
        ]

    def findings(self, name: str) -> Iterator[ChangeOrDoubt]:
        """Each finding once, with the calls and targets that it is true of, if not all."""
        tried = self._findings[name]
        places: dict[tuple[ChangeOrDoubt, Context], dict[PairedCall, list[Target]]] = {}
        for trial, by_target in tried.items():
            for target, findings in by_target.items():
                for finding in findings:
                    found = places.setdefault((finding, trial.context), {})
                    found.setdefault(trial, []).append(target)
        for (finding, context), found in places.items():
            if isinstance(finding, Change):
                yield finding._replace(where=_where(found, tried, context))
            else:
                yield finding
        if not places and self._compiled_on.keys().isdisjoint(tried):
            yield from self._never_compiled(next(iter(tried)))

    def _never_compiled(self, first: PairedCall) -> Iterator[NotCompared]:
        """A doubt if both refuse a builtin and the calls may be at fault. Else it is no change."""
        is_guess = not first.described and arguments_are_guessed(first.calls[1].builtin)
        refusals = self._refusals.get(first.name, [])
        if doubts := sorted(each.message for each in refusals if is_guess or each.blames_the_call):
            cause = f"no call of it compiles ({doubts[0]}); an overlay can describe it"
            yield NotCompared(first.name, BOTH_SIDES, cause, Excuse.NOT_SPECIFIED)

    def _compare_code(self, target: Target, trials: Sequence[PairedCall]) -> None:
        aborting = {trial.calls[0].function for trial in trials if trial.aborts_on(target)}
        before, after = (
            compiler.compile([t.calls[side] for t in trials], target, trials[0].context, aborting)
            for side, compiler in enumerate(self.compilers)
        )
        for trial, old, new in zip(trials, before, after, strict=True):
            self._findings[trial.name][trial][target] += self._judged(trial, target, old, new)

    def _judged(
        self, trial: PairedCall, target: Target, old: CompileOutcome, new: CompileOutcome
    ) -> Iterable[ChangeOrDoubt]:
        outcomes = list(zip(self.compilers, (old, new), strict=True))
        if isinstance(old, Unfinished) or isinstance(new, Unfinished):
            return _not_compared(trial, outcomes, Unfinished)
        if isinstance(old, Compiled) and isinstance(new, Compiled):
            self._compiled_on.setdefault(trial, []).append(target)
            return self._between_compiled(trial, old, new)
        if isinstance(old, Compiled) and isinstance(new, Refused | Crashed):
            cause = "It no longer compiles"
            return [Change("compiles", cause, summary(old.code), new.message, breaking=True)]
        if isinstance(new, Compiled) and isinstance(old, Refused | Crashed):
            return [Change("compiles", "It now compiles", old.message, summary(new.code))]
        if isinstance(old, Refused) and isinstance(new, Refused):
            self._refusals.setdefault(trial.name, []).append(new)
        # A context may be one that the instruction does not allow.
        if trial.aborts_on(target) or trial.context is not PLAIN:
            return []
        return _not_compared(trial, outcomes, Crashed)

    def _between_compiled(
        self, trial: PairedCall, old: Compiled, new: Compiled
    ) -> Iterator[ChangeOrDoubt]:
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

    def _compare_errors(self, target: Target, trials: Sequence[PairedCall]) -> None:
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
    trial: PairedCall,
    outcomes: Iterable[tuple[Compiler, CompileOutcome]],
    kind: type[Crashed | Unfinished],
) -> list[ChangeOrDoubt]:
    # Where both compilers crash there is no code to compare. A run that timed out has no excuse.
    excuse = Excuse.OUT_OF_SCOPE if kind is Crashed else None
    return [
        NotCompared(trial.name, compiler.label, outcome.message, excuse)
        for compiler, outcome in outcomes
        if isinstance(outcome, kind)
    ]


def _where(
    found: Mapping[PairedCall, Sequence[Target]],
    tried: Mapping[PairedCall, Iterable[Target]],
    context: Context,
) -> str:
    words = []
    calls = {trial.calls for trial in found}
    if any(trial.calls not in calls for trial in tried if trial.calls[0].variant):
        words.append(" or ".join(map(_in_words, found)))
    if context is not PLAIN:
        words.append(context.words)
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


def _in_words(trial: PairedCall) -> str:
    call = trial.calls[1]
    optional = call.variant.optional if call.variant else ()
    return constants_in_words(call.entry, call.constants, optional)
