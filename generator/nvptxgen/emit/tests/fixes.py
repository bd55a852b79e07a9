"""Writes the lit test for one fix to a release's builtins, which fails without the fix."""

from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import Generic, NamedTuple, assert_never

from nvptxgen.emit.tests.cuda import (
    abridged,
    accepted_targets,
    constant_errors,
    gate_error,
    lowering_test,
)
from nvptxgen.model.builtin import Builtin, wmma_role_of
from nvptxgen.model.edges import corners, first_target
from nvptxgen.model.entry import Entry
from nvptxgen.model.probe import DEVICE_FLAGS, target_flags
from nvptxgen.model.release import E, Release
from nvptxgen.model.targets import Target
from nvptxgen.probe import ir
from nvptxgen.probe.calls import Call, language_flags, prelude, shared_params
from nvptxgen.render import render

CLANG_TESTS = "clang/test/CodeGen/builtins-nvptx-{}.cu"
OPT_TESTS = "llvm/test/CodeGen/NVPTX/nvvm-{}.ll"
_EXAMPLES = 12
_IN_THE_AST = {"NoReturn": "noreturn", "Const": "ConstAttr"}
_IN_THE_AST |= {"NoThrow": "NoThrowAttr", "Pure": "PureAttr"}
_IN_THE_IR = {
    "IntrConvergent": "convergent",
    "IntrSpeculatable": "speculatable",
    "IntrInaccessibleMemOnly": "inaccessiblemem",
    "IntrNoCallback": "nocallback",
    "IntrWillReturn": "willreturn",
    "IntrNoMem": "{{memory\\(none\\)|readnone}}",
}


class Aspect(StrEnum):
    REMOVAL = "removed"
    VERSIONS = "versions"
    GATE = "gate"
    CONSTANTS = "constants"
    ATTRIBUTES = "attributes"
    LOWERING = "lowering"
    PROPERTIES = "properties"


class Revised(NamedTuple, Generic[E]):
    """An entry before and after an overlay.

    For a removed entry, both fields hold the old entry.
    """

    old: E
    new: E


class RunLine(NamedTuple):
    """A target, and the calls to compile for it, each with its expected error or ""."""

    target: Target
    calls: list[tuple[Call, str]]


class IrCall(NamedTuple):
    function: str
    callee: str
    result: str
    types: str
    params: list[str]
    operands: str


def path_of_test(aspect: Aspect, topic: str) -> str:
    """The path of a change's test. A topic that is a builtin's name loses its prefix."""
    words = topic.removeprefix("__nvvm_").strip("_").replace("_", "-").lower()
    return (OPT_TESTS if aspect is Aspect.PROPERTIES else CLANG_TESTS).format(f"{words}-{aspect}")


def of_builtins(revisions: Iterable[Revised[Entry]]) -> list[Revised[Builtin]]:
    """The revisions whose entry is a builtin both before and after."""
    return [
        Revised(old, new)
        for old, new in revisions
        if isinstance(old, Builtin) and isinstance(new, Builtin)
    ]


def fix_test(
    aspect: Aspect, why: str, revisions: Sequence[Revised[Entry]], release: Release
) -> str | None:
    """The text of a change's test, or None if no test can detect the change."""
    pairs = of_builtins(revisions)
    match aspect:
        case Aspect.REMOVAL:
            calls = [(Call.each(old)[0], "use of undeclared identifier") for old, _ in pairs]
            runs = [RunLine(max(release.targets), calls)]
        case Aspect.VERSIONS:
            runs = _by_target(_version_cases(pairs, release))
        case Aspect.GATE:
            runs = _by_target(_gate_cases(pairs, release))
        case Aspect.CONSTANTS:
            runs = _by_target(_constant_cases(pairs, release))
        case Aspect.ATTRIBUTES:
            checks = {new.name: list(_attribute_checks(old, new)) for old, new in pairs}
            checked = [pair for pair in pairs if checks[pair.new.name]]
            declarations = [(new.name, checks[new.name]) for _, new in checked]
            return _cuda_test(why, checked, release, declarations=declarations) if checked else None
        case Aspect.LOWERING:
            tests = [lowering_test(Call.each(new)[0], release, "CHECK") for _, new in pairs]
            return _cuda_test(why, pairs, release, lowerings=[test.source for test in tests])
        case Aspect.PROPERTIES:
            return _opt_test(why, [new for _, new in revisions], release)
        case _:
            assert_never(aspect)
    return _cuda_test(why, pairs, release, runs=runs) if runs else None


