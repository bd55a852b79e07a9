from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from pathlib import Path
from typing import Literal

from nvptxgen.audit.audit_json import audit_json
from nvptxgen.audit.baseline import Baseline, compare, read_baseline
from nvptxgen.audit.compiler import KnownVersions
from nvptxgen.audit.headers import HeaderAudit, audit_headers
from nvptxgen.audit.report import AuditReport
from nvptxgen.audit.run import updated_baseline
from nvptxgen.cli.auditing import Extent, newer_versions, run_audit
from nvptxgen.cli.common import load_model, note
from nvptxgen.cli.options import (
    ToolOptions,
    changed_option,
    cuda_path_option,
    format_option,
    option,
    patterns_operand,
)
from nvptxgen.cli.running import find_tools, with_progress
from nvptxgen.json_report import json_text
from nvptxgen.judge.header_survey import HeaderSurvey, chosen_sms
from nvptxgen.loader.selection import NO_ENTRIES
from nvptxgen.model.errors import UserError
from nvptxgen.model.targets import Sm
from nvptxgen.probe.sdk_compilers import Clang
from nvptxgen.toolchain.sdk import Sdk
from nvptxgen.toolchain.tools import Tools
from nvptxgen.transaction import write_file
from nvptxgen.verdict import Verdict

_HEADERS = "CUDA headers"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Options(ToolOptions):
    command = "audit"
    example = "--llvm-bin build/bin --baseline known.json '__nvvm_atom_*'"
    needs_its_build = True

    patterns: Sequence[str] = patterns_operand()
    changed: str | None = changed_option()
    table: Path | None = option("--table FILE", "this clang's own builtin table")
    named_baseline: Path | None = option("--baseline FILE", "findings to accept")
    write_baseline: Path | None = option("--write-baseline FILE", "accept all that this run finds")
    exhaustive: bool = option("--exhaustive", "try every valid target")
    intrinsics: bool = option("--intrinsics", "try the intrinsics that have no builtin too")
    mlir: bool = option("--mlir", "try the NVVM dialect too")
    format: Literal["text", "json", "junit", "html"] = format_option()
    headers: bool = option(
        "--headers", "audit the device functions beside nvcc instead", group=_HEADERS
    )
    cuda_path: Path | None = cuda_path_option(_HEADERS)
    gpu_arch: Sequence[Sm] = option(
        "--gpu-arch SM",
        "a target; may be repeated (default: the oldest and the newest that both compilers know)",
        group=_HEADERS,
    )
    include: Sequence[Path] = option(
        "-I DIR", "a folder of headers for clang to take before its own", group=_HEADERS
    )

    def refuse_idle(self) -> None:
        if self.headers:
            self.note_unused_ptxas("with --headers, which uses the ptxas of the SDK")
        of_headers = {
            "--cuda-path": self.cuda_path,
            "--gpu-arch": self.gpu_arch,
            "-I": self.include,
        }
        of_builtins = {
            "--table": self.table,
            "--intrinsics": self.intrinsics,
            "--mlir": self.mlir,
            "--changed": self.changed,
        }
        others, verb = (of_builtins, "does not go with") if self.headers else (of_headers, "needs")
        for name in (name for name, value in others.items() if value):
            raise UserError(f"{name} {verb} --headers")

    @property
    def baseline(self) -> Path | None:
        return self.named_baseline or self.config.baseline

    @property
    def extent(self) -> Extent:
        return Extent(
            self.patterns, self.changed, self.table, self.intrinsics, self.mlir, self.exhaustive
        )


def run(options: Options) -> Verdict:
    tools = find_tools(options, options.cuda_path)
    baseline = _old_baseline(options)
    result = (
        _audit_of_headers(options, tools)
        if options.headers
        else run_audit(options, tools, options.extent)
    )
    accepted = baseline or Baseline()
    new, gone = compare(result.findings, accepted.entries, result.was_judged)
    if options.write_baseline and result.broken:
        note(f"{options.write_baseline} was not written, since a tool broke")
    elif options.write_baseline:
        write_file(options.write_baseline, updated_baseline(baseline, result).text.encode())
        note(f"wrote {options.write_baseline}")
        new = []
    report = AuditReport(result, *accepted.parted(new), gone)
    if options.format == "json":
        print(json_text(audit_json(report)))
    else:
        print(getattr(report, options.format)(), end="")
    return report.verdict


def _old_baseline(options: Options) -> Baseline | None:
    """The file of --baseline, joined with the file of --write-baseline if that already exists."""
    written = options.write_baseline
    paths = [options.baseline] if options.baseline and options.baseline != written else []
    if written and written.exists():
        paths.append(written)
    return reduce(Baseline.joined, map(read_baseline, paths)) if paths else None


def _audit_of_headers(options: Options, tools: Tools) -> HeaderAudit:
    for folder in options.include:
        if not folder.is_dir():
            raise UserError(f"-I {folder}: there is no such folder")
    sdk = Sdk.find(tools.cuda_path)
    newer = newer_versions(options, tools, KnownVersions.ask(tools))
    model = load_model(options, tools.clang.release, newer, only=NO_ENTRIES)
    rules = model.header_rules
    # Clang's math headers compile only as system headers.
    flags = tuple(f"-isystem{folder.absolute()}" for folder in options.include)
    surveys = [
        HeaderSurvey(Clang(tools, sdk, sm, flags), rules, model.encodings, options.exhaustive)
        for sm in chosen_sms(tools, sdk, options.gpu_arch, exhaustive=options.exhaustive)
    ]
    run_all = partial(with_progress, jobs=tools.jobs)
    return audit_headers(surveys, model.release, options.patterns, run_all)
