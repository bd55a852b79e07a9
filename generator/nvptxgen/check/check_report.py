"""The result of `check`, with its verdict, as text and as JUnit."""

import shlex
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from nvptxgen.check.junit import TestCase, gap_cases, junit
from nvptxgen.check.outcome import Outcome, Status
from nvptxgen.verdict import Excuse, Unexamined, Verdict, counted

_UNJUDGED = {Status.SKIPPED: "Skipped:", Status.NOT_APPLICABLE: "Not applicable:"}


@dataclass(frozen=True)
class CheckReport:
    toolchain: str
    release: int
    outcomes: Sequence[Outcome]
    options: Sequence[str]
    """The command-line options of this run, for the command that reproduces a failure."""
    since: str | None = None
    """The git revision given to `--changed`, if there was one."""
    gaps: Sequence[Unexamined] = ()
    """What the run did not examine, in addition to the skipped outcomes."""

    @cached_property
    def counts(self) -> Counter[Status]:
        return Counter(outcome.status for outcome in self.outcomes)

    @property
    def _is_unchanged(self) -> bool:
        return self.since is not None and not self.outcomes

    @cached_property
    def subjects(self) -> list[str]:
        return sorted({o.name for o in self.outcomes if o.status is not Status.NOT_APPLICABLE})

    @cached_property
    def verdict(self) -> Verdict:
        return Verdict(
            asked=f"{self.toolchain} against LLVM {self.release}, {len(self.subjects)} entries",
            examined=sum(outcome.is_judged for outcome in self.outcomes),
            summary=self._summary(),
            faults=self.counts[Status.FAILED] + self.counts[Status.FIXED],
            unexamined=[*self.gaps, *self._skips()],
            may_be_empty=self._is_unchanged,
        )

    def _skips(self) -> Iterator[Unexamined]:
        groups: dict[tuple[str, str, Excuse | None], set[str]] = {}
        for outcome in self.with_status(Status.SKIPPED):
            key = (outcome.check, outcome.result.unjudged, outcome.result.excuse)
            groups.setdefault(key, set()).add(outcome.name)
        for (check, cause, excuse), names in groups.items():
            yield Unexamined(f"{check} of {counted(names, 'entries')}", cause, excuse)

    def with_status(self, *statuses: Status) -> list[Outcome]:
        found = (outcome for outcome in self.outcomes if outcome.status in statuses)
        return sorted(found, key=lambda o: (o.name, o.check, o.call, str(o.target)))

    def reproduce(self, outcome: Outcome) -> str:
        return shlex.join(
            ["nvptxgen", "check", outcome.name, "--suite", outcome.suite, *self.options]
        )

    def _paragraph(self, outcome: Outcome, others: int = 0) -> str:
        title = "FAIL" if outcome.status is Status.FAILED else "DEFECT GONE"
        where = f" on {outcome.target}" if outcome.target else ""
        rows = {
            "expected": outcome.expected,
            "actual": outcome.actual,
            "example": outcome.result.fault.counterexample if outcome.result.fault else "",
            "also": f"{others} more of its calls or targets" if others else "",
            "spec": f"{outcome.source.file}:{outcome.source.line}",
            "reproduce": self.reproduce(outcome),
            "see": outcome.command,
        }
        lines = [f"{title} {outcome.call or outcome.name}{where} [{outcome.check}]"]
        lines += [f"  {label + ':':11}{value}" for label, value in rows.items() if value]
        return "\n".join(lines)

    def text(self) -> str:
        paragraphs = [
            self._paragraph(group[0], len(group) - 1)
            for group in _grouped(self.with_status(Status.FAILED, Status.FIXED)).values()
        ]
        known: dict[tuple[str, str], set[str]] = {}
        for outcome in self.with_status(Status.KNOWN):
            assert outcome.defect
            known.setdefault((outcome.defect.name, outcome.defect.why), set()).add(outcome.name)
        if known:
            lines = [f"  {name} ({len(known[name, why])}): {why}" for name, why in sorted(known)]
            paragraphs.append(
                "\n".join(["Known defects, with how many entries have each:", *lines])
            )
        for status, title in _UNJUDGED.items():
            if causes := Counter(f"{o.check}: {o.actual}" for o in self.with_status(status)):
                lines = [f"  {count} for {cause}" for cause, count in causes.items()]
                paragraphs.append("\n".join([title, *lines]))
        if observed := sorted({outcome.name for outcome in self.with_status(Status.OBSERVED)}):
            title = (
                "Observed, and not confirmed: the gates and opcodes of these came from a compiler"
            )
            paragraphs.append("\n  ".join([f"{title}:", *textwrap.wrap(" ".join(observed), 98)]))
        if self._is_unchanged:
            paragraphs.append(f"Nothing that these suites check has changed since {self.since}")
        if self.gaps:
            paragraphs.append("\n  ".join(["Not checked:", *map(str, self.gaps)]))
        return "\n\n".join([*paragraphs, self.verdict.closing_line]) + "\n"

    def _summary(self) -> str:
        counts = self.counts
        parts = [f"{counts[Status.PASSED]} checks passed", f"{counts[Status.FAILED]} failed"]
        parts += [f"{counts[Status.KNOWN]} hit known defects"]
        if counts[Status.FIXED]:
            parts.append(f"{counts[Status.FIXED]} no longer hit one")
        if counts[Status.OBSERVED]:
            parts.append(f"{counts[Status.OBSERVED]} only observed")
        parts += [f"{counts[Status.SKIPPED]} skipped"]
        return ", ".join(parts)

    def junit(self) -> str:
        cases = []
        for (name, check), outcomes in _grouped(
            self.with_status(*set(Status) - {Status.NOT_APPLICABLE})
        ).items():
            case = TestCase(f"nvptxgen.check.{check}", name)
            if bad := [outcome for outcome in outcomes if outcome.is_bad]:
                details = "\n\n".join(map(self._paragraph, bad))
                case = case._replace(verdict="failure", message=bad[0].actual, details=details)
            elif other := next((o for o in outcomes if o.status is not Status.PASSED), None):
                cause = (
                    f"known defect: {other.defect.why}"
                    if other.defect
                    else other.actual or other.status
                )
                case = case._replace(verdict="skipped", message=cause)
            cases.append(case)
        return junit("nvptxgen check", [*cases, *gap_cases("nvptxgen.check", self.verdict)])


def _grouped(outcomes: Iterable[Outcome]) -> dict[tuple[str, str], list[Outcome]]:
    groups: dict[tuple[str, str], list[Outcome]] = {}
    for outcome in outcomes:
        groups.setdefault((outcome.name, outcome.check), []).append(outcome)
    return groups
