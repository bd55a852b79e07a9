"""Breaks the lines of nvptx_mma.h where clang-format's LLVM style does.

`generate` cannot run clang-format, since `generate` must work without LLVM and give the same text
on every machine. The header has only a few kinds of generated statement, and each function here
lays out one kind. A test compares the result with clang-format's.
"""

import re
from collections.abc import Sequence

from nvptxgen.emit.cxx.layout import CONTINUATION, WIDTH, aligned, filled

_INDENT = "  "
_BEFORE_BACKSLASH = WIDTH - len(" \\")
# Penalties that rank layouts as clang-format's do: for any line break, for the first one within a
# pair of parentheses, and for breaks at three places. A column past the limit outweighs them all.
_BREAK, _FIRST_BREAK = 41, 15
_AFTER_RETURN_TYPE, _BEFORE_PARAMETERS, _BEFORE_ARGUMENTS = 70, 80, 40
_EXCESS_COLUMN = 1_000_000


def _cheapest(*layouts: tuple[int, list[str]]) -> str:
    """The text of the layout with the lowest penalty.

    Each layout is paired with its own extra penalty, to which this function adds the penalties for
    line breaks and overlong lines.
    """

    def cost(layout: tuple[int, list[str]]) -> int:
        extra, lines = layout
        excess = sum(max(len(line) - WIDTH, 0) for line in lines)
        breaks = sum(line.endswith((",", "(")) for line in lines)
        for_breaks = _FIRST_BREAK + _BREAK * breaks if breaks else 0
        return extra + _EXCESS_COLUMN * excess + for_breaks

    return "\n".join(min(layouts, key=cost)[1])


def _hanging(start: str, indent: str, items: Sequence[str], end: str) -> list[str]:
    return [start, *aligned(indent + CONTINUATION, items, end, WIDTH)]


def signature(returns: str, name: str, params: Sequence[str]) -> str:
    """The start of a function's definition, up to its brace."""
    whole, apart = f"{returns} {name}(", f"{name}("
    return _cheapest(
        (0, aligned(whole, params, ") {", WIDTH)),
        (_BEFORE_PARAMETERS, _hanging(whole, "", params, ") {")),
        (_AFTER_RETURN_TYPE, [returns, *aligned(apart, params, ") {", WIDTH)]),
        (
            _AFTER_RETURN_TYPE + _BEFORE_PARAMETERS,
            [returns, *_hanging(apart, "", params, ") {")],
        ),
    )


def call(callee: str, arguments: Sequence[str]) -> str:
    """A statement in a function's body that is one call."""
    start = f"{_INDENT}{callee}("
    return _cheapest(
        (0, aligned(start, arguments, ");", WIDTH)),
        (_BEFORE_ARGUMENTS, _hanging(start, _INDENT, arguments, ");")),
    )


def alias(name: str, type_: str) -> str:
    line = f"using {name} = {type_};"
    return line if len(line) <= WIDTH else f"using {name} =\n{CONTINUATION}{type_};"


def comment(text: str) -> str:
    """A line comment that may break at a space, or after a dot of an opcode."""
    pieces = filled(re.findall(r"[^ .]*[ .]?", text), WIDTH - len("// "))
    return "\n".join(f"// {piece}".rstrip() for piece in pieces)


def _strings(text: str, width: int, boundary: str) -> list[str]:
    pieces = filled(re.findall(rf"[^{boundary}]*[{boundary}]?", text), width - len('""'))
    return [f'"{piece}"' for piece in pieces]


def asm_statement(opcode: str, operands: str, parts: Sequence[Sequence[str]]) -> str:
    """A volatile asm statement. `parts` are its outputs, its inputs and any clobbers."""
    start = f"{_INDENT}asm volatile("
    margin, width = " " * len(start), WIDTH - len(start)
    first, *strings = (*_strings(f"{opcode} ", width, "."), *_strings(f"{operands};", width, " "))
    lines = [start + first, *(margin + each for each in strings)]
    for index, part in enumerate(parts, 1):
        end = ");" if index == len(parts) else ""
        lines += (line.rstrip() for line in aligned(f"{margin}: ", part, end, WIDTH))
    return "\n".join(lines)


def _continued(lines: Sequence[str]) -> str:
    return "".join(f"{line:{_BEFORE_BACKSLASH}} \\\n" for line in lines[:-1]) + lines[-1]


def _disjunction(start: str, terms: Sequence[str], end: str, indent: int, last: int) -> list[str]:
    """Terms joined by `||` and wrapped for a preprocessor directive.

    `last` is the width allowed for the last line.
    """
    words = [*(f"{term} ||" for term in terms[:-1]), terms[-1] + end]
    lines = [start + words[0]]
    for number, word in enumerate(words[1:], 2):
        if len(f"{lines[-1]} {word}") <= (last if number == len(words) else _BEFORE_BACKSLASH):
            lines[-1] += f" {word}"
        else:
            lines.append(" " * indent + word)
    return lines


def elif_any(terms: Sequence[str]) -> str:
    return _continued(_disjunction("#elif ", terms, "", len(CONTINUATION), _BEFORE_BACKSLASH))


def if_none(terms: Sequence[str]) -> str:
    return _continued(_disjunction("#if !(", terms, ")", len("#if !("), _BEFORE_BACKSLASH))


def assertion_macro(name: str, terms: Sequence[str], message: str) -> str:
    """A macro for a static_assert that any of these terms holds."""
    start = f"{_INDENT}static_assert("
    lines = [f'{start}{" || ".join(terms)}, "{message}")']
    if len(lines[0]) > _BEFORE_BACKSLASH:
        lines = _disjunction(start, terms, ",", len(start + CONTINUATION), _BEFORE_BACKSLASH)
        strings = _strings(message, _BEFORE_BACKSLASH - len(start) - len(")"), " |")
        lines += (" " * len(start) + each for each in strings)
        lines[-1] += ")"
    return _continued([f"#define {name}", *lines])


def elif_has(macro: str, builtin: str) -> str:
    line = f"#elif {macro}({builtin})"
    if len(line) <= WIDTH:
        return line
    return _continued([f"#elif {macro}(", f"{CONTINUATION}{builtin})"])
