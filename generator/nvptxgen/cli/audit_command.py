from argparse import Namespace
from functools import partial

from nvptxgen.audit.baseline import accepted, baseline_text, compare, read_baseline
from nvptxgen.audit.compiler import KnownVersions
from nvptxgen.audit.report import AuditReport
from nvptxgen.audit.run import audit
from nvptxgen.audit.subjects import table_builtins
from nvptxgen.cli.common import load_model, note, print_json
from nvptxgen.cli.running import find_tools, with_progress
from nvptxgen.fork.tables import TableReader
from nvptxgen.loader.load import parse_document
from nvptxgen.model.release import select
from nvptxgen.transaction import write_file


def run(args: Namespace) -> int:
    tools = find_tools(args)
    updating = args.write_baseline and args.write_baseline.exists() and not args.baseline
    old = args.write_baseline if updating else args.baseline
    baseline = read_baseline(old) if old and (old.exists() or old != args.write_baseline) else []
    known = KnownVersions.ask(tools)
    model = load_model(args, tools.clang.release)
    if newer := known.overlay_for(model.release.grid, tools):
        model = load_model(args, model.release.number, [parse_document(newer, "clang's targets")])
    builtins, unreadable = list(model.builtins), dict[str, str]()
    if args.table:
        table = TableReader(tools, model.attributes).read(args.table)
        builtins, unreadable = table_builtins(model, table)
    result = audit(
        tools,
        known,
        model.release,
        select(builtins, args.patterns),
        partial(with_progress, jobs=tools.jobs),
        unreadable={} if args.patterns else unreadable,
        whole_table=not args.patterns,
        exhaustive=args.exhaustive,
    )
    new, gone = compare(result.findings, baseline, result.was_judged)
    if args.write_baseline:
        # What this run did not look at stays accepted.
        kept = [entry for entry in baseline if not result.was_judged(entry)]
        text = baseline_text([*kept, *map(accepted, result.findings)])
        write_file(args.write_baseline, text.encode())
        note(f"wrote {args.write_baseline}")
        new = []
    report = AuditReport(result, new, gone)
    if args.format == "json":
        print_json(report.json())
    else:
        print(getattr(report, args.format)(), end="")
    return 0 if report.is_clean else 1
