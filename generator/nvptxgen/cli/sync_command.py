import sys
from argparse import Namespace
from pathlib import Path

from nvptxgen.cli.common import load_model
from nvptxgen.cli.running import find_tools
from nvptxgen.files import display_path
from nvptxgen.fork.base import BaseFinder, named_release
from nvptxgen.fork.rebase import find_move, plan_rebase
from nvptxgen.fork.record import read_record
from nvptxgen.fork.sync import Planner, Sync, patch_text
from nvptxgen.fork.tree import Tree
from nvptxgen.loader.load import SpecFolder
from nvptxgen.model.errors import UserError
from nvptxgen.toolchain.tables import TableReader
from nvptxgen.transaction import exclusively


def run(args: Namespace) -> int:
    """Runs `sync`, or `rebase`, which is a sync that first carries the overlays over."""
    if not (tree := Tree.at(args.tree) if args.tree else Tree.find(Path())):
        raise UserError("name a tree, or run this in one")
    folder = SpecFolder(args.spec)
    overlays = list(map(folder.overlay, args.overlay))
    reader = TableReader(find_tools(args), folder.attributes(overlays))
    writing = not (args.check or args.dry_run)
    with exclusively(tree.root, writing=writing):
        table = reader.read(tree.table)
        record = read_record(tree.record) if tree.record.exists() else None
        finder = BaseFinder(folder, tree, table, reader.tools)
        base = args.llvm or finder.base(record, args.configured_llvm or named_release(overlays))
        move = find_move(finder, record, base)
        if move and args.command == "rebase":
            sync = plan_rebase(tree, table, reader, folder, overlays, move, args.config)
            state = f"from LLVM {move.old} to {move.new}"
        elif move:
            sync, state = Sync(tree, obstacles=[move.obstacle(tree)]), ""
        elif args.command == "rebase":
            cause = "its release has not changed" if tree.record.exists() else "it has no lock"
            sync, state = Sync(tree), f"nothing to rebase, since {cause}; 'sync' does the rest"
        else:
            model = load_model(args, base)
            sync = Planner(tree, table, reader, folder, overlays, model, base).plan(
                adopt=args.adopt, adopt_header=args.adopt_header
            )
            state = "" if sync.edits else sync.in_line_with(model.release.number, bool(overlays))
        if writing:
            sync.apply()
    _report(args, sync, "nothing was written" if sync.obstacles else state)
    return 1 if sync.obstacles or (args.check and sync.edits) else 0


def _report(args: Namespace, sync: Sync, state: str) -> None:
    # With --dry-run, standard output is the patch alone.
    report = sys.stderr if args.dry_run else sys.stdout
    for line in (*sync.changes, *sync.notes):
        print(line, file=report)
    for obstacle in sync.obstacles:
        print(obstacle, file=sys.stderr)
    if args.dry_run:
        print(patch_text(sync.tree.root, sync.files), end="")
    for source in sync.edits if args.check else sync.files:
        print(
            f"{_verb(args, is_deleted=not source.text)}: {display_path(source.path)}", file=report
        )
    if state:
        print(f"{sync.tree.root}: {state}", file=report)


def _verb(args: Namespace, *, is_deleted: bool) -> str:
    if args.check:
        return "stale"
    if args.dry_run:
        return "would delete" if is_deleted else "would write"
    return "deleted" if is_deleted else "wrote"
