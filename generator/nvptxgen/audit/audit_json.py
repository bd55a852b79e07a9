"""What `audit --format json` prints."""

from msgspec import Struct

from nvptxgen.audit.kinds import Finding, Kind, Severity, Standing
from nvptxgen.audit.report import AuditReport
from nvptxgen.json_report import Gap, gaps_of
from nvptxgen.model.features import feature_string
from nvptxgen.model.gate_words import describe, gate_words
from nvptxgen.model.release import NVVM_PREFIX


class CorrectedGate(Struct):
    """A gate as a report says it, in the words of an overlay, and as a table's feature string."""

    text: str
    words: list[list[str]]
    features: str | None


class Deliberate(Struct):
    why: str
    link: str | None


class FindingJson(Struct):
    builtin: str
    intrinsic: str | None
    family: str
    kind: Kind
    severity: Severity
    cause: str
    targets: str
    calls: list[str]
    expected: str
    counterexample: str | None
    corrected_gate: CorrectedGate | None
    reproducer: str
    shows: str
    deliberate: Deliberate | None
    fixed_in: int | None


class Counts(Struct, omit_defaults=True):
    """How much was tried. Only an audit of headers has the last four."""

    builtins: int
    wrappers: int
    intrinsics: int
    targets: int
    judgements: int
    experiments: int
    atomics: int = 0
    functions: int | None = None
    overloads: int | None = None
    overloads_compiled: int | None = None
    overloads_run: int | None = None


class BaselineEntry(Struct):
    builtin: str
    kind: str
    targets: str


class NotJudged(Struct):
    """The cause for each builtin that was not judged, and the targets that no ptxas knows."""

    builtins: dict[str, str]
    by_ptxas: str | None


class AuditJson(Struct, tag_field="format", tag=1):
    toolchain: str
    ok: bool
    summary: Counts
    findings: list[FindingJson]
    accepted: list[FindingJson]
    not_covered: list[FindingJson]
    broken_tools: list[str]
    gone: list[BaselineEntry]
    not_judged_in_part: dict[str, list[str]]
    not_judged: NotJudged
    unexamined: list[Gap]


def audit_json(report: AuditReport) -> AuditJson:
    audit = report.audit
    in_part: dict[str, list[str]] = {}
    for each in audit.judged_in_part:
        in_part.setdefault(f"{each.check}: {each.cause}", []).extend(each.names)
    return AuditJson(
        toolchain=audit.toolchain,
        ok=report.verdict.is_clean,
        summary=Counts(**audit.counts),
        findings=[_finding(report, each) for each in report.new],
        accepted=[_finding(report, each) for each in report.accepted],
        not_covered=[_finding(report, each) for each in report.uncovered],
        broken_tools=list(audit.broken),
        gone=[BaselineEntry(*entry) for entry in report.gone],
        not_judged_in_part=in_part,
        not_judged=NotJudged(
            builtins={name: gap.cause for name, gap in audit.unjudged.items()},
            by_ptxas=describe(audit.without_ptxas, audit.targets) if audit.without_ptxas else None,
        ),
        unexamined=gaps_of(report.verdict),
    )


def _finding(report: AuditReport, finding: Finding) -> FindingJson:
    intent, fixed_in = finding.standing or Standing()
    return FindingJson(
        builtin=finding.builtin,
        intrinsic=finding.builtin if finding.builtin.startswith(NVVM_PREFIX) else None,
        family=finding.family,
        kind=finding.kind,
        severity=finding.severity,
        cause=finding.cause,
        targets=finding.targets,
        calls=list(finding.calls),
        expected=finding.expected,
        counterexample=finding.counterexample or None,
        corrected_gate=_corrected_gate(report, finding),
        reproducer=finding.reproducer,
        shows=finding.shows,
        deliberate=Deliberate(*intent) if intent else None,
        fixed_in=fixed_in,
    )


def _corrected_gate(report: AuditReport, finding: Finding) -> CorrectedGate | None:
    if not ((gate := finding.corrected_gate) and (text := report.corrected(finding))):
        return None
    targets, parentheses = report.audit.targets | gate, report.audit.release.style.parentheses
    boxes = gate.boxes(targets)
    features = feature_string(boxes, parentheses) if parentheses or len(boxes) == 1 else None
    return CorrectedGate(text, gate_words(gate, targets), features)
