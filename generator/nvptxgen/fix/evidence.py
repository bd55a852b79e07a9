"""What is wrong with a compiler: as the spec knows it of a release, or as an audit found it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from nvptxgen.audit.findings import before_and_after
from nvptxgen.audit.kinds import KINDS, Behaviour, Finding, Kind
from nvptxgen.audit.known import kind_by_stage
from nvptxgen.audit.run import Audit
from nvptxgen.loader.drafts import AppliedDefect, Draft
from nvptxgen.loader.schema import Failure
from nvptxgen.meaning.checks import BY_STAGE
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.errors import unknown
from nvptxgen.model.gate import Gate, Grid
from nvptxgen.model.release import Model, Release
from nvptxgen.model.requirements import illegal_constants
from nvptxgen.model.stages import Stage

_NOT_CLANGS = (Stage.DEFINITION, Stage.WRONG_TYPE, Stage.OLD_CHIP, Stage.CSE)
_ONLY_IN_THE_SPEC = (Kind.ATTRIBUTES, Kind.PROTOTYPE, Kind.UNCHECKED_CONSTANT)
_TOO_TIGHT = "the back end and ptxas take it on targets that the gate refuses"


class Fault(NamedTuple):
    builtin: str
    kind: Kind
    why: str
    where: Gate
    known: AppliedDefect | None = None
    finding: Finding | None = None


@dataclass(frozen=True)
class Evidence:
    faults: Mapping[str, list[Fault]]
    behaviours: Mapping[str, Behaviour]


def of_release(model: Model, drafts: Mapping[str, Draft]) -> Evidence:
    release, faults, behaviours = model.release, {}, {}
    for builtin in (*model.builtins, *model.wrappers):
        accepts = builtin.table_gate.accepts
        behaviour = Behaviour(accepts, builtin.safe_gate | accepts - builtin.broken, builtin.broken)
        found = list(_known_faults(builtin, drafts[builtin.name], behaviour, release))
        if builtin.is_exposed:
            behaviours[builtin.name] = behaviour
            found += _table_faults(builtin, drafts[builtin.name], behaviour, release)
        if found:
            faults[builtin.name] = found
    return Evidence(faults, behaviours)


def of_audit(audit: Audit, known: Evidence, grid: Grid) -> Evidence:
    """The spec adds its reasons and its fixes, and what no compiler's output shows."""

    @cache
    def ours(gate: Gate) -> Gate:
        """The audit had a model of its own, and gates combine only within one."""
        return grid.of(target for target in gate if target in grid.everywhere)

    measured = {name: Behaviour(*map(ours, gates)) for name, gates in audit.behaviours.items()}
    faults = {
        name: [fault for fault in found if fault.kind in _ONLY_IN_THE_SPEC]
        for name, found in known.faults.items()
    }
    for finding in audit.findings:
        name, kind = finding.builtin, finding.kind
        unexplained = Fault(name, kind, finding.cause, finding.where)
        explained = (fault for fault in known.faults.get(name, ()) if fault.kind is kind)
        fault = next(explained, unexplained)._replace(where=ours(finding.where), finding=finding)
        faults.setdefault(name, []).append(fault)
    return Evidence(faults, {**known.behaviours, **measured})


def stated_kind(failure: Failure) -> Kind | None:
    if failure.kind and failure.kind not in KINDS:
        raise unknown("kind", failure.kind, KINDS, failure.kind.at)
    return KINDS.get(failure.kind or "")


def _known_faults(
    builtin: Builtin, draft: Draft, behaviour: Behaviour, release: Release
) -> Iterator[Fault]:
    records = {str(applied.name): applied for applied in draft.defects}
    for defect in {d.name: d for variant in builtin.variants for d in variant.defects}.values():
        where = defect.targets & behaviour.accepts & release.targets
        known = records.get(defect.name)
        if not where or defect.stage.is_mlir or defect.stage in _NOT_CLANGS:
            continue
        works = behaviour.works & release.targets
        stated = stated_kind(known.defect) if known else None
        if defect.stage is Stage.BACK_END and works and not stated:
            parts = before_and_after(where, works)
            for kind, part in zip((Kind.TOO_LOOSE, Kind.NO_UPPER_BOUND), parts, strict=True):
                yield from [Fault(builtin.name, kind, defect.why, part, known)] * bool(part)
        else:
            yield Fault(builtin.name, stated or kind_by_stage(defect), defect.why, where, known)


def true_attributes(draft: Draft) -> list[str]:
    given = (a.settings.attributes for a in reversed(draft.applied) if not a.overrides)
    return [word.lower() for word in next((words for words in given if words is not None), ())]


def _table_faults(
    builtin: Builtin, draft: Draft, behaviour: Behaviour, release: Release
) -> Iterator[Fault]:
    name, accepted = builtin.name, behaviour.accepts & release.targets
    if tight := behaviour.works & release.targets & release.listed_pairs - accepted:
        yield Fault(name, Kind.TOO_TIGHT, _TOO_TIGHT, tight)
    if {word.lower() for word in draft.setting("attributes") or ()} != set(true_attributes(draft)):
        rules = (a.settings for a in draft.applied[: draft.released] if a.overrides)
        for rule in [each for each in rules if each.attributes is not None][-1:]:
            yield Fault(name, Kind.ATTRIBUTES, rule.why or "its attributes are wrong", accepted)
    is_passed_on = builtin.immediates and not any(each.selects for each in builtin.immediates)
    if is_passed_on and not (builtin.is_checked or builtin.is_custom):
        for _ in list(illegal_constants(replace(builtin, is_checked=True)))[:1]:
            yield Fault(name, Kind.UNCHECKED_CONSTANT, BY_STAGE[Stage.FRONT_END].summary, accepted)
