import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nvptxgen.cli.common import load_model
from nvptxgen.cli.options import ToolOptions, operand, option
from nvptxgen.cli.running import find_tools
from nvptxgen.files import display_path, reading_as
from nvptxgen.fork.base import BaseFinder, named_release
from nvptxgen.fork.cxx.stock import StockCode
from nvptxgen.fork.rebase.planner import find_move, plan_rebase
from nvptxgen.fork.rebase.settle import Settlement
from nvptxgen.fork.record import read_record
from nvptxgen.fork.sync.outputs import places_of_generated_text
from nvptxgen.fork.sync.plan import Mode, Sync, patch_text
from nvptxgen.fork.sync.planner import Planner
from nvptxgen.fork.sync.proof import prove_instructions
from nvptxgen.fork.tree import Tree
from nvptxgen.loader.load import SpecFolder
from nvptxgen.model.errors import UserError
from nvptxgen.toolchain.tables import TableReader
from nvptxgen.transaction import exclusively
from nvptxgen.verdict import Verdict

_VERBS = {
    Mode.WRITE: ("wrote", "deleted"),
    Mode.CHECK: ("stale", "stale"),
    Mode.DRY_RUN: ("would write", "would delete"),
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TreeOptions(ToolOptions):
    """What `sync` and `rebase` share."""

    tree: Path | None = operand("TREE", "the source tree (default: the one you are in)")
    dry_run: bool = option("--dry-run", "print a patch instead of writing")

    def refuse_idle(self) -> None:
        self.note_unused_compiler_options(f"on {self.command}, which compiles nothing")

    @property
    def home(self) -> Path:
        return self.tree or Path()

    @property
    def mode(self) -> Mode:
        return Mode.DRY_RUN if self.dry_run else Mode.WRITE


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Options(TreeOptions):
    command = "sync"
    example = "../llvm-project --overlay mine.yaml --dry-run"

    check: bool = option("--check", "write nothing; fail if it would")
    adopt: bool = option("--adopt", "replace the release's own CodeGen and Sema")
    adopt_header: bool = option(
        "--adopt-header", "replace the release's own __clang_cuda_intrinsics.h"
    )
    drop_overlay: Sequence[str] = option(
        "--drop-overlay NAME",
        "undo the work of an overlay that the lock names and that is no longer in use",
    )

    def refuse_idle(self) -> None:
        """Unlike `rebase`, `sync` runs ptxas, so --ptxas and --timeout have an effect."""

    @property
    def mode(self) -> Mode:
        return Mode.CHECK if self.check else super().mode


def run(options: TreeOptions) -> Verdict:
    """Runs `sync`, or `rebase`, which is a sync that first carries the overlays over."""
    root = options.tree or (options.config_path and options.config_path.parent)
    if not (tree := Tree.at(root) if root else Tree.find(Path())):
        raise UserError("name a tree, or run this in one")
    mode = options.mode
    folder = SpecFolder(options.spec)
    with exclusively(tree.root, writing=mode is Mode.WRITE):
        settled = Settlement.of(tree, StockCode(folder), places_of_generated_text(tree)).texts
        with reading_as(settled):
            sync = _plan(options, tree, folder)
        if sync:
            sync.settle(settled)
        else:
            cause = "its release has not changed" if tree.record.exists() else "it has no lock"
            summary = f"nothing to rebase, since {cause}; 'sync' does the rest"
            sync = Sync(tree, examined=1, summary=summary)
        if mode is Mode.WRITE:
            sync.apply()
    return _report(sync, mode, prints_patch=options.dry_run)


def _plan(options: TreeOptions, tree: Tree, folder: SpecFolder) -> Sync | None:
    """The plan, or None for a rebase of a tree that has not moved."""
    overlays = list(map(folder.overlay, options.overlays))
    reader = TableReader(find_tools(options), folder.attributes(overlays))
    table, record = reader.read(tree.table), read_record(tree.record)
    finder = BaseFinder(folder, tree, table, reader.tools)
    base = options.llvm or finder.base(record, options.config.llvm or named_release(overlays))
    move = find_move(finder, record, base)
    if not isinstance(options, Options):
        return move and plan_rebase(
            tree, table, reader, folder, overlays, move, options.config_path
        )
    if move:
        return Sync(tree, obstacles=[move.obstacle(tree)])
    model = load_model(options, base)
    wishes = (options.adopt, options.adopt_header, options.drop_overlay)
    sync = Planner(tree, table, reader, folder, overlays, model, base, record, *wishes).plan()
    is_required = any("ptxas" in names for names in options.require)
    if sync.edits or is_required:
        prove_instructions(sync, reader.tools, model.builtins, is_required=is_required)
    return sync


def _report(sync: Sync, mode: Mode, *, prints_patch: bool) -> Verdict:
    # With --dry-run, standard output is the patch alone.
    report = sys.stderr if prints_patch else sys.stdout
    gaps = (f"not checked: {gap.what}: {gap.cause}" for gap in sync.unexamined)
    for line in (*sync.changes, *sync.notes, *dict.fromkeys(gaps)):
        print(line, file=report)
    for error in (*sync.obstacles, *sync.hazards):
        print(error, file=sys.stderr)
    if prints_patch:
        print(patch_text(sync.tree.root, sync.files), end="")
    written, deleted = _VERBS[mode]
    for source in sync.edits if mode is Mode.CHECK else sync.files:
        print(f"{written if source.text else deleted}: {display_path(source.path)}", file=report)
    if sync.settles_conflicts and mode is Mode.WRITE:
        command = shlex.join(["git", "add", *(display_path(each.path) for each in sync.files)])
        print(f"settled the merge's conflicts in generated text; run: {command}", file=report)
    verdict = sync.verdict(mode)
    print(verdict.closing_line, file=report)
    return verdict
