"""Lays out the few kinds of C++ statement that are generated, as clang-format's LLVM style does.

The functions take the indentation and return lines, since the line breaks depend on the
indentation.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nvptxgen.model.cxx_names import variable
from nvptxgen.model.lowering import Param

WIDTH = 80
CONTINUATION = "    "


class Case(NamedTuple):
    builtin: str
    family: str
    body: Sequence[str]


def case_label(builtin: str, *, brace: bool) -> list[str]:
    name = f"BI{builtin}: {{" if brace else f"BI{builtin}:"
    line = f"  case NVPTX::{name}"
    return [line] if len(line) <= WIDTH else ["  case NVPTX::", f"  {CONTINUATION}{name}"]


def call(indent: str, head: str, argument: str = "") -> list[str]:
    """A statement that ends in a call, whose one argument may be a long qualified name."""
    if len(line := f"{indent}{head}({argument});") <= WIDTH:
        return [line]
    if argument.startswith('"'):
        return _call_on_text(f"{indent}{head}(", argument)
    scope, separator, name = argument.rpartition("::")
    indent, first = indent + CONTINUATION, f"{indent}{head}("
    if len(line := f"{indent}{argument});") <= WIDTH or not separator:
        return [first, line]
    return [first, f"{indent}{scope}::", f"{indent}{CONTINUATION}{name});"]


def _call_on_text(opening: str, arguments: str) -> list[str]:
    """A call whose arguments are a string, which may need splitting, and one more value."""
    text, _, rest = arguments[1:].partition('", ')
    margin = " " * len(opening)
    pieces = filled(re.findall(r"[^ .]*[ .]?", text), WIDTH - len(f'{margin}"",'))
    strings = f"\n{margin}".join(f'"{piece}"' for piece in pieces)
    return f"{opening}{strings},\n{margin}{rest});".split("\n")


def call_with_text(indent: str, head: str, arguments: str, text: str) -> list[str]:
    """A statement that ends in a call, whose last argument is a string that may need splitting."""
    first = f"{indent}{head}({arguments},"
    if len(line := f'{first} "{text}");') <= WIDTH:
        return [line]
    margin = " " * len(f"{indent}{head}(")
    pieces = filled(re.findall(r"[^ |,]*[ |,]?", text), WIDTH - len(f'{margin}"");'))
    lines = [first, *(f'{margin}"{piece}"' for piece in pieces)]
    return [*lines[:-1], f"{lines[-1]});"]


def condition(
    indent: str, terms: Sequence[str], operator: str = "&&", *, brace: bool = False
) -> list[str]:
    ending = ") { " if brace else ") "
    words = [*(f"{term} {operator} " for term in terms[:-1]), terms[-1] + ending]
    first, *rest = filled(words, WIDTH + 1 - len(f"{indent}if ("))
    return [f"{indent}if ({first}".rstrip(), *(f"{indent}    {line}".rstrip() for line in rest)]


def filled(words: Iterable[str], width: int) -> list[str]:
    lines = [""]
    for word in words:
        if lines[-1] and len(lines[-1] + word) > width:
            lines.append("")
        lines[-1] += word
    return lines


def aligned(start: str, items: Sequence[str], end: str, width: int) -> list[str]:
    """Lines with as many items as fit, each line aligned under the first item."""
    words = [f"{item}," for item in items[:-1]]
    words.append(items[-1] + end if items else end)
    lines = [start + words[0]]
    for word in words[1:]:
        if len(lines[-1]) + 1 + len(word) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(" " * len(start) + word)
    return lines


def equals(param: Param, value: int, *, negated: bool = False) -> str:
    assert param.immediate
    if param.immediate.is_boolean:
        is_set = bool(value) != negated
        return variable(param) if is_set else f"!{variable(param)}"
    return f"{variable(param)} {'!=' if negated else '=='} {integer(value)}"


def as_int64(value: int) -> int:
    return (value + 2**63) % 2**64 - 2**63


def integer(value: int) -> str:
    """A C++ literal for the value, wrapped to the range of int64_t."""
    return "INT64_MIN" if as_int64(value) == -(2**63) else str(as_int64(value))


def declarations(params: Sequence[Param], wanted: Iterable[Param]) -> list[str]:
    """Declare a C++ variable for each constant argument in `wanted`."""
    names = {param.name for param in wanted}
    lines = []
    for index, param in enumerate(params):
        if param.immediate and param.name in names:
            kind = "bool" if param.immediate.is_boolean else "int64_t"
            left, right = f"    {kind} {variable(param)} =", f"Call.getConstant({index});"
            fits = len(f"{left} {right}") <= WIDTH
            lines += [f"{left} {right}"] if fits else [left, f"    {CONTINUATION}{right}"]
    return lines


def cases(bodies: Iterable[Case]) -> str:
    """The text of a switch's cases.

    Builtins with identical bodies share one case.
    """
    names: dict[tuple[str, ...], list[str]] = {}
    for case in bodies:
        names.setdefault(tuple(case.body), []).append(case.builtin)
    lines = []
    for body, sharing in names.items():
        declares = any(line.startswith(("    bool ", "    int64_t ")) for line in body)
        for name in sharing:
            lines += case_label(name, brace=declares and name == sharing[-1])
        lines += body
        if declares:
            lines.append("  }")
    return "".join(f"{line}\n" for line in lines)
