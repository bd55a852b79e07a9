import shutil
from argparse import Namespace
from dataclasses import replace

from nvptxgen.audit.binary_table import table_of_clang
from nvptxgen.audit.compiler import KnownVersions
from nvptxgen.cli.auditing import newer_versions
from nvptxgen.cli.common import concluded, load_model, note, refuse_unused
from nvptxgen.cli.running import find_tools
from nvptxgen.fork.base import BaseFinder, nearest_release
from nvptxgen.fork.importer import Overlay, import_table
from nvptxgen.fork.reimport import reimported
from nvptxgen.fork.tree import Tree
from nvptxgen.fork.tree_import import Layers, import_tree, record_to_replace
from nvptxgen.loader.load import SpecFolder
from nvptxgen.model.errors import UserError
from nvptxgen.review.imported import import_summary
from nvptxgen.toolchain.tables import TABLE_SUFFIXES, Table, TableReader
from nvptxgen.transaction import exclusively, write_all, write_file
from nvptxgen.verdict import Job, Unexamined, Verdict


def run(args: Namespace) -> Verdict:
    is_program = args.source.suffix.lower() not in TABLE_SUFFIXES and shutil.which(args.source)
    refuse_unused({"--ptxas": args.ptxas}, "on import, which assembles nothing")
    if is_program:
        refuse_unused({"--clang": args.clang}, "where the source is itself a clang")
    else:
        refuse_unused({"--timeout": args.timeout}, "unless the source is a clang")
    folder, gaps = SpecFolder(args.spec), list[Unexamined]()
    tree = Tree.at(args.source) if args.source.is_dir() else None
    configured = args.configured_overlays if tree else []
    layers = Layers.around(args.output, [*configured, *args.overlay], folder)
    reader = TableReader(find_tools(args), folder.attributes([*layers.beneath, *layers.above]))
    if tree:
        with exclusively(tree.root):
            table = reader.read(tree.table)
            old = record_to_replace(tree, force=args.force)
            release = args.llvm or BaseFinder(folder, tree, table, reader.tools).base(old)
            overlay, record = import_tree(folder, tree, table, reader.tools, release, layers, old)
            files = {
                args.output: _text(args, folder, overlay, layers),
                tree.record: record.text.encode(),
            }
            write_all(tree.root, files)
    else:
        table, gaps = _table_of_clang(args) if is_program else (reader.read(args.source), [])
        release = args.llvm or nearest_release(folder, table)
        overlay = import_table(folder, table, release, layers.beneath)
        write_file(args.output, _text(args, folder, overlay, layers))
    if overlay.release != release and not args.clang:
        note(f"the spec has no LLVM {release}; using the nearest, {overlay.release}")
    summary = import_summary(folder, overlay, layers)
    return concluded(
        Verdict(str(args.output), len(table.rows), summary, unexamined=gaps, job=Job.READ)
    )


def _table_of_clang(args: Namespace) -> tuple[Table, list[Unexamined]]:
    args.clang = args.source
    tools = find_tools(args)
    args.llvm = args.llvm or tools.clang.release
    model = load_model(args, None, newer_versions(args, tools, KnownVersions.ask(tools)))
    table, unreadable = table_of_clang(tools, model)
    # A builtin that could not be read is not gone, so the release's own row stands for it.
    kept = {builtin.name: builtin.row for builtin in model.builtins if builtin.name in unreadable}
    gaps = [
        Unexamined(name, f"{cause}; the overlay says nothing of it")
        for name, cause in unreadable.items()
    ]
    return replace(table, rows={**table.rows, **kept}), gaps


def _text(args: Namespace, folder: SpecFolder, overlay: Overlay, layers: Layers) -> bytes:
    if args.output.is_file() and args.output.stat().st_size and not layers.previous:
        folder.overlay(args.output)  # An overlay with a mistake in it is still the user's work.
    data = reimported(folder, overlay, layers, args.output)
    if not args.force and args.output.is_file() and args.output.read_bytes() != data:
        raise UserError(f"{args.output} exists and differs; pass --force to update it")
    return data
