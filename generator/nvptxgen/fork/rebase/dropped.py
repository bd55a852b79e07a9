"""Finds the fork's own cases, comments and table entries that a merge of upstream dropped.

Resolving a conflict by taking upstream's file deletes whatever the fork wrote in it by hand. The
overlays restore generated text and nothing else, so the user is told what is gone, with the git
command that shows it. A piece counts as the fork's own if the fork's last commit before the merge
had it, and upstream's code at that time did not.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from nvptxgen.fork.base import table_distance
from nvptxgen.fork.cxx.macros import DIRECTIVE
from nvptxgen.fork.cxx.sites import CODEGEN, SEMA, Site
from nvptxgen.fork.cxx.stock import StockCode
from nvptxgen.fork.cxx.switch import Function
from nvptxgen.fork.cxx.syntax import MENTION, Conditionals, fingerprint
from nvptxgen.fork.source import Source
from nvptxgen.fork.sync.header import IN_TREE
from nvptxgen.fork.table.dialects import Dialect
from nvptxgen.fork.tree import SEMA_PATHS, TABLE_PATHS, VERSION_FILES, Tree
from nvptxgen.model.chains import FoldedTable
from nvptxgen.model.errors import UserError
from nvptxgen.toolchain.git import History
from nvptxgen.toolchain.tables import Table, TableReader
from nvptxgen.verdict import Excuse, Unexamined

_COMMITS_SEARCHED = 30


class _Item(NamedTuple):
    """A piece of a file. `key` identifies it even after it has been moved or reformatted."""

    key: str
    what: str
    line: int
    builtins: tuple[str, ...] = ()


@dataclass
class Dropped:
    notes: list[str] = field(default_factory=list)
    cases: dict[str, str] = field(default_factory=dict)
    """The builtins whose CodeGen case was dropped, each with the git command that shows it."""
    had_header: bool = False
    """Whether the CUDA header was adopted before the merge. Locks before format 4 do not say."""
    unexamined: list[Unexamined] = field(default_factory=list)


@dataclass(frozen=True)
class OldTables:
    """Reads earlier versions of the table."""

    reader: TableReader
    present: Table
    locked: FoldedTable

    def is_of_old_release(self, path: Path, text: str) -> bool:
        """Whether a version of the table is at least as near to the lock's table as to the tree's.

        Raises if that version cannot be read.
        """
        if path.is_file() and Source(path).text.splitlines() == text.splitlines():
            return False
        table = FoldedTable.of(self.reader.read(path, text).rows.values())
        present = FoldedTable.of(self.present.rows.values())
        return table_distance(table, self.locked) <= table_distance(table, present)

    def lost_edits(
        self, path: Path, text: str, upstream: str, described: FoldedTable
    ) -> Iterator[_Item]:
        """The rows of an old table that were edited by hand, and that the tree no longer has.

        `upstream` is the text of upstream's table on which the old one was based, or "" if that is
        unknown. `described` is the table that the overlays give.
        """
        table = self.reader.read(path, text)
        before, now = (FoldedTable.of(each.rows.values()) for each in (table, self.present))
        theirs = FoldedTable.of(self.reader.read(path, upstream).rows.values()) if upstream else now
        for name in {**before.rows, **described.rows}:
            row = before.rows.get(name)
            if all(row != other.rows.get(name) for other in (described, theirs, now)):
                what = "hand-written entry" if name not in described.rows else "edit of the entry"
                yield _Item(
                    name, f"the {what if row else 'removal'} of {name}", table.location(name).line
                )


def find_dropped(
    tree: Tree, stock: StockCode, tables: OldTables, described: FoldedTable
) -> Dropped:
    """Finds what the merge dropped. `described` is the overlays' table before the merge."""
    history = History.of(tree.root)
    unread: dict[str, Unexamined] = {}
    commits = history and _around_the_merge(tree, history, tables.is_of_old_release, unread)
    if not (history and commits):
        cause = "git has no commit of this tree from before the merge"
        gap = Unexamined("the fork's own code that the merge dropped", cause, Excuse.PART_ABSENT)
        return Dropped(unexamined=[*unread.values(), gap])
    found = Dropped(unexamined=list(unread.values()))
    kinds: list[tuple[list[Path], Callable[[Source], Iterator[_Item]]]] = [
        (tree.codegen_places, lambda source: _code_items(source, CODEGEN, stock)),
        (list(map(tree.path, SEMA_PATHS)), lambda source: _code_items(source, SEMA, stock)),
        (list(map(tree.path, TABLE_PATHS)), _table_items),
    ]
    before, upstream = commits
    for paths, items in kinds:
        present = {item.key for path in paths for item in items(Source(path))}
        for path in paths:
            if not (text := history.text(before, path)):
                continue
            base = upstream or history.first_addition(before, path)
            theirs = Source(path, history.text(base, path) if base else "")
            # With no upstream commit to compare with, the first commit may have the fork's code.
            known = present | {i.key for i in items(theirs) if upstream or not i.builtins}
            command = history.command_to_show(before, path)
            lost = [i for i in dict.fromkeys(items(Source(path, text))) if i.key not in known]
            if items is _table_items:
                named = {name for item in lost for name in item.builtins}
                edits = tables.lost_edits(path, text, theirs.text if upstream else "", described)
                lost += [item for item in edits if item.key not in named]
            for item in lost:
                found.notes.append(f"the merge dropped {item.what}: line {item.line} of {command}")
                if path in tree.codegen_places:
                    found.cases |= dict.fromkeys(item.builtins, command)
    header = tree.path(IN_TREE)
    found.had_header = bool(Source(header, history.text(before, header)).regions())
    return found


