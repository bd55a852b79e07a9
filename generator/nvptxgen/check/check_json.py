"""What `check --format json` prints."""

from msgspec import Struct

from nvptxgen.check.check_report import CheckReport
from nvptxgen.check.outcome import Outcome, Status
from nvptxgen.json_report import Gap, gaps_of
from nvptxgen.model.stages import Cause


class KnownDefect(Struct):
    name: str
    why: str


class Check(Struct):
    """One check of one entry."""

    builtin: str
    call: str | None
    suite: str
    check: str
    target: str | None
    status: Status
    expected: str
    actual: str
    cause: Cause | None
    counterexample: str | None
    defect: KnownDefect | None
    spec: str
    reproduce: str
    command: str | None


class CheckJson(Struct, tag_field="format", tag=1):
    toolchain: str
    llvm: int
    ok: bool
    summary: dict[Status, int]
    checked: list[str]
    failures: list[Check]
    known_defects: list[Check]
    observed: list[Check]
    skipped: list[Check]
    not_applicable: list[Check]
    unexamined: list[Gap]


def check_json(report: CheckReport) -> CheckJson:
    def checks(*statuses: Status) -> list[Check]:
        return [_check(each, report.reproduce(each)) for each in report.with_status(*statuses)]

    return CheckJson(
        toolchain=report.toolchain,
        llvm=report.release,
        ok=report.verdict.is_clean,
        summary={status: report.counts[status] for status in Status},
        checked=report.subjects,
        failures=checks(Status.FAILED, Status.FIXED),
        known_defects=checks(Status.KNOWN),
        observed=checks(Status.OBSERVED),
        skipped=checks(Status.SKIPPED),
        not_applicable=checks(Status.NOT_APPLICABLE),
        unexamined=gaps_of(report.verdict),
    )


def _check(outcome: Outcome, reproduce: str) -> Check:
    defect, fault = outcome.defect, outcome.result.fault
    return Check(
        builtin=outcome.name,
        call=outcome.call or None,
        suite=outcome.suite,
        check=outcome.check,
        target=str(outcome.target) if outcome.target else None,
        status=outcome.status,
        expected=outcome.expected,
        actual=outcome.actual,
        cause=fault.cause if fault else None,
        counterexample=fault.counterexample if fault and fault.counterexample else None,
        defect=KnownDefect(defect.name, defect.why) if defect else None,
        spec=f"{outcome.source.file}:{outcome.source.line}",
        reproduce=reproduce,
        command=outcome.command or None,
    )
