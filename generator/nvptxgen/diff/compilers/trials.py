"""Chooses the calls that both compilers are given, and the targets for each.

The models are only advice here. They tell which constants are worth trying, and on which targets a
back end is known to behave differently. Whether a builtin exists, and its prototype and gate, come
from each compiler.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

from nvptxgen.audit.subjects import from_row
from nvptxgen.judge.checks import Check
from nvptxgen.model.builtin import Builtin, TableRow
from nvptxgen.model.ctype import Prototype
from nvptxgen.model.edges import corners
from nvptxgen.model.gate import Gate
from nvptxgen.model.release import Model
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Sm, Target
from nvptxgen.model.variant import Variant
from nvptxgen.probe.calls import Call

_BEFORE_PTX = (Stage.FRONT_END, Stage.BACK_END)


@dataclass(frozen=True, eq=False)
class PairedCall:
    """One call in two versions, typed by the old and the new compiler's prototype."""

    calls: tuple[Call, Call]
    described: Sequence[Variant]
    """The call's variant in each model that has one."""
    context: Check[Any] | None = None
    """The check whose context the call is compiled in.

    None means a plain call at -O2.
    """

    @property
    def name(self) -> str:
        return self.calls[1].entry.name

    def aborts_on(self, target: Target) -> bool:
        """Whether some release's back end is known to abort on this call for the target."""
        return any(variant.aborts_on(target) for variant in self.described)

    def always_fails_on(self, target: Target) -> bool:
        """Whether every release is known to give no PTX for this call on the target."""
        return bool(self.described) and all(
            any(d.stage in _BEFORE_PTX and target in d.targets for d in variant.defects)
            for variant in self.described
        )


class CallPlanner:
    def __init__(self, models: Sequence[Model], targets: Gate, *, is_exhaustive: bool) -> None:
        """`models` is in order of preference.

        `targets` are those that both compilers have.
        """
        self._models = models
        self._builtins = [{b.name: b for b in model.builtins} for model in models]
        self._targets, self._is_exhaustive = targets, is_exhaustive

    def trials(self, old: TableRow, new: TableRow) -> list[PairedCall]:
        """The calls to try of a builtin. There are none if no call fits both prototypes."""
        prototypes = [Prototype.parse(row.type) for row in (old, new)]
        if _shape(prototypes[0]) != _shape(prototypes[1]):
            return []
        named = (builtins[new.name] for builtins in self._builtins if new.name in builtins)
        known = [each for each in named if _shape(each.prototype) == _shape(prototypes[1])]
        known = [each for each in known if _fits(each, known[0], prototypes)]
        builtin = known[0] if known else self._guessed(old, new)
        variants: dict[tuple[tuple[int, ...], int], list[Variant]] = {}
        for variant in (variant for each in known or [builtin] for variant in each.variants):
            variants.setdefault((variant.constants, len(variant.optional)), []).append(variant)
        before, after = (_retyped(builtin, prototype) for prototype in prototypes)
        return [
            PairedCall(
                (Call(before, constants, alike[0]), Call(after, constants, alike[0])),
                alike if known else (),
            )
            for (constants, _), alike in variants.items()
        ]

    def _guessed(self, old: TableRow, new: TableRow) -> Builtin:
        """Guess a builtin that no model knows, from its table rows.

        An argument is a constant if either compiler requires one.
        """
        before, after = Prototype.parse(old.type), Prototype.parse(new.type)
        both = zip(before.params, after.params, strict=True)
        params = tuple(b.constant() if a.is_constant else b for a, b in both)
        row = new._replace(type=replace(after, params=params).encoded, features="")
        return from_row(row, self._models[0].builtins[0].source, self._models[0])

    def targets(self, trial: PairedCall, accepted: Gate) -> set[Target]:
        """The targets to try a call on. `accepted` is where both tables allow the builtin."""
        accepted &= self._targets
        if self._is_exhaustive or not accepted:
            return set(accepted)
        regions = [accepted]
        for variant in trial.described:
            defects = (defect.targets for defect in variant.defects if defect.stage.is_plain)
            regions += map(self._here, (variant.isa_gate, variant.native, *defects))
        chosen = {each for gate in regions for each in corners(gate & accepted, self._targets)}
        # Also try one SM of each generation. Skip that for matrix builtins, which are slow to
        # compile, and for known failures, which are slow too and were tried at a corner above.
        if not trial.calls[1].entry.fragments:
            between = (target for target in self._generations if target in accepted)
            chosen.update(target for target in between if not trial.always_fails_on(target))
        return chosen | {accepted.highest()}

    @cached_property
    def _generations(self) -> list[Target]:
        """The first SM of each generation, with the newest PTX version."""
        first: dict[int, Sm] = {}
        for sm in self._targets.sms:
            first.setdefault(sm.number // 10, sm)
        return [Target(sm, self._targets.ptxs_of(sm)[-1]) for sm in first.values()]

    def _here(self, gate: Gate) -> Gate:
        """A model's gate, moved from the model's own grid to that of the compilers."""
        return gate.on(self._targets.grid) & self._targets


def illegal_trials(legal: Sequence[PairedCall]) -> Iterator[PairedCall]:
    """Calls with illegal constants: untried combinations, and neighbours of the legal values."""
    before, after = (call.entry for call in legal[0].calls)
    first = legal[0].calls[0].constants
    tried = list(product(*(each.samples for each in after.immediates)))
    for position, (param, immediate) in enumerate(
        zip(after.constants, after.immediates, strict=True)
    ):
        beside = replace(immediate, is_boolean=False, is_open=False).neighbours(param.type)
        tried += ((*first[:position], value, *first[position + 1 :]) for value in beside)
    known = {trial.calls[0].constants for trial in legal}
    for constants in dict.fromkeys(tried):
        if constants not in known:
            yield PairedCall((Call(before, constants), Call(after, constants)), ())


def _shape(prototype: Prototype) -> tuple[bool, ...]:
    """What two prototypes must share to take the same call."""
    return (prototype.returns.is_void, *(param.is_pointer for param in prototype.params))


def _fits(builtin: Builtin, first: Builtin, prototypes: Sequence[Prototype]) -> bool:
    """Whether a model's builtin has the right constant arguments.

    They must be the same as those of `first`, and include every argument that either compiler
    requires to be constant.
    """
    constants = [bool(param.immediate) for param in builtin.params]
    if constants != [bool(param.immediate) for param in first.params]:
        return False
    return all(
        is_constant or not ctype.is_constant
        for prototype in prototypes
        for is_constant, ctype in zip(constants, prototype.params, strict=True)
    )


def _retyped(builtin: Builtin, prototype: Prototype) -> Builtin:
    both = zip(builtin.params, prototype.params, strict=True)
    params = tuple(replace(param, type=ctype) for param, ctype in both)
    return replace(builtin, returns=prototype.returns, params=params)