def _around_the_merge(
    tree: Tree, history: History, is_old: Callable[[Path, str], bool], unread: dict[str, Unexamined]
) -> tuple[str, str | None] | None:
    """The fork's last commit on the old release, and the upstream commit that it was based on.

    The second is None if git cannot tell. A commit whose table cannot be read is skipped and added
    to `unread`, since it may be the one that has the fork's latest code.
    """
    tables = list(map(tree.path, TABLE_PATHS))
    watched = [*tables, *map(tree.path, VERSION_FILES)]
    head = history.commit("HEAD")
    if not head:
        return None

    def is_before(commit: str) -> bool:
        texts = ((path, history.text(commit, path)) for path in tables)
        for path, text in texts:
            if text and commit not in unread:
                try:
                    return is_old(path, text)
                except UserError as error:
                    cause = (
                        f"its table cannot be read ({error.cause}), so code that only this commit "
                        f"has is not looked for; see: {history.command_to_show(commit, path)}"
                    )
                    unread[commit] = Unexamined(f"commit {commit}", cause)
        return False

    def candidates() -> Iterator[tuple[str, str | None]]:
        """Each commit that may be the last before the merge, with the merge's other side."""
        yield head, history.commit("MERGE_HEAD")
        # After `git rebase`, the fork's old commits are no longer ancestors of HEAD.
        original = history.commit("ORIG_HEAD")
        if original and history.merge_base(original, head) != original:
            yield original, head
        for commit in history.last_changes(watched, _COMMITS_SEARCHED):
            parents = history.parents(commit)
            for parent in parents:
                yield parent, next((other for other in parents if other != parent), None)

    for commit, other in candidates():
        if is_before(commit):
            return commit, history.merge_base(commit, other) if other else None
    return None


def _code_items(source: Source, site: Site, stock: StockCode) -> Iterator[_Item]:
    """The cases and helpers that no release has, and other statements that name a builtin."""
    if not (function := Function.find(source, site.function)):
        return
    for case in function.cases:
        if stock.releases_with(function.fingerprint(case)):
            continue
        helpers = function.used_by(case.code)
        for helper in (each for each in helpers if each.names and not stock.has(each.code)):
            line = source.location(function.source.code.find(helper.names[0], helper.start)).line
            what = f"the fork's version of the helper {helper.names[0]}"
            yield _Item(fingerprint(helper.code), what, line, helper.names)
        if not stock.has(case.code):
            line = source.location(function.source.code.find("case", case.start)).line
            key = fingerprint(case.body)
            for name in case.names:
                what = f"the hand-written case of {name} in {site.function}"
                yield _Item(f"{name} {key}", what, line, (name,))
    for statement in function.statements:
        text = function.body.text(statement)
        if statement not in function.switches and (names := MENTION.findall(text)):
            what = f"the code for {', '.join(dict.fromkeys(names))} in {site.function}"
            yield _Item(fingerprint(text), what, source.location(statement.start_byte).line)


def _table_items(source: Source) -> Iterator[_Item]:
    written = source.outside_regions()
    offset = 0
    for comment in written.comments(0, len(written.text)):
        offset = written.text.index(comment, offset)
        if words := re.findall(r"\w+", comment):
            shown = " ".join(comment.split())
            what = f"the comment {shown[:100]!r}"
            yield _Item(" ".join(words), what, written.location(offset).line)
        offset += len(comment)
    conditionals = Conditionals(written, 0, len(written.text))
    for name, offsets in Dialect.of(written).entries().items():
        for start in offsets:
            if branches := conditionals.at(start):
                directive = DIRECTIVE.match(written.code, max(branches))
                condition = " ".join(directive[0].split()) if directive else "#if"
                what = f"the entry of {name} under {condition!r}"
                yield _Item(f"#if {name}", what, written.location(start).line, (name,))
