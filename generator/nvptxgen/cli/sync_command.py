import sys
from argparse import Namespace

from nvptxgen.cli.common import load_model
from nvptxgen.cli.running import find_tools
from nvptxgen.files import display_path
from nvptxgen.fork.importer import nearest_release
from nvptxgen.fork.sync import Planner, patch_text
from nvptxgen.fork.tables import TableReader
from nvptxgen.fork.tree import Tree
from nvptxgen.loader.load import SpecFolder
from nvptxgen.model.errors import UserError
from nvptxgen.transaction import exclusively


def run(args: Namespace) -> int:
    if not args.tree:
        raise UserError("name a tree, or run this in one that has an nvptxgen.toml")
    tree = Tree.at(args.tree)
    folder = SpecFolder(args.spec)
    overlays = list(map(folder.overlay, args.overlay))
    reader = TableReader(find_tools(args), folder.attributes(overlays))
    writing = not (args.check or args.dry_run)
    with exclusively(tree.root, writing=writing):
        table = reader.read(tree.table)
        named = args.llvm or args.configured_llvm or any(overlay.llvm for overlay in overlays)
        found = tree.release() or (None if named else nearest_release(folder, table))
        model = load_model(args, found)
        release = args.llvm or found or model.release.number
        sync = Planner(tree, table, reader, folder, overlays, model, release).plan(adopt=args.adopt)
        if writing:
            sync.apply()
    # With --dry-run, standard output is the patch alone.
    report = sys.stderr if args.dry_run else sys.stdout
    for line in (*sync.changes, *sync.notes):
        print(line, file=report)
    for obstacle in sync.obstacles:
        print(obstacle, file=sys.stderr)
    if args.dry_run:
        print(patch_text(tree.root, sync.files), end="")
    for source in sync.edits if args.check else sync.files:
        verbs = ("wrote", "would write") if source.text else ("deleted", "would delete")
        verb = "stale" if args.check else verbs[args.dry_run]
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
