"""Says in one line what `import` found."""

from nvptxgen.diff.models import Side, diff
from nvptxgen.fork.table.importer import Overlay
from nvptxgen.fork.table.tree_import import Layers
from nvptxgen.loader.load import SpecFolder, parse_document


def import_summary(folder: SpecFolder, overlay: Overlay, layers: Layers) -> str:
    """What an overlay changes, counted as `diff` counts it."""
    own = parse_document(overlay.text, layers.name)
    old = folder.model(overlay.release, layers.beneath, is_partial=True)
    new = folder.model(overlay.release, [*layers.beneath, own], is_partial=True)
    rows = [{row.name: row for row in model.table()} for model in (old, new)]
    found = diff(Side("", rows[0]), Side("", rows[1]), new.release.grid, {})
    counts = f"{len(found.added)} added, {len(found.changed)} changed, {len(found.removed)} removed"
    respelt = overlay.names - {item.name for item in (*found.added, *found.changed, *found.removed)}
    if respelt:
        counts += f", {len(respelt)} only spelt differently"
    if overlay.targets:
        counts += ", and other versions"
    return f"LLVM {overlay.release} with {counts}"