def _cuda_test(
    why: str,
    pairs: Sequence[Revised[Builtin]],
    release: Release,
    *,
    runs: Sequence[RunLine] = (),
    lowerings: Sequence[str] = (),
    declarations: Sequence[tuple[str, list[tuple[str, str]]]] = (),
) -> str:
    calls = [call for run in runs for call, _ in run.calls]
    calls = calls or [Call.each(new)[0] for _, new in pairs]
    return render(
        CLANG_TESTS.format("fix"),
        why=why,
        flags=" ".join([*DEVICE_FLAGS, *language_flags(calls)]),
        target_flags=lambda target: " ".join(target_flags(target)),
        prelude_text=prelude(calls),
        runs=runs,
        home=max(first_target(call.entry, release) for call in calls),
        lowerings=lowerings,
        declarations=declarations,
        calls=calls,
        shared_params=shared_params,
    )


def _by_target(cases: Iterable[tuple[Target, Call, str]]) -> list[RunLine]:
    calls: dict[Target, list[tuple[Call, str]]] = {}
    for target, call, message in cases:
        calls.setdefault(target, []).append((call, message))
    return [RunLine(target, calls[target]) for target in sorted(calls)]


def _version_cases(
    pairs: Sequence[Revised[Builtin]], release: Release
) -> Iterator[tuple[Target, Call, str]]:
    """Cases for a few sample gates, since a changed chain affects hundreds of builtins alike."""
    by_gate = {pair.new.table_gate: pair for pair in pairs}
    return _gate_cases(list(by_gate.values())[-_EXAMPLES:], release)


def _gate_cases(
    pairs: Sequence[Revised[Builtin]], release: Release
) -> Iterator[tuple[Target, Call, str]]:
    """Calls on the targets that the change refuses, and on one target that is allowed.

    A target that the change newly allows is preferred.
    """
    for old, new in pairs:
        was = old.accepted.on(release.grid) & release.targets
        now = new.accepted & release.targets
        for target in corners((was - now) & new.broken or was - now, release.targets):
            call, messages = abridged(gate_error(new, release, target))
            yield target, call, messages[0].partition(" (")[0].partition(" sm_")[0]
        call = Call.each(new)[0]
        allowed = (now - was or now) & accepted_targets(call, release)
        if accepting := corners(allowed, release.targets):
            yield accepting[0], call, ""


def _constant_cases(
    pairs: Sequence[Revised[Builtin]], release: Release
) -> Iterator[tuple[Target, Call, str]]:
    """Up to two refused calls of each builtin.

    A value with a gate of its own is preferred. An illegal value of a constant that chooses the
    intrinsic would prove nothing, since CodeGen refuses it even without the change.
    """
    for _, builtin in pairs:
        found = [(t, abridged(error)) for t, error in constant_errors(builtin, release)]
        gated = [case for case in found if case[1].call.variant]
        yield from ((t, call, messages[0]) for t, (call, messages) in (gated or found)[:2])


def _attribute_checks(old: Builtin, new: Builtin) -> Iterator[tuple[str, str]]:
    had, has = ({each.tablegen for each in builtin.attributes} for builtin in (old, new))
    for attribute, word in _IN_THE_AST.items():
        if attribute in has - had:
            yield "", word
        elif attribute in had - has:
            yield "-NOT", word


def _opt_test(why: str, entries: Sequence[Entry], release: Release) -> str | None:
    edit = entries[0].intrinsic_properties
    gained = [_IN_THE_IR[word] for word in edit.added if word in _IN_THE_IR]
    lost = [_IN_THE_IR[word] for word in edit.removed if word in _IN_THE_IR]
    if not (gained or lost):
        return None
    # Test one entry for each WMMA role, or the first few entries if they have no role.
    examples = {wmma_role_of(entry) or entry.name: entry for entry in reversed(entries)}
    chosen = sorted(
        examples.values(), key=lambda entry: (not isinstance(entry, Builtin), entry.name)
    )
    if wmma_role_of(chosen[0]):
        chosen = [entry for entry in chosen if wmma_role_of(entry)]
    calls = {call.callee: call for call in (_ir_call(each, release) for each in chosen[:3])}
    return render(
        OPT_TESTS.format("fix"),
        why=why,
        calls=list(calls.values()),
        gained=gained,
        lost=lost,
        stays_put="IntrConvergent" in edit.added,
        stays_twice="IntrNoMem" in edit.removed,
    )


def _ir_call(entry: Entry, release: Release) -> IrCall:
    variant, typed_pointers = entry.variants[0], release.style.typed_pointers
    types, params, operands = [], [], []
    for register in variant.lowering.inputs:
        types.append(ir_type := register.type.ir(typed_pointers=typed_pointers))
        if register.is_constant:
            value = ir.constant(register.type, ir.constant_of(entry, variant, register))
            operands.append(f"{ir_type} {value}")
        else:
            params.append(f"{ir_type} %{register.name}")
            operands.append(params[-1])
    return IrCall(
        function=entry.name.strip("_"),
        callee=variant.mangled_intrinsic(typed_pointers=typed_pointers),
        result=variant.lowering.result_type(typed_pointers=typed_pointers),
        types=", ".join(types),
        params=list(dict.fromkeys(params)),
        operands=", ".join(operands),
    )
