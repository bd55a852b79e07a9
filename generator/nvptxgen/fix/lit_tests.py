"""The lit test of one remedy. It fails on the compiler without it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from nvptxgen.emit.calls import Call, language_flags, prelude, shared_params
from nvptxgen.emit.cuda_tests import (
    abridged,
    accepted_targets,
    constant_errors,
    gate_error,
    lowering_test,
)
from nvptxgen.emit.render import render
from nvptxgen.fix.overlay import sentence
from nvptxgen.fix.remedies import TABLE_GATE, Remedy
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.edges import corners, first_target
from nvptxgen.model.probe import DEVICE_FLAGS, target_flags
from nvptxgen.model.release import Model, Release
from nvptxgen.model.targets import Target

_EXAMPLES = 12
_IN_THE_AST = {"r": "noreturn", "c": "ConstAttr", "n": "NoThrowAttr", "U": "PureAttr"}

Pair = tuple[Builtin, Builtin]


class Run(NamedTuple):
    """A target, and each call with the error that it must draw there."""

    target: Target
    calls: list[tuple[Call, str]]


def lit_test(remedy: Remedy, before: Model, after: Model) -> str:
    old, new = ({builtin.name: builtin for builtin in m.builtins} for m in (before, after))
    keys, release = {key for _, settings in remedy.rules for key in settings}, after.release
    pairs = [(old[name], new.get(name, old[name])) for name in remedy.builtins]
    if remedy.targets:
        by_gate = {b.table_gate: (old[n], b) for n, b in new.items() if n not in remedy.builtins}
        pairs = [pair for pair in by_gate.values() if pair[0].row != pair[1].row][-_EXAMPLES:]
    calls = [Call.each(builtin)[0] for _, builtin in pairs]
    runs: dict[Target, list[tuple[Call, str]]] = {}
    lowerings, declarations = [], []
    if remedy.removes:
        runs[max(release.targets)] = [(call, "use of undeclared identifier") for call in calls]
    elif TABLE_GATE in keys or remedy.targets:
        runs = _by_target(_gate_cases(pairs, release))
    elif keys & {"checked", "immediates"}:
        runs = _by_target(_constant_cases(pairs, release))
    elif "attributes" in keys:
        declarations = [(new_.name, list(_attribute_checks(old_, new_))) for old_, new_ in pairs]
    else:
        lowerings = [lowering_test(call, release, "CHECK").source for call in calls]
    return render(
        "clang/test/CodeGen/builtins-nvptx-fix.cu",
        why=sentence(remedy.why),
        flags=" ".join([*DEVICE_FLAGS, *language_flags(calls)]),
        target_flags=lambda target: " ".join(target_flags(target)),
        prelude_text=prelude(calls),
        runs=[Run(*item) for item in sorted(runs.items(), key=lambda item: item[0])],
        home=max(first_target(builtin, release) for _, builtin in pairs),
        lowerings=lowerings,
        declarations=declarations,
        calls=calls,
        shared_params=shared_params,
    )


def _by_target(cases: Iterable[tuple[Target, Call, str]]) -> dict[Target, list[tuple[Call, str]]]:
    runs: dict[Target, list[tuple[Call, str]]] = {}
    for target, call, message in cases:
        runs.setdefault(target, []).append((call, message))
    return runs


def _gate_cases(pairs: Sequence[Pair], release: Release) -> Iterator[tuple[Target, Call, str]]:
    """Where it is newly refused, and where it is newly allowed or else still so."""
    for old, new in pairs:
        was, now = (builtin.table_gate.accepts & release.targets for builtin in (old, new))
        for target in corners((was - now) & new.broken or was - now, release.targets):
            call, messages = abridged(gate_error(new, release, target))
            yield target, call, messages[0].partition(" (")[0].partition(" sm_")[0]
        call = Call.each(new)[0]
        allowed = (now - was or now) & accepted_targets(call, release)
        yield from ((target, call, "") for target in corners(allowed, release.targets)[:1])


def _constant_cases(pairs: Sequence[Pair], release: Release) -> Iterator[tuple[Target, Call, str]]:
    """Selecting constants were refused before too, so a value's own gate comes first."""
    for _, builtin in pairs:
        found = [(t, abridged(error)) for t, error in constant_errors(builtin, release)]
        gated = [case for case in found if case[1].call.variant]
        yield from ((t, call, messages[0]) for t, (call, messages) in (gated or found)[:2])


def _attribute_checks(old: Builtin, new: Builtin) -> Iterator[tuple[str, str]]:
    for letter, word in _IN_THE_AST.items():
        if (letter in old.row.attributes) != (letter in new.row.attributes):
            yield "" if letter in new.row.attributes else "-NOT", word
