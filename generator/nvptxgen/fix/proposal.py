"""Collects the remedies for one compiler, and decides which of them to make.

Remedies are first found one builtin at a time. Each is tried on the model, which shows its result
and its risks. One that would undo the user's rule or edit is a collision, and one with a risk is
withheld unless `--breaking` was given. The rest are grouped by cause.

Two remedies span many builtins, and are added last: making intrinsics convergent
(`convergence.py`), and listing the versions that the gates leave out (`versions.py`).
"""

from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from nvptxgen.audit.kinds import Kind
from nvptxgen.audit.known import named_kind
from nvptxgen.fix import versions
from nvptxgen.fix.collisions import AmendedOverlay, Collisions
from nvptxgen.fix.convergence import can_be_made_convergent, convergence_remedies
from nvptxgen.fix.evidence import Evidence, Problem
from nvptxgen.fix.overlay import fixes_text
from nvptxgen.fix.remedies import (
    PROPERTIES,
    Leftover,
    Remedy,
    RemedyFinder,
    leftover,
    rank,
)
from nvptxgen.fix.risks import risks
from nvptxgen.loader.load import SpecFolder, parse_document
from nvptxgen.loader.schema import Document
from nvptxgen.loader.selection import Selection
from nvptxgen.loader.stated_defects import Plain, StatedDefects
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model
from nvptxgen.toolchain.tables import Table

_NO_INTRINSICS = "that file is not in this tree"


@dataclass(frozen=True)
class Request:
    names: Collection[str]
    kinds: Collection[Kind]
    may_remove: bool = False
    may_break: bool = False


class _Requests(tuple[Request, ...]):
    """The requests that one proposal must satisfy: this run's, and those of earlier runs."""

    def names(self, kind: Kind) -> set[str]:
        asking = (each for each in self if kind in each.kinds)
        return {name for each in asking for name in each.names}

    def kinds(self, name: str) -> set[Kind]:
        """The kinds of finding to fix in an entry. If no request names it, all requests count."""
        asking = [each for each in self if name in each.names] or self
        return {kind for each in asking for kind in each.kinds}

    def may_remove(self, name: str) -> bool:
        return any(each.may_remove and name in each.names for each in self)

    def may_break(self, remedy: Remedy) -> bool:
        (name,) = remedy.builtins
        return any(
            each.may_break and name in each.names and remedy.kind in each.kinds for each in self
        )

    def has(self, name: str) -> bool:
        return any(name in each.names for each in self)


