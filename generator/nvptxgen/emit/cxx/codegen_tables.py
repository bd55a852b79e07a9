"""Gives a table to the builtins whose cases differ only in data, and reads such tables back.

A table is only a layout. A builtin's case is the table's code with that builtin's row put in, so
`sync` can still compare and keep the cases of a generated file one by one.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from nvptxgen.emit.cxx import layout as cxx
from nvptxgen.render import comment

SELECT_VARIANT = "emitVariant"
_STATEMENT = re.compile(r"\s*(?:return )?Call\.(\w+)\(\s*([^;]*)\);")
_COUNTED = re.compile(r"(\d+), (?:/\*Count=\*/)?(\d+)")
_TABLE = re.compile(
    r"struct {(?P<fields>[^}]*)} (?P<name>\w+)\[\] = {(?P<rows>[^;]*)};"
    r"\s*if \(const auto \*Row = findRow\((?P=name), BuiltinID\)\)\s*"
    r"(?:{(?P<block>[^}]*)}|(?P<statement>[^;]*;))"
)
_ROW = re.compile(r"{NVPTX::BI(\w+)((?:[^{}]|{[^{}]*})*)}")
_CELL = re.compile(r"{[^}]*}|[^,\s]+")
_FIELDS = {
    "emitCall": ("Intrinsic::ID ", "IID"),
    "forwardTo": ("Intrinsic::ID ", "IID"),
    "emitAtomicRMW": ("AtomicRMWInst::BinOp ", "Op"),
    "setOrdering": ("AtomicOrdering ", "Ordering"),
    "setScope": ("const char *", "Scope"),
    SELECT_VARIANT: ("Intrinsic::ID ", "Variants"),
}
"""The type and the name of the field that holds the argument of each of these methods."""

ArgumentNames = Callable[[str, int], str]
"""Gives the name of a builtin's argument, from its position."""


class _Statement(NamedTuple):
    method: str
    fixed: str
    """The arguments that all of a table's builtins share."""
    datum: str
    """The last argument, if it is one that a table can hold."""


class _Row(NamedTuple):
    case: cxx.Case
    statements: Sequence[_Statement]


class _Column(NamedTuple):
    type: str
    name: str
    cells: Sequence[str]

    @property
    def declarator(self) -> str:
        if not self.cells[0].startswith("{"):
            return self.name
        return f"{self.name}[{max(cell.count(',') for cell in self.cells) + 1}]"


class Tables(NamedTuple):
    texts: list[str]
    other_cases: list[cxx.Case]


def tabulate(
    cases: Sequence[cxx.Case], titles: Mapping[str, str], argument_names: ArgumentNames
) -> Tables:
    """Gives a table to cases if that is shorter, and always if constants choose their intrinsic."""
    by_shape: dict[tuple[tuple[str, str], ...], list[_Row]] = {}
    for case in cases:
        if statements := _statements(case.body):
            shape = tuple((each.method, each.fixed) for each in statements)
            by_shape.setdefault(shape, []).append(_Row(case, statements))
    texts, names, tabulated = [], set[str](), set[str]()
    for rows in by_shape.values():
        name = _table_name(rows, names)
        text = _table(name, rows, titles, argument_names)
        as_cases = cxx.cases(row.case for row in rows)
        if _has_variants(rows) or text.count("\n") < as_cases.count("\n"):
            texts.append(text)
            names.add(name)
            tabulated.update(row.case.builtin for row in rows)
    return Tables(texts, [case for case in cases if case.builtin not in tabulated])


def _statements(body: Sequence[str]) -> list[_Statement]:
    """The statements of a case, or none unless it is a plain run of calls."""
    text = " ".join(line.strip() for line in body).replace(":: ", "::")
    if _STATEMENT.sub("", text):
        return []
    statements = []
    for method, arguments in _STATEMENT.findall(text):
        if method in _FIELDS:
            statements.append(_Statement(method, "", arguments))
        elif method.endswith("Registers") and (counted := _COUNTED.fullmatch(arguments)):
            statements.append(_Statement(method, f"{counted[1]}, ", counted[2]))
        else:
            statements.append(_Statement(method, arguments, ""))
    return statements


def _has_variants(rows: Sequence[_Row]) -> bool:
    return rows[0].statements[-1].method == SELECT_VARIANT


