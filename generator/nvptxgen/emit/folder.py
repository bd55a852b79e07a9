"""Brings a folder of generated files up to date, without losing a user's work.

A file is replaced or deleted outright only if nvptxgen can prove that it wrote the file and that
nobody has edited it since. A file that looks generated but has no checksum is first copied to
`SET_ASIDE`, unless it already has the wanted text. Any other file is left alone.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from nvptxgen.authorship import HEAD, Authorship, has_banner, of_output, stamped
from nvptxgen.files import checksum, encoded
from nvptxgen.model.errors import UserError
from nvptxgen.transaction import TEMPORARY_SUFFIX, exclusively, write_all

SET_ASIDE = ".nvptxgen-replaced"


@dataclass
class FolderState:
    missing: dict[Path, bytes] = field(default_factory=dict)
    stale: dict[Path, bytes] = field(default_factory=dict)
    stray: list[Path] = field(default_factory=list)
    unchanged: int = 0
    deleted: list[Path] = field(default_factory=list)
    set_aside: dict[Path, Path] = field(default_factory=dict)


def _text(path: Path, size: int = -1) -> str:
    # Git on Windows may check the files out with CRLF.
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as stream:
        return stream.read(size)


def compare(folder: Path, files: Mapping[str, str]) -> FolderState:
    if (folder / "clang/CMakeLists.txt").exists():
        raise UserError(f"{folder} is a source tree; 'nvptxgen sync' is what edits one")
    state = FolderState()
    for name, text in files.items():
        path, wanted = folder / name, stamped(name, text)
        if not path.is_file():
            state.missing[path] = encoded(wanted)
        elif _text(path) != wanted:
            state.stale[path] = encoded(wanted)
        else:
            state.unchanged += 1
    state.stray = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and path.suffix != TEMPORARY_SUFFIX
        and path.relative_to(folder).as_posix() not in files
        and SET_ASIDE not in path.relative_to(folder).parts
    ]
    return state


def update(folder: Path, files: Mapping[str, str], *, prune: bool = True) -> FolderState:
    """Write the files that are missing or out of date.

    With `prune`, also delete the files that earlier runs generated and this run does not.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with exclusively(folder):
        state = compare(folder, files)

        def may_go(path: Path) -> bool:
            """Whether a file may be replaced or deleted.

            If its authorship is in doubt, a backup copy is added to `state.set_aside`.
            """
            name = path.relative_to(folder).as_posix()
            if (authorship := _authorship(path, name)) is not Authorship.UNPROVEN:
                return authorship is Authorship.OURS
            if name not in files and f"--- {path.name} " not in _text(path, HEAD):
                return False
            if _text(path) != files.get(name):
                state.set_aside[path] = folder / SET_ASIDE / f"{name}.{checksum(_text(path))}"
            return True

        for path in state.stale:
            if not may_go(path):
                cause = (
                    "was edited by hand" if has_banner(_text(path, HEAD)) else "is not nvptxgen's"
                )
                raise UserError(f"{path} {cause}, so nothing was written; move it away first")
        if prune:
            state.deleted = list(filter(may_go, state.stray))
        copies = {copy: path.read_bytes() for path, copy in state.set_aside.items()}
        write_all(folder, copies | state.missing | state.stale | dict.fromkeys(state.deleted))
    return state


def _authorship(path: Path, name: str) -> Authorship:
    """Who wrote a file.

    Only the head of a file with no banner is read, since the file could be anything.
    """
    return of_output(name, _text(path)) if has_banner(_text(path, HEAD)) else Authorship.FOREIGN
