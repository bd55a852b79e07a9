import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nvptxgen.cli.common import concluded, load_model, note
from nvptxgen.cli.options import ToolOptions, operand, option, refuse_unused
from nvptxgen.cli.running import find_tools
from nvptxgen.files import display_path, reading_as
from nvptxgen.fork.base import BaseFinder, named_release
from nvptxgen.fork.cxx.stock import StockCode
from nvptxgen.fork.patches.folders import own_texts, replacement
from nvptxgen.fork.patches.mail import author_of, has_note, series_files
from nvptxgen.fork.patches.series import Series
from nvptxgen.fork.rebase.planner import find_move, plan_rebase
from nvptxgen.fork.rebase.settle import Settlement
from nvptxgen.fork.record import read_record
from nvptxgen.fork.source import Conflict
from nvptxgen.fork.sync.outputs import places_of_generated_text
from nvptxgen.fork.sync.plan import Mode, Sync, patch_text
from nvptxgen.fork.sync.planner import Planner
from nvptxgen.fork.sync.proof import prove_instructions
from nvptxgen.fork.tree import Tree
from nvptxgen.loader.load import SpecFolder
from nvptxgen.model.errors import UserError
from nvptxgen.toolchain.tables import TableReader
from nvptxgen.transaction import exclusively, write_all
from nvptxgen.verdict import Job, Verdict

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
    patches: Path | None = option(
        "--patches DIR", "write the overlays' additions as a series for git am, and not in the tree"
    )
    force: bool = option("--force", "replace the series in a folder that is not empty")

    def refuse_idle(self) -> None:
        """Unlike `rebase`, `sync` runs ptxas, so --ptxas and --timeout have an effect."""
        if not self.patches:
            refuse_unused({"--force": self.force}, "without --patches")
            return
        given = {
            "--check": self.check,
            "--dry-run": self.dry_run,
            "--adopt": self.adopt,
            "--adopt-header": self.adopt_header,
            "--drop-overlay": self.drop_overlay,
        }
        refuse_unused(given, "with --patches, which leaves the tree alone")

    @property
    def needs_ptxas(self) -> bool:
        return any("ptxas" in names for names in self.require)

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
    if isinstance(options, Options) and options.patches:
        return _write_patches(options, options.patches, tree, folder)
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
    """The planned edits, or None for a rebase of a tree whose release has not changed."""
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
    if sync.edits or options.needs_ptxas:
        prove_instructions(sync, reader.tools, model.near_entries, is_required=options.needs_ptxas)
    return sync


def _write_patches(options: Options, output: Path, tree: Tree, folder: SpecFolder) -> Verdict:
    if output.exists() and not output.is_dir():
        raise UserError(f"{output} is a file; --patches takes a folder")
    if not options.force and output.exists() and any(output.iterdir()):
        raise UserError(f"{output} is not empty; pass --force to replace the series in it")
    if any(map(has_note, own_texts(output, ".patch").values())):
        raise UserError(f"{output} holds the patches of 'fix'; name another folder")
    overlays = list(map(folder.overlay, options.overlays))
    reader = TableReader(find_tools(options), folder.attributes(overlays))
    with exclusively(tree.root, writing=False):
        finder = BaseFinder(folder, tree, reader.read(tree.table), reader.tools)
        record = read_record(tree.record)
        base = options.llvm or finder.base(record, options.config.llvm or named_release(overlays))
        model = load_model(options, base)
        series = Series(tree, reader, model, folder.model(model.release.number), base)
        proof, mails = Sync(tree), []
        prove_instructions(proof, reader.tools, model.near_entries, is_required=options.needs_ptxas)
        try:
            mails = [] if proof.obstacles else series.mails()
        except Conflict as obstacle:
            proof.obstacles.append(obstacle)
    if proof.obstacles:
        print(*proof.obstacles, sep="\n", file=sys.stderr)
        return concluded(Verdict(str(tree.root), 0, "nothing was written", faults=1))
    result = replacement(output, ".patch", series_files(mails, author_of(tree)), "sync")
    with exclusively(Path()):
        write_all(Path(), result.files)
    for line in (*series.notes, *result.notes):
        note(line)
    for path, data in result.files.items():
        print(f"{'deleted' if data is None else 'wrote'}: {path}")
    summary = f"{len(mails)} patch{'' if len(mails) == 1 else 'es'} in {output}"
    if not mails:
        summary = "no patch, since " + (
            "it has all that the overlays add" if series.examined else "no overlay adds anything"
        )
    gaps = list(dict.fromkeys([*series.unexamined, *proof.unexamined]))
    return concluded(
        Verdict(str(tree.root), series.examined, summary, unexamined=gaps, job=Job.APPLY)
    )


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