def _table_name(rows: Sequence[_Row], taken: set[str]) -> str:
    """A name from the words that all the table's intrinsics share, or else from what it emits."""
    emitted = " ".join(row.statements[-1].datum for row in rows)
    intrinsics = [name.split("_") for name in re.findall(r"::nvvm_(\w+)", emitted)]
    shared = []
    if intrinsics:
        shared = [word for word in intrinsics[0] if all(word in other for other in intrinsics)]
    stem = "".join(word.capitalize() for word in shared[:3])
    if not stem[:1].isalpha():
        stem = rows[0].statements[-1].method.removeprefix("emit").replace("forwardTo", "Forward")
    name, number = f"{stem}Table", 1
    while name in taken:
        number += 1
        name = f"{stem}Table{number}"
    return name


def _table(name: str, rows: Sequence[_Row], titles: Mapping[str, str], names: ArgumentNames) -> str:
    columns, code = _columns_and_code(rows, names)
    lines = ["  static const struct {", "    unsigned BuiltinID;"]
    for kind, alike in groupby(columns, lambda column: column.type):
        lines.append(f"    {kind}{', '.join(column.declarator for column in alike)};")
    lines.append(f"  }} {name}[] = {{")
    for family, members in groupby(enumerate(rows), lambda member: member[1].case.family):
        lines.append(comment(titles.get(family, family), "    // "))
        for position, row in members:
            lines += _row(row.case.builtin, [column.cells[position] for column in columns])
    lines.append("  };")
    test = f"  if (const auto *Row = findRow({name}, BuiltinID))"
    if len(code) == 1:
        lines += [test, f"    {code[0]}"]
    else:
        lines += [f"{test} {{", *(f"    {line}" for line in code), "  }"]
    return "".join(f"{line}\n" for line in lines if line)


def _columns_and_code(
    rows: Sequence[_Row], names: ArgumentNames
) -> tuple[list[_Column], list[str]]:
    """A datum in which the rows differ becomes a column, and any other stays in the code."""
    columns, code = list[_Column](), []
    for index, statement in enumerate(rows[0].statements):
        cells = [row.statements[index].datum for row in rows]
        argument = statement.datum
        if len(set(cells)) > 1 or statement.method == SELECT_VARIANT:
            if statement.method in _FIELDS:
                kind, field = _FIELDS[statement.method]
            else:
                words = names(rows[0].case.builtin, int(statement.fixed.rstrip(", "))).split("_")
                kind, field = "unsigned ", f"Num{''.join(word.capitalize() for word in words)}"
            if any(column.name == field for column in columns):
                field += str(index)
            columns.append(_Column(kind, field, cells))
            argument = f"Row->{field}"
        elif statement.fixed and argument:
            argument = f"/*Count=*/{argument}"
        code.append(f"Call.{statement.method}({statement.fixed}{argument});")
    return columns, [*code[:-1], f"return {code[-1]}"]


def _row(builtin: str, cells: Sequence[str]) -> list[str]:
    """The lines of one row. Intrinsics go without their namespace, so that most rows fit a line."""
    text = ", ".join([f"{{NVPTX::BI{builtin}", *cells]) + "},"
    text = re.sub(r"Intrinsic::(nvvm_|not_intrinsic)", r"\1", text)
    if len(f"    {text}") <= cxx.WIDTH:
        return [f"    {text}"]
    head, brace, variants = text[1:].partition("{")
    lines = _filled("    {", head)
    return lines + _filled("     {", variants) if brace else lines


def _filled(opening: str, items: str) -> list[str]:
    first, *rest = cxx.filled(re.findall(r"\S+ ?", items), cxx.WIDTH + 1 - len(opening))
    return [f"{opening}{first}".rstrip(), *(f"{' ' * len(opening)}{x}".rstrip() for x in rest)]


def cases_in_tables(code: str) -> Iterator[tuple[str, list[str]]]:
    """Each builtin of each table in a generated file, with the lines of its case.

    `code` has no comments.
    """
    for table in _TABLE.finditer(code):
        fields = re.findall(r"(\w+)(?:\[\d+\])?[,;]", table["fields"])[1:]
        statements = _STATEMENT.findall(table["block"] or table["statement"])
        for builtin, cells in _ROW.findall(table["rows"]):
            cells = re.sub(r"(?<![\w:])(?=nvvm_|not_intrinsic)", "Intrinsic::", cells)
            row = dict(zip(fields, _CELL.findall(" ".join(cells.split())), strict=False))
            yield builtin, _case_body(statements, row)


def _case_body(statements: Sequence[tuple[str, str]], row: Mapping[str, str]) -> list[str]:
    lines = []
    for position, (method, arguments) in enumerate(statements, 1):
        head = "return Call." if position == len(statements) else "Call."
        text = re.sub(r"Row->(\w+)", lambda field: row.get(field[1], field[0]), arguments)
        lines += cxx.call("    ", head + method, " ".join(text.split()))
    return lines
