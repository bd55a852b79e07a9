"""Finds where a remedy would undo the user's own rule, or their edit to the table."""

from dataclasses import dataclass
from functools import cached_property

from nvptxgen.fix.evidence import Evidence
from nvptxgen.fix.remedies import PROPERTIES, TABLE_GATE, Remedy
from nvptxgen.loader.schema import GATE_KEYS
from nvptxgen.loader.variants import LOWERING_KEYS
from nvptxgen.model.chains import FoldedTable
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model
from nvptxgen.toolchain.tables import Table

# For each key that a remedy sets, the keys by which an overlay speaks of the same thing.
_RIVALS = {
    TABLE_GATE: GATE_KEYS,
    "lower": (*LOWERING_KEYS, "ir", "kind"),
    "checked": ("checked", "kind"),
    "immediates": ("immediates", "args"),
    PROPERTIES: ("intrinsic_properties",),
}
_COLUMNS = {
    TABLE_GATE: "features",
    "attributes": "attributes",
    "returns": "type",
    "immediates": "type",
}


@dataclass(frozen=True)
class Collisions:
    """Finds the collisions of remedies, each of which must be of one builtin."""

    model: Model
    evidence: Evidence
    table: Table | None

    def with_rule(self, remedy: Remedy) -> UserError | None:
        """The error if an overlay's rule sets what the remedy would change."""
        (name,) = remedy.builtins
        for key in sorted(remedy.keys - {"fixes"}):
            if rival := self.model.provenance.overlay_rule(name, *_RIVALS.get(key, [key])):
                cause = f"this rule sets what {self._described(remedy)} would change in {name}"
                return UserError(f"{cause}; it stays", rival.at)
        return None

    def with_edit(self, remedy: Remedy) -> UserError | None:
        """The error if the remedy would undo an edit to the table. It must have its `result`."""
        (name,) = remedy.builtins
        keys = remedy.keys & _COLUMNS.keys()
        if self.table and any(self._was_edited(name, key, remedy) for key in keys):
            cause = f"{name} was edited here, and {self._described(remedy)} would undo that"
            return UserError(f"{cause}; it stays", self.table.location(name))
        return None

    def _described(self, remedy: Remedy) -> str:
        (name,) = remedy.builtins
        known = [each.known.source for each in self.evidence.problems[name] if each.known]
        source = known[0] if known else self.model.select([name])[0].source
        return f"the fix for {remedy.kind} ({source})"

    @cached_property
    def _folded(self) -> list[FoldedTable]:
        assert self.table
        return [FoldedTable.of(rows) for rows in (self.table.rows.values(), self.model.table())]

    def _was_edited(self, name: str, key: str, remedy: Remedy) -> bool:
        """Whether a column was edited, and into something other than the fix would make it."""
        theirs, ours = (getattr(table.rows[name], _COLUMNS[key]) for table in self._folded)
        if theirs == ours:
            return False
        assert self.table and remedy.result
        if key != TABLE_GATE:
            return bool(theirs != getattr(remedy.result.row, _COLUMNS[key]))
        release = self.model.release
        edited = release.verbatim_gate(self.table.rows[name].features).accepts
        fixed = remedy.result.accepted
        judged = release.listed_targets
        return any((target in edited) != (target in fixed) for target in judged)
