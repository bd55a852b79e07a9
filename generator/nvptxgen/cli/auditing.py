"""What `audit` and `fix` make of their options."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from nvptxgen.audit.compiler import KnownVersions, lacking_builtins
from nvptxgen.audit.run import Audit, Scope, audit
from nvptxgen.audit.subjects import table_builtins
from nvptxgen.audit.upstream import with_standings
from nvptxgen.cli.changed import changed_subjects
from nvptxgen.cli.common import load_model, note
from nvptxgen.cli.running import held_against_llvm, with_progress
from nvptxgen.loader.load import SpecFolder, parse_document
from nvptxgen.loader.schema import Document
from nvptxgen.loader.targets import read_release
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model, matches_any, select
from nvptxgen.toolchain.plugin import kept_plugin
from nvptxgen.toolchain.tables import TableReader
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verify.plugin import build_plugin, loading


def newer_versions(args: Namespace, tools: Tools, known: KnownVersions) -> list[Document]:
    """An overlay with any versions that the compiler knows and the spec does not."""
    folder = SpecFolder(args.spec)
    overlays = list(map(folder.overlay, args.overlay))
    layers = folder.layers(folder.nearest_release(args.llvm or tools.clang.release))
    newer = known.overlay_for(read_release(0, [*layers, *overlays]).grid, tools)
    return [parse_document(newer, "clang's targets")] if newer else []


def run_audit(args: Namespace, tools: Tools) -> Audit:
    known = KnownVersions.ask(tools)
    newer = newer_versions(args, tools, known)
    model = load_model(args, tools.clang.release, newer)
    changed = changed_subjects(args, tools, model, newer)
    builtins, unreadable = list(model.builtins), dict[str, str]()
    if args.table:
        table = TableReader(tools, model.attributes).read(args.table)
        builtins, unreadable = table_builtins(model, table)
    own = [*builtins, *model.wrappers]
    if args.mlir:
        own += model.unexposed
    # A pattern reaches the intrinsics if it is on their names, or matches nothing else.
    beyond = [
        p
        for p in args.patterns
        if args.intrinsics or p.startswith("llvm.") or not matches_any(own, p)
    ]
    intrinsics = model.intrinsics if beyond or args.intrinsics else ()
    chosen = {b.name for b in select([*own, *intrinsics], args.patterns) if b in changed}
    if args.patterns:
        intrinsics = tuple(e for e in intrinsics if any(matches_any([e], p) for p in beyond))
    is_whole = not args.patterns and args.changed is None
    scope = Scope(
        builtins=[builtin for builtin in builtins if builtin.name in chosen],
        wrappers=[wrapper for wrapper in model.wrappers if wrapper.name in chosen],
        intrinsics=[
            entry for entry in intrinsics if entry.variants[0].is_lowered and entry.name in chosen
        ],
        operations=[e for e in model.near_entries if e.name in chosen] if args.mlir else None,
        unreadable=unreadable if is_whole else {},
        whole_table=is_whole,
        is_unchanged=args.changed is not None and not chosen,
        exhaustive=args.exhaustive,
    )
    tools = _with_additions(tools, model, scope.builtins)
    result = audit(tools, known, model, scope, partial(with_progress, jobs=tools.jobs))
    return replace(result, findings=with_standings(result.findings, SpecFolder(args.spec), model))


def _with_additions(tools: Tools, model: Model, builtins: Sequence[Builtin]) -> Tools:
    """The tools, with the plugin loaded if clang lacks builtins that an overlay adds."""
    names = lacking_builtins(tools, [b.name for b in builtins if b.is_addition and b.is_lowerable])
    if not names:
        return tools
    added = [b for b in held_against_llvm(model, tools).builtins if b.name in names]
    try:
        path = kept_plugin(build_plugin(tools, model, added))
    except UserError as error:
        note(f"this clang lacks {len(names)} of the overlays' builtins, and {error.cause}")
        return tools
    note(f"this clang lacks {len(names)} of the overlays' builtins; they come from {path}")
    return loading(tools, path)
