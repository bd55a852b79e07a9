"""One audit, from the compiler's own list of targets to its findings."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar, NamedTuple

from nvptxgen.audit.baseline import Accepted, Baseline, accepted, gate_of
from nvptxgen.audit.compiler import KnownVersions, refuse_blind_compiler
from nvptxgen.audit.findings import Diagnosis, target_findings
from nvptxgen.audit.intrinsics import IntrinsicAudit, name_of
from nvptxgen.audit.kinds import ALL_BUILTINS, Behaviour, Finding, Kind
from nvptxgen.audit.meaning import call_runs, constant_runs, trial_findings
from nvptxgen.audit.operations import operation_findings
from nvptxgen.audit.probe import Prober
from nvptxgen.audit.scope import Scope
from nvptxgen.audit.sweep import RunAll, Sweep
from nvptxgen.check.coverage import idle_patterns
from nvptxgen.check.mlir_suite import mlir_suite
from nvptxgen.check.outcome import Status
from nvptxgen.judge import dialect, wrappers
from nvptxgen.judge.checks import OPTIMISED
from nvptxgen.judge.experiments import Trial, TrialBatch
from nvptxgen.judge.results import Result
from nvptxgen.judge.spec_experiments import Checker
from nvptxgen.model.atomics import AtomicOperation
from nvptxgen.model.entry import Entry
from nvptxgen.model.gate import Gate
from nvptxgen.model.gate_words import describe
from nvptxgen.model.release import NVVM_PREFIX, Model, Release
from nvptxgen.model.targets import Version
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse, Unexamined, counted

_ONLY_IN_MLIR = "it is no builtin and has no intrinsic; --mlir audits its operation, if it has one"


class PartlyJudged(NamedTuple):
    """A check that could not be made on some builtins, although their other checks were."""

    check: str
    cause: str
    names: Sequence[str]
    is_gap: bool
    """False if the check does not apply to these builtins."""
    excuse: Excuse | None


def partly_judged(results: Iterable[tuple[str, str, Result]]) -> list[PartlyJudged]:
    """Groups unjudged results by check and cause, given (check, name, result) triples."""
    groups: dict[tuple[str, str, bool, Excuse | None], set[str]] = {}
    for check, name, result in results:
        key = (check, result.unjudged, result.is_gap, result.excuse)
        groups.setdefault(key, set()).add(name)
    found = (
        PartlyJudged(check, cause, sorted(names), is_gap, excuse)
        for (check, cause, is_gap, excuse), names in groups.items()
    )
    return sorted(found, key=lambda each: each[:3])


@dataclass(frozen=True)
class Audit:
    toolchain: str
    release: Release
    targets: Gate
    without_ptxas: Gate
    families: Mapping[str, str]
    """The family of each builtin that was judged."""
    findings: Sequence[Finding]
    unjudged: Mapping[str, Unexamined]
    """The builtins that were not judged at all, by name."""
    judged_in_part: Sequence[PartlyJudged]
    broken: Sequence[str]
    counts: Counter[str]
    scope: Scope
    behaviours: Mapping[str, Behaviour]
    left_out: Set[Version]
    """The SMs and PTX versions that the compiler knows and that no builtin's gate lists."""
    other_gaps: Sequence[Unexamined] = ()
    """Other things that went unexamined, such as a pattern or an option that led to no check."""
    subjects: ClassVar[str] = "builtins"

    @property
    def tried(self) -> str:
        counts = self.counts
        words = (
            f"{counts['builtins']} builtins on {counts['targets']} of {len(self.targets)} targets"
        )
        kinds = {"intrinsics": counts["intrinsics"], "atomic operations": counts["atomics"]}
        others = [f"{count} {what}" for what, count in kinds.items() if count]
        return ", and ".join([words, *others] if counts["builtins"] or not others else others)

    @property
    def examined(self) -> int:
        """How many subjects were judged. If the scope has builtins, only builtins are counted."""
        return self.counts["builtins"] if self.scope.builtins else len(self.families)

    def gaps(self) -> Iterator[Unexamined]:
        yield from self.other_gaps
        yield from (Unexamined("what a broken tool was given", how) for how in self.broken)
        by_cause: dict[tuple[str, Excuse | None], list[str]] = {}
        for name, cause, excuse in self.unjudged.values():
            by_cause.setdefault((cause, excuse), []).append(name)
        for (cause, excuse), names in by_cause.items():
            yield Unexamined(counted(names, self.subjects), cause, excuse)
        for each in (each for each in self.judged_in_part if each.is_gap):
            yield Unexamined(self._words_for(each), each.cause, each.excuse)
        if self.without_ptxas:
            where = describe(self.without_ptxas, self.targets)
            cause = "there is none here that knows it"
            yield Unexamined(f"what ptxas would say on {where}", cause, Excuse.TOOL_ABSENT)

    def _words_for(self, part: PartlyJudged) -> str:
        return f"{part.check} of {counted(part.names, 'entries')}"

    @cached_property
    def _wrongly_skipped(self) -> set[str]:
        """The builtins that missed a check which a run with complete, working tools would make."""
        return {
            name.partition("(")[0]
            for each in self.judged_in_part
            if each.is_gap and each.excuse in (None, Excuse.TOOL_ABSENT)
            for name in each.names
        }

    def was_judged(self, entry: Accepted) -> bool:
        """Whether this audit would have found a baseline's entry, if the fault were still there."""
        if self.broken or entry.kind not in self.scope.kinds:
            return False
        if entry.builtin == ALL_BUILTINS:
            return self.scope.whole_table
        if entry.builtin in self._wrongly_skipped or entry.builtin in self.unjudged:
            return False
        where = gate_of(entry, self.targets.grid)
        tried = self.targets
        if entry.kind in (Kind.PTXAS, Kind.TOO_TIGHT):
            tried -= self.without_ptxas
        is_intrinsic = entry.builtin.startswith(NVVM_PREFIX)
        removed = self.scope.whole_table and (not is_intrinsic or bool(self.scope.intrinsics))
        was_tried = bool(where & tried if where else tried)
        return (entry.builtin in self.families or removed) and was_tried


