from argparse import Namespace

from nvptxgen.cli.common import note
from nvptxgen.cli.running import find_tools
from nvptxgen.files import write_all
from nvptxgen.fork.importer import import_table, nearest_release
from nvptxgen.fork.record import record_text
from nvptxgen.fork.tables import TableReader
from nvptxgen.fork.tree import Tree
from nvptxgen.loader.load import SpecFolder
from nvptxgen.model.chains import FoldedTable
from nvptxgen.model.errors import UserError


def run(args: Namespace) -> int:
    folder = SpecFolder(args.spec)
    beneath = list(map(folder.overlay, args.overlay))
    tree = Tree.at(args.source) if args.source.is_dir() else None
    reader = TableReader(find_tools(args), folder.attributes(beneath))
    table = reader.read(tree.table if tree else args.source)
    release = args.llvm or (tree and tree.release()) or nearest_release(folder, table)
    overlay = import_table(folder, table, release, beneath)
    if overlay.release != release:
        note(f"the spec has no LLVM {release}; using the nearest, {overlay.release}")
    files = {args.output: overlay.text.encode()}
    if args.output.exists() and args.output.read_bytes() != files[args.output] and not args.force:
        raise UserError(f"{args.output} exists and differs; pass --force to replace it")
    if tree:
        files[tree.record] = record_text(FoldedTable.of(table.rows.values())).encode()
    write_all(files)
    print(f"{args.output}: {overlay.summary}")
    return 0
