"""Runs the experiments of `judge/` on the calls that the sweep found to work."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import islice
from operator import attrgetter, or_

from nvptxgen.audit.kinds import KINDS, Finding, Kind
from nvptxgen.audit.probe import CompileResult
from nvptxgen.audit.sweep import Sweep
from nvptxgen.judge.checks import classified
from nvptxgen.judge.experiments import Trial, TrialBatch, in_batches
from nvptxgen.judge.results import Fault, Result
from nvptxgen.judge.spec_experiments import Checker
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.entry import Entry
from nvptxgen.model.gate import Gate
from nvptxgen.model.gate_words import describe
from nvptxgen.model.requirements import Constants, Requirement, illegal_constants, requirements
from nvptxgen.model.stages import Cause, Stage
from nvptxgen.model.targets import Target
from nvptxgen.probe.calls import Call
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.toolchain.tools import Tools

_RIGHT = (CompileResult.WORKS, CompileResult.COMPILES)
_SLOW = (Kind.ATOMIC_LOOP, Kind.ATOMIC_TOO_STRONG)


def _where(sweep: Sweep, call: Call, wanted: Sequence[CompileResult | Kind]) -> Gate:
    regions = (gate for region, gate in sweep.regions(call).items() if region in wanted)
    return reduce(or_, regions, sweep.grid.nowhere)


def call_runs(checker: Checker, sweep: Sweep) -> tuple[list[TrialBatch], dict[str, Gate]]:
    """The experiments on each call, and the targets on which each builtin works.

    A call is tried on the oldest and the newest of its working targets.
    """
    by_target: dict[Target, list[Call]] = {}
    working: dict[str, Gate] = {}
    emulated: set[tuple[Call, Target]] = set()
    for name, calls in sweep.calls.items():
        if calls[0].entry.fragments:  # One variant of a matrix builtin stands for all.
            calls = [calls[0]]
        for call in calls:
            if not call.variant:
                continue
            right = _where(sweep, call, _RIGHT) & call.variant.native
            if gate := right or _where(sweep, call, _SLOW):
                working[name] = working.get(name, gate) | gate
                for target in filter(None, {gate.lowest(), gate.highest()}):
                    by_target.setdefault(target, []).append(call)
                    if not right:
                        emulated.add((call, target))
    return in_batches(partial(checker.of_calls, emulated), by_target), working


def constant_runs(
    tools: Tools, builtins: Iterable[Builtin], working: dict[str, Gate]
) -> list[TrialBatch]:
    """Trials that pass each builtin a constant just outside the legal ones.

    A trial fails if clang accepts the constant and the back end or ptxas then refuses it.
    """

    def takes_it(builtin: Builtin, constants: Constants, failed: Requirement) -> list[Trial]:
        call, target = Call(builtin, constants), working[builtin.name].highest()
        pipeline, probe = Pipeline(tools, target), call.probe()
        trial = Trial(call, str(call), target, probe, Result(Stage.FRONT_END))
        seen = pipeline.from_cuda([probe])[probe.function]
        if not seen.failed or seen.failed is Stage.FRONT_END:
            return [trial]
        name = builtin.constants[failed.position].name
        fault = Fault.accepted(f"a diagnostic unless {name} is {failed.words}", seen)
        return [trial.failed(fault, pipeline.reproducer(probe, seen.failed))]

    return [
        partial(takes_it, builtin, *illegal)
        for builtin in builtins
        if builtin.name in working and builtin.variants[0].meaning.effects is not None
        if not any(immediate.selects for immediate in builtin.immediates)
        for illegal in islice(illegal_constants(builtin, list(requirements(builtin))), 1)
    ]


def trial_findings(
    trials: Sequence[Trial],
    working: Mapping[str, Gate],
    targets: Gate,
    name_of: Callable[[Entry], str] = attrgetter("name"),
) -> Iterator[Finding]:
    """The findings among some trials.

    A fault that appears on every target tried is assumed to hold on the untried targets too.
    """
    tried: dict[tuple[str, Stage], set[Target]] = {}
    groups: dict[tuple[str, str, str], list[Trial]] = {}
    for trial in sorted(trials, key=lambda trial: (trial.target, trial.title)):
        subject, check, fault = trial.subject, trial.result.stage, trial.result.fault
        name = name_of(subject) if isinstance(subject, Entry) else subject.name
        tried.setdefault((name, check), set()).add(trial.target)
        if fault:
            kind, cause = classified(check, fault.cause, fault.shows)
            groups.setdefault((name, kind, cause), []).append(trial)
    moved = {
        t.subject.name for t in trials if t.result.fault and t.result.check is Stage.CONVERGENCE
    }
    for (name, kind, cause), group in groups.items():
        first = group[0]
        subject, check, fault = first.subject, first.result.stage, first.result.fault
        assert fault and first.reproducer
        if fault.cause is Cause.NOT_CONVERGENT and subject.name in moved:
            # The finding that the call was moved already shows this harm, and has the same fix.
            continue
        failing = {trial.target for trial in group}
        where = targets.grid.of(failing)
        if check is Stage.OLD_CHIP:
            where = targets & targets.grid.box(sm for sm in targets.sms if sm <= max(failing).sm)
        elif failing == tried[name, check]:
            legal = first.variant.isa_gate if isinstance(subject, Entry) else subject.gate
            where = working.get(name) or legal & targets or where
        titles = tuple(dict.fromkeys(trial.title for trial in group))
        names_its_calls = check in (Stage.WRAPPER, Stage.MEMORY_ORDER)
        if isinstance(subject, Entry) and name == subject.name and not subject.fragments:
            names_its_calls |= len(subject.variants) > len(titles)
        yield Finding(
            builtin=name,
            family=subject.family,
            kind=KINDS[kind],
            cause=cause,
            where=where,
            targets=describe(where, targets),
            reproducer=first.reproducer.script,
            shows=fault.shows,
            expected=fault.words,
            calls=titles if names_its_calls else (),
            counterexample=fault.counterexample,
        )
