"""One probe's PTX, cut from its batch's output, with the functions and variables that it uses."""

import re
from bisect import bisect
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache, reduce
from operator import or_

from nvptxgen.probe.steps import Observation
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.module import Function, Module
from nvptxgen.ptx.parser import parse_module

_PROBE_NAME = re.compile(r"\.(?:func|entry)\s+(?:\([^)]*\)\s*)?(\w+)\(")
# A label looks like `BB3_1`. The underscore tells it from a float literal such as `0fBB41ADCB`.
_LABEL = re.compile(r"BB[0-9]+_")
_STACK = re.compile(r"__local_depot[0-9]+")
_PREAMBLE = re.compile(r"//.*|\.(?:version|address_size) .*|\.target \w+$", re.MULTILINE)
_COMMENT = re.compile(r"//.*")
_DEFINITION = re.compile(r"(?m)^(?=\.(?:visible|weak|extern|func|global|const|shared)\b)")
_FUNCTION_NAME = re.compile(r"[^;{]*?\.(?:func|entry)\s*(?:\([^)]*\)\s*)?([\w$]+)")
_VARIABLE_NAME = re.compile(r"[^;=\[]*?([\w$]+)\s*[;=\[]")
_UNDEFINED = re.compile(r"(?=\.extern\s)" + _FUNCTION_NAME.pattern)
_WORD = re.compile(r"(?<![.%\w$])[A-Za-z_$][\w$]*")

# Parsing is cached, since a batch's head and libdevice's functions and tables recur in many probes.
_parsed = lru_cache(maxsize=128)(parse_module)


@dataclass(frozen=True)
class Code:
    """A probe's PTX, without the names and numbers that differ from one batch to the next.

    A probe compiles to equal `Code` on most targets, and equal code is judged only once.
    """

    text: str
    """The probe's function, after its helper if it has one."""
    head: str = ""
    """The text of the PTX file before its first probe."""
    callees: tuple[str, ...] = ()
    """The other functions and the variables that the probe refers to."""

    @staticmethod
    def of(ptx: str, head: str = "", callees: tuple[str, ...] = ()) -> "Code":
        if name := _PROBE_NAME.search(ptx):
            ptx = ptx.replace(f"{name[1]}_param_", "param_")
        text = _LABEL.sub("BB_", _STACK.sub("__local_depot", _COMMENT.sub("", ptx)))
        return Code(text, _declarations(head), callees)

    @staticmethod
    def seen(observation: Observation) -> "Code":
        return Code.of(observation.ptx, observation.ptx_head, observation.ptx_callees)

    @property
    def module(self) -> Module:
        """The parsed code, in which the probe is the last function."""
        texts = filter(None, (self.head, *self.callees))
        return reduce(or_, [*map(_parsed, texts), _parsed(self.text)])

    @property
    def function(self) -> Function:
        return probe_in(_parsed(self.text))

    @property
    def undefined(self) -> set[str]:
        """The functions that the probe calls and that nothing in its file defines."""
        return {found[1] for text in self.callees if (found := _UNDEFINED.match(text))}


def probe_in(module: Module) -> Function:
    if function := next(reversed(list(module.functions.values())), None):
        return function
    raise PtxError("the compiler wrote no function")


@lru_cache(maxsize=64)
def _declarations(head: str) -> str:
    """The head of a PTX file without the comments and directives that differ between targets."""
    return _PREAMBLE.sub("", head).strip()


class PtxFile:
    """A PTX file split by symbol, so that each probe can take only the library code it needs."""

    def __init__(self, text: str) -> None:
        head, *pieces = _DEFINITION.split(_COMMENT.sub("", text))
        self._pieces = [("", head)]
        self.texts: dict[str, str] = {}
        self._starts: list[int] = []
        self._names: list[str] = []
        line = head.count("\n") + 1
        for piece in pieces:
            if named := _FUNCTION_NAME.match(piece) or _VARIABLE_NAME.match(piece):
                self.texts[named[1]] = piece  # A definition replaces its earlier declaration.
                self._starts.append(line)
                self._names.append(named[1])
            self._pieces.append((named[1] if named else "", piece))
            line += piece.count("\n")

    def only(self, names: Collection[str]) -> str:
        """The file with every other symbol blanked out, so that each line keeps its number."""
        return "".join(
            piece if not name or name in names else "\n" * piece.count("\n")
            for name, piece in self._pieces
        )

    def name_at(self, line: int) -> str | None:
        index = bisect(self._starts, line)
        return self._names[index - 1] if index else None

    def needed_by(self, name: str) -> list[str]:
        """The name of a function, followed by every symbol that it refers to, transitively."""
        found = [name]
        for each in found:
            used = self.texts.keys() & set(_WORD.findall(self.texts[each]))
            found += sorted(used.difference(found))
        return found
