"""Replaces the patches or the reports of an earlier run, and nothing else in their folder.

A file's name does not show who wrote it, since `git format-patch` names the user's own patches in
the same way. So each file carries a checksum of its text.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from nvptxgen.authorship import Authorship, of_patch_or_report, sealed
from nvptxgen.files import MAX_SOURCE_BYTES, encoded, read_bytes, read_text
from nvptxgen.model.errors import UserError


@dataclass
class Replacement:
    files: dict[Path, bytes | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def _authorship(path: Path) -> Authorship:
    if not path.is_file() or path.stat().st_size > MAX_SOURCE_BYTES:
        return Authorship.FOREIGN
    return of_patch_or_report(read_bytes(path))


def own_texts(folder: Path, suffix: str) -> dict[str, str]:
    """The text of each file in a folder that nvptxgen wrote and nobody has edited, by name."""
    return {
        p.name: read_text(p)
        for p in sorted(folder.glob(f"*{suffix}"))
        if _authorship(p) is Authorship.OURS
    }


def replacement(
    folder: Path, suffix: str, texts: Mapping[str, str], command: str = "fix"
) -> Replacement:
    """The writes and deletions that replace nvptxgen's earlier files in a folder by `texts`."""
    result = Replacement()
    for path in sorted(folder.glob(f"*{suffix}")):
        copy = path.with_name(f"{path.name}.orig")
        if (authorship := _authorship(path)) is Authorship.OURS:
            result.files[path] = None
        elif path.name not in texts:
            result.notes.append(f"kept {path}, which is not as {command} wrote it")
        elif authorship is Authorship.UNPROVEN and not copy.exists():
            result.files[copy] = read_bytes(path)
            result.notes.append(f"{path} had no checksum; its old text is in {copy}")
        else:
            raise UserError(
                f"{path} is not as {command} wrote it, and would be replaced; move it away"
            )
    result.files |= {folder / name: sealed(encoded(text)) for name, text in texts.items()}
    return result
