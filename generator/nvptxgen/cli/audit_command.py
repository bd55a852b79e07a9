from argparse import Namespace

from nvptxgen.audit.baseline import Baseline, compare, read_baseline
from nvptxgen.audit.report import AuditReport
from nvptxgen.audit.run import updated_baseline
from nvptxgen.cli.auditing import run_audit
from nvptxgen.cli.common import note, print_json
from nvptxgen.cli.header_auditing import refuse_mixed_options, run_header_audit
from nvptxgen.cli.running import find_tools
from nvptxgen.transaction import write_file


def run(args: Namespace) -> int:
    refuse_mixed_options(args)
    tools = find_tools(args)
    baseline = _old_baseline(args)
    result = run_header_audit(args, tools) if args.headers else run_audit(args, tools)
    entries, kinds = baseline or Baseline()
    new, gone = compare(result.findings, entries, result.was_judged)
    if args.write_baseline and result.broken:
        note(f"{args.write_baseline} was not written, since a tool broke")
    elif args.write_baseline:
        write_file(args.write_baseline, updated_baseline(baseline, result).text.encode())
        note(f"wrote {args.write_baseline}")
        new = []
    uncovered = [finding for finding in new if finding.kind not in kinds]
    report = AuditReport(result, [f for f in new if f.kind in kinds], uncovered, gone)
    if args.format == "json":
        print_json(report.json())
    else:
        print(getattr(report, args.format)(), end="")
    return 0 if report.is_clean else 1


def _old_baseline(args: Namespace) -> Baseline | None:
    """That of --baseline or else of --write-baseline. The one being written need not exist yet."""
    path = args.baseline or args.write_baseline
    if not path or (path == args.write_baseline and not path.exists()):
        return None
    return read_baseline(path)
