"""Expands the macros that a source file defines for itself.

Upstream makes some cases with a macro, which pastes a builtin's name into a label. No preprocessor
can read an unconfigured tree, since its includes need a build, so the file's own `#define`s are
applied here. A macro from a header stays as it is written.

An expansion takes the lines of the invocation that it replaces, so line numbers do not change. An
expansion that grows past a fixed length is an error, since stopping there could hide a case.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from nvptxgen.fork.source import Source
from nvptxgen.model.errors import UserError

DIRECTIVE = re.compile(r"(?m)^[ \t]*#(?:.*\\\r?\n)*.*")
_DEFINITION = re.compile(r"\s*#\s*(define|undef)\s+(\w+)(?:\(([^)]*)\))?(.*)", re.DOTALL)
_STRING_OR_WORD = re.compile(r'"(?:[^"\\\n]|\\.)*"|\w+')
_STRING_OR_PUNCTUATION = re.compile(r'"(?:[^"\\\n]|\\.)*"|[(),]')
_PARAMETER_USE = re.compile(r'"(?:[^"\\\n]|\\.)*"|(##\s*|#\s*)?(\w+)(?=(\s*##)?)')
_OPENING = re.compile(r"\s*\(")
_LONGEST_EXPANSION = 100_000


class _Macro(NamedTuple):
    parameters: Sequence[str] | None
    """None for a macro that is invoked without parentheses."""
    body: str


class Invocation(NamedTuple):
    start: int
    end: int
    expansion: str


class _TooLong(Exception):
    """An expansion has grown past the limit."""

    offset = 0
    """Where the outermost invocation starts."""


def invocations(source: Source, start: int, end: int) -> tuple[Invocation, ...]:
    """Each use of one of the file's own macros between two offsets."""
    try:
        return _invocations(source.code, start, end)
    except _TooLong as error:
        name = re.split(r"\W", source.code[error.offset :], maxsplit=1)[0]
        raise UserError(
            f"{name} expands to more than {_LONGEST_EXPANSION:,} characters here, which is more "
            "than nvptxgen reads; split the macro",
            source.location(error.offset),
        ) from None


def expanded(source: Source, start: int = 0, end: int | None = None) -> Source:
    """A copy of a source, in which the macros between two offsets are expanded."""
    text = source.text
    for first, last, expansion in reversed(invocations(source, start, end or len(text))):
        text = text[:first] + expansion + "\n" * text.count("\n", first, last) + text[last:]
    return Source(source.path, text)


@lru_cache(maxsize=16)
def _invocations(code: str, start: int, end: int) -> tuple[Invocation, ...]:
    macros: dict[str, _Macro] = {}
    found: list[Invocation] = []
    for directive in DIRECTIVE.finditer(code, 0, end):
        if directive.end() > start:
            found += _uses(code, start, directive.start(), macros)
            start = directive.end()
        if not (definition := _DEFINITION.match(directive[0])):
            continue
        verb, name, parameters, body = definition.groups()
        macros.pop(name, None)
        if verb == "define":
            names = None if parameters is None else re.findall(r"\w+|\.\.\.", parameters)
            macros[name] = _Macro(names, " ".join(re.sub(r"\\\r?\n", " ", body).split()))
    return (*found, *_uses(code, start, end, macros))


def _uses(code: str, start: int, end: int, macros: Mapping[str, _Macro]) -> Iterator[Invocation]:
    while macros and (word := _STRING_OR_WORD.search(code, start, end)):
        start = word.end()
        if not (macro := macros.get(word[0])):
            continue
        arguments: list[str] = []
        if macro.parameters is not None:
            if not (call := _arguments(code, start, end)):
                continue
            arguments, start = call
        # As in C, a macro is not expanded again within its own expansion.
        others = {name: other for name, other in macros.items() if name != word[0]}
        try:
            text = macro.body
            if macro.parameters is not None:
                text = _substituted(text, macro.parameters, arguments, macros)
            text = _rescanned(text, others)
        except _TooLong as error:
            error.offset = word.start()
            raise
        yield Invocation(word.start(), start, text)


def _rescanned(text: str, macros: Mapping[str, _Macro]) -> str:
    pieces, position, length = [], 0, len(text)
    for start, end, expansion in _uses(text, 0, len(text), macros):
        if (length := length + len(expansion)) > _LONGEST_EXPANSION:
            raise _TooLong
        pieces += [text[position:start], expansion]
        position = end
    return "".join(pieces) + text[position:]


def _arguments(code: str, start: int, end: int) -> tuple[list[str], int] | None:
    """The arguments in the parentheses that open at `start`, and the offset after them."""
    if not (opening := _OPENING.match(code, start, end)):
        return None
    arguments, first, depth = [], opening.end(), 1
    for mark in _STRING_OR_PUNCTUATION.finditer(code, first, end):
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if depth == 0 or (depth == 1 and mark[0] == ","):
            arguments.append(" ".join(code[first : mark.start()].split()))
            first = mark.end()
        if depth == 0:
            return arguments, mark.end()
    return None


def _substituted(
    body: str, parameters: Sequence[str], arguments: Sequence[str], macros: Mapping[str, _Macro]
) -> str:
    values = dict(zip(parameters, arguments, strict=False))
    if "..." in parameters:
        values["__VA_ARGS__"] = ", ".join(arguments[len(parameters) - 1 :])

    def substitute(use: re.Match[str]) -> str:
        before, name, after = (use[1] or "").strip(), use[2], use[3]
        if name not in values:
            return use[0]
        if before == "#":
            return '"' + re.sub(r'(["\\])', r"\\\1", values[name]) + '"'
        return before + (values[name] if before or after else _rescanned(values[name], macros))

    return re.sub(r"\s*##\s*", "", _PARAMETER_USE.sub(substitute, body))
