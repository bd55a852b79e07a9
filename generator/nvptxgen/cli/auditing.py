"""Runs an audit from the options of `audit` or `fix`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nvptxgen.audit.additions import with_additions
from nvptxgen.audit.compiler import KnownVersions
from nvptxgen.audit.run import Audit, audit
from nvptxgen.audit.scope import choose_scope
from nvptxgen.audit.upstream import with_standings
from nvptxgen.cli.changed import changed_subjects
from nvptxgen.cli.common import load_model, note
from nvptxgen.cli.options import (
    ToolOptions,
    refuse_unused,
)
from nvptxgen.cli.running import with_progress
from nvptxgen.diff.changes import unread_in
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.schema import Document
from nvptxgen.toolchain.tables import TableReader
from nvptxgen.toolchain.tools import Tools


class Extent(NamedTuple):
    """What an audit is asked to cover."""

    patterns: Sequence[str]
    changed: str | None = None
    table: Path | None = None
    intrinsics: bool = False
    mlir: bool = False
    exhaustive: bool = False
    atomics: bool = True
    """Whether to try LLVM's own atomic operations. `fix` does not, as no overlay corrects them."""


def newer_versions(options: ToolOptions, tools: Tools, known: KnownVersions) -> list[Document]:
    folder = SpecFolder(options.spec)
    layers = folder.layers(folder.nearest_release(options.llvm or tools.clang.release))
    return known.overlays_beyond([*layers, *map(folder.overlay, options.overlays)], tools)


def run_audit(options: ToolOptions, tools: Tools, extent: Extent) -> Audit:
    known = KnownVersions.ask(tools)
    newer = newer_versions(options, tools, known)
    model = load_model(options, tools.clang.release, newer)
    changed = None
    if extent.changed is not None:
        changed = changed_subjects(options, extent.changed, tools, model, newer, table=extent.table)
    scope = choose_scope(
        model,
        extent.patterns,
        changed,
        TableReader(tools, model.attributes).read(extent.table) if extent.table else None,
        with_intrinsics=extent.intrinsics,
        with_mlir=extent.mlir,
        with_atomics=extent.atomics,
        exhaustive=extent.exhaustive,
    )
    if scope.is_complete and not scope.builtins:
        refuse_unused({"--exhaustive": extent.exhaustive}, "where no builtin is swept")
    tools, gaps = with_additions(tools, model, scope.builtins, note)
    result = audit(tools, known, model, scope, partial(with_progress, jobs=tools.jobs))
    findings = with_standings(result.findings, SpecFolder(options.spec), model)
    return replace(
        result, findings=findings, other_gaps=[*unread_in(changed), *gaps, *result.other_gaps]
    )
