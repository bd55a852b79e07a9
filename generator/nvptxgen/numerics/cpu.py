"""Runs jobs on the CPU, using the host mode of nvptx_mma.h, which emulates a warp."""

import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from nvptxgen.emit.headers.mma_header import arch_number
from nvptxgen.model.errors import UserError
from nvptxgen.model.targets import Sm
from nvptxgen.numerics.job import Execution, Job
from nvptxgen.numerics.sources import program, write_headers
from nvptxgen.toolchain.process import in_parallel, run
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse

_FLAGS = ("-std=c++14", "-O1", "-fno-strict-aliasing", "-I.", "-x", "c++", "-")


def run_on_cpu(
    tools: Tools, headers: Mapping[str, str], jobs: Sequence[Job]
) -> dict[Job, Execution]:
    executions = {}
    by_chip: dict[Sm | None, list[Job]] = {}
    for job in jobs:
        if job.chip and (first := job.gate.sms[0]).number > job.chip.number:
            executions[job] = Execution(skipped=f"it needs {first}", excuse=Excuse.OUT_OF_SCOPE)
        else:
            by_chip.setdefault(job.chip, []).append(job)
    tasks = [
        partial(_run_share, tools.host_compiler, headers, chip, share)
        for chip, own in by_chip.items()
        for share in _shares(own, max(tools.jobs // len(by_chip), 1))
    ]
    for done in in_parallel(tasks, tools.jobs):
        executions |= done
    return executions


def _shares(jobs: Sequence[Job], count: int) -> list[list[Job]]:
    """Split the jobs into at most `count` groups.

    Jobs of the same kernel stay together, so that the kernel is compiled once.
    """
    kernels = {kernel: n for n, kernel in enumerate(dict.fromkeys(job.kernel for job in jobs))}
    shares = ([job for job in jobs if kernels[job.kernel] % count == n] for n in range(count))
    return list(filter(None, shares))


def _run_share(
    compiler: Path, headers: Mapping[str, str], chip: Sm | None, jobs: Sequence[Job]
) -> dict[Job, Execution]:
    choice = [f"-DNVPTX_MMA_HOST_ARCH={arch_number(chip)}"] if chip else []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_headers(headers, folder)
        built = run([compiler, *choice, *_FLAGS, "-o", "kernels"], program(jobs), cwd=folder)
        if not built.ok:
            raise UserError(f"{compiler} cannot compile the kernels: {built.complaint}")
        requests = ""
        for index, job in enumerate(jobs):
            (folder / str(index)).write_bytes(job.input)
            requests += f"{job.kernel} {index} {len(job.input)} {job.output_size}\n"
        result = run([folder / "kernels"], requests, cwd=folder)
        executions = dict.fromkeys(jobs, Execution(error=f"the host program {result.complaint}"))
        for index, line in enumerate(result.output.splitlines()):
            conflicts, _, error = line.partition(" ")
            output = (folder / str(index)).read_bytes()
            executions[jobs[index]] = Execution(output, error, bank_conflicts=int(conflicts))
        return executions
