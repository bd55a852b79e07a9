import shutil
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from nvptxgen.audit.binary_table import table_of_clang
from nvptxgen.audit.compiler import KnownVersions
from nvptxgen.cli.auditing import newer_versions
from nvptxgen.cli.common import load_model, note
from nvptxgen.cli.running import find_tools
from nvptxgen.files import display_path
from nvptxgen.fork.base import BaseFinder, nearest_release
from nvptxgen.fork.importer import Overlay, import_table
from nvptxgen.fork.record import read_record
from nvptxgen.fork.tree import Tree
from nvptxgen.fork.tree_import import Layers, import_tree
from nvptxgen.loader.load import SpecFolder, parse_document, read_document
from nvptxgen.model.errors import UserError
from nvptxgen.review.diff import Side, diff
from nvptxgen.toolchain.tables import TABLE_SUFFIXES, Table, TableReader
from nvptxgen.transaction import exclusively, write_all, write_file


def run(args: Namespace) -> int:
    folder = SpecFolder(args.spec)
    tree = Tree.at(args.source) if args.source.is_dir() else None
    layers = _layers(args, folder, args.configured_overlays if tree else [])
    reader = TableReader(find_tools(args), folder.attributes([*layers.beneath, *layers.above]))
    if tree:
        with exclusively(tree.root):
            table = reader.read(tree.table)
            try:
                old = read_record(tree.record) if tree.record.exists() else None
            except UserError:
                if not args.force:
                    raise
                old = None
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
    print(f"{args.output}: {_summary(folder, overlay, layers)}")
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


def _summary(folder: SpecFolder, overlay: Overlay, layers: Layers) -> str:
    """What an overlay changes, counted as `diff` counts it."""
    own = parse_document(overlay.text, layers.name)
    old = folder.model(overlay.release, layers.beneath)
    new = folder.model(overlay.release, [*layers.beneath, own])
    rows = [{row.name: row for row in model.table()} for model in (old, new)]
    found = diff(Side("", rows[0]), Side("", rows[1]), new.release.grid, {})
    counts = f"{len(found.added)} added, {len(found.changed)} changed, {len(found.removed)} removed"
    respelt = overlay.names - {item.name for item in (*found.added, *found.changed, *found.removed)}
    if respelt:
        counts += f", {len(respelt)} only spelt differently"
    if overlay.targets:
        counts += ", and other versions"
    return f"LLVM {overlay.release} with {counts}"


def _layers(args: Namespace, folder: SpecFolder, configured: list[str]) -> Layers:
    """The fork's other overlays, on either side of the one being written."""
    names = list(dict.fromkeys(map(_canonical, (*configured, *args.overlay))))
    own = _canonical(args.output)
    place = names.index(own) if own in names else len(names)
    previous = None
    with suppress(UserError):
        previous = read_document(args.output) if args.output.is_file() else None
    beneath = list(map(folder.overlay, names[:place]))
    above = list(map(folder.overlay, names[place + 1 :]))
    return Layers(beneath, args.output.name, previous, above)


def _canonical(name: str) -> str:
    return display_path(Path(name).resolve())


def _text(args: Namespace, overlay: Overlay) -> bytes:
    data = overlay.text.encode()
    if not args.force and args.output.is_file() and args.output.read_bytes() != data:
        raise UserError(f"{args.output} exists and differs; pass --force to replace it")
    return data
