"""Lists the device functions that an SDK declares, by giving nvcc's view of it to libclang.

Clang cannot be asked directly: its own headers replace much of the SDK, and what they leave out is
the very thing to find. So nvcc preprocesses an empty file, and libclang reads that as plain C++.
"""

import re
from bisect import bisect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from clang import cindex

from nvptxgen.model.errors import UserError
from nvptxgen.model.overload import Overload
from nvptxgen.model.signature import Element, Parameter, ValueType
from nvptxgen.model.targets import Sm
from nvptxgen.toolchain.process import run
from nvptxgen.toolchain.sdk import Sdk

_FILE = "declarations.cpp"
_LINE_MARKER = re.compile(r'(?m)^# [0-9]+ "(.*)".*\n')
_DEVICE, _HOST = "device", "host"
_POINTER_SIZE = 8
_TEMPLATE_PARAMETER = "type-parameter-0-0"
_TIMEOUT = 120
_CursorKind, _TypeKind = cindex.CursorKind, cindex.TypeKind
_SCOPES = (_CursorKind.LINKAGE_SPEC, _CursorKind.UNEXPOSED_DECL)
_FUNCTIONS = (_CursorKind.FUNCTION_DECL, _CursorKind.FUNCTION_TEMPLATE)
_ELEMENTS = {
    "BOOL": Element.BOOL,
    "FLOAT": Element.FLOAT,
    "DOUBLE": Element.FLOAT,
    **dict.fromkeys(("CHAR_S", "SCHAR", "SHORT", "INT", "LONG", "LONGLONG"), Element.SIGNED),
    **dict.fromkeys(("CHAR_U", "UCHAR", "USHORT", "UINT", "ULONG", "ULONGLONG"), Element.UNSIGNED),
}
_VOID = ValueType("void", Element.VOID)


@dataclass(frozen=True)
class Declarations:
    functions: tuple[Overload, ...]
    templates: tuple[tuple[Overload, ...], ...]
    """Each function template, as its instance for each type that it takes."""


def read_declarations(sdk: Sdk, sm: Sm, any_type: str) -> Declarations:
    """The SDK's device functions. A template that lists no types is given `any_type`."""
    result = run(sdk.nvcc_command(sm, "-E"), "", _TIMEOUT)
    if not result.ok:
        raise UserError(f"{sdk.nvcc} cannot read an empty file for {sm}: {result.complaint}")
    return _Reader(result.output, sdk.has_header).declarations(any_type)


def functions_in(preprocessed: str, header: str) -> tuple[Overload, ...]:
    """The device functions that one header declares, in a file that clang has preprocessed."""
    return _Reader(preprocessed, lambda file: file.name == header).declarations("").functions


