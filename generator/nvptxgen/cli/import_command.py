import shutil
from argparse import Namespace

from nvptxgen.audit.binary_table import table_of_clang
from nvptxgen.audit.compiler import KnownVersions
from nvptxgen.cli.auditing import newer_versions
from nvptxgen.cli.common import load_model, note
from nvptxgen.cli.running import find_tools
from nvptxgen.fork.base import BaseFinder, nearest_release
from nvptxgen.fork.importer import Overlay, import_table
from nvptxgen.fork.tree import Tree
from nvptxgen.fork.tree_import import Layers, import_tree, record_to_replace
from nvptxgen.loader.load import SpecFolder
from nvptxgen.model.errors import UserError
from nvptxgen.review.imported import import_summary
from nvptxgen.toolchain.tables import TABLE_SUFFIXES, Table, TableReader
from nvptxgen.transaction import exclusively, write_all, write_file


def run(args: Namespace) -> int:
    folder = SpecFolder(args.spec)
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
            files = {args.output: _text(args, overlay), tree.record: record.text.encode()}
            write_all(tree.root, files)
    else:
        is_program = args.source.suffix.lower() not in TABLE_SUFFIXES and shutil.which(args.source)
        table = _table_of_clang(args) if is_program else reader.read(args.source)
        release = args.llvm or nearest_release(folder, table)
        overlay = import_table(folder, table, release, layers.beneath)
        write_file(args.output, _text(args, overlay))
    if overlay.release != release and not args.clang:
        note(f"the spec has no LLVM {release}; using the nearest, {overlay.release}")
    print(f"{args.output}: {import_summary(folder, overlay, layers)}")
    return 0


def _table_of_clang(args: Namespace) -> Table:
    args.clang = args.source
    tools = find_tools(args)
    args.llvm = args.llvm or tools.clang.release
    model = load_model(args, None, newer_versions(args, tools, KnownVersions.ask(tools)))
    table, unreadable = table_of_clang(tools, model)
    for name, cause in unreadable.items():
        note(f"left out {name}, {cause}")
    return table


def _text(args: Namespace, overlay: Overlay) -> bytes:
    data = overlay.text.encode()
    if not args.force and args.output.is_file() and args.output.read_bytes() != data:
        raise UserError(f"{args.output} exists and differs; pass --force to replace it")
    return data
