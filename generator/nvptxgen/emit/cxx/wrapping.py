"""Breaks any one C++ statement over lines, close to the way in which clang-format would."""

import re

from nvptxgen.emit.cxx.layout import CONTINUATION, WIDTH, filled

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|.', re.DOTALL)
_CLOSERS = {"(": ")", "{": "}"}


def wrapped_statement(line: str) -> list[str]:
    """Wrap a statement, given as one indented line.

    Only a long name can overflow the width.
    """
    code = line.lstrip()
    return _wrapped(line[: len(line) - len(code)], code)


def _wrapped(margin: str, code: str) -> list[str]:
    if len(margin + code) <= WIDTH:
        return [margin + code]
    if string := re.fullmatch(r'"([^"]*)"([^"]*)', code):
        words = re.findall(r"[^ .,]*[ .,]?", string[1])
        *pieces, last = filled(words, WIDTH - len(f'{margin}""{string[2]}'))
        return [*(f'{margin}"{piece}"' for piece in pieces), f'{margin}"{last}"{string[2]}']
    for operator in (" = ", " && ", " + "):
        first, *others = _split(code, operator)
        deeper = margin + CONTINUATION
        if others and (
            operator != " = "
            or len(deeper + others[0]) <= WIDTH
            or "(" not in code[:WIDTH]
            or " + " in code
        ):
            return [*_wrapped(margin, first), *_packed(deeper, others)]
    opener = _last_outer_bracket(code)
    if opener is None:
        return [margin + code]
    head, items = code[: opener + 1], _split(code[opener + 1 :], ", ")
    aligned = " " * len(margin + head)
    if all(len(aligned + item) <= WIDTH for item in items) or head == "{":
        first, *others = _packed(aligned, items)
        return [margin + head + first.lstrip(), *others]
    return [margin + head, *_packed(margin + CONTINUATION, items)]


def _packed(margin: str, items: list[str]) -> list[str]:
    """Put as many items on each line as fit.

    An item that is too long for a line is wrapped, and shares its lines with no other item.
    """
    lines: list[str] = []
    is_open = False
    for item in items:
        if is_open and len(f"{lines[-1]} {item}") <= WIDTH:
            lines[-1] += f" {item}"
        else:
            lines += (own := _wrapped(margin, item))
            is_open = len(own) == 1
    return lines


def _split(code: str, separator: str) -> list[str]:
    """Split code at each separator outside brackets and strings.

    Each part keeps the separator that follows it.
    """
    parts, depth, start = [], 0, 0
    for token in _TOKEN.finditer(code):
        depth += (token[0] in _CLOSERS) - (token[0] in _CLOSERS.values())
        if depth == 0 and code.startswith(separator, token.start()):
            end = token.start() + len(separator)
            parts.append(code[start:end].rstrip())
            start = end
    return [*parts, code[start:]]


def _last_outer_bracket(code: str) -> int | None:
    """The offset of the last outermost bracket that has something in it."""
    found, depth = None, 0
    for token in _TOKEN.finditer(code):
        if token[0] in _CLOSERS and depth == 0 and code[token.end() : token.end() + 1] not in ")}":
            found = token.start()
        depth += (token[0] in _CLOSERS) - (token[0] in _CLOSERS.values())
    return found
