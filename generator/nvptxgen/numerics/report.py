"""The result of `run`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from nvptxgen.numerics.job import Execution, Job, verdict


def results(where: str, jobs: Sequence[Job], executions: Mapping[Job, Execution]) -> dict[str, Any]:
    cases = []
    for job in jobs:
        cause = executions[job].skipped or verdict(job, executions[job])
        status = "failed" if cause else "passed"
        if executions[job].skipped:
            status = "skipped"
        cases.append({"name": job.name, "status": status, "cause": cause})
    counts = Counter(case["status"] for case in cases)
    summary = {status: counts[status] for status in ("passed", "failed", "skipped")}
    ok = bool(counts["passed"]) and not counts["failed"]
    return {"format": 1, "on": where, "ok": ok, "summary": summary, "cases": cases}


def as_text(report: Mapping[str, Any]) -> str:
    words = {"failed": "FAIL", "skipped": "SKIP"}
    lines = [
        f"{words[c['status']]} {c['name']}: {c['cause']}" for c in report["cases"] if c["cause"]
    ]
    counts = ", ".join(f"{count} {status}" for status, count in report["summary"].items())
    return "\n".join([*lines, f"On {report['on']}: {counts}"]) + "\n"
