from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from nvptxgen.check.check_json import check_json
from nvptxgen.check.check_report import CheckReport
from nvptxgen.check.coverage import idle_patterns
from nvptxgen.check.definitions import held_against_llvm
from nvptxgen.check.plugin import plugin_gaps
from nvptxgen.check.suites import check_plan, idle_suites
from nvptxgen.check.unknown_targets import as_clang_knows_it
from nvptxgen.cli.changed import changed_subjects
from nvptxgen.cli.common import load_model
from nvptxgen.cli.options import (
    ToolOptions,
    changed_option,
    cuda_path_option,
    format_option,
    option,
    patterns_operand,
    refuse_unused,
)
from nvptxgen.cli.running import find_tools, rerun_options, with_progress
from nvptxgen.diff.changes import unread_in
from nvptxgen.json_report import json_text
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.selection import ALL, BUILTINS, BUILTINS_AND_WRAPPERS
from nvptxgen.model.stages import Suite
from nvptxgen.verdict import Verdict


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Options(ToolOptions):
    command = "check"
    example = "--llvm-bin build/bin --suite clang --suite meaning '__hmma_*'"
    needs_its_build = True

    patterns: Sequence[str] = patterns_operand()
    changed: str | None = changed_option()
    suites: Sequence[Suite] = option("--suite", "what to compare; may be repeated (default: clang)")
    cuda_path: Path | None = cuda_path_option()
    format: Literal["text", "json", "junit"] = format_option()

    def refuse_idle(self) -> None:
        if "header" not in self.suites:
            refuse_unused({"--cuda-path": self.cuda_path}, "without --suite header")


def run(options: Options) -> Verdict:
    suites = options.suites or ["clang"]
    tools = find_tools(options, options.cuda_path)
    only = BUILTINS_AND_WRAPPERS if set(suites) <= {"clang", "meaning"} else ALL
    if "plugin" in suites:
        only = replace(only, may_lack_targets=True)
    model = load_model(options, tools.clang.release, only=only)
    changed = changed_subjects(options, options.changed, tools, model, only=only)
    model, gaps = held_against_llvm(model, tools)
    stock = None
    if "plugin" in suites:
        stock = SpecFolder(options.spec).model(model.release.number, (), BUILTINS)
        model = as_clang_knows_it(tools, model, stock)
    plan = check_plan(suites, tools, model, options.patterns, changed)
    results = with_progress("Checking", plan.tasks, tools.jobs)
    outcomes = [outcome for _, found in results for outcome in found]
    gaps += unread_in(changed)
    gaps += idle_suites(plan.suites, results, may_be_empty=options.changed is not None)
    gaps += idle_patterns(plan.named, {outcome.name for outcome in outcomes if outcome.is_judged})
    if stock:
        gaps += plugin_gaps(model, stock, among={outcome.name for outcome in outcomes})
    toolchain, rerun = f"clang {tools.clang.version}", rerun_options(options, tools)
    report = CheckReport(toolchain, model.release.number, outcomes, rerun, options.changed, gaps)
    if options.format == "json":
        print(json_text(check_json(report)))
    else:
        print(report.junit() if options.format == "junit" else report.text(), end="")
    return report.verdict
