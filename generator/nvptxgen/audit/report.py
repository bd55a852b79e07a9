"""The result of `audit`, with its verdict, as text, JUnit and HTML."""

import textwrap
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from nvptxgen.audit.baseline import Accepted
from nvptxgen.audit.kinds import ALL_BUILTINS, Finding, Kind, Severity
from nvptxgen.audit.run import Audit
from nvptxgen.check.junit import TestCase, gap_cases, junit
from nvptxgen.model.gate_words import describe
from nvptxgen.render import render
from nvptxgen.verdict import Verdict

K = TypeVar("K", bound=Hashable)
_NAMES_SHOWN = 8
_ROWS_SHOWN = 10
_UNCOVERED = "These are known defects of the release, of kinds that the baseline is older than"


def _grouped(findings: Iterable[Finding], key: Callable[[Finding], K]) -> dict[K, list[Finding]]:
    groups: dict[K, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(key(finding), []).append(finding)
    return groups


def _some(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


@dataclass(frozen=True)
class AuditReport:
    audit: Audit
    new: Sequence[Finding]
    """The findings that no baseline accepts."""
    uncovered: Sequence[Finding]
    """Known defects whose kinds the baseline does not cover. They do not fail the run."""
    gone: Sequence[Accepted]

    @cached_property
    def verdict(self) -> Verdict:
        audit = self.audit
        return Verdict(
            asked=f"{audit.toolchain}, {audit.tried}",
            examined=audit.examined,
            summary=self._summary(),
            faults=len(self.new),
            unexamined=list(audit.gaps()),
            may_be_empty=audit.scope.is_unchanged,
        )

    @property
    def shown(self) -> list[Finding]:
        return [*self.new, *self.uncovered]

    def by_severity(self) -> dict[Severity, Counter[Kind]]:
        ranked = sorted(self.shown, key=lambda finding: finding.rank)
        return {each: Counter(f.kind for f in ranked if f.severity is each) for each in Severity}

    @property
    def accepted(self) -> list[Finding]:
        new = set(map(id, self.shown))
        return [finding for finding in self.audit.findings if id(finding) not in new]

    def corrected(self, finding: Finding) -> str | None:
        gate = finding.corrected_gate
        return describe(gate, self.audit.targets | gate) if gate else None

    def not_judged(self) -> list[str]:
        audit = self.audit
        by_cause: dict[str, list[str]] = {}
        for name, cause, _ in audit.unjudged.values():
            by_cause.setdefault(cause, []).append(name)
        lines = [f"{_some(names)}: {cause}" for cause, names in by_cause.items()]
        lines += [f"{len(p.names)} for {p.check}: {p.cause}" for p in audit.judged_in_part]
        lines += map(str, audit.other_gaps)
        if audit.without_ptxas:
            where = describe(audit.without_ptxas, audit.targets)
            lines.append(f"what ptxas would say on {where}: there is none here that knows it")
        return lines

    def _summary(self) -> str:
        audit = self.audit
        if self.accepted:
            parts = [f"{len(self.new)} new findings", f"{len(self.accepted)} in the baseline"]
        else:
            parts = [f"{len(self.new)} findings"]
        if self.uncovered:
            parts.append(f"{len(self.uncovered)} known defects of kinds that it does not cover")
        if audit.broken:
            parts.append("a tool broke")
        if self.gone:
            parts.append(f"{len(self.gone)} gone")
        parts.append(f"{len(audit.unjudged)} {audit.subjects} not judged")
        return ", ".join(parts)

    def text(self) -> str:
        overview = [
            f"{counts.total():5} {severity}: "
            + ", ".join(f"{kind} {n}" for kind, n in counts.items())
            for severity, counts in self.by_severity().items()
            if counts
        ]
        paragraphs = ["\n".join(overview)] if overview else []
        for findings in (self.new, self.uncovered):
            if findings and findings is self.uncovered:
                paragraphs.append(f"{_UNCOVERED}:")
            groups = _grouped(findings, lambda f: (f.kind, f.cause, f.standing))
            paragraphs += map(self._paragraph, groups.values())
        lists = {
            "A tool broke, on an empty file too:": self.audit.broken,
            "In the baseline, and gone:": [
                f"{e.builtin}: {e.kind} on {e.targets}" for e in self.gone
            ],
            "Not judged:": self.not_judged(),
        }
        paragraphs += ["\n  ".join([title, *lines]) for title, lines in lists.items() if lines]
        return "\n\n".join([*paragraphs, self.verdict.closing_line]) + "\n"

    def _paragraph(self, group: Sequence[Finding]) -> str:
        first = group[0]
        lines = [f"{first.kind.heading} ({len(group)}): {first.cause}"]
        if first.standing:
            lines.append(f"  This is {first.standing}")
        rows = list(_grouped(group, lambda f: (f.targets, self.corrected(f))).values())
        if first.kind is Kind.TARGET_LEFT_OUT:
            lines.append(f"  {', '.join(finding.targets for finding in group)}")
        elif first.kind is Kind.VERSION_LEFT_OUT and len(rows) > 1:
            lines += self._wrapped(_some([finding.builtin for finding in group]))
        else:
            for row in rows[:_ROWS_SHOWN]:
                lines += self._wrapped(_some([finding.builtin for finding in row]))
                lines.append(f"    on         {row[0].targets}")
                if row[0].calls:
                    lines.append(f"    when       {row[0].calls[0]}, and the like")
                if gate := self.corrected(row[0]):
                    lines.append(f"    right gate {gate}")
            if len(rows) > _ROWS_SHOWN:
                lines.append(f"  and {len(rows) - _ROWS_SHOWN} more groups")
        subject = "" if first.builtin == ALL_BUILTINS else f" for {first.builtin}"
        lines.append(f"  Expected{subject}: {first.expected}.")
        if first.counterexample:
            lines.append(f"  Counterexample: {first.counterexample}.")
        lines.append("  To see it:")
        return "\n".join([*lines, textwrap.indent(first.reproducer.rstrip(), "    ")])

    @staticmethod
    def _wrapped(text: str) -> list[str]:
        return textwrap.wrap(text, 100, initial_indent="  ", subsequent_indent="  ")

    def junit(self) -> str:
        def case(finding: Finding, verdict: str) -> TestCase:
            message = f"{finding.cause}, on {finding.targets}"
            if finding.standing:
                message += f"; this is {finding.standing}"
            name = f"{finding.builtin} on {finding.targets}"
            return TestCase(
                f"nvptxgen.audit.{finding.kind}", name, verdict, message, finding.reproducer
            )

        flagged = {finding.builtin for finding in self.audit.findings}
        group = "nvptxgen.audit"
        cases = [case(finding, "failure") for finding in self.new]
        cases += [case(finding, "skipped") for finding in (*self.accepted, *self.uncovered)]
        cases += gap_cases(group, self.verdict)
        cases += [
            TestCase(group, name, "skipped", why) for name, why, _ in self.audit.unjudged.values()
        ]
        cases += [TestCase(group, name) for name in self.audit.families if name not in flagged]
        return junit("nvptxgen audit", cases)

    def html(self) -> str:
        sms = self.audit.targets.sms
        cells: dict[tuple[str, str], dict[str, Severity]] = {}
        ranked = sorted(self.shown, key=lambda finding: finding.rank)
        for finding in ranked:
            for sm in finding.where.sms:
                cell = cells.setdefault((finding.family, str(sm)), {})
                cell.setdefault(finding.builtin, finding.severity)
        return render(
            "audit.html",
            report=self,
            sms=list(map(str, sms)),
            families=sorted(set(self.audit.families.values())),
            cells=cells,
            groups=_grouped(ranked, lambda f: (f.kind, f.cause, f.severity)),
            uncovered={finding.kind for finding in self.uncovered},
        )
