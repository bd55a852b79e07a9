"""Reads back the cases of a generated CodeGen or Sema file."""

from collections.abc import Sequence

from nvptxgen.fork.sites import Site
from nvptxgen.fork.source import Source, checksum_of_words
from nvptxgen.fork.switch import Function
from nvptxgen.fork.syntax import find_function

Body = Sequence[str]
"""The lines of a case, without its labels and braces."""


def generated_cases(source: Source, site: Site) -> dict[str, Body]:
    found = find_function(source, site.generated_function) if source.regions() else None
    bodies: dict[str, Body] = {}
    for case in Function(*found).cases if found else ():
        start = source.code.rindex(case.body, case.start, case.end)
        text = source.text[start : start + len(case.body)].strip()
        if text.startswith("{"):
            text = text[1:-1].strip()
        bodies |= dict.fromkeys(case.names, tuple(f"    {text}".splitlines()))
    return bodies


def digest(body: Body | None) -> str:
    return checksum_of_words("\n".join(body)) if body else ""
