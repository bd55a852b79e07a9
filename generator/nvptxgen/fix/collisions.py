"""Finds where a remedy would undo the user's own rule, or their edit to the table."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from nvptxgen.fix.evidence import Evidence
from nvptxgen.fix.remedies import PROPERTIES, TABLE_GATE, Remedy
from nvptxgen.loader.schema import GATE_KEYS
from nvptxgen.loader.variants import LOWERING_KEYS
from nvptxgen.model.chains import FoldedTable
from nvptxgen.model.errors import UserError
from nvptxgen.model.provenance import Statement
from nvptxgen.model.release import Model
from nvptxgen.toolchain.tables import Table

# For each key that a remedy sets, the keys with which an overlay can set the same fact.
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


class AmendedOverlay(NamedTuple):
    """The overlay to which the remedies will be added."""

    file: str
    without_it: Model


@dataclass(frozen=True)
class Collisions:
    """Finds collisions. Each remedy that is passed in must concern exactly one builtin."""

    model: Model
    evidence: Evidence
    table: Table | None
    amended: AmendedOverlay | None = None

    def with_rule(self, remedy: Remedy) -> UserError | None:
        """The error to report if an overlay's rule sets a fact that the remedy would change."""
        (name,) = remedy.builtins
        for key in sorted(remedy.keys - {"fixes"}):
            rival = self.model.provenance.overlay_rule(name, *_RIVALS.get(key, [key]))
            if rival and not (key == TABLE_GATE and self._is_amended(rival)):
                return self._with(rival, remedy)
        return None

    def with_earlier_gate(self, remedy: Remedy) -> UserError | None:
        """The error to report if a remedy would undo a gate of the overlay being amended.

        A remedy may change such a gate on other targets, as when `fix --breaking` narrows a gate
        that a plain `fix` widened. The remedy's `result` must be set.
        """
        (name,) = remedy.builtins
        rival = self.model.provenance.overlay_rule(name, *GATE_KEYS)
        if not (self.amended and rival and remedy.result and TABLE_GATE in remedy.keys):
            return None
        was, now = (
            model.select([name])[0].accepted for model in (self.amended.without_it, self.model)
        )
        for target in self.amended.without_it.release.listed_targets:
            if (target in was) == (target in remedy.result.accepted) != (target in now):
                return self._with(rival, remedy)
        return None

    def _is_amended(self, rule: Statement) -> bool:
        return bool(self.amended and rule.at.file == self.amended.file)

    def _with(self, rule: Statement, remedy: Remedy) -> UserError:
        (name,) = remedy.builtins
        cause = f"this rule sets what {self._described(remedy)} would change in {name}; it stays"
        way_out = f", unless 'fix --drop {name}' takes it out" if self._is_amended(rule) else ""
        return UserError(cause + way_out, rule.at)

    def with_edit(self, remedy: Remedy) -> UserError | None:
        """The error to report if a remedy would undo a hand edit of the table.

        The remedy's `result` must be set.
        """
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
        models = [self.model, *([self.amended.without_it] if self.amended else [])]
        return list(map(FoldedTable.of, [self.table.rows.values(), *(m.table() for m in models)]))

    def _was_edited(self, name: str, key: str, remedy: Remedy) -> bool:
        """Whether a column was edited by hand, to something other than the remedy gives."""
        rows = (table.rows[name] for table in self._folded if name in table.rows)
        theirs, *ours = (getattr(row, _COLUMNS[key]) for row in rows)
        if theirs in ours:  # The tree may not have been synced with the amended overlay yet.
            return False
        assert self.table and remedy.result
        if key != TABLE_GATE:
            return bool(theirs != getattr(remedy.result.row, _COLUMNS[key]))
        release = self.model.release
        edited = release.verbatim_gate(self.table.rows[name].features).accepts
        fixed = remedy.result.accepted
        judged = release.listed_targets
        return any((target in edited) != (target in fixed) for target in judged)
