"""What `sync` or `rebase` has decided to write, and the verdict that follows from that."""

import difflib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from nvptxgen.files import lines_with_ends, read_stored_text
from nvptxgen.fork.source import Source
from nvptxgen.fork.tree import Tree
from nvptxgen.model.errors import UserError
from nvptxgen.transaction import write_all
from nvptxgen.verdict import Unexamined, Verdict


class Mode(Enum):
    WRITE = auto()
    CHECK = auto()
    DRY_RUN = auto()


@dataclass
class Sync:
    tree: Tree
    examined: int = 0
    """How many entries of the table were compared with the model."""
    all_clear: str = ""
    """The closing message for a tree that needs no edit."""
    summary: str = ""
    """A closing message about the edits, in place of the usual count of changed files."""
    edits: list[Source] = field(default_factory=list)
    upkeep: list[Source] = field(default_factory=list)
    """The lock, and files in which only markers change. These do not fail `sync --check`."""
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    obstacles: list[UserError] = field(default_factory=list)
    """The errors that stop the run. If there are any, nothing is written."""
    hazards: list[UserError] = field(default_factory=list)
    """The mistakes in hand edits. They fail `sync --check`, and do not stop a write."""
    unexamined: list[Unexamined] = field(default_factory=list)
    settles_conflicts: bool = False

    @property
    def files(self) -> list[Source]:
        return [*self.edits, *self.upkeep]

    def settle(self, texts: Mapping[Path, str]) -> None:
        """Restates the plan as edits of the conflicted files that are on disk.

        During a merge, the plan is made on top of `texts`, which come from `rebase/settle.py`.
        """
        if self.obstacles:
            return
        planned = {source.path: source for source in self.files}
        for path, text in texts.items():
            source = Source(path, read_stored_text(path))
            source.text = planned[path].text if path in planned else text
            self.edits = [*(each for each in self.edits if each.path != path), source]
            self.upkeep = [each for each in self.upkeep if each.path != path]
        self.settles_conflicts = bool(texts)

    def apply(self) -> None:
        for source in self.files:
            if (read_stored_text(source.path) if source.path.exists() else None) != source.original:
                raise UserError(f"{source.path} changed while sync ran; nothing was written")
        write_all(self.tree.root, {source.path: source.data or None for source in self.files})

    def verdict(self, mode: Mode) -> Verdict:
        faults = len(self.obstacles)
        parts = [self.summary]
        if self.obstacles:
            parts = ["out of line" if mode is Mode.CHECK else "nothing was written"]
        elif mode is Mode.CHECK and self.edits:
            faults, parts = len(self.edits), [f"{_counted(self.edits, 'file')} out of date"]
        elif self.edits and not self.summary:
            verb = "changed" if mode is Mode.WRITE else "to change"
            parts = [f"{_counted(self.files, 'file')} {verb}"]
        if self.hazards:
            parts.append(f"{_counted(self.hazards, 'mistake')} in hand edits")
            if mode is Mode.CHECK:
                faults += len(self.hazards)
            else:
                parts[-1] += ", on which 'sync --check' fails"
        return Verdict(
            asked=str(self.tree.root),
            examined=self.examined,
            summary="; ".join(filter(None, parts)),
            all_clear="" if self.edits or self.hazards else self.all_clear,
            faults=faults,
            unexamined=self.unexamined,
        )


def _counted(things: Sequence[object], noun: str) -> str:
    return f"{len(things)} {noun}" if len(things) == 1 else f"{len(things)} {noun}s"


def patch_text(root: Path, sources: Sequence[Source]) -> str:
    lines = []
    for source in sources:
        name = os.path.relpath(source.path, root)
        old = "/dev/null" if source.original is None else f"a/{name}"
        new = f"b/{name}" if source.text else "/dev/null"
        texts = map(source.as_stored, (source.original or "", source.text))
        before, after = map(lines_with_ends, texts)
        for line in difflib.unified_diff(before, after, old, new):
            lines.append(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
    return "".join(lines)
