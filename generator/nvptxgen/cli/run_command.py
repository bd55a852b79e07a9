from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from nvptxgen.cli.common import concluded, load_model, note
from nvptxgen.cli.options import (
    ToolOptions,
    format_option,
    note_unused_tools,
    operand,
    option,
    refuse_unused,
)
from nvptxgen.cli.output_folder import report_losses
from nvptxgen.cli.running import find_tools
from nvptxgen.emit.folder import update
from nvptxgen.files import read_text
from nvptxgen.json_report import json_text
from nvptxgen.model.errors import unknown
from nvptxgen.model.release import Model
from nvptxgen.model.targets import Sm
from nvptxgen.numerics import gpu
from nvptxgen.numerics.cpu import run_on_cpu
from nvptxgen.numerics.gemms import gemm_jobs
from nvptxgen.numerics.job import select_jobs
from nvptxgen.numerics.recordings import Recorder, replay_jobs
from nvptxgen.numerics.report import RunReport
from nvptxgen.numerics.sources import headers
from nvptxgen.numerics.values import value_jobs
from nvptxgen.numerics.wmma import wmma_jobs
from nvptxgen.toolchain.cuda import Device
from nvptxgen.transaction import write_file
from nvptxgen.verdict import Verdict


def _named_chip(sm: Sm | None, model: Model) -> Sm | None:
    """The chip that --sm names, without its `a` or `f` suffix.

    A suffix does not change rounding. It only adds instructions that the CPU does not emulate.
    """
    if sm and sm not in model.release.grid.sms:
        raise unknown("SM", str(sm), map(str, model.release.grid.sms))
    return sm and Sm(sm.number)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Options(ToolOptions):
    command = "run"
    example = "'*_f16_*' --sm 90"

    patterns: Sequence[str] = operand("PATTERN", "a glob on the cases' names (default: all)")
    on: Literal["cpu", "gpu"] = option("--on", "where the kernels run (default: cpu)", "cpu")
    sm: Sm | None = option("--sm SM", "the chip that the CPU rounds as")
    replay: Path | None = option("--replay FILE", "compare with a recording")
    record: Path | None = option("--record FILE", "make a recording, on a GPU")
    build: Path | None = option("--build DIR", "only compile for a GPU, into DIR")
    built: Path | None = option("--from DIR", "run what --build wrote there")
    format: Literal["text", "json"] = format_option()

    def refuse_idle(self) -> None:
        self.note_unused_ptxas("on run, since the driver assembles the kernels")
        if self.on == "cpu":
            of_a_gpu = {"--record": self.record, "--build": self.build, "--from": self.built}
            refuse_unused(of_a_gpu, "without --on gpu")
            note_unused_tools({"--clang": self.clang}, "on the CPU, whose compiler $CXX names")
        else:
            refuse_unused({"--sm": self.sm}, "on a GPU, which is its own chip")
        if self.replay:
            refuse_unused({"--record": self.record}, "with --replay")
        if self.build:
            refuse_unused(
                {"--from": self.built, "--format": self.format != "text"},
                "with --build, which runs nothing",
            )
        if self.built:
            given = {"--clang": self.clang, "--llvm-bin": self.named_llvm_bin}
            note_unused_tools(given, "with --from, which compiles nothing")


def run(options: Options) -> Verdict:
    on_gpu = options.on == "gpu"
    device = Device() if on_gpu and not options.build else None
    tools, model = find_tools(options), load_model(options)
    chip = Sm(device.sm) if device else _named_chip(options.sm, model)
    recorder = Recorder(model) if options.record else None
    if options.replay:
        jobs = list(replay_jobs(model, options.replay, chip))
    elif recorder:
        jobs = recorder.jobs
    else:
        jobs = list(gemm_jobs(model, chip))
        if on_gpu:
            jobs += [*wmma_jobs(model), *value_jobs(model)]
    jobs, sources = select_jobs(jobs, options.patterns), headers(model)
    sm = device.sm if device and not options.built else None
    if options.built:
        modules = {
            path.name: read_text(path) for path in options.built.iterdir() if path.suffix == ".ptx"
        }
    elif on_gpu:
        modules = gpu.build(tools, model.release, sources, jobs, sm)
    if options.build:
        report_losses(update(options.build, modules, prune=False))
        summary = f"{len(jobs)} cases built, and not run"
        return concluded(Verdict(str(options.build), len(jobs), summary))
    if device:
        executions = gpu.run_on_gpu(device, modules, model.release, sources, jobs, sm)
    else:
        executions = run_on_cpu(tools, sources, jobs)
    for text in dict.fromkeys(job.borrowing for job in jobs if not executions[job].skipped):
        if text:
            note(text)
    if options.record and recorder and chip:
        lines = [
            recorder.line(job, executions[job].output, chip)
            for job in jobs
            if executions[job].output
        ]
        if lines:  # A run that recorded nothing must not empty an earlier recording.
            write_file(options.record, "".join(lines).encode())
        note(f"wrote {len(lines)} recordings to {options.record}")
    report = RunReport(device.name if device else "the CPU", jobs, executions, options.patterns)
    if options.format == "json":
        print(json_text(report.json()))
    else:
        print(report.text(), end="")
    return report.verdict
