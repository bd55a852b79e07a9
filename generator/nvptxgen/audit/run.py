"""One audit, from the compiler's own list of targets to its findings."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial

from nvptxgen.audit.baseline import Accepted
from nvptxgen.audit.compiler import KnownVersions, refuse_blind_compiler
from nvptxgen.audit.findings import Diagnosis, target_findings
from nvptxgen.audit.intrinsics import intrinsic_findings, intrinsic_runs, name_of
from nvptxgen.audit.kinds import ALL_BUILTINS, MLIR_KINDS, Behaviour, Finding, Kind
from nvptxgen.audit.meaning import constant_runs, laboratory_runs, trial_findings
from nvptxgen.audit.probe import Prober
from nvptxgen.audit.sweep import RunAll, Sweep
from nvptxgen.meaning import dialect, wrappers
from nvptxgen.meaning.optimiser import OPTIMISED, Laboratory, unjudged_respects
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.gate import Gate
from nvptxgen.model.gate_words import describe
from nvptxgen.model.release import NVVM_PREFIX, Model, Release
from nvptxgen.model.targets import Version
from nvptxgen.toolchain.tools import Tools


@dataclass(frozen=True)
class Scope:
    """What one run looks at."""

    builtins: Sequence[Builtin]
    wrappers: Sequence[Builtin]
    intrinsics: Sequence[Builtin]
    operations: Sequence[Builtin] | None
    """The entries whose MLIR operations are tried, if any are."""
    unreadable: Mapping[str, str]
    whole_table: bool
    is_unchanged: bool
    """Whether it is empty because nothing differs since the revision that was named."""
    exhaustive: bool

    @property
    def kinds(self) -> frozenset[Kind]:
        return frozenset(Kind) - (MLIR_KINDS if self.operations is None else frozenset())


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
    """Why, for each builtin that was not."""
    respects: Mapping[str, Sequence[str]]
    """By cause, the builtins that were judged in all but one respect."""
    broken: Sequence[str]
    counts: Counter[str]
    scope: Scope
    behaviours: Mapping[str, Behaviour]
    left_out: Set[Version]
    """The versions that no gate lists."""

    @property
    def judged_enough(self) -> bool:
        """Sound wrappers do not make up for a table of which nothing could be judged."""
        if self.scope.builtins:
            return bool(self.counts["builtins"])
        return bool(self.families) or self.scope.is_unchanged

    def was_judged(self, entry: Accepted) -> bool:
        if self.broken or entry.kind not in self.scope.kinds:
            return False
        if entry.builtin == ALL_BUILTINS:
            return True
        needs_ptxas = entry.kind in (Kind.PTXAS, Kind.TOO_TIGHT)
        removed = self.scope.whole_table and entry.builtin not in self.unjudged
        removed &= not entry.builtin.startswith(NVVM_PREFIX) or bool(self.scope.intrinsics)
        has_ptxas = self.without_ptxas != self.targets
        return (entry.builtin in self.families or removed) and (has_ptxas or not needs_ptxas)


def audit(tools: Tools, known: KnownVersions, model: Model, scope: Scope, run_all: RunAll) -> Audit:
    release = model.release
    targets = known.targets(release.grid)
    refuse_blind_compiler(tools, targets)
    mlir_runs = [] if scope.operations is None else dialect.runs(tools, release, scope.operations)
    laboratory = Laboratory(tools, model.encodings, targets.lowest() or targets.highest())
    prober = Prober(tools, laboratory.widths[OPTIMISED])
    sweep = Sweep(prober, scope.builtins, targets, release.style.parentheses, run_all)
    if scope.builtins:
        sweep.run(exhaustive=scope.exhaustive)
    findings = list(target_findings(tools, known, release.grid.nowhere))
    unjudged, behaviours = dict(scope.unreadable), {}
    for builtin in scope.builtins:
        diagnosis = Diagnosis(sweep, builtin.name)
        findings += diagnosis.findings()
        behaviours[builtin.name] = diagnosis.behaviour
        if diagnosis.unjudged:
            unjudged[builtin.name] = diagnosis.unjudged

    runs, working = laboratory_runs(laboratory, sweep)
    runs += constant_runs(tools, scope.builtins, working)
    overloads = wrappers.by_target(scope.wrappers, targets)
    runs += [partial(wrappers.wrapper_trials, tools, *item) for item in overloads.items()]
    trials = [
        trial for found in run_all("Checking meaning", [*runs, *mlir_runs]) for trial in found
    ]
    findings += trial_findings(trials, working, targets)
    gaps = {
        (f"{t.experiment.check}: {t.unjudged}", t.experiment.builtin.name)
        for t in trials
        if t.unjudged
    }
    for builtin in (each for each in scope.builtins if each.name in working):
        gaps |= {
            (f"{c}: {why}", builtin.name)
            for c, why, _ in unjudged_respects(builtin, model.encodings)
        }
    respects: dict[str, list[str]] = {}
    for cause, name in sorted(gaps):
        respects.setdefault(cause, []).append(name)

    back_end = (
        release.grid.box(known.back_end_sms & set(release.grid.sms), known.ptxs)
        & release.grid.valid
    )
    questions = intrinsic_runs(tools, release.style, scope.intrinsics, back_end, targets)
    answers = [answer for found in run_all("Trying intrinsics", questions) for answer in found]
    findings += intrinsic_findings(answers, back_end)
    for answer in (each for each in answers if each.is_tool_broken):
        prober.broken.setdefault("llc or ptxas fails", set()).add(answer.target)
    asked = {name_of(a.question.case.builtin): a.question.case.builtin.family for a in answers}

    tried = {
        name: {target for call in calls for target in sweep.verdicts[call]}
        for name, calls in sweep.calls.items()
    }
    judged = [b for b in scope.builtins if b.name not in unjudged]
    judged += (trial.experiment.builtin for trial in trials if not trial.unjudged)
    order = list(Kind)
    return Audit(
        toolchain=f"clang {tools.clang.version}",
        release=release,
        targets=targets,
        without_ptxas=release.grid.of(target for target in targets if not tools.ptxas_for(target)),
        families={builtin.name: builtin.family for builtin in judged} | asked,
        findings=sorted(findings, key=lambda f: (order.index(f.kind), f.cause, f.builtin)),
        unjudged=unjudged,
        respects=respects,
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
            experiments=len(trials),
        ),
        scope=scope,
        behaviours=behaviours,
        left_out=sweep.left_out,
    )
