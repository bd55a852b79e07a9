import tempfile
from argparse import Namespace
from pathlib import Path

from nvptxgen.cli.changed import changed_subjects
from nvptxgen.cli.common import (
    load_model,
    refuse_unused,
)
from nvptxgen.cli.running import find_tools, rerun_options, with_progress
from nvptxgen.json_report import json_text
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.selection import ALL, BUILTINS, BUILTINS_AND_WRAPPERS
from nvptxgen.review.changes import unread_in
from nvptxgen.verdict import Verdict
from nvptxgen.verify.check_json import check_json
from nvptxgen.verify.check_report import CheckReport
from nvptxgen.verify.coverage import idle_patterns
from nvptxgen.verify.definitions import held_against_llvm
from nvptxgen.verify.plugin import plugin_gaps
from nvptxgen.verify.suites import check_plan, idle_suites


def run(args: Namespace) -> Verdict:
    suites = args.suite or ["clang"]
    if "header" not in suites:
        refuse_unused({"--cuda-path": args.cuda_path}, "without --suite header")
    tools = find_tools(args)
    only = BUILTINS_AND_WRAPPERS if set(suites) <= {"clang", "meaning"} else ALL
    model = load_model(args, tools.clang.release, only=only)
    changed = changed_subjects(args, tools, model, only=only)
    model, gaps = held_against_llvm(model, tools)
    with tempfile.TemporaryDirectory() as folder:
        plan = check_plan(suites, tools, model, args.patterns, changed, Path(folder))
        results = with_progress("Checking", plan.tasks, tools.jobs)
    outcomes = [outcome for _, found in results for outcome in found]
    gaps += unread_in(changed)
    gaps += idle_suites(suites, results, may_be_empty=args.changed is not None)
    gaps += idle_patterns(plan.named, {outcome.name for outcome in outcomes if outcome.is_judged})
    if "plugin" in suites:
        stock = SpecFolder(args.spec).model(model.release.number, (), BUILTINS)
        gaps += plugin_gaps(model, stock, among={outcome.name for outcome in outcomes})
    toolchain, options = f"clang {tools.clang.version}", rerun_options(args, tools)
    report = CheckReport(toolchain, model.release.number, outcomes, options, args.changed, gaps)
    if args.format == "json":
        print(json_text(check_json(report)))
    else:
        print(report.junit() if args.format == "junit" else report.text(), end="")
    return report.verdict
