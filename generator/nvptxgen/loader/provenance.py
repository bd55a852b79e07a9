"""Says which entries an overlay speaks of."""

from collections.abc import Collection, Sequence
from pathlib import Path

from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.schema import Document


def spoken_of(
    folder: SpecFolder, llvm: int, overlays: Sequence[Document], files: Collection[Path]
) -> set[str]:
    """The entries that any of these files gives a setting, even one that changes nothing."""
    _, stack = folder.stacked(llvm, overlays, lambda _: [])
    paths = {file.resolve() for file in files}
    spelt = {each.at.file for each in overlays if Path(each.at.file).resolve() in paths}
    return {
        draft.name
        for draft in stack.drafts
        if any(applied.settings.at.file in spelt for applied in draft.applied)
    }
