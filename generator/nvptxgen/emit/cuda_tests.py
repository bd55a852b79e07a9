"""CUDA tests for lit: what each builtin compiles to, and where and how it is refused."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nvptxgen.emit.calls import (
    DEVICE_FLAGS,
    Call,
    language_flags,
    shared_params,
    target_flags,
    typedefs,
)
from nvptxgen.emit.ir_checks import ir_checks
from nvptxgen.emit.lowering import illegal_constant
from nvptxgen.emit.render import render, render_part
from nvptxgen.model.builtin import Builtin, Defect, Stage
from nvptxgen.model.edges import first_target, refusing_targets
from nvptxgen.model.release import Model, Release, by_family
from nvptxgen.model.targets import Target

TEST_FOLDER = "clang/test/CodeGen/NVPTX"
LOWERING_TEMPLATE = f"{TEST_FOLDER}/builtins.cu"
ERRORS_TEMPLATE = f"{TEST_FOLDER}/builtins-errors.cu"
NOT_LOWERED = "cannot compile this builtin function yet"
NEEDS_FEATURE = "needs target feature"


class Refusal(NamedTuple):
    call: Call
    message: str


class ErrorGroup(NamedTuple):
    """Calls that are refused alike on each of some targets."""

    macro: str
    title: str
    targets: Sequence[Target]
    refusals: list[Refusal]


def prefix_of(target: Target) -> str:
    return f"SM{target.sm.version.upper()}_PTX{target.ptx.number}"


def gate_refusal(builtin: Builtin) -> Refusal:
    message = f"'{builtin.name}' {NEEDS_FEATURE} {builtin.table_gate.features}"
    return Refusal(Call.each(builtin)[0], message)


def abridged(refusal: Refusal) -> Refusal:
    """Lit tests name the head of a gate, so that a new SM changes none. `check` reads it all."""
    return refusal._replace(message=refusal.message.partition("|")[0])


def constant_refusals(builtin: Builtin) -> list[Refusal]:
    return [
        Refusal(
            Call(builtin, c),
            illegal_constant(builtin, c) if builtin.is_table_driven else NOT_LOWERED,
        )
        for c in builtin.illegal_constants()
    ]


def ir_defect(call: Call, target: Target) -> Defect | None:
    """The known defect that keeps a call from giving the right IR."""
    defects = call.variant.defects if call.variant else ()
    early = (Stage.FRONT_END, Stage.IR)
    return next((d for d in defects if d.stage in early and target in d.targets), None)


def prelude(calls: Iterable[Call]) -> str:
    return render_part(LOWERING_TEMPLATE, "prelude", typedefs=typedefs(calls))


def lowering_test(call: Call, release: Release, prefix: str) -> str:
    checks = ir_checks(call, release.style)
    return render_part(LOWERING_TEMPLATE, "test", call=call, prefix=prefix, checks=checks)


def cuda_test_files(model: Model, command: str) -> dict[str, str]:
    files: dict[str, str] = {}
    for family, builtins in by_family(model.builtins).items():
        title = model.family_titles.get(family, family)
        files |= family_test_files(family, title, builtins, model.release, command)
    return files


def family_test_files(
    family: str, title: str, builtins: Sequence[Builtin], release: Release, command: str
) -> dict[str, str]:
    builtins = list(filter(release.can_compile, builtins))
    calls = [call for builtin in builtins for call in Call.each(builtin)]
    common = {
        "command": command,
        "title": title,
        "prelude_text": prelude(calls),
        "flags": [" ".join(DEVICE_FLAGS), *filter(None, [" ".join(language_flags(calls))])],
        "target_flags": lambda target: " ".join(target_flags(target)),
    }
    tests: dict[Target, list[str]] = {}
    untested: dict[str, list[str]] = {}
    for call in calls:
        target = first_target(call.builtin, release)
        if defect := ir_defect(call, target):
            untested.setdefault(defect.why, []).append(call.builtin.name)
        else:
            tests.setdefault(target, []).append(lowering_test(call, release, prefix_of(target)))
    files = {}
    stem = f"{TEST_FOLDER}/builtins-{family}"
    if tests:
        groups = [(target, prefix_of(target), tests[target]) for target in sorted(tests)]
        files[f"{stem}.cu"] = render(LOWERING_TEMPLATE, groups=groups, untested=untested, **common)
    if error_groups := _error_groups(builtins, release):
        files[f"{stem}-errors.cu"] = render(
            ERRORS_TEMPLATE, groups=error_groups, shared_params=shared_params, **common
        )
    return files


def _error_groups(builtins: Sequence[Builtin], release: Release) -> list[ErrorGroup]:
    groups: dict[tuple[str, Target, tuple[Target, ...]], list[Refusal]] = {}
    for builtin in builtins:
        first = first_target(builtin, release)
        if targets := refusing_targets(builtin.table_gate.accepts, release):
            refusal = abridged(gate_refusal(builtin))
            groups.setdefault(("GATE", first, targets), []).append(refusal)
        if refusals := constant_refusals(builtin):
            groups.setdefault(("CONSTANTS", first, (first,)), []).extend(refusals)
        for call in Call.each(builtin):
            if (defect := ir_defect(call, first)) and defect.symptom == NOT_LOWERED:
                key = ("UNLOWERED", first, (first,))
                groups.setdefault(key, []).append(Refusal(call, NOT_LOWERED))
    titles = {
        "GATE": "Allowed from {}, and refused just outside that gate.",
        "CONSTANTS": "Constants that select no instruction on {}.",
        "UNLOWERED": "FIXME: In the table, but never lowered.",
    }
    result: list[ErrorGroup] = []
    for (kind, first, targets), refusals in sorted(groups.items(), key=lambda item: item[0]):
        macro = f"{kind}_{prefix_of(first)}"
        if any(group.macro == macro for group in result):
            macro += f"_{len(result)}"
        result.append(ErrorGroup(macro, titles[kind].format(first), targets, refusals))
    return result
