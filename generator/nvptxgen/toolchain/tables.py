"""Reads a builtin table in any of its forms, through the tool that clang's build would use."""

import re
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from nvptxgen.files import display_path, read_text
from nvptxgen.model.builtin import TableRow
from nvptxgen.model.entry import Attribute
from nvptxgen.model.errors import Location, UserError
from nvptxgen.render import render
from nvptxgen.toolchain.process import Argument, ProcessResult, run
from nvptxgen.toolchain.tools import Tools

BASE_TD = "clang/Basic/BuiltinsBase.td"
TABLE_SUFFIXES = (".def", ".td", ".inc")
_TIMEOUT = 60
_MARKERS = """\
#define BUILTIN(ID, TYPE, ATTRS) @row __LINE__ @ ID @ TYPE @ ATTRS @ "" @end
#define TARGET_BUILTIN(ID, TYPE, ATTRS, FEATURE) @row __LINE__ @ ID @ TYPE @ ATTRS @ FEATURE @end
#line 1
"""
_STRINGS = r'\s*((?:"[^"\\\n]*"\s*)+)'
_ROW = re.compile(rf"@row\s+([0-9]+)\s*@\s*(\w+)\s*@{_STRINGS}@{_STRINGS}@{_STRINGS}@end")
_STORAGE = re.compile(r'Storage\[\] =((?:\s*"[^"\n]*")+)')
_OFFSETS = re.compile(r"StrOffsets\{([^}]*)\}")
_TOOL_ERROR = re.compile(r"(?m)^(.+?):([0-9]+):(?:([0-9]+):)? (?:fatal )?error: (.*)")


@dataclass(frozen=True)
class Table:
    name: str
    rows: Mapping[str, TableRow]
    lines: Mapping[str, int]
    """The line that defines each builtin, if the table's format records lines."""

    def location(self, builtin: str) -> Location:
        return Location(self.name, self.lines.get(builtin, 1))


@dataclass(frozen=True)
class TableReader:
    tools: Tools
    attributes: Iterable[Attribute]
    """The attributes to declare for a .td that comes without its BuiltinsBase.td."""

    def read(self, path: Path, text: str | None = None) -> Table:
        """Reads the table at `path`, using `text` in place of the file's contents if given."""
        suffix = path.suffix.lower()
        if suffix not in TABLE_SUFFIXES:
            raise UserError(f"{path} is not a builtin table: expected a .def, a .td or a .inc")
        if text is None:
            text = read_text(path)
        expanded = self._tablegen(path, text) if suffix == ".td" else text
        is_string_table = "StrOffsets{" in expanded
        found = (
            _string_table_rows(expanded) if is_string_table else self._macro_rows(path, expanded)
        )
        lines: dict[str, int] = {}
        name = display_path(path)
        rows: dict[str, TableRow] = {}
        for row, line in found:
            if row.name in rows:
                cause = f"{row.name} is already defined at line {lines[row.name]}"
                raise UserError(cause, Location(name, line))
            rows[row.name] = row
            lines[row.name] = line
        if not rows:
            raise UserError("the table has no builtins", Location(name, 1))
        return Table(name, rows, _td_lines(text, rows) if suffix == ".td" else lines)

    def _macro_rows(self, path: Path, text: str) -> list[tuple[TableRow, int]]:
        includes = [f"-I{folder}" for folder in _include_folders(path)]
        command: list[Argument] = [
            self.tools.preprocessor,
            "-E",
            "-P",
            "-undef",
            "-x",
            "c",
            *includes,
            "-",
        ]
        output = _output(run(command, _MARKERS + text, _TIMEOUT), path)
        rest = re.sub(r"(?m)^\s*#pragma.*", "", _ROW.sub("", output)).strip()
        if rest:
            start = " ".join(rest[:100].split())
            word = re.search(r"[A-Za-z_]\w{3,}", re.sub(r"@row|@end", "", start))
            offset = max(text.find(word[0]), 0) if word else 0
            at = Location(display_path(path), text.count("\n", 0, offset) + 1)
            raise UserError(f"expected a BUILTIN or a TARGET_BUILTIN, not {start!r}", at)
        return [
            (TableRow(name, *map(_joined, strings)), int(line))
            for line, name, *strings in _ROW.findall(output)
        ]

    def _tablegen(self, path: Path, text: str) -> str:
        includes = [f"-I{folder}" for folder in _include_folders(path)]
        command: list[Argument] = [self.tools.clang_tblgen, "-gen-clang-builtins"]
        first = run([*command, *includes, "-"], text, _TIMEOUT)
        if first.ok:
            return first.output
        # The tree's BuiltinsBase.td may be missing, or too old for this clang-tblgen. Try ours.
        with tempfile.TemporaryDirectory() as folder:
            base = Path(folder, BASE_TD)
            base.parent.mkdir(parents=True)
            base.write_text(render(f"clang/include/{BASE_TD}", attributes=self.attributes))
            second = run([*command, f"-I{folder}", *includes, "-"], text, _TIMEOUT)
        has_own_base = any((folder / BASE_TD).exists() for folder in _include_folders(path))
        return _output(first if has_own_base and not second.ok else second, path)


def _td_lines(text: str, names: Iterable[str]) -> dict[str, int]:
    """The line of each builtin's `def`.

    If a loop pastes the name together with `#`, this is the first `def` whose pieces fit the name.
    """
    exact: dict[str, int] = {}
    pasted: list[tuple[str, int]] = []
    for number, line in enumerate(text.split("\n"), 1):
        for name in re.findall(r'\bdefm?\s+([\w#"]+)', line.partition("//")[0]):
            pieces = name.replace('"', "").split("#")
            exact[name] = number
            if len(pieces) > 1 and pieces[0]:
                ending = pieces[-1] if pieces[-1].startswith("_") else ""
                pasted.append((f"{pieces[0]}*{ending}", number))
    return {
        name: exact.get(name) or next((n for glob, n in pasted if fnmatchcase(name, glob)), 1)
        for name in names
    }


def _include_folders(path: Path) -> list[Path]:
    """The table's own folder and, in a tree, clang/include."""
    parents = path.absolute().parents
    return [parents[0], *parents[2:3]]


def _output(result: ProcessResult, path: Path) -> str:
    if result.ok:
        return result.output
    if match := _TOOL_ERROR.search(result.errors):
        file = display_path(path) if match[1] == "<stdin>" else match[1]
        raise UserError(match[4], Location(file, int(match[2]), int(match[3] or 1)))
    raise UserError(f"cannot read {path}: {result.complaint}")


def _joined(literals: str) -> str:
    return "".join(re.findall(r'"([^"]*)"', literals))


def _string_table_rows(text: str) -> list[tuple[TableRow, int]]:
    """Reads the .inc of clang 21 and later, which has one string table and offsets into it."""
    storage = _STORAGE.search(text)
    strings = _joined(storage[1] if storage else "").replace("\\0", "\0")
    rows = []
    for fields in _OFFSETS.findall(text):
        offsets = map(int, re.findall(r"[0-9]+", re.sub(r"/\*.*?\*/", "", fields)))
        values = [strings[offset : strings.find("\0", offset)] for offset in offsets]
        if len(values) == len(TableRow._fields) and values[0]:
            rows.append((TableRow(*values), 1))
        else:
            raise UserError(f"cannot read the table entry {fields[:100]!r}")
    return rows
