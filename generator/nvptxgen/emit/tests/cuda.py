"""CUDA tests for lit: what each builtin compiles to, and where and how it is refused."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nvptxgen.emit.cxx.sema import value_gate_message, wrong_value_message
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.edges import corners, first_target, refusing_targets
from nvptxgen.model.gate import Gate
from nvptxgen.model.probe import DEVICE_FLAGS, NEEDS_FEATURE, NOT_LOWERED, Probe, target_flags
from nvptxgen.model.release import Model, Release, by_family
from nvptxgen.model.requirements import Constants, illegal_constants
from nvptxgen.model.stages import Defect, Stage
from nvptxgen.model.targets import Target
from nvptxgen.model.value_gates import value_gate_of
from nvptxgen.probe.calls import Call, language_flags, prelude, shared_params
from nvptxgen.probe.ir_checks import ir_checks
from nvptxgen.render import render

TEST_FOLDER = "clang/test/CodeGen/NVPTX"
LOWERING_TEMPLATE = f"{TEST_FOLDER}/builtins.cu"
ERRORS_TEMPLATE = f"{TEST_FOLDER}/builtins-errors.cu"


class ExpectedError(NamedTuple):
    call: Call
    messages: tuple[str, ...]
    """The compiler must give one of these messages."""


class ErrorGroup(NamedTuple):
    """Calls that must be refused, with the same errors, on each of `targets`."""

    macro: str
    title: str
    targets: Sequence[Target]
    errors: list[ExpectedError]


def prefix_of(target: Target) -> str:
    return f"SM{target.sm.version.upper()}_PTX{target.ptx.number}"


def gate_error(builtin: Builtin, release: Release, target: Target) -> ExpectedError:
    """The error expected from a builtin on a target outside its gate.

    Some values of a constant argument have a gate of their own, which Sema checks before CodeGen
    checks the builtin's gate. So the call uses constants that Sema accepts, if there are any.
    """
    message = f"'{builtin.name}' {NEEDS_FEATURE} {builtin.table_gate.features}"
    for call in Call.each(builtin):
        own = value_gate_of(builtin, call.constants, release)
        if not own or target in own.gate:
            return ExpectedError(call, (message,))
    assert own
    return ExpectedError(call, (value_gate_message(builtin, own),))


def abridged(error: ExpectedError) -> ExpectedError:
    """Cut an error's feature string short, so that adding an SM changes no lit test."""
    return error._replace(messages=tuple(m.partition("|")[0] for m in error.messages))


def accepted_targets(call: Call, release: Release) -> Gate:
    accepted = call.entry.accepted & release.targets
    own = value_gate_of(call.builtin, call.constants, release)
    return accepted & own.gate if own else accepted


def constant_errors(builtin: Builtin, release: Release) -> Iterator[tuple[Target, ExpectedError]]:
    """The calls that are refused for their constants, each with the target to try it on.

    Without generated Sema checks, the release's CodeGen refuses illegal constants with a message of
    its own, so both messages are accepted.
    """
    if not builtin.immediates:
        return
    first = first_target(builtin, release)
    for constants, failed in illegal_constants(builtin, builtin.requirements):
        messages = [wrong_value_message(builtin, failed, constants)]
        if not builtin.is_checked:
            messages.append(NOT_LOWERED)
        yield first, ExpectedError(Call(builtin, constants), tuple(messages))
    for call in Call.each(builtin):
        if own := value_gate_of(builtin, call.constants, release):
            for target in corners(builtin.accepted - own.gate, release.targets):
                yield target, ExpectedError(call, (value_gate_message(builtin, own),))


def ir_defect(call: Call, target: Target) -> Defect | None:
    """The known defect that keeps a call from giving the right IR."""
    defects = call.variant.defects if call.variant else ()
    early = (Stage.FRONT_END, Stage.IR)
    return next((d for d in defects if d.stage in early and target in d.targets), None)


def lowering_test(call: Call, release: Release, prefix: str) -> Probe:
    checks = [("-LABEL", f"@{call.function}("), *ir_checks(call, release.style)]
    return call.probe("".join(f"// {prefix}{suffix}: {pattern}\n" for suffix, pattern in checks))


def _directive(messages: Sequence[str]) -> str:
    """The line for clang's -verify that expects any one of these messages on the next line."""
    if len(messages) == 1:
        return "expected-error@+1 {{" + messages[0] + "}}"
    return "expected-error-re@+1 {{{{" + "|".join(messages) + "}}}}"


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
        if not (target := accepted_targets(call, release).lowest()):
            continue
        if defect := ir_defect(call, target):
            untested.setdefault(defect.why, []).append(call.entry.name)
        else:
            test = lowering_test(call, release, prefix_of(target))
            tests.setdefault(target, []).append(test.source)
    files = {}
    stem = f"{TEST_FOLDER}/builtins-{family}"
    if tests:
        groups = [(target, prefix_of(target), tests[target]) for target in sorted(tests)]
        files[f"{stem}.cu"] = render(LOWERING_TEMPLATE, groups=groups, untested=untested, **common)
    if error_groups := _error_groups(builtins, release):
        files[f"{stem}-errors.cu"] = render(
            ERRORS_TEMPLATE,
            groups=error_groups,
            shared_params=shared_params,
            directive=_directive,
            **common,
        )
    return files


def _error_groups(builtins: Sequence[Builtin], release: Release) -> list[ErrorGroup]:
    groups: dict[tuple[str, Target, tuple[Target, ...]], list[ExpectedError]] = {}
    for builtin in builtins:
        first = first_target(builtin, release)
        outside: dict[tuple[Constants, tuple[str, ...]], list[Target]] = {}
        for target in refusing_targets(builtin.accepted.written, release):
            call, messages = abridged(gate_error(builtin, release, target))
            outside.setdefault((call.constants, messages), []).append(target)
        for (constants, messages), refusing in outside.items():
            kind = "GATE" if messages[0].startswith("'") else "CONSTANTS"
            error = ExpectedError(Call(builtin, constants), messages)
            groups.setdefault((kind, first, tuple(refusing)), []).append(error)
        for target, error in constant_errors(builtin, release):
            groups.setdefault(("CONSTANTS", target, (target,)), []).append(abridged(error))
        for call in Call.each(builtin):
            if (defect := ir_defect(call, first)) and defect.symptom == NOT_LOWERED:
                key = ("UNLOWERED", first, (first,))
                groups.setdefault(key, []).append(ExpectedError(call, (NOT_LOWERED,)))
    titles = {
        "GATE": "Allowed from {}, and refused just outside that gate.",
        "CONSTANTS": "Constants that select no instruction on {}.",
        "UNLOWERED": "FIXME: In the table, but never lowered.",
    }
    result: list[ErrorGroup] = []
    for (kind, first, targets), errors in sorted(groups.items(), key=lambda item: item[0]):
        macro = f"{kind}_{prefix_of(first)}"
        if any(group.macro == macro for group in result):
            macro += f"_{len(result)}"
        result.append(ErrorGroup(macro, titles[kind].format(first), targets, errors))
    return result
