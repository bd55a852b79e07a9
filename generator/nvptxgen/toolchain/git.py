"""Asks git for the user's identity, and for earlier versions of a checkout's files.

Only git's plumbing commands are run, since the user's settings do not affect their output. Git
still reads its configuration, because `safe.directory` is set there. When git fails, the error
quotes git's message. A failure is never taken to mean "no such commit" or "no such file".
"""

import os
import re
import shlex
import shutil
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from nvptxgen.model.errors import UserError
from nvptxgen.toolchain.process import Argument, run

_SETTINGS = ("-c", "core.abbrev=auto", "-c", "core.fsmonitor=", "--literal-pathspecs")
# A hook or the user's shell may have set these for another repository, or for another command.
_IGNORED_VARIABLES = re.compile(
    r"GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|PREFIX|NAMESPACE|(INDEX|GRAFT|SHALLOW)_FILE"
    r"|(ALTERNATE_)?OBJECT_DIRECTOR\w+|\w+_PATHSPECS|TRACE\w*)|LANGUAGE"
)
_NOT_FOUND = 1
"""The exit status with which `rev-parse --quiet` and `merge-base` say that there is no answer."""


class GitFailure(UserError):
    """Git could not answer, for example because the checkout has another owner or is damaged."""


def author(folder: Path) -> str | None:
    """The name and email address that git would give as the author of a commit in this folder."""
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

    def _git(self, *arguments: Argument, text: str = "", may_find_nothing: bool = False) -> str:
        kept = {k: v for k, v in os.environ.items() if not _IGNORED_VARIABLES.fullmatch(k)}
        command: list[Argument] = ["git", "-C", self.top, *_SETTINGS, *arguments]
        result = run(command, text, environment=kept | {"LC_ALL": "C"})
        found_nothing = result.status == _NOT_FOUND and "error: " not in result.errors
        if result.ok or (may_find_nothing and found_nothing):
            return result.output
        cause = " ".join(result.errors.removeprefix("fatal: ").split()) or result.complaint
        raise GitFailure(f"git {arguments[0]} failed: {cause}")

    def _names(self, command: str, *arguments: Argument, text: str = "") -> list[str]:
        return self._git(command, "-z", *arguments, text=text).split("\0")[:-1]

    def _name(self, path: Path) -> str:
        absolute = path.parent.resolve() / path.name
        return (
            absolute.relative_to(self.top).as_posix() if absolute.is_relative_to(self.top) else ""
        )

    def commit(self, revision: str) -> str | None:
        """The abbreviated hash of a revision, or None if the repository has no such revision."""
        options = ("--short", "--verify", "--quiet", "--end-of-options")
        return self._git("rev-parse", *options, revision, may_find_nothing=True).strip() or None

    def parents(self, revision: str) -> list[str]:
        _, *parents = self._git("rev-list", "--parents", "-1", revision, "--").split()
        return list(filter(None, map(self.commit, parents)))

    def merge_base(self, first: str, second: str) -> str | None:
        """The newest commit that two revisions share, or None if they share none."""
        found = self._git("merge-base", "--end-of-options", first, second, may_find_nothing=True)
        return self.commit(found.strip()) if found else None

    def last_changes(self, paths: Iterable[Path], count: int) -> list[str]:
        """The newest `count` commits in HEAD's first-parent history that changed any of `paths`."""
        names = [name for name in map(self._name, paths) if name]
        if not (names and self.commit("HEAD")):
            return []
        options = ("--first-parent", "--abbrev-commit", f"--max-count={count}")
        return self._git("rev-list", *options, "HEAD", "--", *names).split()

    def first_addition(self, revision: str, path: Path) -> str | None:
        """The commit in a revision's first-parent history that most recently created a file."""
        if not (name := self._name(path)):
            return None
        if not (commits := self._git("rev-list", "--first-parent", revision, "--", name).split()):
            return None
        pairs = "".join(f"{new} {old}\n" for new, old in pairwise(commits))
        options = ("--stdin", "-r", "--no-renames", "--diff-filter=A", "--name-only")
        additions = self._names("diff-tree", *options, "--", name, text=pairs)
        return self.commit(additions[0] if additions else commits[-1])

    def text(self, revision: str, path: Path) -> str:
        """The text of a file in a revision, or nothing if the revision has no such file."""
        name = self._name(path)
        entry = self.files(revision, name).get(name) if name else None
        return self.texts([entry])[0] if entry and not entry.is_submodule else ""

    def unmerged(self, path: Path) -> dict[int, TrackedFile]:
        """A conflicted file's entries in the index: 1 is the base, 2 is ours and 3 is theirs."""
        name = self._name(path)
        listing = self._names("ls-files", "--unmerged", "--", name) if name else []
        entries = (line.partition("\t")[0].split() for line in listing)
        return {int(stage): TrackedFile(mode, blob) for mode, blob, stage in entries}

    def command_to_show(self, revision: str, path: Path) -> str:
        return shlex.join(["git", "show", f"{revision}:{self._name(path)}"])

    def files(self, revision: str, *only: str) -> dict[str, TrackedFile]:
        """The files of a revision, by their paths from the repository's root.

        An unknown revision is an error.
        """
        listing = self._names("ls-tree", "-r", "--end-of-options", revision, *only)
        lines = (line.split("\t", 1) for line in listing)
        return {name: TrackedFile(facts[:6], facts.rpartition(" ")[2]) for facts, name in lines}

    def texts(self, entries: Sequence[TrackedFile]) -> list[str]:
        """The text of each file, or the target of a link, all read by one process."""
        marker = uuid.uuid4().hex
        wanted = "".join(f"{entry.blob}\n" for entry in entries)
        output = self._git("cat-file", f"--batch={marker}", text=wanted)
        texts = output.split(f"{marker}\n")[1:]
        if len(texts) != len(entries):
            blob = next((e.blob for e in entries if f"{e.blob} missing\n" in output), "")
            raise GitFailure(f"git cat-file failed: the object {blob} is missing or damaged")
        return [text.removesuffix("\n") for text in texts]

    def edited_since(self, revision: str, files: Mapping[str, TrackedFile]) -> set[str]:
        """The files of the checkout that differ from a revision's `files`, untracked ones too."""
        options = ("--name-only", "--no-renames", "--ignore-submodules=none", "--end-of-options")
        suspects = {*self._names("diff-index", *options, revision, "--")}
        suspects.update(self._names("ls-files", "--others", "--exclude-standard"))
        # Git does not look at a file that is marked assume-unchanged or skip-worktree.
        marked = (line[2:] for line in self._names("ls-files", "-v") if line[0] != "H")
        suspects.update(name for name in marked if (self.top / name).exists())
        # Hash the suspects, to clear those of which only the time stamp has changed.
        kept = [name for name in suspects if name in files and files[name].is_file]
        kept = [name for name in kept if name.isprintable() and (self.top / name).is_file()]
        paths = "".join(f"./{name}\n" for name in kept)
        blobs = self._git("hash-object", "--stdin-paths", text=paths).split() if kept else []
        return suspects - {n for n, blob in zip(kept, blobs, strict=True) if files[n].blob == blob}