@dataclass
class Proposal:
    remedies: list[Remedy] = field(default_factory=list)
    """The remedies to make, the worst first."""
    withheld: list[Remedy] = field(default_factory=list)
    """The remedies that could break a working program, and so wait for `--breaking`."""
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
    """The tree's table, if there is a tree."""
    new_versions: Plain
    """The `targets` that the compiler has and the fork's overlays do not declare."""
    may_edit_intrinsics: bool = True
    amended: AmendedOverlay | None = None

    def overlay(self, remedies: Sequence[Remedy]) -> Document:
        return parse_document(fixes_text(self.model.release.number, remedies), "the fixes")

    def fixed(self, remedies: Sequence[Remedy], only: Container[str] | None = None) -> Model:
        """The model with these remedies. If `only` names some entries, no others are built."""
        overlays = [*self.overlays, self.overlay(remedies)]
        return self.folder.model(self.model.release.number, overlays, Selection(only))

    def proposal(self, *requests: Request) -> Proposal:
        proposal, request = Proposal(), _Requests(requests)
        candidates = self._without_collisions(
            self._candidates(request, proposal), request, proposal
        )
        allowed, withheld = self._parted(candidates, request)
        remedies = _grouped(allowed)
        if request.names(Kind.NOT_CONVERGENT) and self.may_edit_intrinsics:
            remedies += self._convergence(request)
        remedies += list(self._versions(remedies, request))
        for remedy in remedies:
            if problems := self._left_by(remedy):
                proposal.leftovers[leftover(problems[0], "this is what its fix leaves")] = problems
        proposal.remedies = sorted(remedies, key=lambda remedy: remedy.rank)
        proposal.withheld = sorted(_grouped(withheld), key=lambda remedy: remedy.rank)
        ranked = sorted(proposal.leftovers, key=lambda left: rank(left.kind, left.standing))
        proposal.leftovers = {left: proposal.leftovers[left] for left in ranked}
        return proposal

    def _left_by(self, remedy: Remedy) -> list[Problem]:
        if not (left := remedy.leaves):
            return []
        kind, nowhere = remedy.kind, self.model.release.grid.nowhere
        if "kind" in left:
            kind = named_kind(left["kind"], self._builtins[remedy.builtins[0]].source)
        return [Problem(name, kind, left["why"], nowhere) for name in remedy.builtins]

    def _without_collisions(
        self, remedies: Iterable[Remedy], request: _Requests, proposal: Proposal
    ) -> list[Remedy]:
        """The remedies that collide with nothing, each with its result and its risks.

        A collision goes into the proposal, unless its remedy would be withheld anyway.
        """
        collisions = Collisions(self.model, self.evidence, self.table, self.amended)
        found = {remedy: collisions.with_rule(remedy) for remedy in remedies}
        with suppress(UserError):  # A colliding remedy may not load on top of the user's rules.
            self._assess([remedy for remedy in found if found[remedy]], self.model)
        self._assess([remedy for remedy in found if not found[remedy]], self.model)
        free = []
        for remedy, with_rule in found.items():
            collision = with_rule or collisions.with_earlier_gate(remedy)
            if not (collision := collision or collisions.with_edit(remedy)):
                free.append(remedy)
            elif request.may_break(remedy) or not remedy.risks:
                proposal.collisions.append(collision)
        return free

    def _candidates(self, request: _Requests, proposal: Proposal) -> Iterator[Remedy]:
        """A remedy for each builtin and cause. A problem with none becomes a leftover."""
        for name, problems in self.evidence.problems.items():
            found = list(self._remedies_of(name, problems, request))
            remedies = [each for each in found if isinstance(each, Remedy)]
            for each in found:
                if not isinstance(each, Remedy):
                    problem, left = each
                    proposal.leftovers.setdefault(left, []).append(problem)
                elif not _is_part_of_another(each, remedies):
                    yield each

    def _remedies_of(
        self, name: str, problems: Sequence[Problem], request: _Requests
    ) -> Iterator[Remedy | tuple[Problem, Leftover]]:
        kinds = request.kinds(name)
        problems = [problem for problem in problems if problem.kind in kinds]
        builtin = self._builtins.get(name)
        if name not in self.defects or (request.has(name) and not builtin):
            yield from ((problem, leftover(problem)) for problem in problems)
        if not (builtin and self._is_asked_for(name, request)):
            return
        finder = RemedyFinder(
            builtin, self.evidence.behaviours[name], self.model, request.may_remove(name)
        )
        problems = [problem for problem in problems if not self._needs_convergence(problem)]
        for each in finder.find(problems):
            if isinstance(each, Remedy) and not self._can_be_applied(each):
                cause = next(problem for problem in problems if problem.kind is each.kind)
                yield cause, leftover(cause, _NO_INTRINSICS)
            else:
                yield each

    def _can_be_applied(self, remedy: Remedy) -> bool:
        return self.may_edit_intrinsics or PROPERTIES not in remedy.keys

    @cached_property
    def _builtins(self) -> dict[str, Builtin]:
        return {builtin.name: builtin for builtin in self.model.builtins}

    def _is_asked_for(self, name: str, request: _Requests) -> bool:
        return request.has(name) and (not self.table or name in self.table.rows)

    def _needs_convergence(self, problem: Problem) -> bool:
        if problem.kind is not Kind.NOT_CONVERGENT or not self.may_edit_intrinsics:
            return False
        builtin = self._builtins.get(problem.builtin)
        return bool(builtin and can_be_made_convergent(builtin, problem))

    def _convergence(self, request: _Requests) -> Iterator[Remedy]:
        asked = request.names(Kind.NOT_CONVERGENT)
        problems = [
            problem
            for name, found in self.evidence.problems.items()
            for problem in found
            if name in asked
            and self._is_asked_for(name, request)
            and self._needs_convergence(problem)
        ]
        unexposed = [entry.name for entry in self.model.unexposed if entry.name in asked]
        return convergence_remedies(self.model, self.defects, problems, unexposed)

    def _assess(self, remedies: Sequence[Remedy], before: Model) -> None:
        """Sets each remedy's `result` and `risks`, by applying it to the model.

        Loading a model is slow, so remedies of different builtins are applied together.
        """
        old = {builtin.name: builtin for builtin in before.builtins}
        rounds: list[dict[str, Remedy]] = []
        for remedy in remedies:
            (name,) = remedy.builtins
            if not (free := next((each for each in rounds if name not in each), None)):
                rounds.append(free := {})
            free[name] = remedy
        for trial in rounds:
            # Also list the versions that the gates omit. Otherwise a builtin that gets its first
            # gate would seem to lose those versions.
            after = self.fixed([*_grouped(trial.values()), *filter(None, [self._listing])], trial)
            new = {builtin.name: builtin for builtin in after.builtins}
            for name, remedy in trial.items():
                remedy.result = new.get(name)
                if name in old:
                    remedy.risks = risks(old[name], remedy.result, after.release)

    def _parted(
        self, candidates: Sequence[Remedy], request: _Requests
    ) -> tuple[list[Remedy], list[Remedy]]:
        """Splits the remedies into those to make and those to withhold.

        A removal is never withheld, since it is proposed only under `--remove`.
        """
        risky = [r for r in candidates if r.risks and not (r.removes or request.may_break(r))]
        parts = [each.harmless_part for each in risky if each.harmless_part]
        self._assess(parts, self.model)
        allowed = [each for each in candidates if each not in risky]
        return allowed + [part for part in parts if not part.risks], risky

    @cached_property
    def _listing(self) -> Remedy | None:
        return versions.listing_all(self.model.release, self.new_versions)

    def _versions(self, others: Sequence[Remedy], request: _Requests) -> Iterator[Remedy]:
        if not self._listing:
            return
        asked = request.names(Kind.VERSION_LEFT_OUT)
        after = self.fixed([*others, self._listing], only=self._builtins)
        behaviours = self.evidence.behaviours
        if remedy := versions.if_needed(
            self._listing, others, self.model, after, behaviours, asked
        ):
            yield remedy


def _is_part_of_another(remedy: Remedy, others: Sequence[Remedy]) -> bool:
    """Whether a remedy is redundant, since another removes the builtin or includes its settings."""
    if removal := next((other for other in others if other.removes), None):
        return remedy is not removal
    theirs = [settings for other in others for _, settings in other.rules]
    return any(ours.items() < each.items() for _, ours in remedy.rules for each in theirs)


def _grouped(remedies: Iterable[Remedy]) -> list[Remedy]:
    """Joins the remedies of single builtins that have the same cause and the same settings."""
    groups: dict[str, Remedy] = {}
    for each in remedies:
        settings = [settings for _, settings in each.rules]
        empty = replace(each, rules=[([], one) for one in settings], removes=[], risks=[])
        group = groups.setdefault(repr((each.kind, each.why, each.standing, settings)), empty)
        if group.rules:
            names, _ = group.rules[0]
            names.extend(each.builtins)
        else:
            group.removes.extend(each.builtins)
        group.risks += [risk for risk in each.risks if risk not in group.risks]
    return list(groups.values())
