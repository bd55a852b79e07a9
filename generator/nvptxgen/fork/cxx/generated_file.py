"""Reads back the cases of a generated CodeGen or Sema file, one for each builtin.

Builtins whose cases differ only in data share their statements. They call one helper function
(`emit/cxx/shared_cases.py`) or, in a file that nvptxgen 0.3 wrote, are rows of a table. Either way,
a builtin's case is read as the shared statements with its own data put in. The checksums of cases
in the lock therefore do not depend on the layout.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from nvptxgen.emit.cxx import layout as cxx
from nvptxgen.emit.cxx.shared_cases import STATEMENT
from nvptxgen.fork.cxx import macros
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
_HELPER = re.compile(r"\b(\w+)\(\s*NVPTXBuiltinEmitter\s*&\s*Call\b([^)]*)\)\s*{([^}]*)}")
_HELPER_CALL = re.compile(r"return\s+(\w+)\(\s*Call\b([^;]*)\);")
_TABLE = re.compile(
    r"struct {(?P<fields>[^}]*)} (?P<name>\w+)\[\] = {(?P<rows>[^;]*)};"
    r"\s*if \(const auto \*Row = findRow\((?P=name), BuiltinID\)\)\s*"
    r"(?:{(?P<block>[^}]*)}|(?P<statement>[^;]*;))"
)
_ROW = re.compile(r"{NVPTX::BI(\w+)((?:[^{}]|{[^{}]*})*)}")
_DATUM = re.compile(r"{[^}]*}|[^,\s]+")


class _Shared(NamedTuple):
    """The statements that several builtins share."""

    names: Sequence[str]
    """The names by which the statements refer to the values that differ between builtins."""
    code: str

    def case(self, data: str) -> Body:
        values = dict(zip(self.names, _DATUM.findall(" ".join(data.split())), strict=False))
        statements, lines = STATEMENT.findall(self.code), []
        for position, (method, arguments) in enumerate(statements, 1):
            head = "return Call." if position == len(statements) else "Call."
            text = re.sub(r'"[^"]*"|[\w:>-]+', lambda word: values.get(word[0], word[0]), arguments)
            lines += cxx.call("    ", head + method, _qualified(" ".join(text.split())))
        return lines


def generated_cases(source: Source, site: Site) -> dict[str, Body]:
    if not source.regions():
        return {}
    source = macros.expanded(source)
    if not (found := find_function(source, site.generated_function)):
        return {}
    bodies = dict(_cases_in_tables(source.code))
    helpers = {
        name: _Shared(re.findall(r"(\w+)\s*(?:,|$)", parameters), code)
        for name, parameters, code in _HELPER.findall(source.code)
    }
    for case in Function(*found).cases:
        start = source.code.rindex(case.body, case.start, case.end)
        text = source.text[start : start + len(case.body)].strip()
        bodies |= dict.fromkeys(case.names, _written_out(text, helpers))
    return bodies


def _written_out(text: str, helpers: Mapping[str, _Shared]) -> Body:
    if (call := _HELPER_CALL.fullmatch(text)) and call[1] in helpers:
        return helpers[call[1]].case(call[2])
    if STATEMENT.fullmatch(text) and _qualified(text) != text:
        return _Shared((), text).case("")
    if text.startswith("{"):
        text = text[1:-1].strip()
    return tuple(f"    {text}".splitlines())


def _qualified(code: str) -> str:
    """The code with `Intrinsic::` before each intrinsic, since a shared case leaves that out."""
    name = r'"[^"]*"|::\s*\w+|\b(nvvm_\w+|not_intrinsic)'
    return re.sub(name, lambda word: f"Intrinsic::{word[1]}" if word[1] else word[0], code)


def _cases_in_tables(code: str) -> Iterator[tuple[str, Body]]:
    for table in _TABLE.finditer(code):
        fields = re.findall(r"(\w+)(?:\[\d+\])?[,;]", table["fields"])[1:]
        shared = _Shared([f"Row->{name}" for name in fields], table["block"] or table["statement"])
        for builtin, cells in _ROW.findall(table["rows"]):
            yield builtin, shared.case(cells)


def gist(body: Body | None) -> set[str] | None:
    """What a case emits and checks, without how it chooses among variants or words its errors.

    The second release of nvptxgen wrote the same cases as chains of `if`, with other diagnostics.
    Comparing gists recognises such a case as generated.
    """
    if not body:
        return None
    text = re.sub(r'/\*\w+=\*/|\s|""', "", "".join(body))
    return {*_EMITTED.findall(text), *_CHECKED.findall(text)} - {"Intrinsic::not_intrinsic"}
