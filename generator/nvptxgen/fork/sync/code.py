"""Plans a tree's generated CodeGen and Sema, and says what that changes for each builtin.

`codegen.py` and `sema.py` each plan their own edit. `CodePlan` runs both, and refuses a result that
would leave a builtin with no lowering, or that uses a helper or a builtin which is gone. It also
gives the part of the lock that describes this code.
"""

import re
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from nvptxgen.authorship import case_checksum
from nvptxgen.fork.cxx.api import api_of_tree
from nvptxgen.fork.cxx.hazards import TO_ACCEPT, Inspection
from nvptxgen.fork.cxx.helpers import helpers_in_use
from nvptxgen.fork.cxx.lowerings import Lowerings
from nvptxgen.fork.cxx.reading import Handler, Reading
from nvptxgen.fork.cxx.site_edit import SiteEdit
from nvptxgen.fork.cxx.stock import StockCode
from nvptxgen.fork.cxx.survey import Survey, says_unlowered
from nvptxgen.fork.cxx.syntax import fingerprint
from nvptxgen.fork.record import CodeRecord
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.sync.code_context import CodeContext
from nvptxgen.fork.sync.codegen import CodeGenPlan
from nvptxgen.fork.sync.sema import SemaPlan
from nvptxgen.fork.tree import Tree
from nvptxgen.loader.load import SpecFolder
from nvptxgen.model.builtin import TableRow
from nvptxgen.model.chains import FoldedTable
from nvptxgen.model.errors import ToolAbsent, UserError
from nvptxgen.model.intrinsic import Intrinsics
from nvptxgen.model.release import Model
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse, Unexamined

GONE_FROM_TABLE = "is no longer in the table; restore its entry or"


