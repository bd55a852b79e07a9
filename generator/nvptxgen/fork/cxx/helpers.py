"""Finds the functions, types and macros that a tree's NVPTX code uses and nothing defines.

Adoption deletes the helpers of the cases that it replaces. A later merge can bring back a case that
calls one of them, and the tree then fails to build. `sync` uses this module to report the missing
helper before anyone builds.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from nvptxgen.files import read_text
from nvptxgen.fork.cxx.callees import STATEMENTS, called_names
from nvptxgen.fork.cxx.reading import Reading, sources_in
from nvptxgen.fork.cxx.syntax import find_function, unnamed_namespaces
from nvptxgen.fork.source import Source

_NAME = re.compile(r"\b[A-Za-z_]\w*")
_MEMBER = re.compile(r"(?:\.|->|::)\s*\w+")
_PARAMETERS_AND_BODY = re.compile(r"\s*\((?:[^;{}()]|\([^;{}()]*\))*\)\s*(?:const\s*)?{|\s*=\s*\[")
_INTRODUCER = re.compile(r"(?:\bstruct|\bclass|#\s*define)\s+$")


def defines(source: Source, name: str) -> bool:
    for use in re.finditer(rf"{name}\b", source.bare):
        before = source.bare[max(use.start() - 40, 0) : use.start()]
        if re.search(r"\w\Z", before):  # This is the end of a longer name.
            continue
        if _INTRODUCER.search(before) or _PARAMETERS_AND_BODY.match(source.bare, use.end()):
            return True
    return False


def _nvptx_code(reading: Reading) -> str:
    """The code of a site's function, and of the unnamed namespace that holds its helpers."""
    source = reading.source
    if not (found := find_function(source, reading.site.function)):
        return ""
    namespaces = list(unnamed_namespaces(source, found[0]))
    blocks = [namespaces[-1], found[1]] if namespaces else [found[1]]
    return " ".join(source.bare[block.start : block.end] for block in blocks)


def names_in_use(reading: Reading) -> set[str]:
    """The names that the NVPTX code uses, leaving out those after `.`, `->` or `::`."""
    return set(_NAME.findall(_MEMBER.sub(" ", _nvptx_code(reading))))


def helpers_in_use(reading: Reading) -> set[str]:
    """The functions that the NVPTX code calls, and that the file itself defines."""
    called = called_names(_nvptx_code(reading))
    return {name for name in called if defines(reading.source, name)}


def undefined(source: Source, names: Iterable[str], folder: Path) -> list[str]:
    """The names that `source` does not define, and that no header in `folder` mentions."""
    missing = sorted(name for name in names if not defines(source, name))
    if not missing:
        return []
    for path in sources_in(folder):
        if path.suffix != ".cpp":
            text = read_text(path)
            missing = [name for name in missing if not re.search(rf"\b{name}\b", text)]
    return missing


def definitions_lost(before: Source, after: Source) -> list[str]:
    """The names whose definition an edit removed, and that are still in use."""
    removed = set(before.bare.splitlines()) - set(after.bare.splitlines())
    if not (doubtful := set(_NAME.findall(" ".join(removed))) - STATEMENTS):
        return []
    doubtful &= set(_NAME.findall(after.bare))
    return sorted(name for name in doubtful if defines(before, name) and not defines(after, name))
