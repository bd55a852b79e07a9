"""Gives one helper function to the builtins whose cases differ only in data.

Most cases of the generated switch come in runs that differ in nothing but the intrinsic and a few
counts. Written out, each would repeat the same five or six statements. So the statements become a
helper, the data become its parameters, and each case is one call, as in clang's hand-written code:

    case NVPTX::BI__hmma_m16n16k16_ld_a:
      return lowerWmmaLoadStride(Call, 8, {nvvm_…_row_stride, nvvm_…_col_stride});

Sharing changes only the layout. `fork/cxx/generated_file.py` substitutes each call's arguments back
into its helper, so `sync` can compare and keep the cases of a generated file one by one, however
they were shared.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from nvptxgen.emit.cxx import layout as cxx

SELECT_VARIANT = "emitVariant"
FORWARD = "FORWARD"
"""The macro for a case that only passes a builtin's arguments to an intrinsic."""
STATEMENT = re.compile(r"\s*(?:return )?Call\.(\w+)\(\s*([^;]*)\);")
_COUNTED = re.compile(r"(\d+), (?:/\*Count=\*/)?(\d+)")
_PARAMETERS = {
    "emitCall": ("Intrinsic::ID", "IID"),
    "forwardTo": ("Intrinsic::ID", "IID"),
    "emitAtomicRMW": ("AtomicRMWInst::BinOp", "Op"),
    "setOrdering": ("AtomicOrdering", "Ordering"),
    "setScope": ("StringRef", "Scope"),
    SELECT_VARIANT: ("ArrayRef<Intrinsic::ID>", "Variants"),
}
"""The type and the name of a helper's parameter for the argument of each of these methods."""

ArgumentNames = Callable[[str, int], str]
"""Gives the name of a builtin's argument, from its position."""


class _Statement(NamedTuple):
    method: str
    fixed: str
    """The arguments that all of a helper's builtins share."""
    datum: str
    """The statement's last argument, if it can become a parameter of the helper."""


class _Member(NamedTuple):
    case: cxx.Case
    statements: Sequence[_Statement]


class _Parameter(NamedTuple):
    type: str
    name: str
    values: Sequence[str]
    """What each builtin that shares the helper passes for this parameter."""


class Shared(NamedTuple):
    helpers: list[str]
    calls: dict[str, str]
    """For each builtin whose case is one call, that call, on one line."""


def share(cases: Sequence[cxx.Case], argument_names: ArgumentNames) -> Shared:
    """Choose the cases that share a helper.

    Cases get a helper if that makes the code shorter, and always if constants choose their
    intrinsic.
    """
    by_shape: dict[tuple[tuple[str, str], ...], list[_Member]] = {}
    for case in cases:
        if statements := _statements(case.body):
            shape = tuple((each.method, each.fixed) for each in statements)
            by_shape.setdefault(shape, []).append(_Member(case, statements))
    shared, names = Shared([], {}), set[str]()
    for members in by_shape.values():
        name = _helper_name(members, names)
        helper, calls = _helper(name, members, argument_names)
        length = helper.count("\n") + bool(helper) + switch_cases(calls.items()).count("\n")
        written_out = cxx.cases(member.case for member in members).count("\n")
        if members[0].statements[-1].method == SELECT_VARIANT or length < written_out:
            shared.helpers.extend(filter(None, [helper]))
            shared.calls.update(calls)
            names.add(name)
    return shared


def _statements(body: Sequence[str]) -> list[_Statement]:
    """The statements of a case, or an empty list unless all are calls on the emitter."""
    text = " ".join(line.strip() for line in body).replace(":: ", "::")
    if STATEMENT.sub("", text):
        return []
    statements = []
    for method, arguments in STATEMENT.findall(text):
        if method in _PARAMETERS:
            statements.append(_Statement(method, "", arguments))
        elif method.endswith("Registers") and (counted := _COUNTED.fullmatch(arguments)):
            statements.append(_Statement(method, f"{counted[1]}, ", counted[2]))
        else:
            statements.append(_Statement(method, arguments, ""))
    return statements


def _helper_name(members: Sequence[_Member], taken: set[str]) -> str:
    """A name from the words that all the intrinsics share, or else from what the helper emits."""
    emitted = " ".join(member.statements[-1].datum for member in members)
    intrinsics = [name.split("_") for name in re.findall(r"::nvvm_(\w+)", emitted)]
    common = []
    if intrinsics:
        common = [word for word in intrinsics[0] if all(word in other for other in intrinsics)]
    stem = "".join(word.capitalize() for word in common[:3])
    if not stem[:1].isalpha():
        stem = members[0].statements[-1].method.removeprefix("emit").replace("forwardTo", "Call")
    name, number = f"lower{stem}", 1
    while name in taken:
        number += 1
        name = f"lower{stem}V{number}"
    return name