class _Reader:
    def __init__(self, preprocessed: str, is_own: Callable[[Path], bool]) -> None:
        self._types: dict[tuple[str, ValueType | None], ValueType] = {}
        self._starts: list[int] = []
        self._files: list[Path] = []
        pieces, lines = [], 1
        parts = _LINE_MARKER.split(preprocessed)
        for file, text in zip(parts[1::2], parts[2::2], strict=True):
            # The C++ library has `std::sin` as constexpr, which makes the SDK's own one an error.
            if "/c++/" not in file:
                self._starts.append(lines)
                self._files.append(Path(file))
                pieces.append(text)
                lines += text.count("\n")
        self._own = set(filter(is_own, set(self._files)))
        source = re.sub(rf"\(\(({_DEVICE}|{_HOST})\)\)", r'((annotate("\1")))', "".join(pieces))
        self._unit = cindex.Index.create().parse(
            _FILE,
            ["-std=c++17", "-w", "-ferror-limit=0"],
            [(_FILE, source)],
            cindex.TranslationUnit.PARSE_SKIP_FUNCTION_BODIES,
        )

    def declarations(self, any_type: str) -> Declarations:
        functions: dict[str, Overload] = {}
        templates: list[tuple[str, Any, str]] = []
        structures: dict[str, list[Any]] = {}
        for name, cursor, file in self._own_cursors(self._unit.cursor, ""):
            if cursor.kind == _CursorKind.STRUCT_DECL:
                structures.setdefault(name, []).append(cursor.type)
            elif not any(child.spelling == _DEVICE for child in cursor.get_children()):
                continue
            elif cursor.kind == _CursorKind.FUNCTION_TEMPLATE:
                templates.append((name, cursor, file))
            else:
                overload = self._overload(name, cursor, file, None)
                functions.setdefault(overload.signature, overload)
        # A trait in the result type, `typename trait<T>::type`, is specialised for each valid T.
        types: dict[str, list[Any]] = {}
        for name, cursor, _ in templates:
            if trait := re.match(r"typename (\w+)<\w+>", cursor.result_type.spelling):
                types[name] = [
                    t.get_template_argument_type(0) for t in structures.get(trait[1], ())
                ]
        fallback = structures.get(any_type, [])[:1]
        instances = (
            tuple(
                self._overload(name, cursor, file, self._value_type(t))
                for t in types.get(name, fallback)
            )
            for name, cursor, file in templates
        )
        return Declarations(tuple(functions.values()), tuple(filter(None, instances)))

    def _own_cursors(self, scope: Any, prefix: str) -> Iterator[tuple[str, Any, str]]:
        """The SDK's functions and structures, each with its qualified name and its file's name."""
        for cursor in scope.get_children():
            if cursor.kind in _SCOPES:
                yield from self._own_cursors(cursor, prefix)
            elif cursor.kind == _CursorKind.NAMESPACE:
                yield from self._own_cursors(cursor, f"{prefix}{cursor.spelling}::")
            elif cursor.kind in (*_FUNCTIONS, _CursorKind.STRUCT_DECL):
                file = self._files[bisect(self._starts, cursor.location.line) - 1]
                if file in self._own:
                    yield prefix + cursor.spelling, cursor, file.name

    def _overload(self, name: str, cursor: Any, file: str, argument: ValueType | None) -> Overload:
        parameters = []
        declared = (child for child in cursor.get_children() if child.kind == _CursorKind.PARM_DECL)
        for index, parameter in enumerate(declared):
            has_default = any(child.kind.is_expression() for child in parameter.get_children())
            type_ = self._value_type(parameter.type, argument)
            parameters.append(Parameter(parameter.spelling or f"arg{index}", type_, has_default))
        if argument and cursor.result_type.spelling.startswith("typename"):
            # `enable_if<condition, T>::type` is T, and a trait's type is void.
            returns = argument if "," in cursor.result_type.spelling else _VOID
        else:
            returns = self._value_type(cursor.result_type, argument)
        is_host = any(child.spelling == _HOST for child in cursor.get_children())
        template_argument = argument.spelling if argument else ""
        return Overload(name, returns, tuple(parameters), file, template_argument, is_host)

    def _value_type(self, declared: Any, argument: ValueType | None = None) -> ValueType:
        """A type without its own `const`. `argument` stands for a template's parameter."""
        type_ = declared.get_canonical()
        spelling = type_.spelling
        key = (spelling, argument if _TEMPLATE_PARAMETER in spelling else None)
        if key not in self._types:
            self._types[key] = self._translated(type_, argument)
        return self._types[key]

    def _translated(self, type_: Any, argument: ValueType | None) -> ValueType:
        spelling, kind = type_.spelling.removeprefix("const "), type_.kind
        if argument and spelling == _TEMPLATE_PARAMETER:
            return argument
        if kind == _TypeKind.VOID:
            return _VOID
        if kind == _TypeKind.POINTER:
            pointee = self._value_type(type_.get_pointee(), argument)
            qualifier = "const " if type_.get_pointee().is_const_qualified() else ""
            spelling = qualifier + pointee.declaring("*")
            return ValueType(spelling, Element.POINTER, _POINTER_SIZE, pointee=pointee)
        if kind == _TypeKind.ENUM:
            values = tuple(child.enum_value for child in _enumerators(type_))
            return ValueType(spelling, Element.UNSIGNED, type_.get_size(), enumerators=values)
        if kind == _TypeKind.RECORD:
            fields = [field.type.get_canonical() for field in type_.get_fields()]
            if len({field.kind for field in fields}) == 1 and fields[0].kind.name in _ELEMENTS:
                return replace(self._value_type(fields[0]), spelling=spelling, count=len(fields))
        return ValueType(
            spelling, _ELEMENTS.get(kind.name, Element.OTHER), max(type_.get_size(), 0)
        )


def _enumerators(type_: Any) -> Iterator[Any]:
    children = type_.get_declaration().get_children()
    return (child for child in children if child.kind == _CursorKind.ENUM_CONSTANT_DECL)
