import tempfile
from argparse import Namespace
from pathlib import Path

from nvptxgen.cli.changed import changed_subjects
from nvptxgen.cli.common import load_model, note, print_json
from nvptxgen.cli.running import find_tools, rerun_options, with_progress
from nvptxgen.loader.selection import ALL, BUILTINS_AND_WRAPPERS
from nvptxgen.verify.check_report import CheckReport
from nvptxgen.verify.definitions import held_against_llvm
from nvptxgen.verify.suites import check_tasks


def run(args: Namespace) -> int:
    tools = find_tools(args)
    suites = args.suite or ["clang"]
    only = BUILTINS_AND_WRAPPERS if set(suites) <= {"clang", "meaning"} else ALL
    model = load_model(args, tools.clang.release, only=only)
    changed = changed_subjects(args, tools, model, only=only)
    model = held_against_llvm(model, tools, note)
    with tempfile.TemporaryDirectory() as folder:
        tasks = check_tasks(suites, tools, model, args.patterns, changed, Path(folder))
        outcomes = [o for found in with_progress("Checking", tasks, tools.jobs) for o in found]
    toolchain = f"clang {tools.clang.version}"
    report = CheckReport(
        toolchain, model.release.number, outcomes, rerun_options(args, tools), args.changed
    )
    if args.format == "json":
        print_json(report.json())
    else:
        print(report.junit() if args.format == "junit" else report.text(), end="")
    return 0 if report.is_clean else 1
