"""One run of `fix`: from a tree, a release or an audit to the files that it would write."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from nvptxgen.audit.kinds import Kind
from nvptxgen.audit.run import Audit
from nvptxgen.emit.overlay import targets_overlay
from nvptxgen.files import encoded
from nvptxgen.fix import evidence
from nvptxgen.fix.folders import Replacement, replacement
from nvptxgen.fix.overlay import fixes_text
from nvptxgen.fix.patches import Series
from nvptxgen.fix.proposal import Proposal, Proposer, Request
from nvptxgen.fix.reports import bug_reports
from nvptxgen.fork.base import BaseFinder, named_release
from nvptxgen.fork.intrinsic_properties import INTRINSICS_PATH
from nvptxgen.fork.record import read_record
from nvptxgen.fork.tree import Tree
from nvptxgen.fork.versions import back_end_ptxs
from nvptxgen.loader.load import SpecFolder, parse_document
from nvptxgen.loader.schema import Document
from nvptxgen.loader.stated_defects import Plain, model_with_defects
from nvptxgen.model.release import Model, Release, select
from nvptxgen.model.targets import Sm, Version
from nvptxgen.toolchain.tables import Table, TableReader


@dataclass(frozen=True)
class Wishes:
    patterns: Sequence[str] = ()
    kinds: Sequence[Kind] = tuple(Kind)
    may_remove: bool = False
    may_break: bool = False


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
    in_effect: Model | None = field(default=None, kw_only=True)
    """The model with the overlay that this run is to replace."""

    @cached_property
    def _table(self) -> Table | None:
        return self.reader.read(self.tree.table) if self.tree else None

    @property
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
        return Proposer(
            self.folder, overlays, model, defects, known, self._table, new, has_intrinsics
        )

    def _new_versions(self, release: Release) -> tuple[Plain, Set[Version]]:
        """The versions that the model lacks, as a `targets` section; and all that no gate lists."""
        if self.audit:
            targets, first = self.audit.targets, self.audit.targets.grid.first_ptx
            sms = {str(sm): str(first[sm]) for sm in targets.sms if sm not in release.known.sms}
            ptxs = [ptx for ptx in targets.ptxs if ptx not in release.known.ptxs]
            # A sweep of a few builtins sees few gates, and takes versions to be in none.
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

    @cached_property
    def proposal(self) -> Proposal:
        wishes, entries = self.wishes, [*self.model.near_entries, *self.model.wrappers]
        names = {entry.name for entry in select(entries, wishes.patterns)}
        request = Request(names, wishes.kinds, wishes.may_remove, wishes.may_break, self.in_effect)
        return self._proposer.proposal(request)

    def overlay(self, path: Path) -> Replacement:
        self._proposer.fixed(self.proposal.remedies)  # What does not load is not written.
        text = fixes_text(self.model.release.number, self.proposal.remedies)
        return Replacement({path: encoded(text)})

    def patches(self, folder: Path, author: str) -> Replacement:
        assert self.tree
        series = Series(self._proposer, self.tree, self.reader, author)
        result = replacement(folder, ".patch", series.files(self.proposal.remedies))
        result.notes += series.notes
        return result

    def reports(self, folder: Path) -> Replacement:
        assert self.audit
        ptxas = (f"ptxas for PTX {each.newest_ptx.dotted}" for each in self.reader.tools.assemblers)
        return replacement(
            folder, ".md", bug_reports(self.proposal, [self.audit.toolchain, *ptxas])
        )
