from argparse import Namespace
from functools import reduce

from nvptxgen.audit.audit_json import audit_json
from nvptxgen.audit.baseline import Baseline, compare, read_baseline
from nvptxgen.audit.report import AuditReport
from nvptxgen.audit.run import updated_baseline
from nvptxgen.cli.auditing import run_audit
from nvptxgen.cli.common import note
from nvptxgen.cli.header_auditing import refuse_mixed_options, run_header_audit
from nvptxgen.cli.running import find_tools
from nvptxgen.json_report import json_text
from nvptxgen.transaction import write_file
from nvptxgen.verdict import Verdict


def run(args: Namespace) -> Verdict:
    refuse_mixed_options(args)
    tools = find_tools(args)
    baseline = _old_baseline(args)
    result = run_header_audit(args, tools) if args.headers else run_audit(args, tools)
    accepted = baseline or Baseline()
    new, gone = compare(result.findings, accepted.entries, result.was_judged)
    if args.write_baseline and result.broken:
        note(f"{args.write_baseline} was not written, since a tool broke")
    elif args.write_baseline:
        write_file(args.write_baseline, updated_baseline(baseline, result).text.encode())
        note(f"wrote {args.write_baseline}")
        new = []
    report = AuditReport(result, *accepted.parted(new), gone)
    if args.format == "json":
        print(json_text(audit_json(report)))
    else:
        print(getattr(report, args.format)(), end="")
    return report.verdict


def _old_baseline(args: Namespace) -> Baseline | None:
    """What --baseline accepts, with what the file of --write-baseline does, if that exists."""
    written = args.write_baseline
    paths = [args.baseline] if args.baseline not in (None, written) else []
    if written and written.exists():
        paths.append(written)
    return reduce(Baseline.joined, map(read_baseline, paths)) if paths else None
