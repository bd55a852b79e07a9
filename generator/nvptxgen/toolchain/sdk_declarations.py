"""Lists the device functions that a CUDA SDK declares, by parsing nvcc's preprocessed output.

Clang cannot be asked directly. Its own headers replace much of the SDK, and the audit's purpose is
to find what they leave out. So nvcc preprocesses a few includes, and libclang parses the result as
plain C++.
"""

import re
from bisect import bisect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from clang import cindex

from nvptxgen.model.errors import UserError
from nvptxgen.model.header_rules import HeaderRules
from nvptxgen.model.overload import Overload
from nvptxgen.model.signature import HALF_FORMATS, Element, Parameter, ValueType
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
_SCALARS = {*_ELEMENTS.values(), Element.BFLOAT}
_WORD = 4
_CARRIERS = {2: "unsigned short", 4: "unsigned int"}
_VOID = ValueType("void", Element.VOID)


@dataclass(frozen=True)
class Declarations:
    functions: tuple[Overload, ...]
    templates: tuple[tuple[Overload, ...], ...]
    """For each function template, one instantiation for each type that the template accepts."""


def read_declarations(sdk: Sdk, sm: Sm, rules: HeaderRules) -> Declarations:
    """The device functions that need no #include, and those of the headers in `rules.included`."""
    # An older SDK lacks some of these headers.
    lines = (f"#if __has_include(<{n}>)\n#include <{n}>\n#endif\n" for n in rules.included)
    result = run(sdk.nvcc_command(sm, "-E"), "".join(lines), _TIMEOUT)
    if not result.ok:
        raise UserError(f"{sdk.nvcc} cannot read its own headers for {sm}: {result.complaint}")
    return _Reader(result.output, sdk.has_header, rules.float_classes).declarations(rules.any_type)


def functions_in(preprocessed: str, header: str) -> tuple[Overload, ...]:
    """The device functions that one header declares, in a file that clang has preprocessed."""
    return _Reader(preprocessed, lambda file: file.name == header, {}).declarations("").functions


class _Reader:
    def __init__(
        self, preprocessed: str, is_own: Callable[[Path], bool], float_classes: Mapping[str, str]
    ) -> None:
        self._float_classes = float_classes
        self._types: dict[tuple[str, ValueType | None], ValueType] = {}
        self._starts: list[int] = []
        self._files: list[Path] = []
        pieces, lines = [], 1
        parts = _LINE_MARKER.split(preprocessed)
        for file, text in zip(parts[1::2], parts[2::2], strict=True):
            # Drop the C++ library's headers. They declare `std::sin` as constexpr, which makes the
            # SDK's own declaration an error.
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
        """The device functions and templates.

        A template with no trait that lists its valid types is instantiated with the struct
        `any_type`.
        """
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
            found = self._parameter(parameter.spelling or f"arg{index}", parameter.type, argument)
            parameters.append(replace(found, has_default=_has_default(parameter)))
        if argument and cursor.result_type.spelling.startswith("typename"):
            # `enable_if<condition, T>::type` is T, and a trait's type is void.
            returns = argument if "," in cursor.result_type.spelling else _VOID
        else:
            returns = self._value_type(cursor.result_type, argument)
        is_host = any(child.spelling == _HOST for child in cursor.get_children())
        template_argument = argument.spelling if argument else ""
        return Overload(name, returns, tuple(parameters), file, template_argument, is_host)

    def _parameter(self, name: str, declared: Any, argument: ValueType | None) -> Parameter:
        if declared.get_canonical().kind != _TypeKind.LVALUEREFERENCE:
            return Parameter(name, self._value_type(declared, argument))
        referee = declared.get_canonical().get_pointee()
        value, is_const = self._value_type(referee, argument), referee.is_const_qualified()
        if value.carrier and is_const:
            return Parameter(name, value)
        # Treat a matrix fragment as its 32-bit registers. A non-const fragment is an output.
        is_fragment = value.element is Element.OTHER and value.size and not value.size % _WORD
        if is_fragment:
            value = ValueType(value.spelling, Element.UNSIGNED, _WORD, value.size // _WORD)
        pointer = value.pointer
        if is_const:
            pointer = replace(pointer, spelling=f"const {pointer.spelling}")
        is_output = bool(is_fragment) and not is_const
        return Parameter(name, pointer, is_output=is_output, is_reference=True)

    def _value_type(self, declared: Any, argument: ValueType | None = None) -> ValueType:
        """Converts a libclang type, dropping its top-level `const`.

        `argument` is substituted for a template's type parameter.
        """
        type_ = declared.get_canonical()
        spelling = type_.spelling
        key = (spelling, argument if _TEMPLATE_PARAMETER in spelling else None)
        if key not in self._types:
            self._types[key] = self._translated(type_, argument)
        return self._types[key]

    def _translated(self, type_: Any, argument: ValueType | None) -> ValueType:
        spelling, kind = type_.spelling.removeprefix("const "), type_.kind
        if kind == _TypeKind.RECORD and type_.get_num_template_arguments() > 0:
            spelling = _specialisation(type_)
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
        if kind == _TypeKind.LVALUEREFERENCE:
            referee = self._value_type(type_.get_pointee(), argument)
            if referee.carrier:
                return replace(referee, spelling=spelling)
        if float_format := self._float_classes.get(spelling):
            return ValueType(spelling, HALF_FORMATS[float_format], 2, carrier=_CARRIERS[2])
        if kind == _TypeKind.RECORD and (vector := self._vector(spelling, type_)):
            return vector
        return ValueType(
            spelling, _ELEMENTS.get(kind.name, Element.OTHER), max(type_.get_size(), 0)
        )

    def _vector(self, spelling: str, record: Any) -> ValueType | None:
        """The vector type for a struct of identical scalars, such as `float4` or `__half2`."""
        types = [field.type.get_canonical() for field in record.get_fields()]
        # A pointer member may point at this same record, and converting it would never end.
        if any(each.kind == _TypeKind.POINTER for each in types):
            return None
        members = list(map(self._value_type, types))
        if len(set(members)) != 1 or members[0].count != 1 or members[0].element not in _SCALARS:
            return None
        whole = replace(members[0], spelling=spelling, count=len(members))
        return replace(whole, carrier=_CARRIERS.get(whole.size, "")) if whole.carrier else whole


def _has_default(parameter: Any) -> bool:
    """Whether a parameter has a default argument.

    A default is a child expression that ends where the parameter ends. Any other child expression
    is a template argument in the parameter's type.
    """
    expressions = (child for child in parameter.get_children() if child.kind.is_expression())
    return any(each.extent.end.offset == parameter.extent.end.offset for each in expressions)


def _specialisation(type_: Any) -> str:
    """The name of a class template specialisation, with the qualifiers that libclang omits."""
    declaration = type_.get_declaration()
    arguments = (
        type_.get_template_argument_type(index).get_canonical().spelling
        or str(declaration.get_template_argument_value(index))
        for index in range(type_.get_num_template_arguments())
    )
    return f"{type_.spelling.removeprefix('const ').partition('<')[0]}<{', '.join(arguments)}>"


def _enumerators(type_: Any) -> Iterator[Any]:
    children = type_.get_declaration().get_children()
    return (child for child in children if child.kind == _CursorKind.ENUM_CONSTANT_DECL)
