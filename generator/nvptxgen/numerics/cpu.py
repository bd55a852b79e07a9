"""Runs jobs in the header's host mode."""

import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from nvptxgen.model.errors import UserError
from nvptxgen.numerics.job import Execution, Job
from nvptxgen.numerics.sources import program, write_headers
from nvptxgen.toolchain.process import in_parallel, run
from nvptxgen.toolchain.tools import Tools

_FLAGS = ("-std=c++14", "-O1", "-fno-strict-aliasing", "-I.", "-x", "c++", "-")


def run_on_cpu(
    tools: Tools, headers: Mapping[str, str], jobs: Sequence[Job]
) -> dict[Job, Execution]:
    shares = filter(None, (jobs[start :: tools.jobs] for start in range(tools.jobs)))
    tasks = [partial(_run_share, tools.host_compiler, headers, share) for share in shares]
    return {job: done for share in in_parallel(tasks, tools.jobs) for job, done in share.items()}


def _run_share(
    compiler: Path, headers: Mapping[str, str], jobs: Sequence[Job]
) -> dict[Job, Execution]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_headers(headers, folder)
        built = run([compiler, *_FLAGS, "-o", "kernels"], program(jobs), cwd=folder)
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
