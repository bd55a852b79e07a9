"""The checks that clang's Sema makes of a builtin's pointers, constants and optional arguments."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from nvptxgen.emit.cxx import layout as cxx
from nvptxgen.emit.cxx.api import Api
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.constants import as_range
from nvptxgen.model.cxx_names import variable
from nvptxgen.model.lowering import Param
from nvptxgen.model.probe import NEEDS_FEATURE
from nvptxgen.model.release import Model, Release
from nvptxgen.model.requirements import Given, Requirement
from nvptxgen.model.value_gates import ValueGate, value_gates
from nvptxgen.render import render, render_part

NAME = "NVPTXBuiltinChecks.inc"
PATH = f"clang/lib/Sema/{NAME}"
DIAGNOSTICS_PATH = "clang/include/clang/Basic/NVPTXBuiltinDiagnostics.td"
_REFUSED = "      return true;"


class Diagnostic(NamedTuple):
    """An error that clang has no diagnostic for, and that must be added to clang's diagnostics."""

    name: str
    message: str


_DIAGNOSTICS = (
    Diagnostic("err_nvptx_builtin_arg_value", "argument '%0' to %1 must be %2"),
    Diagnostic(
        "err_nvptx_builtin_arg_needs_feature",
        f"this value of argument '%0' to %1 {NEEDS_FEATURE} %2",
    ),
    Diagnostic(
        "err_nvptx_builtin_arg_too_small", "this argument to %1 has room for %0 of its %2 registers"
    ),
)


def _plain_range(demand: Requirement) -> range | None:
    """The legal values as a range, if clang's own diagnostics can express the requirement.

    They can express an unconditional range, or the multiples of a number within one.
    """
    legal = as_range(demand.legal)
    if demand.given or not legal or len(legal) == 1 or legal.start % legal.step:
        return None
    return legal


def wrong_value_message(builtin: Builtin, failed: Requirement, constants: Sequence[int]) -> str:
    if not (legal := _plain_range(failed)):
        name = builtin.constants[failed.position].name
        return f"argument '{name}' to '{builtin.name}' must be {failed.words}"
    value = constants[failed.position]
    if legal[0] <= value <= legal[-1]:
        return f"argument should be a multiple of {legal.step}"
    low, high, given = map(cxx.as_int64, (legal[0], legal[-1], value))
    return f"argument value {given} is outside the valid range [{low}, {high}]"


def value_gate_message(builtin: Builtin, gate: ValueGate) -> str:
    name = builtin.constants[gate.given[-1][0]].name
    return f"this value of argument '{name}' to '{builtin.name}' {NEEDS_FEATURE} {gate.features}"


def _terms(builtin: Builtin, given: Given) -> list[str]:
    return [cxx.equals(builtin.constants[position], value) for position, value in given]


def _violation(builtin: Builtin, demand: Requirement) -> list[str]:
    param, legal = builtin.constants[demand.position], demand.legal
    if not isinstance(legal, range) or len(legal) == 1:
        unequal = [cxx.equals(param, value, negated=True) for value in legal]
        return cxx.condition("    ", _terms(builtin, demand.given) + unequal)
    name = variable(param)
    terms = [f"{name} < {legal[0]}", f"{name} > {legal[-1]}"]
    if legal.step > 1:
        sign = "+" if legal[0] < 0 else "-"
        terms.append(f"({name} {sign} {abs(legal[0])}) % {legal.step} != 0")
    return cxx.condition("    ", terms, "||")


def _arrays(builtin: Builtin) -> dict[int, int]:
    """The length of each array argument that Sema checks, keyed by the argument's position.

    The arrays of WMMA builtins are not checked, because nvcc's headers cast those pointers.
    """
    if not builtin.is_checked or builtin.is_custom or builtin.wmma_role:
        return {}
    return {index: p.memory.length for index, p in enumerate(builtin.params) if p.memory}


def _pointer_checks(builtin: Builtin) -> list[str]:
    terms = []
    if builtin.either_sign:
        positions = (str(i) for i, p in enumerate(builtin.params) if p.name in builtin.either_sign)
        terms.append(f"Call.convertArguments(/*EitherSign=*/{{{', '.join(positions)}}})")
    terms += (f"Call.needsRegisters({i}, {n})" for i, n in _arrays(builtin).items() if n > 1)
    return [line for term in terms for line in (f"    if ({term})", _REFUSED)]


