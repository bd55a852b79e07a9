from argparse import Namespace
from functools import partial

from nvptxgen.audit.baseline import Baseline, accepted, compare, read_baseline
from nvptxgen.audit.compiler import KnownVersions
from nvptxgen.audit.report import AuditReport
from nvptxgen.audit.run import Scope, audit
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
    baseline = read_baseline(old) if old and (old.exists() or old != args.write_baseline) else None
    known = KnownVersions.ask(tools)
    model = load_model(args, tools.clang.release)
    if newer := known.overlay_for(model.release.grid, tools):
        model = load_model(args, model.release.number, [parse_document(newer, "clang's targets")])
    builtins, unreadable = list(model.builtins), dict[str, str]()
    if args.table:
        table = TableReader(tools, model.attributes).read(args.table)
        builtins, unreadable = table_builtins(model, table)
    operations = model.intrinsics if args.mlir else ()
    chosen = {b.name for b in select([*builtins, *model.wrappers, *operations], args.patterns)}
    scope = Scope(
        builtins=[builtin for builtin in builtins if builtin.name in chosen],
        wrappers=[wrapper for wrapper in model.wrappers if wrapper.name in chosen],
        operations=[entry for entry in model.entries if entry.name in chosen]
        if args.mlir
        else None,
        unreadable={} if args.patterns else unreadable,
        whole_table=not args.patterns,
        exhaustive=args.exhaustive,
    )
    result = audit(tools, known, model, scope, partial(with_progress, jobs=tools.jobs))
    entries, kinds = baseline or Baseline()
    new, gone = compare(result.findings, entries, result.was_judged)
    if args.write_baseline and result.broken:
        note(f"{args.write_baseline} was not written, since a tool broke")
    elif args.write_baseline:
        # What this run did not look at stays as it was.
        kept = [entry for entry in entries if not result.was_judged(entry)]
        covered = kinds if baseline else scope.kinds
        covered |= scope.kinds if scope.whole_table else frozenset()
        text = Baseline([*kept, *map(accepted, result.findings)], covered).text
        write_file(args.write_baseline, text.encode())
        note(f"wrote {args.write_baseline}")
        new = []
    uncovered = [finding for finding in new if finding.kind not in kinds]
    report = AuditReport(result, [f for f in new if f.kind in kinds], uncovered, gone)
    if args.format == "json":
        print_json(report.json())
    else:
        print(getattr(report, args.format)(), end="")
    return 0 if report.is_clean else 1
