"""Finds the free functions that a case calls, such as the helpers that all targets share.

A member function, such as `EmitScalarExpr`, is not followed. Generated code calls those too, so
an edit to one still applies after adoption.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from nvptxgen.fork.source import Source

_CALL = re.compile(r"(?<![\w.>:])(?:::|clang::|CodeGen::)*([A-Za-z_]\w*)\s*(?:<[\w:, *]+>\s*)?\(")
STATEMENTS = frozenset(["if", "for", "while", "switch", "return", "sizeof"])
_PARAMETERS = re.compile(r"\s*\((?:[^;{}()]|\([^;{}()]*\))*\)\s*{")
_PART_OF_A_NAME = re.compile(r"(?:\w|(?<!\bCodeGen)(?<!\bclang)::)\Z")


def called_names(code: str) -> set[str]:
    return set(_CALL.findall(code)) - STATEMENTS


class Callees:
    def __init__(self, sources: Sequence[Source]) -> None:
        """`sources` are the files in which definitions are looked for."""
        self._sources = sources
        self._definitions: dict[str, str] = {}

    def definition(self, name: str) -> str:
        """The code of every overload with this name, or "" if the sources define none."""
        if name not in self._definitions:
            found = (code for source in self._sources for code in _definitions(source, name))
            self._definitions[name] = "\n".join(found)
        return self._definitions[name]

    def of(self, code: str, follows: Callable[[str], bool] = lambda _: True) -> dict[str, str]:
        """The definition of each function that `code` calls, directly or indirectly.

        A function whose definition `follows` rejects is left out, and its calls are not followed.
        """
        found: dict[str, str] = {}
        pending, seen = sorted(called_names(code)), set[str]()
        while pending:
            if (name := pending.pop()) not in seen and follows(self.definition(name)):
                found[name] = self.definition(name)
                pending += sorted(called_names(found[name]))
            seen.add(name)
        return found


def _definitions(source: Source, name: str) -> Iterator[str]:
    if name not in source.text:
        return
    bare = source.bare
    for use in re.finditer(rf"{name}\b", bare):
        if _PART_OF_A_NAME.search(bare, max(use.start() - 2, 0), use.start()):
            continue
        if heading := _PARAMETERS.match(bare, use.end()):
            yield source.code[use.start() : source.closing(heading.end() - 1)]
