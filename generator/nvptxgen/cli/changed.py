"""What the commands make of `--changed REV`."""

from argparse import Namespace
from collections.abc import Container, Sequence

from nvptxgen.cli.common import note
from nvptxgen.loader.schema import Document
from nvptxgen.loader.selection import ALL, Selection
from nvptxgen.model.programs import EVERYTHING, Checkable
from nvptxgen.model.release import Model
from nvptxgen.review.changes import changed_since
from nvptxgen.review.history import Options
from nvptxgen.toolchain.tables import TableReader
from nvptxgen.toolchain.tools import Tools


def changed_subjects(
    args: Namespace,
    tools: Tools,
    model: Model,
    more: Sequence[Document] = (),
    only: Selection = ALL,
) -> Container[Checkable]:
    """What differs since --changed. `more` and `only` are those with which `model` was loaded."""
    if args.changed is None:
        return EVERYTHING
    options = Options(
        args.named_spec, args.llvm, args.named_overlays, table=getattr(args, "table", None)
    )
    reader = TableReader(tools, model.attributes)
    return changed_since(args.changed, options, model, reader, more, only, note)
