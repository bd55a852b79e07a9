"""Lists the changed files of a spec folder that neither of the compared models loads."""

from collections.abc import Iterator
from pathlib import Path

from nvptxgen.diff.difference import BOTH_SIDES, NotCompared
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.nodes import read_yaml
from nvptxgen.verdict import Excuse


def unloaded_edits(old: SpecFolder, new: SpecFolder, release: int) -> Iterator[NotCompared]:
    """The changed shipped overlays, and the changed release files that `release` does not load."""
    layers = {Path(layer.at.file).name for layer in new.layers(release)}
    before, after = _files(old), _files(new)
    for name in sorted(before.keys() | after.keys()):
        is_overlay = name.parts[0] == "overlays"
        if (is_overlay or name.name not in layers) and _differ(before.get(name), after.get(name)):
            option = "--overlay" if is_overlay else "--llvm"
            cause = f"it differs, and is no part of LLVM {release}; pass {option} {name.stem}"
            yield NotCompared(name.as_posix(), BOTH_SIDES, cause, Excuse.OUT_OF_SCOPE)


def _files(folder: SpecFolder) -> dict[Path, Path]:
    paths = (p for part in ("releases", "overlays") for p in (folder.path / part).rglob("*.yaml"))
    return {path.relative_to(folder.path): path for path in paths}


def _differ(old: Path | None, new: Path | None) -> bool:
    if not (old and new):
        return True
    if old.read_bytes() == new.read_bytes():
        return False
    # Unlike `==`, `repr` is sensitive to the order of keys.
    return repr(read_yaml(old)) != repr(read_yaml(new))
