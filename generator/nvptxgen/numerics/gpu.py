"""Builds jobs for a GPU with clang, and launches them, possibly on a different machine."""

import hashlib
import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from nvptxgen.model.errors import UserError
from nvptxgen.model.probe import Mode
from nvptxgen.model.release import Release
from nvptxgen.model.targets import Target
from nvptxgen.numerics.job import Execution, Job
from nvptxgen.numerics.sources import program, write_headers
from nvptxgen.probe.calls import HALF_FLAGS
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.toolchain.cuda import Device, LaunchError
from nvptxgen.toolchain.process import in_parallel
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse

Modules = dict[str, str]
"""PTX by file name."""

_FUNCTIONS_PER_KERNEL = 1000  # In the time limit, a kernel counts as this many probe functions.


def _by_target(jobs: Sequence[Job], release: Release, sm: int | None) -> dict[Target, list[Job]]:
    """Groups the jobs by the target to build them for.

    The target is the GPU's own SM, so that the code is what a program for that GPU would get. If no
    GPU is given, or the job or clang does not support its SM, the job's oldest target is used: the
    driver can compile that PTX for any newer GPU.
    """
    grid = release.grid
    own = grid.box([each for each in grid.sms if each.number == sm], grid.ptxs)
    groups: dict[Target, list[Job]] = {}
    for job in jobs:
        targets = job.gate & release.targets
        if not (target := (targets & own).lowest() or targets.lowest()):
            raise UserError(f"clang {release.number} has no target for {job.name}")
        groups.setdefault(target, []).append(job)
    return groups


def module_name(target: Target) -> str:
    return f"{target.sm}-{target.ptx}.ptx"


def _stamp(job: Job, headers: Mapping[str, str]) -> str:
    """A PTX comment with a hash of a job's sources, by which a stale module is detected."""
    text = "".join([*headers.values(), job.source]).encode()
    return f"// nvptxgen {job.kernel} {hashlib.sha256(text).hexdigest()[:12]}\n"


def build(
    tools: Tools, release: Release, headers: Mapping[str, str], jobs: Sequence[Job], sm: int | None
) -> Modules:
    def compile_for(target: Target, batch: Sequence[Job]) -> tuple[str, str]:
        mode = Mode(front_end=(f"-I{folder}", "-O2", "-relaxed-aliasing", *HALF_FLAGS))
        pipeline = Pipeline(tools, target, mode)
        command = pipeline.clang_command([], "-S", "-o", "-")
        result = pipeline.piped([command], program(batch), _FUNCTIONS_PER_KERNEL * len(batch))
        if not result.ok:
            raise UserError(f"{tools.clang.path} cannot compile the kernels: {result.complaint}")
        return module_name(target), "".join(_stamp(job, headers) for job in batch) + result.output

    with tempfile.TemporaryDirectory() as folder:
        write_headers(headers, Path(folder))
        tasks = [partial(compile_for, *group) for group in _by_target(jobs, release, sm).items()]
        return dict(in_parallel(tasks, tools.jobs))


def run_on_gpu(
    device: Device,
    modules: Modules,
    release: Release,
    headers: Mapping[str, str],
    jobs: Sequence[Job],
    sm: int | None,
) -> dict[Job, Execution]:
    """Launches each job. `sm` is the SM that the modules were built for."""
    executions: dict[Job, Execution] = {}
    for target, batch in _by_target(jobs, release, sm).items():
        ptx = modules.get(module_name(target), "")
        for job in batch:
            if _stamp(job, headers) not in ptx:
                raise UserError(
                    f"{job.name} was not built, or was built from another model; use --build again"
                )
            executions[job] = _executed(device, target, ptx, job)
    return executions


def _executed(device: Device, target: Target, ptx: str, job: Job) -> Execution:
    if target.sm.number > device.sm or (target.sm.suffix and target.sm.number != device.sm):
        return Execution(skipped=f"it needs {target.sm}", excuse=Excuse.TOOL_ABSENT)
    if device.fault:
        return Execution(skipped=f"{device.fault} faulted, and nothing runs after that")
    try:
        return Execution(device.launch(ptx, job.kernel, job.input, job.output_size))
    except LaunchError as error:
        if error.needs_newer_driver:
            cause = f"the driver is older than PTX {target.ptx.dotted}"
            return Execution(skipped=cause, excuse=Excuse.TOOL_ABSENT)
        return Execution(error=str(error))
