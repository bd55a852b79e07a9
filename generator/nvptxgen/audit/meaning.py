"""Puts what the sweep found to work through the experiments on its meaning."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from nvptxgen.audit import scripts
from nvptxgen.audit.kinds import Finding, Kind
from nvptxgen.audit.probe import Fate
from nvptxgen.audit.sweep import Sweep
from nvptxgen.emit.calls import Call
from nvptxgen.meaning.experiments import Experiment, Trial, symptom
from nvptxgen.meaning.instruction import Fault
from nvptxgen.meaning.optimiser import MODES, Laboratory
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.gate import Gate
from nvptxgen.model.gate_words import describe
from nvptxgen.model.probe import Mode
from nvptxgen.model.requirements import Constants, Requirement, illegal_constants
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Target
from nvptxgen.pipeline.compilers import Pipeline
from nvptxgen.toolchain.tools import Tools

_BATCH = 250
CAUSES = {
    Stage.FRONT_END: (Kind.UNCHECKED_CONSTANT, "clang takes a constant that the ISA does not"),
    Stage.OPTIMISED: (Kind.OPTIMISED, "at -O2 it is not its instruction"),
    Stage.FUSION: (Kind.OPTIMISED, "an explicitly rounded operation is fused with another"),
    Stage.FOLDING: (Kind.FOLDED, "with constant arguments the result is not the instruction's"),
    Stage.CONVERGENCE: (Kind.NOT_CONVERGENT, "it is moved under a branch on which lanes differ"),
    Stage.VOLATILE: (Kind.EFFECT_LOST, "two calls are merged, though their results may differ"),
    Stage.SIDE_EFFECT: (Kind.EFFECT_LOST, "it is removed when its result is unused"),
    Stage.BARRIER: (Kind.EFFECT_LOST, "memory is not read again after it"),
    Stage.WRAPPER: (Kind.WRAPPER, "it does not give its instruction on its arguments"),
    Stage.WRONG_TYPE: (Kind.MLIR_UNVERIFIED, "the operation verifies with a wrong type"),
    Stage.OLD_CHIP: (Kind.MLIR_UNVERIFIED, "the operation verifies on a chip that lacks it"),
    Stage.CSE: (Kind.MLIR_EFFECT_LOST, "--cse removes an operation that has an effect"),
}
Runs = list[Callable[[], list[Trial]]]


def _working(sweep: Sweep, call: Call) -> Gate:
    regions, nowhere = sweep.regions(call), sweep.grid.nowhere
    works = regions.get(Fate.WORKS, nowhere) | regions.get(Fate.COMPILES, nowhere)
    return works & call.variant.native if call.variant else nowhere


def laboratory_runs(laboratory: Laboratory, sweep: Sweep) -> tuple[Runs, dict[str, Gate]]:
    """Each call on the oldest and the newest target on which it works; and where builtins do."""
    homes: dict[Target, list[Call]] = {}
    working: dict[str, Gate] = {}
    for name, calls in sweep.calls.items():
        for call in calls[: 1 if calls[0].builtin.fragments else None]:
            if gate := _working(sweep, call):
                working[name] = working.get(name, gate) | gate
                for target in filter(None, {gate.lowest(), gate.highest()}):
                    homes.setdefault(target, []).append(call)
    return [
        partial(laboratory.trials, target, calls[start : start + _BATCH])
        for target, calls in sorted(homes.items(), key=lambda home: -len(home[1]))
        for start in range(0, len(calls), _BATCH)
    ], working


def constant_runs(tools: Tools, builtins: Iterable[Builtin], working: dict[str, Gate]) -> Runs:
    """A constant just outside the legal ones, which clang should refuse."""

    def takes_it(builtin: Builtin, constants: Constants, failed: Requirement) -> list[Trial]:
        call, target = Call(builtin, constants), working[builtin.name].highest()
        pipeline, probe = Pipeline(tools, target), call.probe()
        experiment = Experiment(
            builtin, builtin.variants[0], str(call), Stage.FRONT_END, probe, Mode(), lambda _: None
        )
        seen = pipeline.from_cuda([probe])[probe.function]
        if seen.failed in (None, Stage.FRONT_END):
            return [Trial(experiment, target, [])]
        assert seen.failed
        name = builtin.constants[failed.position].name
        fault = Fault(
            f"a diagnostic unless {name} is {failed.words}",
            "a later failure",
            symptom(seen.message),
        )
        return [Trial(experiment, target, pipeline.commands(probe, seen.failed), fault)]

    return [
        partial(takes_it, builtin, *illegal)
        for builtin in builtins
        if builtin.name in working and builtin.variants[0].meaning.effects is not None
        if not any(immediate.selects for immediate in builtin.immediates)
        for illegal in islice(illegal_constants(replace(builtin, is_checked=True)), 1)
    ]


def _cause(trial: Trial) -> tuple[Kind, str]:
    check = trial.experiment.check
    kind, cause = CAUSES.get(check) or (Kind.WRONG_IN_MODE, f"it is not its instruction: {check}")
    if trial.stopped and trial.fault and (check in MODES or kind is not Kind.MLIR_UNVERIFIED):
        return Kind.FAILS_IN_MODE, f"{check}: {trial.fault.shows}"
    return kind, cause


def trial_findings(
    trials: Sequence[Trial], working: dict[str, Gate], targets: Gate
) -> Iterator[Finding]:
    """A fault on each target that was tried is taken to be on all between them."""
    tried: dict[tuple[str, Stage], set[Target]] = {}
    groups: dict[tuple[str, Kind, str], list[Trial]] = {}
    for trial in sorted(trials, key=lambda trial: (trial.target, trial.experiment.title)):
        name = trial.experiment.builtin.name
        tried.setdefault((name, trial.experiment.check), set()).add(trial.target)
        if trial.fault:
            groups.setdefault((name, *_cause(trial)), []).append(trial)
    for (name, kind, cause), group in groups.items():
        experiment, _, commands, fault, _, _ = group[0]
        assert fault
        failing = {trial.target for trial in group}
        where = targets.grid.of(failing)
        if experiment.check is Stage.OLD_CHIP:
            where = targets & targets.grid.box(sm for sm in targets.sms if sm <= max(failing).sm)
        elif failing == tried[name, experiment.check]:
            where = working.get(name) or experiment.variant.isa_gate & targets or where
        titles = tuple(dict.fromkeys(trial.experiment.title for trial in group))
        is_partial = (
            len(experiment.builtin.variants) > len(titles) and not experiment.builtin.fragments
        )
        yield Finding(
            builtin=name,
            family=experiment.builtin.family,
            kind=kind,
            cause=cause,
            where=where,
            targets=describe(where, targets),
            reproducer=scripts.script(experiment.probe, commands),
            shows=fault.shows,
            expected=fault.words,
            calls=titles if is_partial or experiment.check is Stage.WRAPPER else (),
        )
