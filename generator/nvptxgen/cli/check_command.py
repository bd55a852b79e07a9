from argparse import Namespace

from nvptxgen.cli.common import load_model, print_json
from nvptxgen.cli.running import find_tools, rerun_options, with_progress
from nvptxgen.verify.check_report import CheckReport
from nvptxgen.verify.clang_suite import clang_suite


def run(args: Namespace) -> int:
    tools = find_tools(args)
    model = load_model(args, tools.clang.release)
    tasks = clang_suite(tools, model.release, model.select(args.patterns))
    outcomes = [o for found in with_progress("Checking", tasks, tools.jobs) for o in found]
    toolchain = f"clang {tools.clang.version}"
    report = CheckReport(toolchain, model.release.number, outcomes, rerun_options(args, tools))
    if args.format == "json":
        print_json(report.json())
    else:
        print(report.junit() if args.format == "junit" else report.text(), end="")
    return 0 if report.is_clean else 1
