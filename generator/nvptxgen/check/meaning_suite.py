"""`check --suite meaning`: optimised code, folded values, effects, modes and wrappers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from nvptxgen.check.outcome import Outcome, Status, Task
from nvptxgen.emit.tests.cuda import accepted_targets
from nvptxgen.judge import dialect, wrappers
from nvptxgen.judge.experiments import Trial, TrialBatch, in_batches, known_defects
from nvptxgen.judge.spec_experiments import Checker, calls_to_try
from nvptxgen.model.atomics import AtomicCase
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import Location
from nvptxgen.model.release import Model, Release
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Target
from nvptxgen.probe.calls import Call
from nvptxgen.toolchain.tools import Tools

_NOWHERE_RIGHT = "this release is known to miscompile or refuse even a plain call, on every target"


def meaning_suite(tools: Tools, model: Model, chosen: Sequence[Entry], *, mlir: bool) -> list[Task]:
    """Tries each call on the newest target on which an unoptimised call is right."""
    release = model.release
    checker = Checker(tools, model, release.targets)
    by_target: dict[Target, list[Call]] = {}
    unjudged: list[Outcome] = []
    for entry in (each for each in chosen if isinstance(each, Builtin)):
        subject = Outcome.of(entry.name, entry.source, Stage.OPTIMISED)
        tried = {call: _target_to_try(call, release) for call in calls_to_try(entry)}
        for call, target in tried.items():
            if target:
                by_target.setdefault(target, []).append(call)
        if any(tried.values()):
            unjudged += map(subject.with_result, checker.left_out(entry))
        else:
            unjudged.append(subject.left_out(_NOWHERE_RIGHT))
    emulated = {
        (call, target)
        for target, calls in by_target.items()
        for call in calls
        if call.variant and call.variant.is_emulated_on(target)
    }
    runs = in_batches(partial(checker.of_calls, emulated), by_target)
    names = {each.name for each in chosen}
    overloads = wrappers.by_target((w for w in model.wrappers if w.name in names), release.targets)
    runs += [partial(wrappers.wrapper_trials, checker, model, *item) for item in overloads.items()]
    if mlir:
        runs += dialect.runs(checker, release, chosen)
    return [*(partial(trial_outcomes, run) for run in runs), unjudged.copy]


def _target_to_try(call: Call, release: Release) -> Target | None:
    variant = call.variant
    assert variant
    gate = variant.runnable & accepted_targets(call, release)
    if gate & variant.sound:
        gate &= variant.sound
    return gate.highest() if gate else None


def trial_outcomes(run: TrialBatch) -> list[Outcome]:
    """One outcome for each call and check, taken from the worst of their trials.

    All the cases of an atomic operation count as one call, since a known defect names only the
    operation.
    """
    worst: dict[tuple[str, str], Outcome] = {}
    for trial in sorted(run(), key=lambda trial: (not trial.result.fault, not trial.result.is_gap)):
        subject = trial.subject
        key = (
            subject.name if isinstance(trial.callee, AtomicCase) else trial.title,
            trial.result.check,
        )
        if key not in worst or (trial.result.fault and worst[key].status is Status.KNOWN):
            outcome = outcome_of(trial, subject.name, subject.source)
            worst[key] = outcome.allowing_for(known_defects(trial.callee))
    return list(worst.values())


def outcome_of(trial: Trial, name: str, source: Location) -> Outcome:
    outcome = Outcome(name, source, trial.result, trial.target, trial.title)
    if trial.result.fault and trial.reproducer:
        return replace(outcome, command=trial.reproducer.one_liner)
    return outcome