def _helper(
    name: str, members: Sequence[_Member], names: ArgumentNames
) -> tuple[str, dict[str, str]]:
    """A helper's text, and each builtin's call. Cases of one statement need no helper."""
    first, *others = members[0].statements
    if not others and first.method != SELECT_VARIANT:
        return "", {
            case.builtin: f"Call.{each.method}({each.fixed}{each.datum})"
            for case, (each,) in members
        }
    parameters, code = _parameters_and_code(members, names)
    declared = ", ".join(["NVPTXBuiltinEmitter &Call", *(f"{p.type} {p.name}" for p in parameters)])
    words = re.findall(r"[^,]+,? ?", f"{declared}) {{ ")
    lines = [*_hanging(f"llvm::Value *{name}(", words), *(f"  {line}" for line in code), "}"]
    calls = {
        member.case.builtin: f"{name}({', '.join(['Call', *(p.values[i] for p in parameters)])})"
        for i, member in enumerate(members)
    }
    return "".join(f"{line}\n" for line in lines), calls


def _parameters_and_code(
    members: Sequence[_Member], names: ArgumentNames
) -> tuple[list[_Parameter], list[str]]:
    """A helper's parameters and statements.

    An argument that differs between the builtins becomes a parameter. The others stay in the code.
    """
    parameters, code = list[_Parameter](), []
    for index, statement in enumerate(members[0].statements):
        values = [member.statements[index].datum for member in members]
        argument = statement.datum
        if len(set(values)) > 1 or statement.method == SELECT_VARIANT:
            if statement.method in _PARAMETERS:
                kind, argument = _PARAMETERS[statement.method]
            else:
                counted = names(members[0].case.builtin, int(statement.fixed.rstrip(", ")))
                kind, argument = "unsigned", f"Num{counted.title().replace('_', '')}"
            if any(parameter.name == argument for parameter in parameters):
                argument += str(index)
            parameters.append(_Parameter(kind, argument, values))
        elif statement.fixed and argument:
            argument = f"/*Count=*/{argument}"
        code.append(f"Call.{statement.method}({statement.fixed}{argument});")
    return parameters, [*code[:-1], f"return {code[-1]}"]


def switch_cases(calls: Iterable[tuple[str, str]]) -> str:
    """The cases for pairs of a builtin and its call. Builtins with the same call share a case.

    Intrinsic IDs are written without `Intrinsic::`, so that most cases fit on one line.
    """
    builtins: dict[str, list[str]] = {}
    for builtin, call in calls:
        call = re.sub(r"Intrinsic::(nvvm_|not_intrinsic)", r"\1", call)
        builtins.setdefault(call, []).append(builtin)
    lines = []
    for call, sharing in builtins.items():
        labels = [f"  case NVPTX::BI{builtin}:" for builtin in sharing]
        first, *rest = _returned(call)
        line = f"{labels[0]} {first.lstrip()}"
        if forwarded := re.fullmatch(r"Call\.forwardTo\((.*)\)", call):
            line, rest = f"  {FORWARD}(NVPTX::BI{sharing[0]}, {forwarded[1]})", []
        if len(labels) == 1 and len(line) <= cxx.WIDTH:
            lines += [line, *rest]
        else:
            lines += [*labels, *_returned(call)]
    return "".join(f"{line}\n" for line in lines)


def _returned(call: str) -> list[str]:
    if len(line := f"    return {call};") <= cxx.WIDTH:
        return [line]
    head, opening, rest = call.partition("{" if "{" in call else "(")
    words = re.findall(r"\S+ ?", f"{rest};")
    lines = cxx.filled(words, cxx.WIDTH + 1 - len(2 * cxx.CONTINUATION))
    return [f"    return {head}{opening}", *(f"        {line}".rstrip() for line in lines)]


def _hanging(opening: str, words: Sequence[str]) -> list[str]:
    """Words after an opening, with each further line aligned under the first word."""
    first, *rest = cxx.filled(words, cxx.WIDTH + 1 - len(opening))
    return [f"{opening}{first}".rstrip(), *(f"{' ' * len(opening)}{x}".rstrip() for x in rest)]
