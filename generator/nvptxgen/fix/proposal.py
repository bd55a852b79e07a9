"""All the remedies for one compiler, made safe together."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from nvptxgen.audit.kinds import Kind
from nvptxgen.fix.evidence import Evidence, Fault, stated_kind
from nvptxgen.fix.overlay import overlay_text
from nvptxgen.fix.remedies import (
    TABLE_GATE,
    Leftover,
    Patient,
    Plain,
    Remedy,
    gate_setting,
    leftover,
)
from nvptxgen.fork.tables import Table
from nvptxgen.loader.build import LOWERING_KEYS
from nvptxgen.loader.drafts import Draft
from nvptxgen.loader.load import SpecFolder, parse_document
from nvptxgen.loader.schema import Document
from nvptxgen.model.chains import FoldedTable, in_order
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model

_RIVALS = {
    TABLE_GATE: ("gate", "needs", "until", "features"),
    "lower": (*LOWERING_KEYS, "ir", "kind"),
    "checked": ("checked", "kind"),
    "immediates": ("immediates", "args"),
}
_FIELDS = {
    TABLE_GATE: "features",
    "attributes": "attributes",
    "returns": "type",
    "immediates": "type",
}


@dataclass
class Proposal:
    remedies: list[Remedy] = field(default_factory=list)
    """Worst first."""
    leftovers: dict[Leftover, list[Fault]] = field(default_factory=dict)
    collisions: list[UserError] = field(default_factory=list)


@dataclass(frozen=True)
class Proposer:
    folder: SpecFolder
    overlays: Sequence[Document]
    model: Model
    drafts: Mapping[str, Draft]
    evidence: Evidence
    table: Table | None
    """The tree's, if there is one."""
    new_versions: Plain
    """The `targets` that the compiler has and the fork's overlays do not declare."""

    def fixed(self, remedies: Sequence[Remedy]) -> Model:
        number = self.model.release.number
        document = parse_document(overlay_text(number, remedies), "the fixes")
        return self.folder.model(number, [*self.overlays, document])

    def proposal(
        self, names: Collection[str], kinds: Collection[Kind], *, may_remove: bool
    ) -> Proposal:
        proposal = Proposal()
        groups: dict[tuple[object, ...], Remedy] = {}
        for each in self._treatments(names, kinds, may_remove):
            if not isinstance(each, Remedy):
                proposal.leftovers.setdefault(each[1], []).append(each[0])
            elif collision := self._collision(each):
                proposal.collisions.append(collision)
            else:
                settings = [rule[1] for rule in each.rules]
                group = groups.setdefault((each.kind, each.why, repr(settings)), each)
                if group is not each:
                    (group.rules[0][0] if group.rules else group.removes).extend(each.builtins)
        remedies = list(groups.values())
        remedies += self._versions(remedies, names if Kind.VERSION_LEFT_OUT in kinds else ())
        for remedy in remedies:
            if (left := remedy.leaves) and (kind := stated_kind(left) or remedy.kind):
                nowhere = self.model.release.grid.nowhere
                faults = [Fault(name, kind, left.why, nowhere) for name in remedy.builtins]
                proposal.leftovers[leftover(faults[0], "this is what its fix leaves")] = faults
        rank = list(Kind).index
        proposal.remedies = sorted(remedies, key=lambda remedy: rank(remedy.kind))
        proposal.leftovers = dict(sorted(proposal.leftovers.items(), key=lambda i: rank(i[0].kind)))
        return proposal

    def _treatments(
        self, names: Collection[str], kinds: Collection[Kind], may_remove: bool
    ) -> Iterator[Remedy | tuple[Fault, Leftover]]:
        builtins = {builtin.name: builtin for builtin in self.model.builtins}
        for name, faults in self.evidence.faults.items():
            if name not in self.drafts or (name in names and name not in builtins):
                yield from ((fault, leftover(fault)) for fault in faults if fault.kind in kinds)
            elif name in names and (not self.table or name in self.table.rows):
                facts = (self.drafts[name], self.evidence.behaviours[name], self.model.release)
                yield from Patient(builtins[name], *facts, kinds, may_remove).treated(faults)

    @cached_property
    def _folded(self) -> list[FoldedTable]:
        assert self.table
        return [FoldedTable.of(rows) for rows in (self.table.rows.values(), self.model.table())]

    def _collision(self, remedy: Remedy) -> UserError | None:
        for (name,), settings in remedy.rules:
            draft = self.drafts[name]
            known = (f.known.name.at for f in self.evidence.faults[name] if f.known)
            ours = f"the fix for {remedy.kind} ({next(known, draft.source)})"
            for key in settings:
                if rival := draft.overlaid(*_RIVALS.get(key, [key])):
                    cause = f"this rule sets what {ours} would change in {name}; it stays"
                    return UserError(cause, rival.at)
                if self.table and key in _FIELDS and self._was_edited(name, key, remedy):
                    cause = f"{name} was edited here, and {ours} would undo that; it stays"
                    return UserError(cause, self.table.location(name))
        return None

    def _was_edited(self, name: str, key: str, remedy: Remedy) -> bool:
        """And into something else than the fix would make it."""
        theirs, ours = (getattr(table.rows[name], _FIELDS[key]) for table in self._folded)
        if theirs == ours:
            return False
        assert self.table
        row, (builtin,) = self.table.rows[name], self.fixed([remedy]).select([name])
        if key != TABLE_GATE:
            return bool(theirs != getattr(builtin.row, _FIELDS[key]))
        release = self.model.release
        accepts = release.verbatim_gate(row.features).accepts
        judged = release.targets & release.listed_pairs
        return accepts & judged != builtin.table_gate.accepts & judged

    def _versions(self, others: Sequence[Remedy], names: Collection[str]) -> list[Remedy]:
        """They are listed if asked for, or if a new gate would lose a target for lack of them."""
        release, behaviours = self.model.release, self.evidence.behaviours
        if not release.unlisted:
            return []
        versions = list(map(str, in_order(release.unlisted)))
        why = f"no gate lists {', '.join(versions)}, though the back end knows it"
        targets = self.new_versions | {"listed": versions}
        remedy = Remedy(Kind.VERSION_LEFT_OUT, why, targets=targets)
        fixed = self.fixed([*others, remedy])
        old = {builtin.name: builtin.table_gate.accepts for builtin in self.model.builtins}
        regated = {
            n for other in others for ns, rule in other.rules if TABLE_GATE in rule for n in ns
        }
        pins: dict[str, tuple[list[str], Plain]] = {}
        is_needed = False
        for builtin in fixed.builtins:
            name, accepts = builtin.name, builtin.table_gate.accepts
            unlisted = accepts & release.targets - release.listed_pairs
            gained, works = unlisted - old[name], behaviours[name].works
            is_needed |= name in names and bool(gained & works)
            if name in regated:
                is_needed |= bool(unlisted & old[name] - release.table_gate(accepts).accepts)
            elif gained - works:
                gate = accepts - behaviours[name].broken - (gained - works)
                settings = gate_setting(gate if gate & works else old[name], release.known)
                pins.setdefault(repr(settings), ([], settings))[0].append(name)
        remedy.rules = list(pins.values())
        return [remedy] * is_needed
