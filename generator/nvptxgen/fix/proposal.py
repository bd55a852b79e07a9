"""All the remedies for one compiler, made safe together."""

from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from nvptxgen.audit.kinds import Kind
from nvptxgen.audit.known import named_kind
from nvptxgen.fix.convergence import can_be_made_convergent, convergence_remedies
from nvptxgen.fix.evidence import Evidence, Problem
from nvptxgen.fix.overlay import fixes_text
from nvptxgen.fix.remedies import (
    PROPERTIES,
    TABLE_GATE,
    Leftover,
    Remedy,
    RemedyFinder,
    gate_setting,
    leftover,
    rank,
)
from nvptxgen.fix.risks import risks
from nvptxgen.fork.tables import Table
from nvptxgen.loader.build import LOWERING_KEYS
from nvptxgen.loader.load import SpecFolder, parse_document
from nvptxgen.loader.schema import Document
from nvptxgen.loader.selection import Selection
from nvptxgen.loader.stated_defects import Plain, StatedDefects
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.chains import FoldedTable, in_order
from nvptxgen.model.errors import UserError
from nvptxgen.model.gate import Gate
from nvptxgen.model.release import Model

_RIVALS = {
    TABLE_GATE: ("gate", "needs", "until", "features"),
    "lower": (*LOWERING_KEYS, "ir", "kind"),
    "checked": ("checked", "kind"),
    "immediates": ("immediates", "args"),
    PROPERTIES: ("intrinsic_properties",),
}
_FIELDS = {
    TABLE_GATE: "features",
    "attributes": "attributes",
    "returns": "type",
    "immediates": "type",
}
_NO_INTRINSICS = "that file is not in this tree"


@dataclass(frozen=True)
class Request:
    names: Collection[str]
    kinds: Collection[Kind]
    may_remove: bool = False
    may_break: bool = False
    in_effect: Model | None = None
    """With the overlay that is to be replaced. What that does already is no new risk."""


@dataclass
class Proposal:
    remedies: list[Remedy] = field(default_factory=list)
    """Worst first."""
    withheld: list[Remedy] = field(default_factory=list)
    """Those that have a risk, unless breaking changes were asked for."""
    leftovers: dict[Leftover, list[Problem]] = field(default_factory=dict)
    collisions: list[UserError] = field(default_factory=list)


