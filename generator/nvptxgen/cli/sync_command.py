import sys
from argparse import Namespace

from nvptxgen.cli.common import load_model
from nvptxgen.cli.running import find_tools
from nvptxgen.files import display_path, exclusively
from nvptxgen.fork.importer import nearest_release
from nvptxgen.fork.sync import plan_sync
from nvptxgen.fork.tables import TableReader
from nvptxgen.fork.tree import Tree
from nvptxgen.loader.load import SpecFolder
from nvptxgen.model.errors import UserError


def run(args: Namespace) -> int:
    if not args.tree:
        raise UserError("name a tree, or run this in one that has an nvptxgen.toml")
    tree = Tree.at(args.tree)
    folder = SpecFolder(args.spec)
    overlays = list(map(folder.overlay, args.overlay))
    reader = TableReader(find_tools(args), folder.attributes(overlays))
    with exclusively(tree.root):
        table = reader.read(tree.table)
        named = args.llvm or args.configured_llvm or any(overlay.llvm for overlay in overlays)
        model = load_model(
            args, tree.release() or (None if named else nearest_release(folder, table))
        )
        stock = folder.model(model.release.number)
        sync = plan_sync(tree, table, model, stock, reader, adopt=args.adopt)
        if not (args.check or args.dry_run):
            sync.apply()
    # With --dry-run, standard output is the patch alone.
    report = sys.stderr if args.dry_run else sys.stdout
    for line in (*sync.changes, *sync.notes):
        print(line, file=report)
    for obstacle in sync.obstacles:
        print(obstacle, file=sys.stderr)
    if args.dry_run:
        print(sync.patch(), end="")
    verb = "stale" if args.check else "would write" if args.dry_run else "wrote"
    for source in sync.edits:
        print(f"{verb}: {display_path(source.path)}", file=report)
    if not sync.edits:
        state = (
            "nothing was written" if sync.obstacles else f"in line with LLVM {model.release.number}"
        )
        print(
            f"{tree.root}: {state}{' and the overlays' * bool(overlays and not sync.obstacles)}",
            file=report,
        )
    return 1 if sync.obstacles or (args.check and sync.edits) else 0
