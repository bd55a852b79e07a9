"""Cuts a release's own cases out of a function, with the helpers that only they used.

Adoption replaces hand-written C++ by generated C++ in a file that a fork may have edited anywhere.
A line of the fork's must never be lost, so nothing is cut for how it looks or what it is called. A
case goes only if its fingerprint, taken with the helpers that it uses, is that of a release
(`stock.py`). A helper goes only once nothing uses it, and a comment only if a release has it too.

`fork/sync/codegen.py` and `fork/sync/sema.py` choose the cases, and this module cuts them.
`invariant.py` then reads the code in a second way, to check that no other builtin is affected.
"""

import re
from collections.abc import Sequence, Set

from nvptxgen.fork.cxx.stock import StockCode
from nvptxgen.fork.cxx.switch import Function, Piece
from nvptxgen.fork.source import Source

_EMPTY_SWITCH = re.compile(
    r"\s*switch \(BuiltinID\) {\s*(default:\s*return nullptr;\s*}|}\s*return (nullptr|false);)\s*"
)
_END_OF_NAMESPACE = re.compile(r"[ \t]*(// namespace)?\s*\n")


def unused_helpers(function: Function, cases: Sequence[Piece], stock: StockCode) -> list[Piece]:
    """The helpers that nothing uses once these cases are gone, and any that a merge left behind."""
    helpers = function.used_by(" ".join(case.code for case in cases))
    helpers += [h for h in function.helpers if h not in helpers and h.names and stock.has(h.code)]
    if not helpers:
        return []
    still_used = function.used_by(_without(function.source, [*cases, *helpers]))
    return [helper for helper in helpers if helper not in still_used]


def _without(source: Source, pieces: Sequence[Piece]) -> str:
    """A file's code, without these pieces."""
    spans = sorted((piece.start, piece.end) for piece in pieces)
    starts = [0, *(end for _, end in spans)]
    ends = [*(start for start, _ in spans), len(source.code)]
    return " ".join(source.code[start:end] for start, end in zip(starts, ends, strict=True))


def cut(source: Source, function_name: str, pieces: Sequence[Piece], stock: StockCode) -> None:
    """Deletes these pieces. A comment that is not the release's stays where its code was."""
    for piece in sorted(pieces, key=lambda piece: -piece.start):
        own = [text for text in source.comments(piece.start, piece.end) if not stock.has(text)]
        source.replace(piece.start, piece.end, "".join(f"  {comment}\n" for comment in own))
    if function := Function.find(source, function_name):
        _remove_empty_switch(source, function)
        _remove_empty_namespaces(source, function)


def cut_stock_cases(source: Source, function_name: str, names: Set[str], stock: StockCode) -> None:
    """Cuts the unedited upstream cases that have one of these builtins, and their helpers."""
    if not (function := Function.find(source, function_name)):
        return
    cases = [
        case
        for case in function.cases
        if case.is_apart and not names.isdisjoint(case.names)
        if stock.releases_with(function.fingerprint(case))
    ]
    if cases:
        cut(source, function_name, [*cases, *unused_helpers(function, cases, stock)], stock)


def _remove_empty_switch(source: Source, function: Function) -> None:
    start, end = function.body.start, function.body.end
    if _EMPTY_SWITCH.fullmatch(function.source.code, start + 1, end - 1):
        comments = function.source.comments(start, end)
        source.replace(start, end, "\n  ".join(["{", *comments]) + "\n}")


def _remove_empty_namespaces(source: Source, function: Function) -> None:
    for namespace in reversed(function.namespaces):
        is_empty = source.text[namespace.start + 1 : namespace.end - 1].isspace()
        if is_empty and (closer := _END_OF_NAMESPACE.match(source.text, namespace.end)):
            source.replace(source.line_start(namespace.start), closer.end(), "")