@dataclass(frozen=True)
class Proposer:
    folder: SpecFolder
    overlays: Sequence[Document]
    model: Model
    defects: StatedDefects
    evidence: Evidence
    table: Table | None
    """The tree's, if there is one."""
    new_versions: Plain
    """The `targets` that the compiler has and the fork's overlays do not declare."""
    may_edit_intrinsics: bool = True

    def overlay(self, remedies: Sequence[Remedy]) -> Document:
        return parse_document(fixes_text(self.model.release.number, remedies), "the fixes")

    def fixed(self, remedies: Sequence[Remedy], only: Container[str] | None = None) -> Model:
        """`only` spares the building of the other entries."""
        overlays = [*self.overlays, self.overlay(remedies)]
        return self.folder.model(self.model.release.number, overlays, Selection(only))

    def proposal(self, request: Request) -> Proposal:
        proposal = Proposal()
        found = list(self._candidates(request, proposal))
        candidates = [each for each in found if not self._rival_rule(each)]
        self._assess(candidates, self.model)
        candidates = [each for each in candidates if not self._rival_edit(each)]
        colliding = [each for each in found if each not in candidates]
        proposal.collisions += self._collisions(colliding, request)
        allowed, withheld = self._parted(candidates, request)
        remedies = _grouped(allowed)
        if Kind.NOT_CONVERGENT in request.kinds and self.may_edit_intrinsics:
            remedies += self._convergence(request)
        asks_for_versions = Kind.VERSION_LEFT_OUT in request.kinds
        remedies += self._versions(remedies, request.names if asks_for_versions else ())
        for remedy in remedies:
            if left := remedy.leaves:
                at, nowhere = (
                    self._builtins[remedy.builtins[0]].source,
                    self.model.release.grid.nowhere,
                )
                kind = named_kind(left["kind"], at) if "kind" in left else remedy.kind
                problems = [Problem(name, kind, left["why"], nowhere) for name in remedy.builtins]
                proposal.leftovers[leftover(problems[0], "this is what its fix leaves")] = problems
        proposal.remedies = sorted(remedies, key=lambda remedy: remedy.rank)
        proposal.withheld = sorted(_grouped(withheld), key=lambda remedy: remedy.rank)
        ranked = sorted(proposal.leftovers, key=lambda left: rank(left.kind, left.standing))
        proposal.leftovers = {left: proposal.leftovers[left] for left in ranked}
        return proposal

    def _candidates(self, request: Request, proposal: Proposal) -> Iterator[Remedy]:
        """One for each builtin and cause. What has none goes into the proposal."""
        for name, problems in self.evidence.problems.items():
            found = list(self._remedies_of(name, problems, request))
            remedies = [each for each in found if isinstance(each, Remedy)]
            for each in found:
                if not isinstance(each, Remedy):
                    proposal.leftovers.setdefault(each[1], []).append(each[0])
                elif not _is_part_of_another(each, remedies):
                    yield each

    def _remedies_of(
        self, name: str, problems: Sequence[Problem], request: Request
    ) -> Iterator[Remedy | tuple[Problem, Leftover]]:
        problems = [problem for problem in problems if problem.kind in request.kinds]
        builtin = self._builtins.get(name)
        if name not in self.defects or (name in request.names and not builtin):
            yield from ((problem, leftover(problem)) for problem in problems)
        if not (builtin and self._is_asked_for(name, request)):
            return
        facts = (self.evidence.behaviours[name], self.model)
        finder = RemedyFinder(builtin, *facts, request.may_remove)
        for each in finder.find(
            [problem for problem in problems if not self._needs_convergence(problem)]
        ):
            if (
                isinstance(each, Remedy)
                and PROPERTIES in each.keys
                and not self.may_edit_intrinsics
            ):
                cause = next(problem for problem in problems if problem.kind is each.kind)
                yield cause, leftover(cause, _NO_INTRINSICS)
            else:
                yield each

    @cached_property
    def _builtins(self) -> dict[str, Builtin]:
        return {builtin.name: builtin for builtin in self.model.builtins}

    def _is_asked_for(self, name: str, request: Request) -> bool:
        return name in request.names and (not self.table or name in self.table.rows)

    def _needs_convergence(self, problem: Problem) -> bool:
        if problem.kind is not Kind.NOT_CONVERGENT or not self.may_edit_intrinsics:
            return False
        builtin = self._builtins.get(problem.builtin)
        return bool(builtin and can_be_made_convergent(builtin, problem))

    def _convergence(self, request: Request) -> Iterator[Remedy]:
        problems = [
            problem
            for name, found in self.evidence.problems.items()
            for problem in found
            if self._is_asked_for(name, request) and self._needs_convergence(problem)
        ]
        unexposed = [entry.name for entry in self.model.unexposed if entry.name in request.names]
        return convergence_remedies(self.model, self.defects, problems, unexposed)

    def _assess(self, remedies: Sequence[Remedy], before: Model) -> None:
        """Give each its result and its risks. Those of different builtins share one model."""
        old = {builtin.name: builtin for builtin in before.builtins}
        rounds: list[dict[str, Remedy]] = []
        for remedy in remedies:
            (name,) = remedy.builtins
            if not (free := next((each for each in rounds if name not in each), None)):
                rounds.append(free := {})
            free[name] = remedy
        for trial in rounds:
            after = self.fixed([*_grouped(trial.values()), *self._all_versions], only=trial)
            new = {builtin.name: builtin for builtin in after.builtins}
            for name, remedy in trial.items():
                remedy.result = new.get(name)
                if name in old:
                    remedy.risks = risks(old[name], remedy.result, after.release)

    def _parted(
        self, candidates: Sequence[Remedy], request: Request
    ) -> tuple[list[Remedy], list[Remedy]]:
        """Those to make, and those to withhold. A removal was asked for in so many words."""
        if request.may_break:
            return list(candidates), []
        risky = [each for each in candidates if each.risks and not each.removes]
        if request.in_effect:
            again = [replace(each) for each in risky]
            self._assess(again, request.in_effect)
            risky = [each for each, now in zip(risky, again, strict=True) if now.risks]
        parts = [each.harmless_part for each in risky if each.harmless_part]
        self._assess(parts, self.model)
        allowed = [each for each in candidates if each not in risky]
        return allowed + [part for part in parts if not part.risks], risky

    @cached_property
    def _folded(self) -> list[FoldedTable]:
        assert self.table
        return [FoldedTable.of(rows) for rows in (self.table.rows.values(), self.model.table())]

    def _collisions(self, remedies: Sequence[Remedy], request: Request) -> Iterator[UserError]:
        """Of remedies that collide. One that would have been withheld anyway is no loss."""
        with suppress(UserError):  # It may not even load on top of the user's own rule.
            self._assess(remedies, self.model)
        for remedy in remedies:
            if request.may_break or not remedy.risks:
                yield from filter(None, [self._rival_rule(remedy) or self._rival_edit(remedy)])

    def _described(self, remedy: Remedy) -> str:
        (name,) = remedy.builtins
        known = (f.known.source for f in self.evidence.problems[name] if f.known)
        return f"the fix for {remedy.kind} ({next(known, self._builtins[name].source)})"

    def _rival_rule(self, remedy: Remedy) -> UserError | None:
        (name,) = remedy.builtins
        for key in sorted(remedy.keys - {"fixes"}):
            if rival := self.model.provenance.overlay_rule(name, *_RIVALS.get(key, [key])):
                cause = f"this rule sets what {self._described(remedy)} would change in {name}"
                return UserError(f"{cause}; it stays", rival.at)
        return None

    def _rival_edit(self, remedy: Remedy) -> UserError | None:
        (name,) = remedy.builtins
        keys = remedy.keys & _FIELDS.keys()
        if self.table and any(self._was_edited(name, key, remedy) for key in keys):
            cause = f"{name} was edited here, and {self._described(remedy)} would undo that"
            return UserError(f"{cause}; it stays", self.table.location(name))
        return None

    def _was_edited(self, name: str, key: str, remedy: Remedy) -> bool:
        """And into something else than the fix would make it."""
        theirs, ours = (getattr(table.rows[name], _FIELDS[key]) for table in self._folded)
        if theirs == ours:
            return False
        assert self.table and remedy.result
        if key != TABLE_GATE:
            return bool(theirs != getattr(remedy.result.row, _FIELDS[key]))
        release = self.model.release
        edited = release.verbatim_gate(self.table.rows[name].features).accepts
        fixed = remedy.result.table_gate.accepts
        judged = release.targets & release.listed_pairs
        return any((target in edited) != (target in fixed) for target in judged)

    @cached_property
    def _all_versions(self) -> list[Remedy]:
        """The one remedy that lists every version which the gates leave out, if any."""
        if not (unlisted := self.model.release.unlisted):
            return []
        versions = list(map(str, in_order(unlisted)))
        why = f"no gate lists {', '.join(versions)}, which clang and its back end know"
        targets = self.new_versions | {"listed": versions}
        return [Remedy(Kind.VERSION_LEFT_OUT, why, targets=targets)]

    def _versions(self, others: Sequence[Remedy], names: Collection[str]) -> list[Remedy]:
        """They are listed if asked for, or if a new gate would lose a target for lack of them."""
        if not self._all_versions:
            return []
        release, (remedy,) = self.model.release, self._all_versions
        regated = {name for other in others if TABLE_GATE in other.keys for name in other.builtins}
        pins: dict[str, tuple[list[str], Plain]] = {}
        is_needed = False
        for builtin in self.fixed([*others, remedy], only=self._builtins).builtins:
            name, accepts = builtin.name, builtin.table_gate.accepts
            old = self._builtins[name].table_gate.accepts
            unlisted = accepts & release.targets - release.listed_pairs
            is_needed |= name in names and bool(
                (unlisted - old) & self.evidence.behaviours[name].works
            )
            if name in regated:
                is_needed |= bool(unlisted & old - release.table_gate(accepts).accepts)
            elif gate := self._pinned_gate(name, accepts, unlisted - old):
                settings = gate_setting(gate, release.known)
                pins.setdefault(repr(settings), ([], settings))[0].append(name)
        return [replace(remedy, rules=list(pins.values()))] if is_needed else []

    def _pinned_gate(self, name: str, opened: Gate, gained: Gate) -> Gate | None:
        """A gate that keeps the new versions from opening a builtin where it cannot work.

        It never takes away a target, or builds with no chip. An SM on which the gate is too loose
        already is left to the remedy for that.
        """
        release, old = self.model.release, self._builtins[name].table_gate
        works = self.evidence.behaviours[name].works
        if not gained - works:
            return None
        if not gained & works:
            return old.accepts
        sound_sms = release.grid.box((old.accepts & works & release.targets).sms)
        if not (unwanted := (gained - works) & sound_sms) or release.with_no_chip(old):
            return None
        return opened - unwanted


def _is_part_of_another(remedy: Remedy, others: Sequence[Remedy]) -> bool:
    """Whether another remedy of the same builtin removes it, or makes these settings and more."""
    if removal := next((other for other in others if other.removes), None):
        return remedy is not removal
    theirs = [settings for other in others for _, settings in other.rules]
    return any(ours.items() < each.items() for _, ours in remedy.rules for each in theirs)


def _grouped(remedies: Iterable[Remedy]) -> list[Remedy]:
    """Those of single builtins, joined where the cause and the settings are the same."""
    groups: dict[str, Remedy] = {}
    for each in remedies:
        settings = [settings for _, settings in each.rules]
        empty = replace(each, rules=[([], one) for one in settings], removes=[], risks=[])
        group = groups.setdefault(repr((each.kind, each.why, each.standing, settings)), empty)
        (group.rules[0][0] if group.rules else group.removes).extend(each.builtins)
        group.risks += [risk for risk in each.risks if risk not in group.risks]
    return list(groups.values())
