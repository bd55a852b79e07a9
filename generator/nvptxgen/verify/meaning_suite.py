"""`check --suite meaning`: optimised code, folded values, effects, modes and wrappers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from nvptxgen.emit.calls import Call
from nvptxgen.emit.cuda_tests import accepted_targets
from nvptxgen.meaning import dialect, wrappers
from nvptxgen.meaning.experiments import Trial
from nvptxgen.meaning.optimiser import Laboratory, calls_to_try, unjudged_respects
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.release import Model
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Target
from nvptxgen.pipeline.compilers import one_liner
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verify.outcome import Outcome, Task

_BATCH = 250


def meaning_suite(
    tools: Tools, model: Model, chosen: Sequence[Builtin], *, mlir: bool
) -> list[Task]:
    """Each call on the newest target on which a plain one is right."""
    release = model.release
    laboratory = Laboratory(tools, model.encodings, max(release.targets))
    homes: dict[Target, list[Call]] = {}
    unjudged: list[Outcome] = []
    for builtin in (each for each in chosen if each.is_exposed):
        subject, is_tried = Outcome(builtin.name, builtin.source, Stage.OPTIMISED), False
        for call in calls_to_try(builtin):
            assert call.variant
            if call.variant.opcode and (
                sound := call.variant.sound & accepted_targets(call, release)
            ):
                homes.setdefault(sound.highest(), []).append(call)
                is_tried = True
        if not is_tried:
            unjudged.append(subject.left_out("no plain call of it is its instruction"))
        for check, cause, is_missing in (
            unjudged_respects(builtin, model.encodings) if is_tried else ()
        ):
            outcome = subject.renamed(check)
            unjudged.append(outcome.skipped(cause) if is_missing else outcome.left_out(cause))
    runs = [
        partial(laboratory.trials, target, calls[start : start + _BATCH])
        for target, calls in sorted(homes.items(), key=lambda home: -len(home[1]))
        for start in range(0, len(calls), _BATCH)
    ]
    names = {each.name for each in chosen}
    overloads = wrappers.by_target((w for w in model.wrappers if w.name in names), release.targets)
    runs += [partial(wrappers.wrapper_trials, tools, *item) for item in overloads.items()]
    if mlir:
        runs += dialect.runs(tools, release, chosen)
    return [*(partial(_outcomes, run) for run in runs), unjudged.copy]


def _outcomes(run: Callable[[], Iterable[Trial]]) -> list[Outcome]:
    return list(_judged(run()))


def _judged(trials: Iterable[Trial]) -> Iterator[Outcome]:
    """A subject has one outcome in each respect: its first fault, if it has any."""
    firsts: dict[tuple[str, str], Trial] = {}
    for trial in sorted(trials, key=lambda trial: not trial.fault):
        firsts.setdefault((trial.experiment.title, trial.experiment.check), trial)
    for experiment, target, commands, fault, _, unjudged in firsts.values():
        builtin = experiment.builtin
        outcome = Outcome(builtin.name, builtin.source, experiment.check, target, experiment.title)
        if fault:
            command = one_liner(experiment.probe, commands)
            outcome = replace(outcome.failed(fault.expected, fault.actual), command=command)
        yield (
            outcome.skipped(unjudged)
            if unjudged
            else outcome.allowing_for(experiment.variant.defects)
        )
