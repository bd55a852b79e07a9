"""Gives two compilers the same calls, and says for each builtin how the outcomes differ."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import Any

from nvptxgen.audit.subjects import arguments_are_guessed
from nvptxgen.diff.compilers.code import code_changes, summary
from nvptxgen.diff.compilers.compiler import Compiler
from nvptxgen.diff.compilers.contexts import changes_in_context, contexts_of
from nvptxgen.diff.compilers.properties import properties_of, property_changes
from nvptxgen.diff.compilers.reference import reference_from
from nvptxgen.diff.compilers.trials import PairedCall
from nvptxgen.diff.difference import BOTH_SIDES, Change, ChangeOrDoubt, NotCompared
from nvptxgen.diff.pairs import constants_in_words
from nvptxgen.judge.checks import OPTIMISED, Check
from nvptxgen.judge.experiments import Experiment, cuda_experiment, observed
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.results import NotJudged
from nvptxgen.model.probe import NOT_LOWERED
from nvptxgen.model.targets import Target
from nvptxgen.probe.code import Code
from nvptxgen.probe.compilers import BareClang
from nvptxgen.probe.steps import Observation
from nvptxgen.ptx.errors import PtxError
from nvptxgen.toolchain.process import TIMED_OUT
from nvptxgen.verdict import Excuse

Plan = Mapping[Target, Sequence[PairedCall]]
Runner = Callable[[str, Sequence[Callable[[], None]]], object]
"""Runs tasks in parallel, under a title."""

Findings = dict[Target, list[ChangeOrDoubt]]

_BATCH = 600
# Keep the node's name only for an intrinsic. For any other node, the message contains an address.
_NO_PATTERN = re.compile(r"Cannot select(?:: intrinsic \S+)?")


@dataclass
class Comparison:
    compilers: tuple[Compiler, Compiler]
    runner: Runner
    _findings: dict[str, dict[PairedCall, Findings]] = field(default_factory=dict)
    _in_contexts: dict[PairedCall, dict[PairedCall, Findings]] = field(default_factory=dict)
    _plain_code: dict[PairedCall, dict[Target, tuple[Code, Code]]] = field(default_factory=dict)
    """Both compilers' code for each plain call, on the targets where both compiled it."""
    _refusals: dict[str, list[str]] = field(default_factory=dict)
    """For each builtin, the messages of the calls that both compilers refused."""
    _code_changes: dict[object, list[Change]] = field(default_factory=dict)

    def run(self, legal: Plan, illegal: Plan) -> None:
        """Try the calls of both plans.

        The `illegal` calls go through the front end only.
        """
        for plan in (legal, illegal):
            # Create the result lists first, so that their order does not depend on the threads.
            for target in sorted(plan):
                for trial in plan[target]:
                    self._findings.setdefault(trial.name, {}).setdefault(trial, {})[target] = []
        tasks = [
            *_tasks(legal, self._compare_plain_calls),
            *_tasks(illegal, self._compare_errors),
        ]
        self.runner("Comparing", tasks)
        self.runner("Comparing in other contexts", _tasks(self._agreeing(), self._compare_contexts))
        for name, tried in self._findings.items():
            for trial in list(tried):
                self._findings[name] |= self._in_contexts.get(trial, {})

    @property
    def calls(self) -> int:
        """How many calls each compiler was given."""
        return sum(len(targets) for tried in self._findings.values() for targets in tried.values())

    def _agreeing(self) -> Plan:
        """The calls on which the compilers agree so far, each on its newest target.

        A call that already differs would only show the same difference in every context.
        """
        plan: dict[Target, list[PairedCall]] = {}
        for tried in self._findings.values():
            for trial, by_target in tried.items():
                if trial in self._plain_code and not any(by_target.values()):
                    plan.setdefault(max(self._plain_code[trial]), []).append(trial)
        return plan

    def findings(self, name: str) -> Iterator[ChangeOrDoubt]:
        """Each finding for a builtin, once.

        If a change affects only some calls or targets, its `where` names them.
        """
        tried = self._findings[name]
        places: dict[tuple[ChangeOrDoubt, Check[Any] | None], dict[PairedCall, list[Target]]] = {}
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
        if not places and self._plain_code.keys().isdisjoint(tried):
            yield from self._never_compiled(next(iter(tried)))

    def _never_compiled(self, first: PairedCall) -> Iterator[NotCompared]:
        """Report a builtin that both compilers refuse as not compared, if our calls may be wrong.

        Otherwise the two compilers agree, and nothing is reported.
        """
        is_guess = not first.described and arguments_are_guessed(first.calls[1].builtin)
        refusals = self._refusals.get(first.name, [])
        if doubts := sorted(each for each in refusals if is_guess or _blames_the_call(each)):
            cause = f"no call of it compiles ({doubts[0]}); an overlay can describe it"
            yield NotCompared(first.name, BOTH_SIDES, cause, Excuse.NOT_SPECIFIED)

    def _compare_plain_calls(self, target: Target, trials: Sequence[PairedCall]) -> None:
        for trial, found in zip(trials, self._compare_calls(target, trials), strict=True):
            self._findings[trial.name][trial][target] += found

    def _compare_calls(
        self, target: Target, trials: Sequence[PairedCall]
    ) -> Iterator[list[ChangeOrDoubt]]:
        """Compares probes that only make the call, and that are all compiled in one mode."""
        mode = trials[0].context.mode if trials[0].context else OPTIMISED
        aborting = {trial.calls[0].function for trial in trials if trial.aborts_on(target)}
        before, after = (
            compiler.compile([trial.calls[side] for trial in trials], target, mode, aborting)
            for side, compiler in enumerate(self.compilers)
        )
        for trial, old, new in zip(trials, before, after, strict=True):
            if old.failed or new.failed:
                yield self._after_a_failure(trial, target, old, new)
            else:
                yield list(self._between_compiled(trial, target, old, new))

    def _compare_contexts(self, target: Target, trials: Sequence[PairedCall]) -> None:
        judge = Judge({})
        in_modes: dict[Check[Any], list[PairedCall]] = {}
        pairs: dict[PairedCall, list[Experiment]] = {}
        found: dict[PairedCall, list[ChangeOrDoubt]] = {}
        for trial in trials:
            self._in_contexts[trial] = {}
            try:
                reference = reference_from(trial.calls[1], *self._plain_code[trial][target])
                checks = contexts_of(judge, trial, reference)
            except (NotJudged, PtxError) as error:
                cause = f"no context can be chosen for it, since its PTX cannot be run: {error}"
                self._findings[trial.name][trial][target].append(
                    NotCompared(trial.name, BOTH_SIDES, cause)
                )
                continue
            for check in checks:
                placed = replace(trial, context=check)
                found[placed] = []
                self._in_contexts[trial][placed] = {target: found[placed]}
                if not check.context:
                    in_modes.setdefault(check, []).append(placed)
                    continue
                sides = zip(trial.calls, (reference.for_its_own_compiler, reference), strict=True)
                pairs[placed] = [cuda_experiment(judge, call, check, own) for call, own in sides]
        for batch in in_modes.values():
            for placed, changes in zip(batch, self._compare_calls(target, batch), strict=True):
                found[placed] += changes
        before, after = (
            observed(BareClang(compiler.tools, target), [pair[side] for pair in pairs.values()])
            for side, compiler in enumerate(self.compilers)
        )
        for placed, (first, second) in pairs.items():
            old, new = before[first], after[second]
            if old.failed or new.failed:
                found[placed] += self._after_a_failure(placed, target, old, new)
            else:
                found[placed] += changes_in_context(judge, placed.name, (first, old), (second, new))

    def _after_a_failure(
        self, trial: PairedCall, target: Target, old: Observation, new: Observation
    ) -> list[ChangeOrDoubt]:
        sides = list(zip(self.compilers, (old, new), strict=True))
        if unfinished := [(compiler, seen) for compiler, seen in sides if _is_unfinished(seen)]:
            return [NotCompared(trial.name, each.label, seen.message) for each, seen in unfinished]
        if not old.failed:
            cause, code = "It no longer compiles", summary(Code.seen(old))
            return [Change("compiles", cause, code, _message(new), breaking=True)]
        if not new.failed:
            return [Change("compiles", "It now compiles", _message(old), summary(Code.seen(new)))]
        if not (_has_crashed(old) or _has_crashed(new)):
            self._refusals.setdefault(trial.name, []).append(_message(new))
        # A failure on both sides is expected if the back end is known to abort, or in a context,
        # which the instruction may not allow.
        if trial.aborts_on(target) or trial.context:
            return []
        return [
            NotCompared(trial.name, compiler.label, seen.message, Excuse.OUT_OF_SCOPE)
            for compiler, seen in sides
            if _has_crashed(seen)
        ]

    def _between_compiled(
        self, trial: PairedCall, target: Target, old: Observation, new: Observation
    ) -> Iterator[ChangeOrDoubt]:
        is_one_release = len({each.tools.clang.release for each in self.compilers}) == 1
        properties = properties_of(old), properties_of(new)
        yield from property_changes(*properties, is_one_release=is_one_release)
        # Most calls have the same code on every target.
        key = (trial, Code.seen(old), Code.seen(new))
        if not trial.context:
            known = self._plain_code.setdefault(trial, {})
            known[target] = next(
                (code for code in list(known.values()) if code == key[1:]), key[1:]
            )
        try:
            if key not in self._code_changes:
                self._code_changes[key] = list(code_changes(trial.calls, *key[1:]))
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


