"""Tells which findings upstream would close: the deliberate ones, and those that it has fixed.

The spec does not record the release that fixed a defect, so that is derived. A finding is fixed in
release N if the spec lists the defect for the audited release, and lists no defect of the same
severity for that builtin and those targets in N or in any later release.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

from nvptxgen.audit.kinds import MLIR_KINDS, Finding, Kind, Severity, Standing
from nvptxgen.audit.known import kind_by_stage, known_findings, working_gate
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.selection import ALL, Selection
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.entry import Entry
from nvptxgen.model.gate import Gate
from nvptxgen.model.release import NVVM_PREFIX, Model
from nvptxgen.model.stages import Defect, Intent
from nvptxgen.model.targets import Sm


class _View:
    """One model's entries, indexed by the name that a finding would give them."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.release = model.release
        self._near: dict[str, list[Entry]] = {}
        for entry in (*model.near_entries, *model.wrappers):
            self._near.setdefault(entry.name, []).append(entry)

    @cached_property
    def _intrinsics(self) -> dict[str | None, list[Entry]]:
        return {entry.variants[0].intrinsic: [entry] for entry in self.model.intrinsics}

    def entries(self, name: str) -> list[Entry]:
        """The entries of a name. A wrapper has one for each overload."""
        return (self._intrinsics if name.startswith(NVVM_PREFIX) else self._near).get(name, [])

    def known(self, name: str) -> list[tuple[Defect, Kind, Gate]]:
        """The known defects of an entry or an atomic operation, each with its kind and targets."""
        operations = (each for each in self.model.atomic_operations if each.name == name)
        return [
            *(
                found
                for entry in self.entries(name)
                for found in known_findings(entry, self.release)
            ),
            *(
                (d, kind_by_stage(d), d.targets & each.gate)
                for each in operations
                for d in each.defects
            ),
        ]

    def own(self, gate: Gate) -> Gate:
        """Moves another model's gate to this model's grid, as gates combine only on one grid."""
        return gate.on(self.release.grid) & self.release.targets

    def has_defect(self, name: str, kind: Kind, where: Gate) -> bool:
        """Whether `name` has a known defect as severe as `kind` on any target of `where`.

        Severities are compared because a defect may change its kind between releases. An MLIR
        defect never matches a defect of clang or the back end.
        """
        where = self.own(where)
        return any(
            theirs.severity is kind.severity and targets & where
            for _, theirs, targets in self.known(name)
            if (theirs in MLIR_KINDS) == (kind in MLIR_KINDS)
        )

    def refuses(self, name: str, where: Gate) -> bool:
        return any(self.own(where) - entry.accepted for entry in self.entries(name))

    def has(self, name: str, kind: Kind, where: Gate) -> bool:
        if kind.severity is Severity.REFUSAL:
            return self.refuses(name, where)
        return self.has_defect(name, kind, where)


class Upstream:
    def __init__(self, folder: SpecFolder, model: Model, names: Collection[str]) -> None:
        """To save time, only the entries in `names` are loaded from the other releases."""
        self._folder, self._names = folder, set(names)
        self._ours = _View(model)
        self._later = sorted(n for n in folder.releases if n > model.release.number)
        self._views: dict[int, _View] = {}

    def _stock(self, number: int) -> _View:
        if number not in self._views:
            names_intrinsics = any(name.startswith(NVVM_PREFIX) for name in self._names)
            only = ALL if names_intrinsics else Selection(self._names)
            self._views[number] = _View(self._folder.model(number, (), only))
        return self._views[number]

    def standing(self, name: str, kind: Kind, where: Gate) -> Standing | None:
        if intent := self._intent(name, kind, self._ours.own(where)):
            return Standing(intent=intent)
        if not self._later or not self._stock(self._ours.release.number).has(name, kind, where):
            return None
        fixed_in = None
        for number in reversed(self._later):
            later = self._stock(number)
            if kind in MLIR_KINDS and not later.release.style.has_mlir:
                continue
            if not later.own(where) or later.has(name, kind, where):
                break
            fixed_in = number
        return Standing(fixed_in=fixed_in) if fixed_in else None

    def is_known(self, finding: Finding) -> bool:
        """Whether the model's defects of that kind explain a finding on all of its targets."""
        ours, explained = self._ours, self._ours.release.grid.nowhere
        for _, kind, targets in ours.known(finding.builtin):
            if kind is finding.kind:
                explained |= targets
        return bool(explained) and not ours.own(finding.where) - explained

    def standing_of_sm(self, sm: Sm) -> Standing | None:
        """The standing of an SM that only one of clang and its back end knows."""
        if sm in self._ours.release.known.sms:
            return None
        knowing = (n for n in self._later if sm in self._stock(n).release.known.sms)
        return next((Standing(fixed_in=number) for number in knowing), None)

    def _intent(self, name: str, kind: Kind, where: Gate) -> Intent | None:
        for defect, theirs, targets in self._ours.known(name):
            if defect.intent and theirs is kind and targets & where:
                return defect.intent
        for entry in self._ours.entries(name):
            is_too_loose = bool(where) and kind in (Kind.TOO_LOOSE, Kind.PTXAS)
            if is_too_loose and isinstance(entry, Builtin) and entry.no_chip:
                # The finding is deliberate if only an SM gate could exclude these targets, since
                # this builtin must not have one.
                works = working_gate(entry) & self._ours.release.targets
                if works and not set(where.sms) & set(works.sms):
                    return entry.no_chip
        return None


def with_standings(findings: Sequence[Finding], folder: SpecFolder, model: Model) -> list[Finding]:
    """The findings with their standings, worst first.

    A deliberate finding loses its corrected gate.
    """
    upstream = Upstream(folder, model, {finding.builtin for finding in findings})
    judged = []
    for finding in findings:
        if finding.kind is Kind.TARGET_LEFT_OUT:
            standing = upstream.standing_of_sm(Sm.parse(finding.targets))
        else:
            standing = upstream.standing(finding.builtin, finding.kind, finding.where)
        if standing and standing.intent:
            finding = replace(finding, corrected_gate=None)
        judged.append(replace(finding, standing=standing, is_known=upstream.is_known(finding)))
    return sorted(judged, key=lambda finding: finding.rank)
