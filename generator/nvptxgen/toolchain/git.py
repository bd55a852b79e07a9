"""Asks git who the user is, and what the files of a checkout were before."""

import shlex
import shutil
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from nvptxgen.model.errors import UserError
from nvptxgen.toolchain.process import Argument, run


def author(folder: Path) -> str | None:
    """The name and address with which git would sign a commit in this folder."""
    if not shutil.which("git"):
        return None
    result = run(["git", "-C", folder, "var", "GIT_AUTHOR_IDENT"])
    return result.output.rpartition(">")[0] + ">" if result.ok else None


class TrackedFile(NamedTuple):
    """A file of a revision."""

    mode: str
    blob: str

    @property
    def is_file(self) -> bool:
        return not (self.is_link or self.is_submodule)

    @property
    def is_link(self) -> bool:
        return self.mode == "120000"

    @property
    def is_submodule(self) -> bool:
        return self.mode == "160000"


@dataclass(frozen=True)
class History:
    folder: Path
    top: Path

    @staticmethod
    def of(folder: Path) -> "History | None":
        """The history of the repository that holds a folder, or None outside one."""
        folder = folder.resolve()
        top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)
        return History(folder, top) if top and shutil.which("git") else None

    def _git(self, *arguments: Argument) -> str:
        """What git prints, or nothing if it fails."""
        result = run(["git", "-C", self.top, "--literal-pathspecs", *arguments])
        return result.output if result.ok else ""

    def _name(self, path: Path) -> str:
        absolute = path.parent.resolve() / path.name
        return (
            absolute.relative_to(self.top).as_posix() if absolute.is_relative_to(self.top) else ""
        )

    def commit(self, revision: str) -> str | None:
        return self._git("rev-parse", "--short", "--verify", "--quiet", revision).strip() or None

    def parents(self, revision: str) -> list[str]:
        return self._git("log", "-1", "--format=%p", revision).split()

    def merge_base(self, first: str, second: str) -> str | None:
        found = self._git("merge-base", first, second).strip()
        return self.commit(found) if found else None

    def last_changes(self, paths: Iterable[Path], count: int) -> list[str]:
        """The newest commits of this branch's own line that changed any of these files."""
        names = [name for name in map(self._name, paths) if name]
        options = ("--first-parent", "--format=%h", f"--max-count={count}")
        return self._git("log", *options, "--", *names).split() if names else []

    def first_addition(self, revision: str, path: Path) -> str | None:
        options = ("--first-parent", "--diff-filter=A", "--format=%h", "--no-patch", "-1")
        return self._git("log", *options, revision, "--", self._name(path)).strip() or None

    def text(self, revision: str, path: Path) -> str:
        """The text of a file in a revision, or nothing if the revision has no such file."""
        return self._git("cat-file", "blob", f"{revision}:{self._name(path)}")

    def command_to_show(self, revision: str, path: Path) -> str:
        return shlex.join(["git", "show", f"{revision}:{self._name(path)}"])

    def files(self, revision: str) -> dict[str, TrackedFile]:
        """The files of a revision, by their paths from the top. A wrong revision is an error."""
        listing = run(["git", "-C", self.top, "ls-tree", "-rz", "--end-of-options", revision])
        if not listing.ok:
            raise UserError(f"git:{revision}: {listing.complaint}")
        lines = (line.split("\t", 1) for line in listing.output.split("\0") if line)
        return {name: TrackedFile(facts[:6], facts.rpartition(" ")[2]) for facts, name in lines}

    def texts(self, entries: Sequence[TrackedFile]) -> list[str]:
        """The text of each file, or the target of a link, all read by one process."""
        marker = uuid.uuid4().hex
        wanted = "".join(f"{entry.blob}\n" for entry in entries)
        result = run(["git", "-C", self.top, "cat-file", f"--batch={marker}"], wanted)
        texts = result.output.split(f"{marker}\n")[1:]
        if len(texts) != len(entries):
            raise UserError(f"git cannot read a file of the revision: {result.complaint}")
        return [text.removesuffix("\n") for text in texts]
