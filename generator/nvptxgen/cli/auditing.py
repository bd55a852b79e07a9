"""What `audit` and `fix` make of their options."""

from argparse import Namespace
from dataclasses import replace
from functools import partial

from nvptxgen.audit.additions import with_additions
from nvptxgen.audit.compiler import KnownVersions
from nvptxgen.audit.run import Audit, audit
from nvptxgen.audit.scope import choose_scope
from nvptxgen.audit.upstream import with_standings
from nvptxgen.cli.changed import changed_subjects
from nvptxgen.cli.common import load_model, note, refuse_unused
from nvptxgen.cli.running import with_progress
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.schema import Document
from nvptxgen.review.changes import unread_in
from nvptxgen.toolchain.tables import TableReader
from nvptxgen.toolchain.tools import Tools


def newer_versions(args: Namespace, tools: Tools, known: KnownVersions) -> list[Document]:
    folder = SpecFolder(args.spec)
    layers = folder.layers(folder.nearest_release(args.llvm or tools.clang.release))
    return known.overlays_beyond([*layers, *map(folder.overlay, args.overlay)], tools)


def run_audit(args: Namespace, tools: Tools) -> Audit:
    known = KnownVersions.ask(tools)
    newer = newer_versions(args, tools, known)
    model = load_model(args, tools.clang.release, newer)
    changed = None if args.changed is None else changed_subjects(args, tools, model, newer)
    scope = choose_scope(
        model,
        args.patterns,
        changed,
        TableReader(tools, model.attributes).read(args.table) if args.table else None,
        with_intrinsics=args.intrinsics,
        with_mlir=args.mlir,
        exhaustive=args.exhaustive,
    )
    if scope.is_complete and not scope.builtins:
        refuse_unused({"--exhaustive": args.exhaustive}, "where no builtin is swept")
    tools, gaps = with_additions(tools, model, scope.builtins, note)
    result = audit(tools, known, model, scope, partial(with_progress, jobs=tools.jobs))
    findings = with_standings(result.findings, SpecFolder(args.spec), model)
    return replace(
        result, findings=findings, other_gaps=[*unread_in(changed), *gaps, *result.other_gaps]
    )
