"""What is wrong with a compiler, from the spec's known defects or from an audit.

`fix` works in a source tree with no built compiler, and also on a compiler that the spec does not
know. Both sources are turned into the same `Evidence`, so the rest of `fix` need not tell them
apart.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nvptxgen.audit.kinds import Behaviour, Finding, Kind
from nvptxgen.audit.known import known_findings, working_gate
from nvptxgen.audit.run import Audit
from nvptxgen.judge.checks import BY_STAGE
from nvptxgen.loader.stated_defects import StatedDefect, StatedDefects
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.entry import Entry
from nvptxgen.model.gate import Gate, Grid
from nvptxgen.model.provenance import Statement
from nvptxgen.model.release import Model, Release
from nvptxgen.model.requirements import illegal_constants, requirements
from nvptxgen.model.stages import Stage

_NOT_CLANGS = (Stage.DEFINITION, Stage.WRONG_TYPE, Stage.OLD_CHIP, Stage.CSE)
_ONLY_IN_THE_SPEC = (Kind.ATTRIBUTES, Kind.PROTOTYPE, Kind.UNCHECKED_CONSTANT)
_TOO_TIGHT = "the back end and ptxas take it on targets that the gate refuses"


class Problem(NamedTuple):
    """A finding of an audit, or a known defect that an audit would find."""

    builtin: str
    kind: Kind
    why: str
    where: Gate
    known: StatedDefect | None = None
    finding: Finding | None = None


@dataclass(frozen=True)
class Evidence:
    problems: Mapping[str, list[Problem]]
    behaviours: Mapping[str, Behaviour]


def of_release(model: Model, defects: StatedDefects) -> Evidence:
    release, problems, behaviours = model.release, {}, {}
    for entry in (*model.builtins, *model.wrappers):
        behaviour = Behaviour(entry.accepted, working_gate(entry), entry.broken)
        found = list(_known_problems(entry, defects[entry.name], release))
        if isinstance(entry, Builtin):
            behaviours[entry.name] = behaviour
            found += _table_problems(entry, behaviour, model)
        if found:
            problems[entry.name] = found
    return Evidence(problems, behaviours)


def of_audit(audit: Audit, known: Evidence, grid: Grid) -> Evidence:
    """What an audit found, with the spec's reasons and fixes.

    The spec also adds the kinds of problem that no compiler's output shows, such as wrong
    attributes.
    """
    # The audit loaded its own model. Gates can be combined only if they are on the same grid of
    # targets, so convert the audit's gates to this model's grid.
    measured = {
        name: Behaviour(*(gate.on(grid) for gate in gates))
        for name, gates in audit.behaviours.items()
    }
    problems = {
        name: [problem for problem in found if problem.kind in _ONLY_IN_THE_SPEC]
        for name, found in known.problems.items()
    }
    for finding in audit.findings:
        name, kind = finding.builtin, finding.kind
        unexplained = Problem(name, kind, finding.cause, finding.where)
        explained = (problem for problem in known.problems.get(name, ()) if problem.kind is kind)
        problem = next(explained, unexplained)._replace(
            where=finding.where.on(grid), finding=finding
        )
        problems.setdefault(name, []).append(problem)
    return Evidence(problems, {**known.behaviours, **measured})


def _known_problems(
    entry: Entry, stated: Mapping[str, StatedDefect], release: Release
) -> Iterator[Problem]:
    for defect, kind, where in known_findings(entry, release):
        if not (defect.stage.is_mlir or defect.stage in _NOT_CLANGS):
            yield Problem(entry.name, kind, defect.why, where, stated.get(defect.name))


def _table_problems(builtin: Builtin, behaviour: Behaviour, model: Model) -> Iterator[Problem]:
    release = model.release
    name, accepted = builtin.name, behaviour.accepts & release.targets
    if tight := (behaviour.works & release.listed_targets) - accepted:
        yield Problem(name, Kind.TOO_TIGHT, _TOO_TIGHT, tight)
    if why := _why_wrong_attributes(name, model):
        yield Problem(name, Kind.ATTRIBUTES, why, accepted)
    if _takes_illegal_constants(builtin):
        yield Problem(name, Kind.UNCHECKED_CONSTANT, BY_STAGE[Stage.FRONT_END].summary, accepted)


def _attribute_statements(name: str, model: Model) -> list[Statement]:
    return [each for each in model.provenance.statements(name) if "attributes" in each.facts]


def _attributes(statements: Sequence[Statement]) -> list[str]:
    return [word.lower() for word in statements[-1].facts["attributes"]] if statements else []


def true_attributes(name: str, model: Model) -> list[str]:
    """The attributes of the spec's entry, before any release or overlay overrides them."""
    return _attributes([s for s in _attribute_statements(name, model) if not s.is_override])


def has_true_attributes(name: str, model: Model) -> bool:
    return set(_attributes(_attribute_statements(name, model))) == set(true_attributes(name, model))


def _why_wrong_attributes(name: str, model: Model) -> str | None:
    """Why a release's attributes are wrong, or None if they are right or an overlay fixes them."""
    statements = _attribute_statements(name, model)
    departures = [each for each in statements if each.is_override and not each.is_from_overlay]
    if not departures or has_true_attributes(name, model):
        return None
    return str(departures[-1].facts.get("why") or "its attributes are wrong")


def _takes_illegal_constants(builtin: Builtin) -> bool:
    """Whether clang accepts an illegal constant argument for a builtin.

    A constant that chooses the intrinsic does not count, since CodeGen refuses its illegal values.
    """
    if builtin.is_checked or builtin.is_custom or any(each.selects for each in builtin.immediates):
        return False
    return any(illegal_constants(builtin, list(requirements(builtin))))
