"""One audit, from the compiler's own list of targets to its findings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from nvptxgen.audit.baseline import Accepted
from nvptxgen.audit.compiler import KnownVersions
from nvptxgen.audit.findings import ALL_BUILTINS, Diagnosis, Finding, Kind, target_findings
from nvptxgen.audit.probe import Prober
from nvptxgen.audit.sweep import RunAll, Sweep
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.gate import Gate
from nvptxgen.model.release import Release
from nvptxgen.toolchain.tools import Tools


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
    counts: Counter[str]
    whole_table: bool

    def was_judged(self, entry: Accepted) -> bool:
        if entry.builtin == ALL_BUILTINS:
            return self.whole_table
        needs_ptxas = entry.kind in (Kind.PTXAS, Kind.TOO_TIGHT)
        removed = self.whole_table and entry.builtin not in self.unjudged
        has_ptxas = self.without_ptxas != self.targets
        return (entry.builtin in self.families or removed) and (has_ptxas or not needs_ptxas)


def audit(
    tools: Tools,
    known: KnownVersions,
    release: Release,
    builtins: Sequence[Builtin],
    run_all: RunAll,
    *,
    unreadable: Mapping[str, str],
    whole_table: bool,
    exhaustive: bool,
) -> Audit:
    targets = known.targets(release.grid)
    prober = Prober(tools, exact_release=release.number == tools.clang.release)
    sweep = Sweep(prober, builtins, targets, release.style.parentheses, run_all)
    sweep.run(exhaustive=exhaustive)
    findings = list(target_findings(tools, known, release.grid.nowhere)) if whole_table else []
    unjudged = dict(unreadable)
    for builtin in builtins:
        diagnosis = Diagnosis(sweep, builtin.name)
        findings += diagnosis.findings()
        if diagnosis.unjudged:
            unjudged[builtin.name] = diagnosis.unjudged
    tried = {
        name: {target for call in calls for target in sweep.verdicts[call]}
        for name, calls in sweep.calls.items()
    }
    order = list(Kind)
    return Audit(
        toolchain=f"clang {tools.clang.version}",
        release=release,
        targets=targets,
        without_ptxas=release.grid.of(target for target in targets if not tools.ptxas_for(target)),
        families={b.name: b.family for b in builtins if b.name not in unjudged},
        findings=sorted(findings, key=lambda f: (order.index(f.kind), f.cause, f.builtin)),
        unjudged=unjudged,
        counts=Counter(
            targets=len(set().union(*tried.values())), judgements=sum(map(len, tried.values()))
        ),
        whole_table=whole_table,
    )
