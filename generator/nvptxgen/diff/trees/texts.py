"""Compares two versions of a source file as tokens, ignoring comments and layout."""

import re
from collections.abc import Iterable, Sequence

from nvptxgen.diff.trees.declarations import Declaration
from nvptxgen.diff.trees.uses import Edit
from nvptxgen.fork.cxx.macros import DIRECTIVE
from nvptxgen.fork.cxx.syntax import find_function, tokens
from nvptxgen.fork.source import Source

NAMES_NVPTX = re.compile(r"(?i)nvptx|nvvm")


def is_same_code(old: Source | None, new: Source | None) -> bool:
    if not (old and new):
        return old is new
    if old.text == new.text:
        return True
    # Try a cheap comparison first. It finds most edits without tokenising the files.
    before, after = ("".join(source.code.replace("\\", "").split()) for source in (old, new))
    return before == after and tokens(old.code) == tokens(new.code)


def has_regions(*versions: Source | None) -> bool:
    return any(source and source.regions() for source in versions)


def by_hand(source: Source | None, *more_gaps: tuple[int, int]) -> list[str]:
    """A file's tokens, except those in `more_gaps` or in unedited generated regions."""
    if not source:
        return []
    gaps = [(each.start, each.end) for each in source.regions().values() if each.is_intact]
    code = source.code
    for start, end in (*gaps, *more_gaps):
        code = code[:start] + " " * (end - start) + code[end:]
    return tokens(code)


def untold_words(
    source: Source | None, told: Iterable[Declaration | None], function: str | None
) -> list[str]:
    """A file's tokens, without the declarations and the function body that are already reported."""
    spans = [span for declaration in told if declaration for span in declaration.spans]
    if not (source and function and (found := find_function(source, function))):
        return by_hand(source, *spans)
    body = found[1]
    directives = tokens(" ".join(DIRECTIVE.findall(body.code)))
    return by_hand(source, *spans, (body.start, body.end)) + directives


def names_nvptx(edits: Iterable[Edit], versions: Sequence[Source | None]) -> bool:
    """Whether NVPTX is named in an edited declaration, or in a line that only one version has."""
    lines = set[str]()
    for source in filter(None, versions):
        lines ^= set(map(str.strip, source.code.splitlines()))
    texts = [*lines, *(each.code for edit in edits for each in edit if each)]
    return any(map(NAMES_NVPTX.search, texts))
