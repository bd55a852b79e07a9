"""The text that a synced tree's files would have if `sync` had never written its regions."""

from pathlib import Path

from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.sync.outputs import places_of_generated_text
from nvptxgen.fork.sync.property_marks import without_marked_edits
from nvptxgen.fork.tree import Tree

_ADOPTED = "adopted"


def without_regions(tree: Tree) -> dict[Path, str]:
    """The new text of each file that has a region or a marked edit."""
    texts = {}
    for path in filter(Path.is_file, places_of_generated_text(tree)):
        source = Source(path)
        if region := source.regions().get(_ADOPTED):
            raise Conflict(
                "this tree's own cases were replaced by generated ones, so a patch against it "
                "would apply nowhere else; run this in a checkout from before the sync",
                source.location(region.start),
            )
        for name in source.regions():
            region = source.regions()[name]
            source.remove_paragraph(region.start, region.end)
        if (text := without_marked_edits(source.text)) != source.text or source.is_changed:
            texts[path] = text
    return texts
