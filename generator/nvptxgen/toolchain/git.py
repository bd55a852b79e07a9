"""Files as they were at a revision."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from nvptxgen.model.errors import UserError
from nvptxgen.toolchain.process import run


def top_level(inside: Path) -> Path:
    result = run(["git", "-C", inside, "rev-parse", "--show-toplevel"])
    if not result.ok:
        raise UserError(f"git: {result.complaint}")
    return Path(result.output.removesuffix("\n"))


def check_out(revision: str, paths: Iterable[Path], destination: Path, root: Path = Path()) -> None:
    """Copy what a revision had under these paths, which are relative to `root`."""
    git: list[str | Path] = ["git", "-C", root, "--literal-pathspecs"]
    listing = run([*git, "ls-tree", "-rz", "--end-of-options", revision, *paths])
    if not listing.ok:
        raise UserError(f"git:{revision}: {listing.complaint}")
    for entry in filter(None, listing.output.split("\0")):
        facts, _, name = entry.partition("\t")
        _, kind, blob = facts.split()
        path = destination / name
        if kind == "blob" and path.resolve().is_relative_to(destination.resolve()):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(run([*git, "cat-file", "blob", blob]).output, encoding="utf-8")


def author(folder: Path) -> str | None:
    """As git would sign a commit there."""
    if not shutil.which("git"):
        return None
    result = run(["git", "-C", folder, "var", "GIT_AUTHOR_IDENT"])
    return result.output.rpartition(">")[0] + ">" if result.ok else None
