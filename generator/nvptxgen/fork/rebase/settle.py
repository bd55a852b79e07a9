"""Resolves the merge conflicts that lie in text which nvptxgen generated.

Generated text can be written again from the overlays, so nobody need merge it. The danger is to
discard a hand edit along with it. So text is set aside only if it provably has no hand edit: a
region whose lines come from intact versions of that region, a table entry that the lock says `sync`
wrote, or a case whose fingerprint is a release's. What remains is hand-written, and is merged by
git again. If that conflicts too, the user must resolve the conflict.

The result, called a file's *settled* text, is what the file would hold with the generated text left
out. `sync` plans on top of that and writes everything at once, so a plan that fails leaves the
conflict markers as they were.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from nvptxgen.authorship import case_checksum
from nvptxgen.files import display_path, read_stored_text
from nvptxgen.fork.cxx import adoption, hooks
from nvptxgen.fork.cxx.generated_file import generated_cases
from nvptxgen.fork.cxx.sites import CODEGEN, SEMA, Site
from nvptxgen.fork.cxx.stock import StockCode
from nvptxgen.fork.cxx.switch import Function
from nvptxgen.fork.cxx.syntax import tokens
from nvptxgen.fork.record import Record, merged_records, parse_record
from nvptxgen.fork.source import Conflict, Source, marked_spans
from nvptxgen.fork.sync.property_marks import without_marked_edits
from nvptxgen.fork.table.dialects import Dialect
from nvptxgen.fork.tree import SEMA_PATHS, TABLE_PATHS, Tree
from nvptxgen.model.errors import Location, UserError
from nvptxgen.toolchain.git import History
from nvptxgen.toolchain.git_merge import Versions, merged, versions_in_merge

_CONFLICT = re.compile(
    r"(?ms)^<{7} [^\n]*\n(?P<ours>.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\n(?P<theirs>.*?)^>{7}[^\n]*\n?"
)


@dataclass
class Settlement:
    tree: Tree
    stock: StockCode
    texts: dict[Path, str] = field(default_factory=dict)
    """The settled text of each file that a merge left in conflict."""

    @staticmethod
    def of(tree: Tree, stock: StockCode, paths: Iterator[Path]) -> "Settlement":
        """Settles the lock and `paths`, which are the files that `sync` may have written in."""
        settlement = Settlement(tree, stock)
        for path in filter(Path.is_file, paths):
            settlement._settle(path)
        settlement._settle_lock()
        return settlement

    @cached_property
    def _history(self) -> History | None:
        return History.of(self.tree.root)

    def _versions(self, path: Path, text: str) -> Versions | None:
        """A file's versions in the merge. If git has none, the conflict markers give two sides."""
        if self._history and (versions := versions_in_merge(self._history, path)):
            return Versions(*(each.removeprefix("\ufeff") for each in versions))
        ours, theirs = _sides(text)
        return Versions(ours, "", theirs) if ours != theirs else None

    def _settle(self, path: Path) -> None:
        stored = Source(path, read_stored_text(path))
        text = stored.text.replace("\r\n", "\n")
        has_markers = "<<<<<<< " in text and bool(_CONFLICT.search(text))
        if not has_markers and _are_regions_intact(stored):
            return
        if not (versions := self._versions(path, text)):
            return
        settled = self._settled(path, text, versions, has_markers=has_markers)
        if settled is not None:
            self.texts[path] = settled.replace("\n", stored.newline)
        elif has_markers:
            raise _left_to_the_user(path, text, versions)

    def _settled(
        self, path: Path, text: str, versions: Versions, *, has_markers: bool
    ) -> str | None:
        """A conflicted file without its generated text, or None if a person must merge it."""
        regions = [_intact_regions(path, each) for each in (versions.ours, versions.theirs)]
        if not has_markers and (regions[0] == regions[1] or versions.base in versions[::2]):
            return None  # No merge has mixed these regions, so they were edited by hand.
        if "file" in regions[0] or "file" in regions[1]:
            if not _lines(*_sides(text)) <= _lines(versions.ours, versions.theirs):
                return None
            # A side that is not one intact region was written by hand, and must not be lost.
            sides = zip((versions.ours, versions.theirs), regions, strict=True)
            by_hand = next((side for side, found in sides if side != found.get("file", "")), None)
            return by_hand or self._generated_file(path, versions)
        known = _lines(*regions[0].values(), *regions[1].values())
        ours, theirs = (_without_regions(path, side, known) for side in _sides(text))
        if ours is None or theirs is None:
            return None
        base = _without_regions(path, versions.base, _lines(versions.base)) or ""
        by_hand = self._merged(path, Versions(ours, base, theirs))
        if by_hand is None and _is_as_git_left_it(text, versions):
            return self._merged(path, self._hand_written(path, versions, known))
        return by_hand

    def _merged(self, path: Path, versions: Versions) -> str | None:
        if versions.ours == versions.theirs:
            return versions.ours
        if not self._history:
            return None
        pieces = [
            piece if isinstance(piece, str) else self._side_to_keep(path, piece)
            for piece in merged(versions)
        ]
        return None if None in pieces else "".join(filter(None, pieces))

    def _side_to_keep(self, path: Path, conflict: Versions) -> str | None:
        """Resolves a conflict in a table. If one side has only sync's edits, the other wins."""
        if path not in map(self.tree.path, TABLE_PATHS):
            return None
        choices = ((conflict.ours, conflict.theirs), (conflict.theirs, conflict.ours))
        for lock, (side, other) in zip(self._locks, choices, strict=False):
            texts = (_without_entries(path, text, lock) for text in (side, conflict.base))
            if next(texts) == next(texts):
                return other
        return None

    def _site_of(self, path: Path) -> Site | None:
        if path in self.tree.codegen_places:
            return CODEGEN
        return SEMA if path in map(self.tree.path, SEMA_PATHS) else None

    def _hand_written(self, path: Path, versions: Versions, generated: set[str]) -> Versions:
        """The committed versions without generated regions, and without the adopted cases."""
        site, adopted = self._site_of(path), set[str]()
        sides = (Source(path, versions.ours), Source(path, versions.theirs))
        for side in filter(hooks.is_hooked, sides):
            adopted |= _case_names(Source(path, versions.base), site) - _case_names(side, site)
        known = generated | _lines(versions.base)
        sources = [Source(path, _without_regions(path, text, known) or text) for text in versions]
        if site:
            for source in sources:
                adoption.cut_stock_cases(source, site.function, adopted, self.stock)
        return Versions(*(source.text for source in sources))

    def _generated_file(self, path: Path, versions: Versions) -> str:
        """Chooses which side of the merge to keep, for a file that is wholly generated.

        `sync` regenerates its own cases, but not those that came from patches. So the side that has
        all the cases from patches is kept. Raises if neither side has them all.
        """
        site = next((site for site in (CODEGEN, SEMA) if site.generated_file == path.name), None)
        if not site:
            return versions.ours or versions.theirs
        ours, base, theirs = (
            {
                name: case_checksum(body)
                for name, body in generated_cases(Source(path, text), site).items()
            }
            for text in versions
        )
        codes = (lock.code for lock in self._locks if lock.code)
        written = {
            i for code in codes for i in (code.cases if site is CODEGEN else code.checks).items()
        }
        for text, kept, other in ((versions.ours, ours, theirs), (versions.theirs, theirs, ours)):
            if text and not other.items() - kept.items() - base.items() - written:
                return text
        raise UserError(
            "both sides of the merge have cases here that came from patches, and sync cannot write "
            "those again; describe one side's in an overlay, and take the other side's file",
            Location(display_path(path), 1),
        )

    @cached_property
    def _lock_text(self) -> str:
        path = self.tree.record
        return read_stored_text(path).replace("\r\n", "\n") if path.exists() else ""

    @cached_property
    def _lock_versions(self) -> Versions | None:
        return self._versions(self.tree.record, self._lock_text)

    def _parsed(self, text: str) -> Record | None:
        return parse_record(text, self.tree.record) if text else None

    @cached_property
    def _locks(self) -> list[Record]:
        """The lock on our side of the merge, and on theirs."""
        versions = self._lock_versions or Versions(self._lock_text, "", self._lock_text)
        return [self._parsed(text) or Record.empty() for text in (versions.ours, versions.theirs)]

    def _settle_lock(self) -> None:
        """Merges the lock's versions if a merge has left the lock unreadable."""
        try:
            self._parsed(self._lock_text)
        except UserError:
            # If the damage is not from a merge, `read_record` reports it later.
            versions = self._lock_versions
            if versions and (record := merged_records(*map(self._parsed, versions))):
                self.texts[self.tree.record] = record.text


