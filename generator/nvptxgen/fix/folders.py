"""Replaces the patches or the reports of an earlier run, and nothing else in their folder.

A file's name proves nothing, since `git format-patch` names the user's own patches alike. So each
file carries a checksum of its text, where its readers do not look: a patch in place of the commit's
hash, and a report in a comment.
"""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from nvptxgen.files import MAX_SOURCE_BYTES, encoded, read_bytes, read_text
from nvptxgen.model.errors import UserError

UNSEALED = "0" * 40
_SEAL = re.compile(rb"(?:\AFrom |<!-- checksum )([0-9a-f]{40})")


@dataclass
class Replacement:
    files: dict[Path, bytes | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def sealed(data: bytes) -> bytes:
    """A file with its checksum in place. One with no place for it is returned as it is."""
    if not (seal := _SEAL.search(data)):
        return data
    before, after = data[: seal.start(1)], data[seal.end(1) :]
    return before + hashlib.sha256(before + after).hexdigest()[:40].encode() + after


def _is_ours(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size > MAX_SOURCE_BYTES:
        return False
    data = read_bytes(path)
    return bool(_SEAL.search(data)) and sealed(data) == data


def own_texts(folder: Path, suffix: str) -> dict[str, str]:
    """The files of a folder that are as `fix` wrote them, by name."""
    return {p.name: read_text(p) for p in sorted(folder.glob(f"*{suffix}")) if _is_ours(p)}


def _is_from_before_checksums(path: Path) -> bool:
    seal = _SEAL.search(read_bytes(path))
    return not seal or seal[1] == UNSEALED.encode()


def replacement(folder: Path, suffix: str, texts: Mapping[str, str]) -> Replacement:
    """What to write and delete so that the folder has these, and no others of ours."""
    result = Replacement()
    for path in sorted(folder.glob(f"*{suffix}")):
        copy = path.with_name(f"{path.name}.orig")
        if _is_ours(path):
            result.files[path] = None
        elif path.name not in texts:
            result.notes.append(f"kept {path}, which is not as fix wrote it")
        elif _is_from_before_checksums(path) and not copy.exists():
            result.files[copy] = read_bytes(path)
            result.notes.append(f"{path} had no checksum; its old text is in {copy}")
        else:
            raise UserError(f"{path} is not as fix wrote it, and would be replaced; move it away")
    result.files |= {folder / name: sealed(encoded(text)) for name, text in texts.items()}
    return result
