import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from nvptxgen.audit.binary_table import table_of_clang
from nvptxgen.audit.compiler import KnownVersions
from nvptxgen.cli.auditing import newer_versions
from nvptxgen.cli.common import concluded, load_model, note
from nvptxgen.cli.options import (
    ToolOptions,
    operand,
    option,
    refuse_unused,
)
from nvptxgen.cli.running import find_tools
from nvptxgen.diff.imported import import_summary
from nvptxgen.fork.base import BaseFinder, nearest_release
from nvptxgen.fork.table.importer import Overlay, import_table
from nvptxgen.fork.table.reimport import reimported
from nvptxgen.fork.table.tree_import import Layers, import_tree, record_to_replace
from nvptxgen.fork.tree import Tree
from nvptxgen.loader.config import NAME
from nvptxgen.loader.load import SpecFolder
from nvptxgen.model.errors import UserError
from nvptxgen.toolchain.tables import TABLE_SUFFIXES, Table, TableReader
from nvptxgen.transaction import exclusively, write_all, write_file
from nvptxgen.verdict import Job, Unexamined, Verdict


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Options(ToolOptions):
    command = "import"
    example = ". -o fork.yaml"

    source: Path = operand("SOURCE", "a table, a tree or a clang")
    output: Path = option("-o --output OVERLAY", "the overlay to write")
    force: bool = option(
        "--force", "update an overlay that differs, and keep what was written by hand"
    )

    def refuse_idle(self) -> None:
        if self.is_of_a_clang:
            refuse_unused({"--clang": self.clang}, "where the source is itself a clang")
            self.note_unused_ptxas("on import, which assembles nothing")
        else:
            self.note_unused_compiler_options("on import of a table or a tree")

    @property
    def is_of_a_clang(self) -> bool:
        return self.source.suffix.lower() not in TABLE_SUFFIXES and bool(shutil.which(self.source))

    @property
    def home(self) -> Path:
        return self.source if (self.source / NAME).is_file() else Path()

    @property
    def overlays(self) -> Sequence[str | Path]:
        """Only the command line's overlays, since nvptxgen.toml's describe just its own tree."""
        return self.named_overlays


def run(options: Options) -> Verdict:
    folder, gaps = SpecFolder(options.spec), list[Unexamined]()
    tree = Tree.at(options.source) if options.source.is_dir() else None
    configured = options.config.overlays if tree else []
    layers = Layers.around(options.output, [*map(str, configured), *options.named_overlays], folder)
    reader = TableReader(find_tools(options), folder.attributes([*layers.beneath, *layers.above]))
    if tree:
        with exclusively(tree.root):
            table = reader.read(tree.table)
            old = record_to_replace(tree, force=options.force)
            release = options.llvm or BaseFinder(folder, tree, table, reader.tools).base(old)
            overlay, record = import_tree(folder, tree, table, reader.tools, release, layers, old)
            files = {
                options.output: _text(options, folder, overlay, layers),
                tree.record: record.text.encode(),
            }
            write_all(tree.root, files)
    else:
        if options.is_of_a_clang:
            options = replace(options, clang=options.source)
            options = replace(options, llvm=options.llvm or find_tools(options).clang.release)
        table, gaps = (
            _table_of_clang(options) if options.is_of_a_clang else (reader.read(options.source), [])
        )
        release = options.llvm or nearest_release(folder, table)
        overlay = import_table(folder, table, release, layers.beneath)
        write_file(options.output, _text(options, folder, overlay, layers))
    if overlay.release != release and not options.clang:
        note(f"the spec has no LLVM {release}; using the nearest, {overlay.release}")
    summary = import_summary(folder, overlay, layers)
    return concluded(
        Verdict(str(options.output), len(table.rows), summary, unexamined=gaps, job=Job.READ)
    )


def _table_of_clang(options: Options) -> tuple[Table, list[Unexamined]]:
    tools = find_tools(options)
    model = load_model(options, None, newer_versions(options, tools, KnownVersions.ask(tools)))
    table, unreadable = table_of_clang(tools, model)
    # Keep the release's row for a builtin that could not be read, or the overlay would remove it.
    kept = {builtin.name: builtin.row for builtin in model.builtins if builtin.name in unreadable}
    gaps = [
        Unexamined(name, f"{cause}; the overlay says nothing of it")
        for name, cause in unreadable.items()
    ]
    return replace(table, rows={**table.rows, **kept}), gaps


def _text(options: Options, folder: SpecFolder, overlay: Overlay, layers: Layers) -> bytes:
    if options.output.is_file() and options.output.stat().st_size and not layers.previous:
        # Raise if the existing overlay does not load, rather than overwrite the user's work.
        folder.overlay(options.output)
    data = reimported(folder, overlay, layers, options.output)
    if not options.force and options.output.is_file() and options.output.read_bytes() != data:
        raise UserError(f"{options.output} exists and differs; pass --force to update it")
    return data
