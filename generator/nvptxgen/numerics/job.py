"""One kernel with its input, and what its output must be."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nvptxgen.model.errors import UserError, suggestion
from nvptxgen.model.gate import Gate
from nvptxgen.model.globs import glob_regex
from nvptxgen.model.targets import Sm
from nvptxgen.verdict import Excuse


@dataclass(frozen=True, eq=False)
class Job:
    name: str
    kernel: str
    source: str
    """The source that defines `kernel`, which one warp runs on an input and an output buffer."""
    gate: Gate
    input: bytes
    output_size: int
    mismatch: Callable[[bytes], str | None]
    must_avoid_bank_conflicts: bool = False
    chip: Sm | None = None
    """The chip that the CPU emulates for this job, if not the header's default."""
    borrowing: str | None = None
    """A note on the rounding rule that is assumed, if no recording from this chip confirms it."""


class Execution(NamedTuple):
    output: bytes = b""
    error: str = ""
    skipped: str = ""
    bank_conflicts: int = 0
    excuse: Excuse | None = None
    """Why the run may still pass although this job was skipped."""


def select_jobs(jobs: Sequence[Job], patterns: Sequence[str]) -> list[Job]:
    """The jobs that the patterns match. The pattern `x` also selects the job `x (rounding)`."""
    names = {job.name.partition(" ")[0] for job in jobs}
    chosen = set() if patterns else names
    for pattern in patterns:
        matching = {n for n in names if any(map(glob_regex(pattern).fullmatch, (n, f"__{n}")))}
        if not matching:
            raise UserError(f"no case matches {pattern!r}{suggestion(pattern, sorted(names))}")
        chosen |= matching
    return [job for job in jobs if job.name.partition(" ")[0] in chosen]


def verdict(job: Job, execution: Execution) -> str | None:
    """What is wrong with an execution of a job, if anything is."""
    if problem := execution.error or job.mismatch(execution.output):
        return problem
    if job.must_avoid_bank_conflicts and execution.bank_conflicts:
        return f"{execution.bank_conflicts} tiles were fetched with bank conflicts"
    return None