def case_body(builtin: Builtin, release: Release) -> list[str]:
    """The lines of a builtin's case, or none if there is nothing to check."""

    def refusal(method: str, param: Param, text: str) -> list[str]:
        arguments = f'{builtin.params.index(param)}, "{param.name}"'
        return cxx.call_with_text("      ", f"return Call.{method}", arguments, text)

    lines: list[str] = []
    read: set[int] = set()
    for demand in builtin.requirements:
        param = builtin.constants[demand.position]
        if legal := _plain_range(demand):
            for check in _range_checks(builtin.params.index(param), legal):
                lines += [f"    if ({check})", _REFUSED]
        else:
            lines += _violation(builtin, demand) + refusal("mustBe", param, demand.words)
            read |= {demand.position, *dict(demand.given)}
    for gate in value_gates(builtin, release):
        lines += cxx.condition("    ", _terms(builtin, gate.given))
        lines += refusal("needs", builtin.constants[gate.given[-1][0]], gate.features)
        read |= set(dict(gate.given))
    declarations = cxx.declarations(builtin.params, (builtin.constants[i] for i in read))
    lines = [*_pointer_checks(builtin), *declarations, *lines]
    if optional := max(len(variant.optional) for variant in builtin.variants):
        return [*lines, f"    return Call.takesAtMost({len(builtin.params) + optional});"]
    if not lines:
        return []
    if lines[-1] == _REFUSED:
        last_check = lines[-2].removeprefix("    if (").removesuffix(")")
        return [*lines[:-2], f"    return {last_check};"]
    return [*lines, "    return false;"]


def _range_checks(argument: int, legal: range) -> Iterator[str]:
    yield f"Call.checkRange({argument}, {cxx.integer(legal[0])}, {cxx.integer(legal[-1])})"
    if legal.step > 1:
        yield f"Call.checkMultiple({argument}, {legal.step})"


def _cases(builtins: Iterable[Builtin], release: Release) -> dict[str, cxx.Case]:
    """The case of each builtin that has something to check, keyed by the builtin's name."""
    candidates = (b for b in builtins if b.immediates or b.variadic or b.is_checked)
    cases = (cxx.Case(b.name, b.family, case_body(b, release)) for b in candidates)
    return {case.builtin: case for case in cases if case.body}


def checked(builtins: Iterable[Builtin], release: Release) -> list[Builtin]:
    by_name = {builtin.name: builtin for builtin in builtins}
    return [by_name[name] for name in _cases(by_name.values(), release)]


def sema_text(builtins: Iterable[Builtin], release: Release, llvm: int, command: str) -> str:
    """The file that checks these builtins, written for the API of release `llvm`."""
    cases = _cases(builtins, release).values()
    return text_of_cases(release, cases, Api.of_release(llvm), command)


def text_of_cases(release: Release, cases: Iterable[cxx.Case], api: Api, command: str) -> str:
    text = cxx.cases(cases)
    return render(
        PATH,
        command=command,
        api=api,
        cases=text,
        lists_values=".mustBe(" in text,
        reads_features=release.style.sema_reads_features and ".needs(" in text,
        converts_arguments=".convertArguments(" in text,
        counts_registers=".needsRegisters(" in text,
    )


def diagnostics_in(checks: str) -> list[Diagnostic]:
    """The diagnostics that the text of a generated Sema file needs to have declared."""
    return [each for each in _DIAGNOSTICS if each.name in checks]


def diagnostic_records(diagnostics: Sequence[Diagnostic]) -> str:
    return render_part(DIAGNOSTICS_PATH, "records", diagnostics=diagnostics)


def sema_files(model: Model, command: str) -> dict[str, str]:
    files = {PATH: sema_text(model.builtins, model.release, model.release.number, command)}
    if diagnostics := diagnostics_in(files[PATH]):
        files[DIAGNOSTICS_PATH] = render(DIAGNOSTICS_PATH, command=command, diagnostics=diagnostics)
    return files
