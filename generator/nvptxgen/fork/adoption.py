"""Takes out the hand-written cases that are a release's own, so that generated ones serve."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from pathlib import Path

from nvptxgen.files import read_text
from nvptxgen.fork.source import Source
from nvptxgen.fork.switch import MENTION, Function, Piece, fingerprint

_EMPTY_BODY = re.compile(
    r"\s*switch \(BuiltinID\) {\s*(default:\s*return nullptr;\s*}|}\s*return (nullptr|false);)\s*"
)


def fingerprints(function: Function) -> Iterator[str]:
    """Of each case with the helpers that it uses, of its body alone, and of each comment."""
    for case in function.cases:
        yield from (function.fingerprint(case), fingerprint(case.body))
        for piece in (case, *function.used_by(case.code)):
            yield from map(fingerprint, function.source.comments(piece.start, piece.end))


def read_fingerprints(path: Path) -> set[str]:
    return set(re.sub("#.*", "", read_text(path)).split())


def adopt(
    source: Source,
    name: str,
    stock: Container[str],
    can_go: Callable[[Piece], bool],
    regenerated: Container[str] = (),
) -> tuple[list[Piece], list[Piece]]:
    """Returns the cases that went, and those that are not stock.

    The labels and helpers of the `regenerated` builtins are nvptxgen's, so their body alone counts.
    """
    if not (function := Function.find(source, name)):
        return [], []
    cases = [case for case in function.cases if case.names]

    def is_stock(case: Piece) -> bool:
        is_ours = all(name in regenerated for name in case.names)
        known = (fingerprint(case.body) if is_ours else function.fingerprint(case)) in stock
        return known and case.is_apart

    foreign = [case for case in cases if not is_stock(case)]
    gone = [case for case in cases if case not in foreign and can_go(case)]
    while True:
        helpers = function.used_by(" ".join(case.code for case in gone))
        still_used = function.used_by(_without(function, [*gone, *helpers]))
        doomed = [*gone, *(helper for helper in helpers if helper not in still_used)]
        # A builtin that people's code goes on naming gets no generated case, so it keeps its own.
        named = set(MENTION.findall(_without(function, doomed)))
        if not any(named & set(case.names) for case in gone):
            break
        gone = [case for case in gone if not named & set(case.names)]
    _cut(source, doomed, stock)
    if gone:
        _tidy(source, name)
    return gone, foreign


def _without(function: Function, pieces: Sequence[Piece]) -> str:
    spans = sorted((piece.start, piece.end) for piece in pieces)
    starts, ends = [0, *(end for _, end in spans)], [*(start for start, _ in spans), None]
    return " ".join(function.source.code[a:b] for a, b in zip(starts, ends, strict=True))


def _cut(source: Source, pieces: Sequence[Piece], stock: Container[str]) -> None:
    """A comment that is not the release's stays where its code was."""
    for piece in sorted(pieces, key=lambda piece: -piece.start):
        own = (c for c in source.comments(piece.start, piece.end) if fingerprint(c) not in stock)
        source.replace(piece.start, piece.end, "".join(f"  {comment}\n" for comment in own))


def _tidy(source: Source, name: str) -> None:
    """A switch and a namespace that are left with nothing in them go too."""
    function = Function.find(source, name)
    assert function, "only its cases have gone"
    if _EMPTY_BODY.fullmatch(function.source.code, function.opening + 1, function.end - 1):
        comments = source.comments(function.opening, function.end)
        source.replace(function.opening, function.end, "\n  ".join(["{", *comments]) + "\n}")
    if (
        function.namespace
        and source.text[function.namespace[0] + 1 : function.namespace[1] - 1].isspace()
    ):
        start, end = source.line_start(function.namespace[0]), function.namespace[1]
        if closer := re.compile(r"[ \t]*(// namespace)?\s*\n").match(source.text, end):
            source.replace(start, closer.end(), "")
