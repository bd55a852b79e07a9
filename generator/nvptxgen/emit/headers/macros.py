"""Folds the functions of `__clang_cuda_intrinsics.h` that are alike into macros.

The public functions cannot be C++ templates. A program may pass a `short` where the overloads take
an `int` or a `float`, or take the address of one overload, and a template would break both. The
opcode and the constraints of an asm statement must also be literals. So the header uses macros, as
clang's own does, at two levels:

- A *shape* is a definition with its slots left open. Where several functions have one shape, such
  as the loads of two elements, a macro defines one of them.
- A *family* is all the overloads of one name. Where several families have the same shapes in the
  same order, such as the loads with each cache hint, a macro defines a whole family.

A slot becomes a parameter of a macro only if it differs between the uses of that macro, and slots
that always have equal values share a parameter.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from nvptxgen.emit.cxx.layout import WIDTH, aligned
from nvptxgen.emit.headers.definitions import INDENT, Role, Slot, definition
from nvptxgen.model.affixes import common_start
from nvptxgen.model.header_function import HeaderFunction

_FEWEST_USES = 6
"""The fewest similar functions that get a macro.

Fewer are easier to read written out.
"""
_WIDTH_IN_A_MACRO = WIDTH - len(INDENT) - len(" \\")

_Values = Mapping[Slot, str]


@dataclass(frozen=True, eq=False)
class _Overload:
    function: HeaderFunction
    shape: str
    values: _Values

    @staticmethod
    def of(function: HeaderFunction) -> "_Overload":
        values: dict[Slot, str] = {}

        def left_open(slot: Slot, value: str) -> str:
            values[slot] = value
            return f"<{slot.role} {slot.owner}>"

        return _Overload(function, "\n".join(definition(function, left_open, sys.maxsize)), values)

    def written(self, values: _Values, width: int) -> list[str]:
        return definition(self.function, lambda slot, _: values[slot], width)


_Family = Sequence[_Overload]


class _Parameters:
    """The parameters of one macro.

    A parameter's *column* lists its argument in each use of the macro.
    """

    def __init__(self) -> None:
        self._slots: dict[tuple[Role, tuple[str, ...]], set[str]] = {}

    def add(self, slot: Slot, column: tuple[str, ...]) -> None:
        if len(set(column)) > 1:
            self._slots.setdefault((slot.role, column), set()).add(slot.owner)

    @cached_property
    def _names(self) -> dict[tuple[Role, tuple[str, ...]], str]:
        names: dict[tuple[Role, tuple[str, ...]], str] = {}
        for key in sorted(self._slots, key=lambda key: list(Role).index(key[0])):
            owners = self._slots[key]
            owner = min(owners) if len(owners) == 1 and key[0] is Role.TYPE else ""
            name = stem = f"__{re.sub(r'[ _]', '', owner.title())}{key[0]}"
            while name in names.values():
                name = f"{stem}{len(names) + 1}"
            names[key] = name
        return names

    def text(self, slot: Slot, column: tuple[str, ...]) -> str:
        """A slot's text in the macro's body: a parameter, or the value that all uses share."""
        return self._names.get((slot.role, column), column[0])

    @property
    def names(self) -> list[str]:
        return list(self._names.values())

    def arguments(self, use: int) -> list[str]:
        return [column[use] for _, column in self._names]


class _ShapeMacro:
    def __init__(self, name: str, uses: Sequence[_Overload]) -> None:
        self.name, self._first = name, uses[0]
        self._parameters = _Parameters()
        columns = {slot: tuple(use.values[slot] for use in uses) for slot in uses[0].values}
        for slot, column in columns.items():
            self._parameters.add(slot, column)
        self._body = {slot: self._parameters.text(slot, column) for slot, column in columns.items()}

    def definition(self) -> list[str]:
        body = self._first.written(self._body, _WIDTH_IN_A_MACRO)
        return _define(self.name, self._parameters.names, body)

    def use(self, values: _Values, width: int) -> list[str]:
        slots = {text: slot for slot, text in self._body.items()}
        arguments = [values[slots[name]] for name in self._parameters.names]
        return aligned(f"{self.name}(", arguments, ")", width)


def folded(functions: Sequence[HeaderFunction], title: str) -> str:
    """The C++ for functions that stand under one `#if`, in the section that has this title."""
    overloads = list(map(_Overload.of, functions))
    families = [list(each) for _, each in groupby(overloads, lambda each: each.function.name)]
    runs = [list(run) for _, run in groupby(families, _shapes_of_overloads)]
    folder = _Folder(overloads, runs, title)
    blocks = [shape.definition() for shape in folder.shapes.values()]
    for run in runs:
        blocks += folder.family_macro(run) if _has_family_macro(run) else folder.each_of(run)
    if folder.macro_names:
        blocks.append([f"#undef {name}" for name in folder.macro_names])
    return "\n\n".join(map("\n".join, blocks))


def _shapes_of_overloads(family: _Family) -> list[str]:
    return [overload.shape for overload in family]


def _has_family_macro(run: Sequence[_Family]) -> bool:
    return len(run) > 1 and len(run[0]) >= _FEWEST_USES


class _Folder:
    def __init__(
        self, overloads: Sequence[_Overload], runs: Sequence[Sequence[_Family]], title: str
    ) -> None:
        self._title = title
        self.macro_names: list[str] = []
        written = (run[:1] if _has_family_macro(run) else run for run in runs)
        counts = Counter(each.shape for run in written for family in run for each in family)
        self.shapes: dict[str, _ShapeMacro] = {}
        for shape in (shape for shape, count in counts.items() if count >= _FEWEST_USES):
            uses = [overload for overload in overloads if overload.shape == shape]
            self.shapes[shape] = _ShapeMacro(self._new_name(uses, _lanes(uses[0].function)), uses)

    def _new_name(self, uses: Iterable[_Overload], suffix: str) -> str:
        """Name a macro after the common prefix of its functions' names, or else the title."""
        names = (each.function.name.removeprefix("__nv_").strip("_") for each in uses)
        stem = "".join(common_start(names))
        stem = re.sub(r"[A-Z_].*", "", stem)
        if len(stem) < 2:
            stem = re.split(r"\W", self._title, maxsplit=1, flags=re.ASCII)[0]
        name = first = f"__NVPTX_{stem.upper()}{suffix}"
        while name in self.macro_names:
            name = f"{first}_{len(self.macro_names) + 1}"
        self.macro_names.append(name)
        return name

    def _lines(self, overload: _Overload, values: _Values, width: int) -> list[str]:
        shape = self.shapes.get(overload.shape)
        return shape.use(values, width) if shape else overload.written(values, width)

    def each_of(self, run: Sequence[_Family]) -> list[list[str]]:
        """A block for each definition, or for each series of uses of macros."""
        blocks: list[list[str]] = []
        overloads = (overload for family in run for overload in family)
        for is_macro, series in groupby(overloads, lambda each: each.shape in self.shapes):
            written = [self._lines(each, each.values, WIDTH) for each in series]
            blocks += [[line for lines in written for line in lines]] if is_macro else written
        return blocks

    def family_macro(self, run: Sequence[_Family]) -> list[list[str]]:
        """The definition of a macro for a run of similar families, and one use for each family."""
        parameters = _Parameters()
        rows = [
            {slot: _parted(slot, [each.values[slot] for each in alike]) for slot in alike[0].values}
            for alike in zip(*run, strict=True)
        ]
        for row in rows:
            for slot, (column, _) in row.items():
                parameters.add(slot, column)
        body: list[str] = []
        for overload, row in zip(run[0], rows, strict=True):
            values = {slot: parameters.text(slot, col) + end for slot, (col, end) in row.items()}
            body += self._lines(overload, values, _WIDTH_IN_A_MACRO)
        name = self._new_name((family[0] for family in run), "_OVERLOADS")
        uses = (aligned(f"{name}(", parameters.arguments(n), ")", WIDTH) for n in range(len(run)))
        return [_define(name, parameters.names, body), [line for use in uses for line in use]]


