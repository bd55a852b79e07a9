"""Reads back the cases of a generated CodeGen or Sema file."""

import re
from collections.abc import Sequence

from nvptxgen.emit.cxx.codegen_tables import cases_in_tables
from nvptxgen.fork.cxx.sites import Site
from nvptxgen.fork.cxx.switch import Function
from nvptxgen.fork.cxx.syntax import find_function
from nvptxgen.fork.source import Source

Body = Sequence[str]
"""The lines of a case, without its labels and braces."""
_EMITTED = re.compile(
    r"(?:Intrinsic|AtomicRMWInst)::\w+|Call\.(?:add|store|overload|limit|set|needs|takes)[^;]*;"
)
_CHECKED = re.compile(r"Call\.(?:mustBe|checkRange|checkMultiple)\((\d+)")


def generated_cases(source: Source, site: Site) -> dict[str, Body]:
    if not source.regions() or not (found := find_function(source, site.generated_function)):
        return {}
    bodies: dict[str, Body] = dict(cases_in_tables(source.code))
    for case in Function(*found).cases:
        start = source.code.rindex(case.body, case.start, case.end)
        text = source.text[start : start + len(case.body)].strip()
        if text.startswith("{"):
            text = text[1:-1].strip()
        bodies |= dict.fromkeys(case.names, tuple(f"    {text}".splitlines()))
    return bodies


def gist(body: Body | None) -> set[str] | None:
    """What a case emits and checks, less how it chooses and words that.

    The second release of nvptxgen wrote the same cases as ladders of `if`, with other diagnostics.
    """
    if not body:
        return None
    text = re.sub(r'/\*\w+=\*/|\s|""', "", "".join(body))
    return {*_EMITTED.findall(text), *_CHECKED.findall(text)} - {"Intrinsic::not_intrinsic"}
