"""Compares an output folder with what should be in it, and brings it up to date."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from nvptxgen.emit.render import BANNER_MARK
from nvptxgen.files import TEMPORARY_SUFFIX, encoded, exclusively, write_all
from nvptxgen.model.errors import UserError

_ROOTS = ("clang", "llvm", "mlir")


@dataclass(frozen=True)
class FolderState:
    missing: dict[Path, bytes]
    stale: dict[Path, bytes]
    stray: list[Path]
    unchanged: int

    @property
    def is_current(self) -> bool:
        return not (self.missing or self.stale or self.stray)


def compare(folder: Path, files: Mapping[str, str]) -> FolderState:
    if (folder / "clang/CMakeLists.txt").exists():
        raise UserError(
            f"{folder} is a source tree, and 'generate' would replace whole files in it"
        )
    wanted = {folder / name: encoded(text) for name, text in files.items()}
    missing = {path: data for path, data in wanted.items() if not path.is_file()}
    stale = {
        path: data
        for path, data in wanted.items()
        # Git on Windows may check the files out with CRLF.
        if path not in missing and path.read_bytes().replace(b"\r\n", b"\n") != data
    }
    stray = [
        path
        for path in sorted(folder.rglob("*"))
        if path not in wanted and path.is_file() and path.suffix != TEMPORARY_SUFFIX
    ]
    return FolderState(missing, stale, stray, len(wanted) - len(missing) - len(stale))


def update(folder: Path, files: Mapping[str, str]) -> tuple[FolderState, list[Path]]:
    """Write what differs. Gives the state before, and the stray files of earlier runs, now gone."""
    folder.mkdir(parents=True, exist_ok=True)
    with exclusively(folder):
        state = compare(folder, files)
        ours = [p for p in state.stray if p.relative_to(folder).parts[0] in _ROOTS and _is_ours(p)]
        write_all({**state.missing, **state.stale, **dict.fromkeys(ours)})
    return state, ours


def _is_ours(path: Path) -> bool:
    with path.open("rb") as stream:
        return BANNER_MARK.encode() in stream.read(300)
