"""Finds the entries that `--changed REV` selects."""

from collections.abc import Container, Sequence
from pathlib import Path

from nvptxgen.cli.common import note
from nvptxgen.cli.options import ModelOptions
from nvptxgen.diff.changes import changed_since
from nvptxgen.diff.history import Options as SideOptions
from nvptxgen.loader.schema import Document
from nvptxgen.loader.selection import ALL, Selection
from nvptxgen.model.programs import EVERYTHING, Checkable
from nvptxgen.model.release import Model
from nvptxgen.toolchain.tables import TableReader
from nvptxgen.toolchain.tools import Tools


def changed_subjects(
    options: ModelOptions,
    revision: str | None,
    tools: Tools,
    model: Model,
    more: Sequence[Document] = (),
    only: Selection = ALL,
    table: Path | None = None,
) -> Container[Checkable]:
    """The subjects whose meaning has changed since a revision, or all if there is no revision.

    `more` and `only` must be the arguments with which `model` was loaded.
    """
    if revision is None:
        return EVERYTHING
    sides = SideOptions(options.named_spec, options.llvm, options.named_overlays, table=table)
    reader = TableReader(tools, model.attributes)
    return changed_since(revision, sides, model, reader, more, only, note)
