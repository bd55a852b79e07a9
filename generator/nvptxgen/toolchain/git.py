"""Who git says that the user is."""

import shutil
from pathlib import Path

from nvptxgen.toolchain.process import run


def author(folder: Path) -> str | None:
    """As git would sign a commit there."""
    if not shutil.which("git"):
        return None
    result = run(["git", "-C", folder, "var", "GIT_AUTHOR_IDENT"])
    return result.output.rpartition(">")[0] + ">" if result.ok else None
