"""Finds in git's history what earlier runs of `sync` wrote.

A merge may take the lock from one branch and the generated text from another. The present lock then
does not list that text, which would be mistaken for a hand edit.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nvptxgen.authorship import case_checksum
from nvptxgen.fork.cxx.generated_file import generated_cases
from nvptxgen.fork.cxx.sites import CODEGEN, Site
from nvptxgen.fork.record import Record, parse_record
from nvptxgen.fork.source import Source
from nvptxgen.fork.tree import Tree
from nvptxgen.model.builtin import TableRow
from nvptxgen.model.errors import UserError
from nvptxgen.toolchain.git import History
from nvptxgen.toolchain.git_merge import heads_of_merge

_LOCKS_SEARCHED = 20


@dataclass(frozen=True)
class EarlierLocks:
    tree: Tree

    @cached_property
    def _history(self) -> History | None:
        return History.of(self.tree.root)

    def _lock(self, history: History, commit: str) -> Record:
        text = history.text(commit, self.tree.record)
        with suppress(UserError):  # A commit may have no lock, or a damaged one.
            return parse_record(text, self.tree.record)
        return Record.empty()

    @cached_property
    def rows(self) -> set[TableRow]:
        """Each table row that a recent version of the lock recorded, on any side of a merge."""
        if not (history := self._history):
            return set()
        changes = history.last_changes([self.tree.record], _LOCKS_SEARCHED)
        commits = {*changes, *heads_of_merge(history)}
        commits.update([parent for commit in changes for parent in history.parents(commit)])
        return {row for each in commits for row in self._lock(history, each).table.rows.values()}

    def cases(self, site: Site, path: Path) -> set[tuple[str, str]]:
        """The names and digests of the cases that sync wrote on the sides of the latest merge.

        A case that came from a patch, on either side of the merge, is left out.
        """
        if not (history := self._history):
            return set()
        written, patched = set[tuple[str, str]](), set[tuple[str, str]]()
        for head in heads_of_merge(history):
            if code := self._lock(history, head).code:
                written.update(locked := (code.cases if site is CODEGEN else code.checks).items())
                bodies = generated_cases(Source(path, history.text(head, path)), site)
                patched.update(
                    {(name, case_checksum(body)) for name, body in bodies.items()} - locked
                )
        return written - patched
