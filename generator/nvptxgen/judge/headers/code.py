"""Cuts a compiler's PTX into each probe's own code, with all that the probe calls or reads."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from operator import or_

from nvptxgen.ptx.instruction import Instruction
from nvptxgen.ptx.module import Function, Module
from nvptxgen.ptx.parser import parse_module

_COMMENT = re.compile(r"//.*")
_DEFINITION = re.compile(r"(?m)^(?=\.(?:visible|weak|extern|func|global|const|shared)\b)")
_FUNCTION_NAME = re.compile(r"[^;{]*?\.func\s*(?:\([^)]*\)\s*)?([\w$]+)")
_VARIABLE_NAME = re.compile(r"[^;=\[]*?([\w$]+)\s*[;=\[]")
_WORD = re.compile(r"(?<![.%\w$])[A-Za-z_$][\w$]*")

# The functions and tables of libdevice recur in many probes.
_parsed = lru_cache(maxsize=256)(parse_module)


@dataclass(frozen=True)
class HeaderCode:
    name: str
    texts: tuple[str, ...]
    undefined: tuple[str, ...] = ()
    """The functions that it calls and that nothing in the file defines."""

    @cached_property
    def module(self) -> Module:
        return reduce(or_, map(_parsed, self.texts))

    @property
    def function(self) -> Function:
        return self.module.functions[self.name]

    @property
    def instructions(self) -> Iterator[Instruction]:
        return (line for function in self.module.functions.values() for line in function.body)


class PtxFile:
    def __init__(self, text: str) -> None:
        head, *pieces = _DEFINITION.split(_COMMENT.sub("", text))
        self._texts: dict[str, str] = {}
        self._starts: list[int] = []
        self._names: list[str] = []
        line = head.count("\n") + 1
        for piece in pieces:
            if named := _FUNCTION_NAME.match(piece) or _VARIABLE_NAME.match(piece):
                self._texts[named[1]] = piece  # A definition comes after its declaration.
                self._starts.append(line)
                self._names.append(named[1])
            line += piece.count("\n")

    def __contains__(self, name: str) -> bool:
        return name in self._texts

    def name_at(self, line: int) -> str | None:
        index = bisect(self._starts, line)
        return self._names[index - 1] if index else None

    def needed_by(self, name: str) -> list[str]:
        """A function, and all that it refers to, however indirectly."""
        found = [name]
        for each in found:
            used = self._texts.keys() & set(_WORD.findall(self._texts[each]))
            found += sorted(used.difference(found))
        return found

    def code(self, name: str) -> HeaderCode:
        texts = {each: self._texts[each] for each in self.needed_by(name)}
        undefined = (each for each, text in texts.items() if re.match(r"\.extern\s+\.func", text))
        return HeaderCode(name, tuple(texts.values()), tuple(undefined))