def updated_baseline(old: Baseline | None, result: Audit) -> Baseline:
    """A baseline that accepts an audit's findings, and keeps the entries that were not audited."""
    found = list(map(accepted, result.findings))
    if old is None:
        return Baseline(found, result.scope.kinds)
    kept = [entry for entry in old.entries if not result.was_judged(entry)]
    kinds = old.kinds | result.scope.kinds if result.scope.whole_table else old.kinds
    return Baseline([*kept, *found], kinds, old.remarks)


def _trials(run_all: RunAll, title: str, runs: Sequence[TrialBatch]) -> list[Trial]:
    return [trial for found in run_all(title, runs) for trial in found]


def audit(tools: Tools, known: KnownVersions, model: Model, scope: Scope, run_all: RunAll) -> Audit:
    release = model.release
    targets = known.targets(release.grid)
    refuse_blind_compiler(tools, targets)
    checker = Checker(tools, model, targets)
    mlir_runs = [] if scope.operations is None else dialect.runs(checker, release, scope.operations)
    prober = Prober(tools, checker.judge, checker.widths(OPTIMISED))
    sweep = Sweep(prober, scope.builtins, targets, release.style.parentheses, run_all)
    if scope.builtins:
        sweep.run(exhaustive=scope.exhaustive)
    findings: list[Finding] = []
    if scope.whole_table:
        findings += target_findings(tools, known, release.grid.nowhere)
    unjudged = {name: Unexamined(name, why) for name, why in scope.unreadable.items()}
    behaviours = {}
    for builtin in scope.builtins:
        diagnosis = Diagnosis(sweep, builtin.name)
        findings += diagnosis.findings()
        behaviours[builtin.name] = diagnosis.behaviour
        if diagnosis.unjudged:
            unjudged[builtin.name] = diagnosis.unjudged

    runs, working = call_runs(checker, sweep)
    runs += constant_runs(tools, scope.builtins, working)
    overloads = wrappers.by_target(scope.wrappers, targets)
    runs += [partial(wrappers.wrapper_trials, checker, model, *item) for item in overloads.items()]
    trials = _trials(
        run_all, "Checking meaning", [*checker.atomic_runs(scope.atomics), *runs, *mlir_runs]
    )
    findings += trial_findings(trials, working, targets)
    outcomes = []
    if scope.operations is not None:
        modules = model.mlir_modules if scope.whole_table else ()
        tasks = mlir_suite(tools, release, scope.operations, modules)
        outcomes = [each for found in run_all("Verifying operations", tasks) for each in found]
        families = {entry.name: entry.family for entry in scope.operations}
        findings += operation_findings(outcomes, families, targets)

    back_end = targets
    if scope.intrinsics and tools.found("llc"):
        sms = known.back_end_sms & set(release.grid.sms)
        back_end = release.grid.box(sms, known.ptxs) & release.grid.valid
    intrinsics = IntrinsicAudit(checker, back_end, run_all)
    intrinsics.run(scope.intrinsics)
    findings += intrinsics.findings()
    if intrinsics.broken:
        prober.broken["llc or ptxas fails"] = intrinsics.broken
    asked = {name_of(q.case.entry): q.case.entry.family for q in intrinsics.answers}
    runs = checker.intrinsic_runs(intrinsics.sound_cases())
    on_intrinsics = _trials(run_all, "Checking the effects of intrinsics", runs)
    findings += trial_findings(on_intrinsics, {}, back_end, name_of)

    gaps = prober.unjudged | intrinsics.unjudged
    gaps |= {(trial.subject.name, trial.result) for trial in trials if trial.result.unjudged}
    gaps |= {(name_of(t.entry), t.result) for t in on_intrinsics if t.result.unjudged}
    for builtin in (each for each in scope.builtins if each.name in working):
        gaps |= {(builtin.name, result) for result in checker.left_out(builtin)}
    gaps |= {(each.name, each.result) for each in outcomes if each.status is Status.SKIPPED}
    in_part = [(str(result.check), name, result) for name, result in gaps]

    tried = {
        name: {target for call in calls for target in sweep.answers[call]}
        for name, calls in sweep.calls.items()
    }
    judged: list[Entry | AtomicOperation] = [b for b in scope.builtins if b.name not in unjudged]
    judged += (trial.subject for trial in trials if not trial.result.unjudged)
    operations = {outcome.name for outcome in outcomes if outcome.is_judged}
    of_intrinsics = {question.case.entry.name for question in intrinsics.answers}
    examined = {entry.name for entry in judged} | operations | of_intrinsics
    uncallable = {each.name for each in model.unexposed if not each.variants[0].is_lowered}
    idle = [
        gap._replace(cause=_ONLY_IN_MLIR) if scope.named[gap.what] <= uncallable else gap
        for gap in idle_patterns(scope.named, examined)
    ]
    if scope.is_complete and scope.operations is not None and not operations:
        idle.append(Unexamined("--mlir", "none of these entries has an operation in the spec"))
    if scope.is_complete and scope.wants_intrinsics and not of_intrinsics:
        idle.append(Unexamined("--intrinsics", "none of these is an intrinsic with no builtin"))
    order = list(Kind)
    return Audit(
        toolchain=f"clang {tools.clang.version}",
        release=release,
        targets=targets,
        without_ptxas=release.grid.of(target for target in targets if not tools.ptxas_for(target)),
        families={entry.name: entry.family for entry in judged} | asked,
        findings=sorted(findings, key=lambda f: (order.index(f.kind), f.cause, f.builtin)),
        unjudged=unjudged,
        judged_in_part=partly_judged(in_part),
        broken=[
            f"{how}, on {describe(release.grid.box({t.sm for t in where}), back_end)}"
            for how, where in sorted(prober.broken.items())
        ],
        counts=Counter(
            builtins=sum(b.name not in unjudged for b in scope.builtins),
            wrappers=len({wrapper.name for found in overloads.values() for wrapper in found}),
            intrinsics=len(asked),
            atomics=len({each.name for each in judged if isinstance(each, AtomicOperation)}),
            targets=len({t for found in tried.values() for t in found}),
            judgements=sum(map(len, tried.values())),
            experiments=len(trials) + len(on_intrinsics),
        ),
        scope=scope,
        behaviours=behaviours,
        left_out=sweep.left_out,
        other_gaps=idle,
    )
