from argparse import Namespace

from nvptxgen.cli.common import (
    concluded,
    load_model,
    note,
    refuse_unused,
)
from nvptxgen.cli.output_folder import report_losses
from nvptxgen.cli.running import find_tools
from nvptxgen.emit.folder import update
from nvptxgen.files import read_text
from nvptxgen.json_report import json_text
from nvptxgen.model.errors import UserError, unknown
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
    """The chip of --sm. A suffix adds instructions that the CPU lacks, and changes no rounding."""
    if sm and sm not in model.release.grid.sms:
        raise unknown("SM", str(sm), map(str, model.release.grid.sms))
    return sm and Sm(sm.number)


def run(args: Namespace) -> Verdict:
    on_gpu = args.on == "gpu"
    if not on_gpu and (args.record or args.build or args.built):
        raise UserError("--record, --build and --from are for --on gpu")
    refuse_unused({"--ptxas": args.ptxas}, "on run, since the driver assembles the kernels")
    if args.build:
        refuse_unused({"--format": args.format != "text"}, "with --build, which runs nothing")
    if args.built:
        refuse_unused({"--clang": args.clang}, "with --from, which compiles nothing")
    elif not on_gpu:
        refuse_unused({"--clang": args.clang}, "on the CPU, whose compiler $CXX names")
    if on_gpu:
        refuse_unused({"--sm": args.sm}, "on a GPU, which is its own chip")
    device = Device() if on_gpu and not args.build else None
    tools, model = find_tools(args), load_model(args)
    chip = Sm(device.sm) if device else _named_chip(args.sm, model)
    recorder = Recorder(model) if args.record else None
    if args.replay:
        jobs = list(replay_jobs(model, args.replay, chip))
    elif recorder:
        jobs = recorder.jobs
    else:
        jobs = list(gemm_jobs(model, chip))
        if on_gpu:
            jobs += [*wmma_jobs(model), *value_jobs(model)]
    jobs, sources = select_jobs(jobs, args.patterns), headers(model)
    sm = device.sm if device and not args.built else None
    if args.built:
        modules = {
            path.name: read_text(path) for path in args.built.iterdir() if path.suffix == ".ptx"
        }
    elif on_gpu:
        modules = gpu.build(tools, model.release, sources, jobs, sm)
    if args.build:
        report_losses(update(args.build, modules, prune=False))
        summary = f"{len(jobs)} cases built, and not run"
        return concluded(Verdict(str(args.build), len(jobs), summary))
    if device:
        executions = gpu.run_on_gpu(device, modules, model.release, sources, jobs, sm)
    else:
        executions = run_on_cpu(tools, sources, jobs)
    for text in dict.fromkeys(job.borrowing for job in jobs if not executions[job].skipped):
        if text:
            note(text)
    if recorder and chip:
        lines = [
            recorder.line(job, executions[job].output, chip)
            for job in jobs
            if executions[job].output
        ]
        write_file(args.record, "".join(lines).encode())
        note(f"wrote {len(lines)} recordings to {args.record}")
    report = RunReport(device.name if device else "the CPU", jobs, executions, args.patterns)
    if args.format == "json":
        print(json_text(report.json()))
    else:
        print(report.text(), end="")
    return report.verdict
