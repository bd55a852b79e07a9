"""The result of `run`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

from msgspec import Struct

from nvptxgen.json_report import Gap, gaps_of
from nvptxgen.numerics.job import Execution, Job, select_jobs, verdict
from nvptxgen.verdict import Excuse, Unexamined, Verdict, counted

Status = Literal["passed", "failed", "skipped"]


class Case(Struct):
    name: str
    status: Status
    cause: str | None


class RunJson(Struct, tag_field="format", tag=1):
    on: str
    ok: bool
    summary: dict[Status, int]
    cases: list[Case]
    unexamined: list[Gap]


@dataclass(frozen=True)
class RunReport:
    where: str
    jobs: Sequence[Job]
    executions: Mapping[Job, Execution]
    patterns: Sequence[str] = ()

    @cached_property
    def cases(self) -> list[Case]:
        def case(job: Job) -> Case:
            if cause := self.executions[job].skipped:
                return Case(job.name, "skipped", cause)
            wrong = verdict(job, self.executions[job])
            return Case(job.name, "failed" if wrong else "passed", wrong)

        return list(map(case, self.jobs))

    @cached_property
    def counts(self) -> dict[Status, int]:
        counts = Counter(case.status for case in self.cases)
        return {status: counts[status] for status in get_args(Status)}

    @cached_property
    def verdict(self) -> Verdict:
        return Verdict(
            asked=f"On {self.where}",
            examined=self.counts["passed"] + self.counts["failed"],
            summary=", ".join(f"{count} {status}" for status, count in self.counts.items()),
            faults=self.counts["failed"],
            unexamined=list(self._gaps()),
        )

    def _gaps(self) -> Iterator[Unexamined]:
        skips: dict[tuple[str, Excuse | None], list[str]] = {}
        for job in self.jobs:
            if (execution := self.executions[job]).skipped:
                skips.setdefault((execution.skipped, execution.excuse), []).append(job.name)
        for (cause, excuse), names in skips.items():
            yield Unexamined(counted(names, "cases"), cause, excuse)
        for pattern in self.patterns:
            if all(self.executions[job].skipped for job in select_jobs(self.jobs, [pattern])):
                yield Unexamined(pattern, "it was asked for by name, and none of its cases ran")

    def text(self) -> str:
        words = {"failed": "FAIL", "skipped": "SKIP"}
        lines = [f"{words[c.status]} {c.name}: {c.cause}" for c in self.cases if c.cause]
        return "\n".join([*lines, self.verdict.closing_line]) + "\n"

    def json(self) -> RunJson:
        verdict = self.verdict
        return RunJson(self.where, verdict.is_clean, self.counts, self.cases, gaps_of(verdict))