def _case_names(source: Source, site: Site | None) -> set[str]:
    function = Function.find(source, site.function) if site else None
    return {name for case in function.cases for name in case.names} if function else set()


def _sides(text: str) -> tuple[str, str]:
    """The file as it reads with our side of each conflict, and as it reads with theirs."""
    return _CONFLICT.sub(r"\g<ours>", text), _CONFLICT.sub(r"\g<theirs>", text)


def _lines(*texts: str) -> set[str]:
    return {line.strip() for text in texts for line in text.split("\n")} - {""}


def _is_as_git_left_it(text: str, versions: Versions) -> bool:
    """Whether nobody has edited a conflicted file since the merge.

    Such a file has no line that both sides lack, and has every line that a merge must keep.
    """
    ours, base, theirs = map(_lines, versions)
    return (ours & theirs) | (ours | theirs) - base <= _lines(*_sides(text)) <= ours | theirs


def _are_regions_intact(source: Source) -> bool:
    try:
        return all(region.is_intact for region in source.regions().values())
    except Conflict:
        return False


def _intact_regions(path: Path, text: str) -> dict[str, str]:
    """The text of each region that is as `sync` wrote it, markers included."""
    with suppress(Conflict):
        regions = Source(path, text).regions().items()
        return {name: text[each.start : each.end] for name, each in regions if each.is_intact}
    return {}


def _without_regions(path: Path, text: str, generated: set[str]) -> str | None:
    """A file's hand-written text, or None if a region has a line that is not `generated`."""
    source = Source(path, text)
    for start, end in reversed(marked_spans(source)):
        if not _lines(text[start:end]) <= generated:
            return None
        source.remove_paragraph(start, end)
    return without_marked_edits(source.text)


def _without_entries(path: Path, text: str, lock: Record) -> list[str]:
    """The tokens of some lines of a table, without the entries that `sync` has changed."""
    dialect = Dialect.of(Source(path, text))
    entries = dialect.entries()
    for start in sorted(
        (at for name in lock.written for at in entries.get(name, ())), reverse=True
    ):
        with suppress(UserError):  # The conflict may end within an entry.
            dialect.source.replace(start, dialect.entry_end(start), "")
    return tokens(dialect.source.text)


def _left_to_the_user(path: Path, text: str, versions: Versions) -> UserError:
    generated = _lines(*(r for each in versions for r in _intact_regions(path, each).values()))
    conflicts = list(_CONFLICT.finditer(text))
    by_hand = (each for each in conflicts if not _lines(*each.groups()) <= generated)
    offset = next(by_hand, conflicts[0]).start()
    return UserError(
        "this merge conflict is in hand-written text; resolve it, and leave any conflict in "
        "generated text or in the lock for the next run to settle",
        Location(display_path(path), text.count("\n", 0, offset) + 1),
    )