def _tasks(
    plan: Plan, compare: Callable[[Target, Sequence[PairedCall]], None]
) -> list[Callable[[], None]]:
    """The tasks of a plan, largest first."""
    return [
        partial(compare, target, trials[start : start + _BATCH])
        for target, trials in sorted(plan.items(), key=lambda item: -len(item[1]))
        for start in range(0, len(trials), _BATCH)
    ]


def _is_unfinished(seen: Observation) -> bool:
    """Whether a compiler timed out or is broken, which says nothing about the call."""
    return seen.tool_is_broken or seen.message == TIMED_OUT


def _has_crashed(seen: Observation) -> bool:
    """Whether a compiler crashed.

    An abort with "Cannot select" does not count, since that is how a back end refuses a call that
    it has no instruction for.
    """
    return seen.crashed and not _NO_PATTERN.search(seen.message)


def _message(seen: Observation) -> str:
    unselected = _NO_PATTERN.search(seen.message)
    return unselected[0] if unselected else seen.message


def _blames_the_call(message: str) -> bool:
    """Whether another call of the same builtin might compile."""
    return not (message.startswith(NOT_LOWERED) or _NO_PATTERN.match(message))


def _where(
    found: Mapping[PairedCall, Sequence[Target]],
    tried: Mapping[PairedCall, Iterable[Target]],
    context: Check[Any] | None,
) -> str:
    words = []
    calls = {trial.calls for trial in found}
    if any(trial.calls not in calls for trial in tried if trial.calls[0].variant):
        words.append(" or ".join(map(_in_words, found)))
    if context:
        words.append(context.context_in_words)
    hit = {target for targets in found.values() for target in targets}
    missed = {target for trial in found for target in tried[trial] if target not in found[trial]}
    if missed:
        words.append(f"on {', '.join(_spans(hit, missed))}")
    return ", ".join(words)


def _spans(hit: Set[Target], missed: Set[Target]) -> Iterator[str]:
    """The ranges of consecutive targets in `hit`, among all the targets that were tried.

    A PTX version is named only where it makes a difference.
    """
    mixed = {target.sm for target in missed}
    for is_hit, run in groupby(sorted(hit | missed), hit.__contains__):
        if is_hit:
            names = [str(target if target.sm in mixed else target.sm) for target in run]
            yield " to ".join(dict.fromkeys([names[0], names[-1]]))


def _in_words(trial: PairedCall) -> str:
    call = trial.calls[1]
    optional = call.variant.optional if call.variant else ()
    return constants_in_words(call.entry, call.constants, optional)