def _parted(slot: Slot, column: Sequence[str]) -> tuple[tuple[str, ...], str]:
    """Split opcodes or builtin names into the parts that differ and their common suffix.

    The suffix is returned as C++ that appends it to a macro parameter. It usually names the type,
    so once it is split off, one parameter serves every overload of a family.
    """
    separator = {Role.OPCODE: ".", Role.BUILTIN: "_"}.get(slot.role)
    if not separator or len(set(column)) == 1:
        return tuple(column), ""
    shared = "".join(common_start(map(reversed, column)))[::-1]
    if not (end := "".join(shared.partition(separator)[1:])):
        return tuple(column), ""
    if slot.role is Role.OPCODE:
        return tuple(text.removesuffix(end) + '"' for text in column), f' "{end}'
    return tuple(text.removesuffix(end) for text in column), f"##{end}"


def _lanes(function: HeaderFunction) -> str:
    """`_V2` for a function on structures of two elements, and so on."""
    types = (function.returns, *(param.type for param in function.params))
    lanes = max(type_.ctype.lanes for type_ in types)
    return f"_V{lanes}" if lanes else ""


def _define(name: str, parameters: Sequence[str], body: Sequence[str]) -> list[str]:
    head = aligned(f"#define {name}(", parameters, ")", WIDTH - len(" \\"))
    return macro("\n".join([*head, *(INDENT + line for line in body)])).splitlines()


def macro(text: str) -> str:
    """The lines of one `#define`, with a backslash after each but the last."""
    *lines, last = text.strip("\n").split("\n")
    return "".join(f"{line:{WIDTH - 2}} \\\n" for line in lines) + f"{last}\n"
