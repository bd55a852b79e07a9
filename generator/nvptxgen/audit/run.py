"""One audit, from the compiler's own list of targets to its findings."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from nvptxgen.audit.baseline import Accepted, Baseline, accepted
from nvptxgen.audit.compiler import KnownVersions, refuse_blind_compiler
from nvptxgen.audit.findings import Diagnosis, target_findings
from nvptxgen.audit.intrinsics import IntrinsicAudit, name_of
from nvptxgen.audit.kinds import ALL_BUILTINS, Behaviour, Finding, Kind
from nvptxgen.audit.meaning import call_runs, constant_runs, trial_findings
from nvptxgen.audit.operations import operation_findings
from nvptxgen.audit.probe import Prober
from nvptxgen.audit.scope import Scope
from nvptxgen.audit.sweep import RunAll, Sweep
from nvptxgen.meaning import dialect, wrappers
from nvptxgen.meaning.checks import OPTIMISED
from nvptxgen.meaning.experiments import Checker, Trial, TrialBatch
from nvptxgen.model.entry import Entry
from nvptxgen.model.gate import Gate
from nvptxgen.model.gate_words import describe
from nvptxgen.model.release import NVVM_PREFIX, Model, Release
from nvptxgen.model.targets import Version
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verify.mlir_suite import mlir_suite


@dataclass(frozen=True)
class Audit:
    toolchain: str
    release: Release
    targets: Gate
    without_ptxas: Gate
    families: Mapping[str, str]
    """The family of each builtin that was judged."""
    findings: Sequence[Finding]
    unjudged: Mapping[str, str]
    """For each builtin that was not judged, the reason."""
    judged_in_part: Mapping[str, Sequence[str]]
    """For each reason why a check could not be made, the builtins that were judged without it."""
    broken: Sequence[str]
    counts: Counter[str]
    scope: Scope
    behaviours: Mapping[str, Behaviour]
    left_out: Set[Version]
    """The versions that no gate lists."""
    subjects: ClassVar[str] = "builtins"

    @property
    def tried(self) -> str:
        counts = self.counts
        words = (
            f"{counts['builtins']} builtins on {counts['targets']} of {len(self.targets)} targets"
        )
        return f"{words}, and {counts['intrinsics']} intrinsics" if counts["intrinsics"] else words

    @property
    def judged_enough(self) -> bool:
        """Whether anything was judged. Wrappers do not count if there were builtins to judge."""
        if self.scope.builtins:
            return bool(self.counts["builtins"])
        return bool(self.families) or self.scope.is_unchanged

    def was_judged(self, entry: Accepted) -> bool:
        if self.broken or entry.kind not in self.scope.kinds:
            return False
        if entry.builtin == ALL_BUILTINS:
            return self.scope.whole_table
        needs_ptxas = entry.kind in (Kind.PTXAS, Kind.TOO_TIGHT)
        is_in_scope = not entry.builtin.startswith(NVVM_PREFIX) or bool(self.scope.intrinsics)
        removed = self.scope.whole_table and is_in_scope and entry.builtin not in self.unjudged
        has_ptxas = self.without_ptxas != self.targets
        return (entry.builtin in self.families or removed) and (has_ptxas or not needs_ptxas)


def updated_baseline(old: Baseline | None, result: Audit) -> Baseline:
    """A baseline that accepts an audit's findings. What it did not look at stays as it was."""
    found = list(map(accepted, result.findings))
    if old is None:
        return Baseline(found, result.scope.kinds)
    kept = [entry for entry in old.entries if not result.was_judged(entry)]
    kinds = old.kinds | result.scope.kinds if result.scope.whole_table else old.kinds
    return Baseline([*kept, *found], kinds)


def _trials(run_all: RunAll, title: str, runs: Sequence[TrialBatch]) -> list[Trial]:
    return [trial for found in run_all(title, runs) for trial in found]


def audit(tools: Tools, known: KnownVersions, model: Model, scope: Scope, run_all: RunAll) -> Audit:
    release = model.release
    targets = known.targets(release.grid)
    refuse_blind_compiler(tools, targets)
    mlir_runs = [] if scope.operations is None else dialect.runs(tools, release, scope.operations)
    checker = Checker(tools, model, targets)
    prober = Prober(tools, checker.judge, checker.widths(OPTIMISED))
    sweep = Sweep(prober, scope.builtins, targets, release.style.parentheses, run_all)
    if scope.builtins:
        sweep.run(exhaustive=scope.exhaustive)
    findings: list[Finding] = []
    if scope.whole_table:
        findings += target_findings(tools, known, release.grid.nowhere)
    unjudged, behaviours = dict(scope.unreadable), {}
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
    trials = _trials(run_all, "Checking meaning", [*runs, *mlir_runs])
    findings += trial_findings(trials, working, targets)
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
    gaps |= {(trial.entry.name, trial.result) for trial in trials if trial.result.unjudged}
    gaps |= {(name_of(t.entry), t.result) for t in on_intrinsics if t.result.unjudged}
    for builtin in (each for each in scope.builtins if each.name in working):
        gaps |= {(builtin.name, result) for result in checker.left_out(builtin)}
    judged_in_part: dict[str, list[str]] = {}
    for cause, name in sorted({(f"{gap.check}: {gap.unjudged}", name) for name, gap in gaps}):
        judged_in_part.setdefault(cause, []).append(name)

    tried = {
        name: {target for call in calls for target in sweep.verdicts[call]}
        for name, calls in sweep.calls.items()
    }
    judged: list[Entry] = [b for b in scope.builtins if b.name not in unjudged]
    judged += (trial.entry for trial in trials if not trial.result.unjudged)
    order = list(Kind)
    return Audit(
        toolchain=f"clang {tools.clang.version}",
        release=release,
        targets=targets,
        without_ptxas=release.grid.of(target for target in targets if not tools.ptxas_for(target)),
        families={entry.name: entry.family for entry in judged} | asked,
        findings=sorted(findings, key=lambda f: (order.index(f.kind), f.cause, f.builtin)),
        unjudged=unjudged,
        judged_in_part=judged_in_part,
        broken=[
            f"{how}, on {describe(release.grid.box({t.sm for t in where}), back_end)}"
            for how, where in sorted(prober.broken.items())
        ],
        counts=Counter(
            builtins=sum(b.name not in unjudged for b in scope.builtins),
            wrappers=len({wrapper.name for found in overloads.values() for wrapper in found}),
            intrinsics=len(asked),
            targets=len({t for found in tried.values() for t in found}),
            judgements=sum(map(len, tried.values())),
            experiments=len(trials) + len(on_intrinsics),
        ),
        scope=scope,
        behaviours=behaviours,
        left_out=sweep.left_out,
    )
