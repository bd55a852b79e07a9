"""The inputs and the messages that the plans for a tree's CodeGen and Sema share."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from nvptxgen.authorship import case_checksum
from nvptxgen.emit.cxx.api import Api
from nvptxgen.fork.cxx.generated_file import Body, gist
from nvptxgen.fork.cxx.lowerings import Lowerings
from nvptxgen.fork.cxx.site_edit import SiteEdit
from nvptxgen.fork.cxx.stock import StockCode
from nvptxgen.fork.cxx.switch import Piece
from nvptxgen.fork.earlier_locks import EarlierLocks
from nvptxgen.fork.record import CodeRecord
from nvptxgen.fork.tree import Tree
from nvptxgen.model.builtin import Builtin, TableRow
from nvptxgen.model.release import Model
from nvptxgen.verdict import Excuse, Unexamined

COMMAND = "nvptxgen sync"
WHOLLY_ADOPTED_FROM = 19
"""The first release in which `--adopt` replaces all of the hand-written cases.

In older releases only the WMMA cases are adopted, since no plugin can verify the others.
"""


@dataclass(frozen=True)
class CodeContext:
    tree: Tree
    model: Model
    stock: Model
    former: Model | None
    rows: Mapping[str, TableRow]
    added: Collection[str]
    removed: Sequence[str]
    memory: CodeRecord | None
    lowerings: Lowerings
    stock_code: StockCode
    api: Callable[[], Api]
    changes: list[str]
    notes: list[str]
    unexamined: list[Unexamined]

    @cached_property
    def released(self) -> dict[str, Builtin]:
        return {builtin.name: builtin for builtin in self.stock.builtins}

    def cases_changed_in_tree(
        self,
        edit: SiteEdit,
        remembered: Mapping[str, str],
        body_of: Callable[[Builtin, Model], Body | None],
        is_spoken_for: Callable[[Builtin], bool],
    ) -> dict[str, Body]:
        """Generated cases that no sync of this tree wrote, such as those of `fix --patches`.

        Such cases are merged three ways, as the table's entries are. If the model's case has not
        changed since the lock, the tree's case is kept. `remembered` has the lock's digest of each
        case, and `is_spoken_for` tells whether an overlay decides a builtin's case.
        """
        kept: dict[str, Body] = {}
        for name, body in edit.old_cases.items():
            if name not in self.rows or case_checksum(body) == remembered.get(name):
                continue
            builtin = self.lowerings.chosen(name)
            ours = case_checksum(body_of(builtin, self.model) if builtin else None)
            if case_checksum(body) == ours or remembered.get(name, ours) != ours:
                continue
            if builtin and (is_spoken_for(builtin) or (builtin.is_addition and not self.memory)):
                continue
            models = filter(None, (self.stock, self.former))
            earlier = [body_of(b, m) for m in models for b in m.builtins if b.name == name]
            if edit.is_from_older_release and gist(body) in map(gist, earlier):
                continue
            if case_checksum(body) not in map(case_checksum, earlier):
                kept[name] = body
        if kept:
            merged_in = EarlierLocks(self.tree).cases(edit.site, edit.generated_path)
            kept = {
                n: body for n, body in kept.items() if (n, case_checksum(body)) not in merged_in
            }
        if not kept or edit.is_discarded:
            return {}
        self.notes.append(
            f"kept the generated case of {', '.join(kept)} in {edit.site.generated_file}, changed "
            "only in the tree; to discard that, set the file's checksum to 'none'"
        )
        return kept

    def note_kept(self, edit: SiteEdit, cases: Sequence[Piece]) -> None:
        """Notes why each of these hand-written cases was not adopted."""
        irreplaceable: list[str] = []
        for case in cases:
            if not (why := edit.why_not_stock(case)):
                irreplaceable += case.names
                continue
            at = edit.before.location(case.names[0])
            self.notes.append(f"{at.file}:{at.line}: kept the case of {_some(case.names)}: {why}")
        if irreplaceable:
            self.notes.append(
                f"{edit.source.location(0).file}: kept the code of {_some(irreplaceable)}, "
                "since generated code cannot take its place"
            )

    def note_no_file(self, part: str, names: Sequence[str]) -> None:
        if names:
            cause = f"this tree has no lib/{part} for NVPTX, which {names[0]} needs"
            self.unexamined.append(Unexamined(part, cause, Excuse.PART_ABSENT))


def _some(names: Sequence[str]) -> str:
    return f"{names[0]} and {len(names) - 1} more" if len(names) > 1 else names[0]