@dataclass
class CodePlan:
    tree: Tree
    tools: Tools
    folder: SpecFolder
    model: Model
    """The model, with only the builtins that the tree's table is to have."""
    stock: Model
    """The release with no overlay."""
    release: int
    added: Collection[str]
    removed: Sequence[str]
    rows: Mapping[str, TableRow] | None = None
    """All rows of the table after the sync.

    Needed if the table has builtins that the model lacks.
    """
    memory: CodeRecord | None = None
    """What the lock recorded about CodeGen and Sema, if anything."""
    former: Model | None = None
    """In a rebase, the model on the old release."""
    records: str | None = None
    """The text that IntrinsicsNVVM.td is to have, if it is being edited."""
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unexamined: list[Unexamined] = field(default_factory=list)
    """The parts of the tree that could not be compared with the model."""

    @cached_property
    def intrinsics(self) -> Intrinsics | None:
        try:
            return self.tree.intrinsics(self.tools, self.records)
        except ToolAbsent as error:
            self.unexamined.append(Unexamined("the intrinsics", error.cause, Excuse.PART_ABSENT))
            return None

    @cached_property
    def context(self) -> CodeContext:
        rows = self.rows or {row.name: row for row in self.model.table()}
        origins = self.memory.origins if self.memory and not self.former else {}
        return CodeContext(
            tree=self.tree,
            model=self.model,
            stock=self.stock,
            former=self.former,
            rows=rows,
            added=self.added,
            removed=self.removed,
            memory=self.memory,
            lowerings=Lowerings(self.folder, self.model, rows, self.intrinsics, origins),
            stock_code=StockCode(self.folder),
            api=lambda: api_of_tree(self.tree, self.release),
            changes=self.changes,
            notes=self.notes,
            unexamined=self.unexamined,
        )

    @cached_property
    def codegen(self) -> CodeGenPlan:
        return CodeGenPlan(self.context)

    @cached_property
    def sema(self) -> SemaPlan:
        return SemaPlan(self.context)

    def sources(self, *, adopting: bool, only: Collection[str] | None = None) -> list[Source]:
        """The edited files. If `only` is given, just those builtins' CodeGen cases are adopted."""
        if self.former and self.codegen.was_adopted:
            adopting = True
        sources = self.codegen.sources(adopting=adopting, only=only)
        sources += self.sema.sources(adopting=adopting, is_adopted=self.codegen.is_adopted)
        for edit in self._edits:
            edit.refuse_undefined_helpers(self.memory.helpers if self.memory else ())
            edit.refuse_uses(self.gone_from_table, GONE_FROM_TABLE)
        if self.codegen.edit and self.codegen.edit.is_changed:
            self._refuse_taking_lowerings()
            self.changes += _described("lowering", self._lowering_changes(self.codegen.edit))
        if self.sema.edit and self.sema.edit.is_changed:
            self.changes += _described("check", self._check_changes(self.sema.edit))
        return sources

    @cached_property
    def gone_from_table(self) -> set[str]:
        """The builtins that are in the lock and have left the table.

        A builtin that the table's text still names, such as under an #ifdef, does not count.
        """
        known = self.memory.lowerings if self.memory else {}
        if not (gone := known.keys() - self.context.rows.keys()):
            return set()
        return gone - set(re.findall(r"\w+", Source(self.tree.table).code))

    @property
    def undone(self) -> list[str]:
        """The builtins whose generated case or check the plan changes or removes."""
        return [
            name
            for edit in self._edits
            for name, body in edit.old_cases.items()
            if case_checksum(body) != case_checksum(edit.after.generated.get(name))
        ]

    @property
    def _edits(self) -> list[SiteEdit]:
        return [edit for edit in (self.codegen.edit, self.sema.edit) if edit]

    def _survey(self, reading: Reading | None) -> dict[str, Handler]:
        context, known = self.context, self.memory.lowerings if self.memory else {}
        return Survey(self.tree, reading, context.lowerings, known).lowerings(context.rows)

    @cached_property
    def lowerings_before(self) -> dict[str, Handler]:
        return self._survey(self.codegen.edit.before if self.codegen.edit else None)

    @cached_property
    def lowerings_after(self) -> dict[str, Handler]:
        if (edit := self.codegen.edit) and edit.is_changed:
            return self._survey(edit.after)
        return self.lowerings_before

    def _bypassed(self, *, is_accepted: bool) -> dict[str, str]:
        """The fingerprints for `CodeRecord.bypassed`.

        A function that was edited after adoption keeps its old fingerprint, so that the edit is
        reported again. With `is_accepted`, the function gets its present fingerprint.
        """
        edit, known = self.codegen.edit, self.memory.bypassed if self.memory else {}
        if not edit or self.context.released.keys().isdisjoint(edit.after.generated):
            return {}
        present = {}
        for name in {*known, *edit.bypassed}:
            code = edit.definition(name)
            is_edited = bool(code) and name in known and not self.context.stock_code.has(code)
            present[name] = known[name] if is_edited and not is_accepted else fingerprint(code)
        return present

    def bypassed_edits(self) -> Iterator[UserError]:
        """An error for each edit that has no effect on NVPTX because its callers were adopted."""
        if not (edit := self.codegen.edit):
            return
        remedy = "say the change in an overlay, or restore the cases that called it"
        for name in edit.unused_edited_helpers():
            yield UserError(
                f"{name} is edited, and nothing calls it since its cases were adopted; {remedy}, "
                "or delete it",
                edit.source.location(edit.source.bare.index(name)),
            )
        accepted = self._bypassed(is_accepted=True)
        for name, known in sorted(self._bypassed(is_accepted=False).items()):
            if known != accepted[name]:
                yield UserError(
                    f"{name} was edited after adoption, and the generated cases do not call it; "
                    f"{remedy}; if NVPTX should not have the change, {TO_ACCEPT}"
                )

    def inspection(self, table: FoldedTable) -> Inspection:
        """The table and the code that lowers it, as they will be after the planned edits."""
        reading = self.codegen.edit.after if self.codegen.edit else None
        shared = list(map(Source, self.tree.shared_codegen))
        return Inspection(self.model, table, self.lowerings_after, reading, shared, self.intrinsics)

    def _refuse_taking_lowerings(self) -> None:
        for name, old in self.lowerings_before.items():
            builtin = self.context.lowerings.of_model.get(name)
            if old is Handler.NOTHING or self.lowerings_after.get(name) is not Handler.NOTHING:
                continue
            if not says_unlowered(builtin, self.context.released.get(name), old):
                raise Conflict(
                    f"{name} is lowered by {old.in_words}, and would be left with no lowering; "
                    "write its case first, or give it 'intrinsic: ~' in an overlay",
                    builtin.source if builtin else None,
                )

    def _lowering_changes(self, edit: SiteEdit) -> Iterator[tuple[str, str]]:
        for name, new in self.lowerings_after.items():
            old = self.lowerings_before.get(name, Handler.CLANG_BUILTIN)
            # During a merge, the call of the generated code is missing until this plan puts it
            # back. Do not report that as a change of lowering.
            if old is Handler.NOTHING and name in edit.old_cases:
                old = Handler.GENERATED
            yield from _change(edit, name, old, new)

    def _check_changes(self, edit: SiteEdit) -> Iterator[tuple[str, str]]:
        for name in self.context.rows:
            yield from _change(edit, name, edit.before.handler(name), edit.after.handler(name))

    @property
    def record(self) -> CodeRecord:
        """The lock's record of CodeGen and Sema, as they will be after the planned edits."""
        origins = self.context.lowerings.origins
        return CodeRecord(
            is_adopted=self.codegen.is_adopted,
            lowerings=self.lowerings_after,
            cases=self.codegen.digests,
            checks=self.sema.digests,
            origins={name: origins[name] for name in origins if name in self.codegen.digests},
            helpers=frozenset(name for edit in self._edits for name in helpers_in_use(edit.after)),
            accepted=self.memory.accepted if self.memory else frozenset(),
            bypassed=self._bypassed(is_accepted=False),
        )

    @property
    def present_record(self) -> CodeRecord:
        """The lock's record of CodeGen and Sema as they are, without the planned edits.

        A builtin that has lost its lowering keeps the old one in the record, so that `sync` still
        reports the loss.
        """
        old = self.memory or CodeRecord()
        lost = {
            name: old.lowerings[name]
            for name, handler in self.lowerings_before.items()
            if handler is Handler.NOTHING and name in old.lowerings
        }
        helpers = (name for edit in self._edits for name in helpers_in_use(edit.before))
        return CodeRecord(
            is_adopted=self.codegen.was_adopted,
            lowerings=self.lowerings_before | lost,
            cases=old.cases,
            checks=old.checks,
            origins=old.origins,
            helpers=old.helpers.union(helpers),
            bypassed=self._bypassed(is_accepted=True),
        )


def _change(edit: SiteEdit, name: str, old: Handler, new: Handler) -> Iterator[tuple[str, str]]:
    before, after = (case_checksum(each.generated.get(name)) for each in (edit.before, edit.after))
    if old is not new:
        yield f"from {old.in_words} to {new.in_words}", name
    elif new in (Handler.GENERATED, Handler.BOTH) and before != after:
        yield "within its generated case", name


def _described(what: str, changes: Iterator[tuple[str, str]]) -> list[str]:
    groups: dict[str, list[str]] = {}
    for how, name in changes:
        groups.setdefault(how, []).append(name)
    return [
        textwrap.fill(f"change the {what}, {how}: {' '.join(names)}", 100, subsequent_indent="  ")
        for how, names in groups.items()
    ]
