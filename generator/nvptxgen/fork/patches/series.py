"""Makes the series of `sync --patches`: a patch for new versions, then one for each entry."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from nvptxgen.emit.back_end import RECORDS
from nvptxgen.emit.back_end.families import place_of, subject_of
from nvptxgen.emit.cxx import sema
from nvptxgen.emit.table.gate_names import Chains
from nvptxgen.emit.tests.cuda import family_test_files
from nvptxgen.fork.back_end import BackEnd
from nvptxgen.fork.cxx.api import api_of_tree
from nvptxgen.fork.patches import messages
from nvptxgen.fork.patches.back_end import BackEndEdit
from nvptxgen.fork.patches.code import CodeEdit
from nvptxgen.fork.patches.drafts import Draft
from nvptxgen.fork.patches.mail import Mail, paragraph
from nvptxgen.fork.patches.relatives import closest_first
from nvptxgen.fork.patches.table import table_with
from nvptxgen.fork.patches.unsynced import without_regions
from nvptxgen.fork.record import Record, read_record
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.table.editing import edit_table
from nvptxgen.fork.table.merge import Merge, Sides
from nvptxgen.fork.tree import Tree
from nvptxgen.fork.versions.plan import DRIVER_TEST, VersionPlan, driver_test, new_versions
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.chains import FoldedTable, in_order
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import Location
from nvptxgen.model.intrinsic import Intrinsics, fitted
from nvptxgen.model.new_intrinsic import NewIntrinsic, new_intrinsics
from nvptxgen.model.release import Model
from nvptxgen.render import BANNER_MARK
from nvptxgen.toolchain.tables import Table, TableReader
from nvptxgen.verdict import Excuse, Unexamined, counted, such_as


def _without_banner(test: str) -> str:
    """A test without the licence and the banner, which upstream's own tests do not have."""
    return re.sub(rf"(?s)\A// Part of.*?{BANNER_MARK}[^\n]*\n(?://   [^\n]*\n|//\n|\n)*", "", test)


@dataclass
class _Addition:
    """The builtins and intrinsics of one entry in an overlay file that the tree lacks."""

    builtins: list[Builtin] = field(default_factory=list)
    intrinsics: list[NewIntrinsic] = field(default_factory=list)

    @property
    def entries(self) -> list[Entry]:
        return [*self.builtins, *(each.entry for each in self.intrinsics)]


