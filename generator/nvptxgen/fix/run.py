"""One run of `fix`: from a tree, a release or an audit to the files that it would write."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from nvptxgen.audit.kinds import Kind
from nvptxgen.audit.run import Audit
from nvptxgen.check.coverage import idle_patterns, named_among, named_by
from nvptxgen.emit.overlay import targets_overlay
from nvptxgen.files import encoded
from nvptxgen.fix import evidence
from nvptxgen.fix.amendment import Amendment
from nvptxgen.fix.collisions import AmendedOverlay
from nvptxgen.fix.overlay import fixes_text
from nvptxgen.fix.patches import Series
from nvptxgen.fix.proposal import Proposal, Proposer, Request
from nvptxgen.fix.reports import beside_earlier, bug_reports
from nvptxgen.fix.wishes import Wishes
from nvptxgen.fork.base import BaseFinder, named_release
from nvptxgen.fork.patches.folders import Replacement, own_texts, replacement
from nvptxgen.fork.record import read_record
from nvptxgen.fork.sync.intrinsic_properties import INTRINSICS_PATH
from nvptxgen.fork.tree import Tree
from nvptxgen.fork.versions.back_end import back_end_ptxs
from nvptxgen.loader.load import SpecFolder, parse_document
from nvptxgen.loader.schema import Document
from nvptxgen.loader.stated_defects import Plain, model_with_defects
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import unknown
from nvptxgen.model.release import Model, Release, matches_any, select
from nvptxgen.model.targets import Sm, Version
from nvptxgen.toolchain.tables import Table, TableReader
from nvptxgen.verdict import Unexamined


@dataclass(frozen=True)
class Fixer:
    folder: SpecFolder
    overlays: Sequence[Document]
    reader: TableReader
    wishes: Wishes
    tree: Tree | None = None
    audit: Audit | None = None
    llvm: int | None = None
    """The release to assume, whatever the tree or the compiler is."""
    configured_llvm: int | None = None
    existing: Path | None = None
    """The file that the fixes are added to, which is one of the overlays."""
    earlier: Sequence[Wishes] = ()
    """The wishes of earlier runs, whose patches this run must write again."""

    def adding_to(self, path: Path) -> "Fixer":
        """A copy of this run that amends the overlay at `path`, applied last if not yet in use."""
        is_in_use = any(Path(each.at.file).samefile(path) for each in self.overlays)
        more = [] if is_in_use else [self.folder.overlay(path)]
        return replace(self, overlays=[*self.overlays, *more], existing=path)

    def continuing(self, patches: Path) -> "Fixer":
        """A copy of this run that also has the wishes recorded in the folder's earlier patches."""
        found = (each for text in own_texts(patches, ".patch").values() for each in Wishes.of(text))
        earlier = [each for each in dict.fromkeys(found) if each != self.wishes]
        return replace(self, earlier=earlier) if earlier else self

    @cached_property
    def _amendment(self) -> Amendment | None:
        if not (path := self.existing):
            return None
        own = next(each for each in self.overlays if Path(each.at.file).samefile(path))
        release = self.folder.nearest_release(
            self.folder.wanted_release(self._release, self.overlays)
        )
        return Amendment(self.folder, release, self.overlays, own, path)

    @cached_property
    def _table(self) -> Table | None:
        return self.reader.read(self.tree.table) if self.tree else None

    @cached_property
    def _release(self) -> int | None:
        if self.llvm:
            return self.llvm
        if self.audit:
            return self.reader.tools.clang.release
        if not (self.tree and self._table):
            return self.configured_llvm
        record = read_record(self.tree.record) if self.tree.record.exists() else None
        finder = BaseFinder(self.folder, self.tree, self._table, self.reader.tools)
        return finder.base(record, self.configured_llvm or named_release(self.overlays))

    @cached_property
    def _proposer(self) -> Proposer:
        overlays, release = list(self.overlays), self._release
        model, defects = model_with_defects(self.folder, release, overlays)
        new, unlisted = self._new_versions(model.release)
        if new or unlisted != model.release.unlisted:
            lists = {"listed": model.release.unlisted - unlisted, "unlisted": unlisted}
            section = new | {key: list(map(str, versions)) for key, versions in lists.items()}
            overlays.append(parse_document(targets_overlay(section), "its targets"))
            model, defects = model_with_defects(self.folder, release, overlays)
        known = evidence.of_release(model, defects)
        if self.audit:
            known = evidence.of_audit(self.audit, known, model.release.grid)
        has_intrinsics = not self.tree or bool(self.tree.first(INTRINSICS_PATH))
        amendment = self._amendment
        amended = AmendedOverlay(amendment.own.at.file, amendment.without_it) if amendment else None
        return Proposer(
            self.folder, overlays, model, defects, known, self._table, new, has_intrinsics, amended
        )

    def _new_versions(self, release: Release) -> tuple[Plain, Set[Version]]:
        """The versions that the model lacks, as a `targets` section, and those that gates omit."""
        if self.audit:
            targets, first = self.audit.targets, self.audit.targets.grid.first_ptx
            sms = {str(sm): str(first[sm]) for sm in targets.sms if sm not in release.known.sms}
            ptxs = [ptx for ptx in targets.ptxs if ptx not in release.known.ptxs]
            # An audit of a few builtins sees few gates, so it overstates what they leave out.
            unlisted = self.audit.left_out & {*release.unlisted, *ptxs, *map(Sm.parse, sms)}
        else:
            theirs = back_end_ptxs(self.tree) if self.tree else set()
            ptxs = sorted(ptx for ptx in theirs if ptx > release.known.ptxs[-1])
            sms, unlisted = {}, release.unlisted | set(ptxs)
        section = {"ptx": list(map(str, ptxs)), "sm": sms}
        return {key: value for key, value in section.items() if value}, unlisted

    @property
    def model(self) -> Model:
        """The model before the fixes."""
        return self._proposer.model

    @property
    def _entries(self) -> list[Entry]:
        return [*self.model.near_entries, *self.model.wrappers]

    @cached_property
    def examined(self) -> set[str]:
        """The entries that were asked for, less the builtins that the tree does not have."""
        names = {entry.name for entry in select(self._entries, self.wishes.patterns)}
        lacking = (
            b.name for b in self.model.builtins if self._table and b.name not in self._table.rows
        )
        return names.difference(lacking)

    def gaps(self) -> Iterator[Unexamined]:
        yield from idle_patterns(named_by(self.wishes.patterns, self._entries), self.examined)
        yield from self.audit.gaps() if self.audit else ()

    @cached_property
    def proposal(self) -> Proposal:
        requests = [self._request(self.wishes, select(self._entries, self.wishes.patterns))]
        for wishes in self.earlier:
            # A builtin that an earlier run named may no longer exist.
            alive = [each for each in wishes.patterns if matches_any(self._entries, each)]
            if alive or not wishes.patterns:
                requests.append(self._request(wishes, select(self._entries, alive)))
        return self._proposer.proposal(*requests)

    @staticmethod
    def _request(wishes: Wishes, entries: Sequence[Entry]) -> Request:
        names = {entry.name for entry in entries}
        return Request(names, wishes.kinds or tuple(Kind), wishes.may_remove, wishes.may_break)

    def overlay(self, path: Path) -> Replacement:
        remedies = self.proposal.remedies
        fixed = self._proposer.fixed(remedies)  # Raises before any write if the fixes do not load.
        if self._amendment:
            return self._amendment.adding(remedies, fixed)
        return Replacement({path: encoded(fixes_text(self.model.release.number, remedies))})

    def dropping(self) -> tuple[Replacement, set[str], list[Unexamined]]:
        """Takes the entries that the patterns name out of the overlay's rules.

        Returns the new file, the entries that had a rule, and the patterns that matched no rule.
        """
        assert self._amendment
        named = named_among(self.wishes.patterns, [(name, name) for name in self._amendment.names])
        for glob in (glob for glob, names in named.items() if not names):
            raise unknown("builtin", glob, self._amendment.names)
        result, dropped = self._amendment.dropping(set[str]().union(*named.values()))
        idle = (glob for glob, names in named.items() if names.isdisjoint(dropped))
        return result, dropped, [Unexamined(glob, "the overlay has no rule on it") for glob in idle]

    def patches(self, folder: Path, author: str) -> Replacement:
        assert self.tree
        record = "".join(wishes.line for wishes in (*self.earlier, self.wishes))
        series = Series(self._proposer, self.tree, self.reader, author, record)
        result = replacement(folder, ".patch", series.files(self.proposal.remedies))
        result.notes += (
            f"the series keeps the fixes of an earlier run: {each}" for each in self.earlier
        )
        result.notes += series.notes
        return result

    def reports(self, folder: Path) -> Replacement:
        assert self.audit
        ptxas = (f"ptxas for PTX {each.newest_ptx.dotted}" for each in self.reader.tools.assemblers)
        reports = bug_reports(self.proposal, [self.audit.toolchain, *ptxas])
        if self.wishes.patterns or self.wishes.kinds:
            reports = beside_earlier(reports, own_texts(folder, ".md"))
        return replacement(folder, ".md", reports)