@dataclass
class Series:
    tree: Tree
    reader: TableReader
    model: Model
    stock: Model
    """The release with no overlay."""
    release: int
    """The release that the tree holds. If the spec lacks it, the model is of the nearest one."""
    examined: int = 0
    """How many versions, builtins and intrinsics the overlays add."""
    notes: list[str] = field(default_factory=list)
    unexamined: list[Unexamined] = field(default_factory=list)
    _back_ends: list[tuple[Source, Source, str]] = field(default_factory=list, init=False)
    """For each patch that adds instructions, the arguments for `read_back_instructions`."""

    @cached_property
    def _draft(self) -> Draft:
        return Draft(self.tree, without_regions(self.tree))

    def _back_end(self) -> BackEnd:
        """A fresh view of the draft's back end, since an earlier patch may add a predicate."""
        return BackEnd(self.tree, self.reader.tools, self.release, self.unexamined)

    def _table(self) -> Table:
        return self.reader.read(self.tree.table, Source(self.tree.table).text)

    def mails(self) -> list[Mail]:
        """The patches in order. Raises a `Conflict` if a file has no known place for an edit."""
        was_synced = bool(self._draft.texts)
        with self._draft.reading():
            table = self._table()
            additions = self._additions(table)
            if was_synced:
                self._refuse_unmarked_edits(table, additions)
            mails = list(self._versions(table))
        self._note_other_changes(table)
        for addition in additions:
            with self._draft.reading():
                mails.append(self._entry(addition))
        self._read_back_instructions()
        return mails

    def _read_back_instructions(self) -> None:
        """Runs TableGen on the back end as the last patch leaves it.

        Each run is slow, so the earlier states are read only after a failure, to find the first
        patch at fault.
        """
        back_end = self._back_end()
        try:
            for last in self._back_ends[-1:]:
                back_end.read_back_instructions(*last)
        except Conflict:
            for each in self._back_ends[:-1]:
                back_end.read_back_instructions(*each)
            raise

    def _additions(self, table: Table) -> list[_Addition]:
        builtins = [builtin for builtin in self.model.builtins if builtin.is_addition]
        added = [*builtins, *(each for each in self.model.unexposed if not each.is_overridden)]
        intrinsics, back_end = new_intrinsics(added), self._back_end()
        back_end.refuse_unless_it_can_take(intrinsics)
        defined = (back_end.intrinsics() if intrinsics else None) or {}
        self.examined += len(builtins) + len(intrinsics)

        additions = {place_of(entry): _Addition() for entry in added}
        ours, theirs = (FoldedTable.of(r).rows for r in (self.model.table(), table.rows.values()))
        for builtin in builtins:
            if builtin.name not in theirs:
                additions[place_of(builtin)].builtins.append(builtin)
        for each in intrinsics:
            is_wanted = isinstance(each.entry, Builtin) and each.entry.name not in theirs
            if is_wanted or each.name not in defined:
                additions[place_of(each.entry)].intrinsics.append(each)
            else:
                fitted(each.entry, defined)
        if present := [b.name for b in builtins if theirs.get(b.name) == ours[b.name]]:
            what = f"{counted(present, 'builtins')}{such_as(present)}"
            self.notes.append(f"no patch is needed for {what}, which the tree has already")
        files = list(dict.fromkeys(place.file for place in additions))
        places = sorted(additions, key=lambda place: (files.index(place.file), place.line))
        return [additions[place] for place in places if additions[place].entries]

    def _refuse_unmarked_edits(self, table: Table, additions: Sequence[_Addition]) -> None:
        """Refuses a synced tree in which `sync` may have written outside its regions.

        Such lines cannot be told from upstream's, so the patches would depend on them without
        adding them.
        """
        release, stock = self.model.release, self.stock.release
        self.notes.append("the patches apply to this tree as it is without the regions of sync")
        unmarked = [str(each) for each in new_versions(release, stock, ()).in_back_end]
        builtins = [builtin for addition in additions for builtin in addition.builtins]
        text = Source(self.tree.table).code
        released = {gate.name for gate in Chains.of(stock, ()).named_gates(self.stock.builtins)}
        for gate in Chains.of(release, self.model.builtins).named_gates(builtins):
            if gate.name not in released and re.search(rf"\b{gate.name}\b", text):
                unmarked.append(gate.name)
        if unmarked:
            raise Conflict(
                f"this tree has been synced, and sync writes {unmarked[0]} outside its regions, "
                "so the patches could not bring it; run this in a checkout from before the sync",
                Location(table.name, 1),
            )

    def _note_other_changes(self, table: Table) -> None:
        """Reports the overlays' changes and removals, since the patches hold only additions."""
        tables = (self.model.table(), self.stock.table(), table.rows.values())
        ours, stock, theirs = (FoldedTable.of(rows).rows for rows in tables)
        names = [n for n in {**stock, **ours} if stock.get(n) != ours.get(n) != theirs.get(n)]
        names = [name for name in names if name in stock or name in theirs]
        names += (
            e.name for e in self.model.near_entries if e.is_overridden or e.intrinsic_properties
        )
        if names := list(dict.fromkeys(names)):
            cause = "the patches hold only additions; 'sync' changes and removes what the tree has"
            what = f"the changes to {counted(names, 'builtins')}"
            self.unexamined.append(Unexamined(what, cause + such_as(names), Excuse.OUT_OF_SCOPE))

    def _versions(self, table: Table) -> Iterator[Mail]:
        ours, theirs, stock = map(
            FoldedTable.of, (self.model.table(), table.rows.values(), self.stock.table())
        )
        record = read_record(self.tree.record)
        sides = Sides(record or Record(stock), theirs, ours, stock, set(), (), lacks_overlay=False)
        gained = sides.merge().versions_to_add
        source = Source(self.tree.table)
        if gained:
            plan = Merge(dict(theirs.rows), kept=list(theirs.rows), versions_to_add=gained)
            edit_table(source, table, plan, self.model, self.reader)
        new = new_versions(self.model.release, self.stock.release, gained)
        self.examined += len({*gained, *new.in_back_end})
        edits = VersionPlan(self.tree, new, gained).edits(
            {*theirs.chain, *gained}, self.model.builtins
        )
        self.notes += edits.notes
        self.unexamined += edits.unexamined
        sources = [source, *(s for s in edits.sources if s.path != self.tree.path(DRIVER_TEST))]
        if not any(each.is_changed for each in sources):
            return
        versions = in_order({*gained, *new.in_back_end})
        if test := driver_test(new):
            stem = f"clang/test/Driver/cuda-{str(new.beyond_release[0]).replace('_', '')}"
            sources.append(self._draft.new_file(stem, ".cu", test))
        words = "Every builtin that is allowed from an earlier version on is allowed on these too."
        title, diff = messages.versions_title(versions), self._draft.commit(sources)
        yield Mail(title, True, [paragraph(words)] if gained else [], diff)

    def _entry(self, addition: _Addition) -> Mail:
        builtins, intrinsics, draft = addition.builtins, addition.intrinsics, self._draft
        relatives = closest_first(addition.entries, self.stock.entries)
        subject = subject_of(addition.entries)
        stem = re.sub(r"[\W_]+", "-", subject).lower()
        llvm, sources = BackEndEdit(draft, self._back_end(), relatives), list[Source]()
        if intrinsics:
            sources += llvm.sources(intrinsics, self.model.release, stem)
            self._back_ends.append((llvm.records, llvm.instructions, llvm.new_instructions))
        if builtins:
            defined = None
            if self.tree.first(RECORDS):
                llvm.name_builtins_in_records([b for b in builtins if self._may_be_direct(b)])
                defined = llvm.defined()
            sources.append(table_with(draft, builtins, relatives, self.model, self.reader))
            sources += self._code(builtins, relatives, defined, subject)
            sources += self._clang_tests(builtins, stem, subject)
        return Mail(
            messages.entry_title(builtins, intrinsics),
            is_of_clang=bool(builtins),
            paragraphs=list(messages.entry_paragraphs(builtins, intrinsics)),
            diff=draft.commit([*sources, llvm.records]),
        )

    def _may_be_direct(self, builtin: Builtin) -> bool:
        """Whether a builtin may become a ClangBuiltin.

        An explicit `clang-builtin: no` forbids it.
        """
        statements = self.model.provenance.statements(builtin.name)
        # The loader sets `clang-builtin` by itself for a backported builtin. Such a value has the
        # location of its whole statement, while one that the user wrote has its own.
        values = ((each.facts.get("clang_builtin"), each.at) for each in statements)
        is_stated = any(value and value.at != at for value, at in values)
        return builtin.is_lowerable and (builtin.is_direct or not is_stated)

    def _code(
        self,
        builtins: Sequence[Builtin],
        relatives: Sequence[Entry],
        defined: Intrinsics | None,
        subject: str,
    ) -> Iterator[Source]:
        edit = CodeEdit(self._draft, api_of_tree(self.tree, self.release), relatives)
        if by_hand := [builtin.name for builtin in builtins if not builtin.is_lowerable]:
            cause = "the spec gives no lowering; add the case to its patch by hand"
            what = f"the CodeGen of {counted(by_hand, 'builtins')}"
            self.unexamined.append(Unexamined(what, cause + such_as(by_hand), Excuse.NOT_SPECIFIED))
        lowered = [builtin for builtin in builtins if builtin.is_lowerable]
        if defined is None:
            direct = {b.name for b in lowered if b.is_direct and b.variants[0].operation}
            if any(b.variants[0].intrinsic for b in lowered) and not self.tree.first(RECORDS):
                gap = Unexamined(
                    "the intrinsics", f"this tree has no {RECORDS}", Excuse.PART_ABSENT
                )
                self.unexamined.append(gap)
        else:
            lowered = [fitted(builtin, defined) for builtin in lowered]
            direct = {each.builtin for each in defined.values() if each.builtin}
        if with_case := [builtin for builtin in lowered if builtin.name not in direct]:
            yield edit.codegen(with_case, re.sub(r"[\W_]", "", subject.title()))
        if checked := sema.checked(builtins, self.model.release):
            edits = edit.sema(checked, self.model.release)
            self.unexamined += edits.unexamined
            yield from edits.sources

    def _clang_tests(
        self, builtins: Sequence[Builtin], stem: str, subject: str
    ) -> Iterator[Source]:
        title = f"The {subject} builtins"
        for name, text in family_test_files(stem, title, builtins, self.model.release, "").items():
            yield self._draft.new_file(name.removesuffix(".cu"), ".cu", _without_banner(text))
