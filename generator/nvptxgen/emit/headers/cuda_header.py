"""Writes `__clang_cuda_intrinsics.h`: one small C++ function for each header function."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, assert_never

from nvptxgen.emit.cxx.layout import CONTINUATION, WIDTH
from nvptxgen.model.ctype import CType
from nvptxgen.model.header_function import (
    HEADER_NAME,
    AddressCast,
    BuiltinCall,
    Cast,
    Condition,
    HeaderFunction,
    HeaderParam,
    HeaderSection,
    HeaderType,
    InlinePtx,
    LaneClamp,
    Operand,
    Split,
)
from nvptxgen.model.release import Model
from nvptxgen.ptx.instruction import takes_addresses
from nvptxgen.render import render

FOLDER = "clang/lib/Headers/nvptx_wrappers"
PATH = f"{FOLDER}/{HEADER_NAME}"
_INDENT = "  "
_MEMBERS = "xyzw"
_RESULT = "__result"
_PREFERRED = '__attribute__((enable_if(true, "")))'
# By whether it holds a float, and by size. PTX has no register of one byte.
_CONSTRAINTS = {(False, 1): "r", (False, 2): "h", (False, 4): "r", (False, 8): "l"}
_CONSTRAINTS |= {(True, 4): "f", (True, 8): "d"}
_PACKED = "unsigned long long"


class Group(NamedTuple):
    """Functions in a row that one `#if` holds."""

    condition: str
    has_c_linkage: bool
    definitions: list[str]
    is_last: bool


def cuda_header_files(model: Model, command: str) -> dict[str, str]:
    if not (header := model.cuda_header):
        return {}
    return {PATH: render(PATH, header=header, groups=_groups, command=command)}


def _groups(section: HeaderSection) -> Iterator[Group]:
    runs = groupby(section.functions, lambda each: (each.condition, each.has_c_linkage))
    for (condition, has_c_linkage), functions in runs:
        run = list(functions)
        is_last = run[-1] is section.functions[-1]
        yield Group(_condition(condition), has_c_linkage, list(map(definition, run)), is_last)


def _condition(condition: Condition) -> str:
    terms = []
    if condition.first_sm:
        terms.append(f"__NVPTX_HAS_SM({condition.first_sm.number})")
    if condition.first_cuda:
        terms.append(f"CUDA_VERSION >= {condition.first_cuda}")
    if condition.until_cuda:
        terms.append(f"CUDA_VERSION < {condition.until_cuda}")
    return " && ".join(terms)


def definition(function: HeaderFunction) -> str:
    return "\n".join([*_head(function), *_body(function), "}"])


def _name(param: HeaderParam) -> str:
    return f"__{param.name}"


def _declaring(spelling: str, name: str) -> str:
    return spelling + name if spelling.endswith("*") else f"{spelling} {name}"


def _parameter(function: HeaderFunction, param: HeaderParam) -> str:
    if isinstance(function.body, AddressCast) and param != function.params[0]:
        return param.type.spelling  # It is unused.
    declared = _declaring(param.type.spelling, _name(param))
    return f"{declared} = {param.default}" if param.default else declared


def _head(function: HeaderFunction) -> list[str]:
    params = [_parameter(function, param) for param in function.params]
    kind = f"inline __device__ {function.returns.spelling}"
    end = ")" if function.overrides else ") {"
    lines = _aligned(_declaring(kind, f"{function.name}("), params, end)
    apart = [kind, *_aligned(f"{function.name}(", params, end)]
    if max(map(len, lines)) > WIDTH or len(apart) < len(lines):
        lines = apart
    return [*lines, f"{CONTINUATION}{_PREFERRED} {{"] if function.overrides else lines


def _aligned(start: str, items: Sequence[str], end: str) -> list[str]:
    """Lines with as many items as fit, each line aligned under the first item."""
    words = [f"{item}," for item in items[:-1]]
    words.append(items[-1] + end if items else end)
    lines = [start + words[0]]
    for word in words[1:]:
        if len(lines[-1]) + 1 + len(word) <= WIDTH:
            lines[-1] += f" {word}"
        else:
            lines.append(" " * len(start) + word)
    return lines


def _statement(start: str, items: Sequence[str], end: str) -> list[str]:
    """The lines of a statement. `start` ends in the parenthesis that the items stand in."""
    lines = _aligned(_INDENT + start, items, f"{end};")
    hanging = [_INDENT + start, *_aligned(_INDENT + CONTINUATION, items, f"{end};")]
    return hanging if max(map(len, lines)) > WIDTH or len(hanging) < len(lines) else lines


def _body(function: HeaderFunction) -> list[str]:
    match body := function.body:
        case BuiltinCall():
            return _builtin_call(function, body)
        case InlinePtx():
            return _Assembly(function, body).lines()
        case Cast():
            arguments = [
                _converted(_name(own), own.type, other.type)
                for own, other in zip(function.params, body.params, strict=True)
            ]
            conversion = _conversion(body.returns, function.returns)
            return _returning(function.name, arguments, conversion, function)
        case Split():
            return _split(function, body)
        case AddressCast():
            through = f"({_in_space(CType('v'), body.space)})" if body.space else ""
            cast = f"({function.returns.spelling})"
            if not function.returns.ctype.is_pointer and function.returns.ctype.size < 8:
                cast += "(size_t)"
            return [f"{_INDENT}return {cast}{through}{_name(function.params[0])};"]
        case _:
            assert_never(body)


def _in_space(pointee: CType, space: int) -> str:
    """A pointer type in an address space. Only a C-style cast converts to or from one."""
    return f"{pointee.cxx()} __NVPTX_SPACE({space}) *" if space else f"{pointee.cxx()} *"


def _is_float(ctype: CType) -> bool:
    return not (ctype.is_pointer or ctype.is_void or CType(ctype.code).is_integer)


def _conversion(source: HeaderType, target: HeaderType) -> str:
    """What to write before a value, and close with a parenthesis; or nothing."""
    if source.spelling == target.spelling or source.ctype.is_bool or target.ctype.is_bool:
        return ""
    if target.ctype.is_pointer:
        return f"reinterpret_cast<{target.spelling}>("
    if _is_float(source.ctype) != _is_float(target.ctype):
        return f"__builtin_bit_cast({target.spelling}, "
    return f"static_cast<{target.spelling}>("


def _converted(value: str, source: HeaderType, target: HeaderType) -> str:
    return f"{opener}{value})" if (opener := _conversion(source, target)) else value


def _returning(
    callee: str, arguments: Sequence[str], conversion: str, function: HeaderFunction
) -> list[str]:
    if function.returns.ctype.is_void:
        return _statement(f"{callee}(", arguments, ")")
    if not conversion:
        return _statement(f"return {callee}(", arguments, ")")
    if len(lines := _statement(f"return {conversion}{callee}(", arguments, "))")) == 1:
        return lines
    cast, _, type_ = conversion.partition("(")
    inner = _aligned(f"{_INDENT}{CONTINUATION}{type_}{callee}(", arguments, "));")
    return [f"{_INDENT}return {cast}(", *inner] if len(inner) < len(lines) else lines


def _builtin_call(function: HeaderFunction, call: BuiltinCall) -> list[str]:
    takes = [*(call.takes or ()), *[None] * len(call.operands)]
    arguments = list(map(_operand, call.operands, takes))
    if len(call.builtins) > 1:
        members = [f"{builtin}({', '.join(arguments)})" for builtin in call.builtins]
        return _statement(f"return {function.returns.spelling}(", members, ")")
    conversion = ""
    if call.gives and call.gives.cxx() != function.returns.ctype.cxx():
        conversion = _conversion(HeaderType(call.gives.cxx(), call.gives), function.returns)
    return _returning(call.builtins[0], arguments, conversion, function)


def _operand(operand: Operand, wanted: CType | None) -> str:
    match operand:
        case HeaderParam(_, own, _):
            if not wanted or wanted.cxx() == own.ctype.cxx():
                return _name(operand)
            if wanted.is_pointer:
                return f"({_in_space(wanted.pointee, wanted.address_space)}){_name(operand)}"
            return _converted(_name(operand), own, HeaderType(wanted.cxx(), wanted))
        case LaneClamp(width, last_lane):
            return f"__NVPTX_LANE_CLAMP({_name(width)}, {last_lane})"
        case int():
            return str(operand)
        case _:
            assert_never(operand)


def _split(function: HeaderFunction, split: Split) -> list[str]:
    value, word = _name(split.value), split.word.spelling
    halves = {"__low": value, "__high": f"{value} >> 32"}
    lines = [
        f"{_INDENT}{word} {half} = static_cast<{word}>({bits});" for half, bits in halves.items()
    ]
    for half in halves:
        arguments = [half if param == split.value else _name(param) for param in function.params]
        lines += _statement(f"{half} = {function.name}(", arguments, ")")
    return [*lines, f"{_INDENT}return __nvptx_join(__low, __high);"]


class _Assembly:
    """One asm statement, with what must come before and after it."""

    def __init__(self, function: HeaderFunction, ptx: InlinePtx) -> None:
        self._function, self._ptx = function, ptx
        self._outputs: list[str] = []
        self._inputs: list[str] = []
        self._before: list[str] = []
        self._after: list[str] = []

    def lines(self) -> list[str]:
        operands = [] if self._function.returns.ctype.is_void else [self._result()]
        operands += map(self._source, self._ptx.operands)
        if self._ptx.gives_predicate:
            test = f"{self._ptx.opcode} %%p, {', '.join(operands[1:])};"
            text = f"{{ .reg .pred %%p; {test} selp.u32 {operands[0]}, 1, 0, %%p; }}"
        else:
            text = f"{self._ptx.opcode} {', '.join(operands)};"
        parts = [self._outputs, self._inputs]
        keyword = "__asm__("
        if self._ptx.is_volatile:
            keyword, parts = "__asm__ __volatile__(", [*parts, ['"memory"']]
        return [*self._before, *_asm_statement(_INDENT + keyword, text, parts), *self._after]

    def _numbered(self, into: list[str], constraint: str, values: Sequence[str]) -> str:
        first = len(self._outputs) + len(self._inputs)
        into += (f'"{constraint}"({value})' for value in values)
        numbers = ", ".join(f"%{first + index}" for index in range(len(values)))
        return f"{{{numbers}}}" if len(values) > 1 else numbers

    def _is_packed(self, ctype: CType) -> bool:
        return bool(ctype.lanes) and self._ptx.opcode.vector == 1

    def _result(self) -> str:
        spelling, ctype = self._function.returns
        element = CType(ctype.code)
        names, held_in, value = _registers(_RESULT, ctype), spelling, _RESULT
        if self._is_packed(ctype):
            names, held_in, value = [_RESULT], _PACKED, f"__builtin_bit_cast({spelling}, {_RESULT})"
        elif not ctype.is_pointer and element.size == 1:
            held_in = f"int{ctype.lanes or ''}"
            narrowed = [f"static_cast<{element.cxx()}>({name})" for name in names]
            value = narrowed[0]
            if ctype.lanes:
                self._after += _aligned(f"{_INDENT}{spelling} __bytes = {{", narrowed, "};")
                value = "__bytes"
        self._before.append(f"{_INDENT}{_declaring(held_in, _RESULT)};")
        self._after.append(f"{_INDENT}return {value};")
        return self._numbered(self._outputs, "=" + self._constraint(ctype), names)

    def _source(self, operand: HeaderParam | int) -> str:
        if isinstance(operand, int):
            return str(operand)
        ctype, name = operand.type.ctype, _name(operand)
        if ctype.is_pointer:
            register = self._numbered(self._inputs, self._constraint(ctype), [name])
            return f"[{register}]" if takes_addresses(self._ptx.opcode) else register
        values = _registers(name, ctype)
        if self._is_packed(ctype):
            values = [f"__builtin_bit_cast({_PACKED}, {name})"]
        elif CType(ctype.code).size == 1:
            values = [f"static_cast<int>({value})" for value in values]
        return self._numbered(self._inputs, self._constraint(ctype), values)

    def _constraint(self, ctype: CType) -> str:
        if ctype.is_pointer or self._is_packed(ctype):
            return _CONSTRAINTS[False, ctype.size]
        return _CONSTRAINTS[_is_float(ctype), CType(ctype.code).size]


def _registers(name: str, ctype: CType) -> list[str]:
    return [f"{name}.{member}" for member in _MEMBERS[: ctype.lanes]] or [name]


def _asm_statement(start: str, text: str, parts: Sequence[Sequence[str]]) -> list[str]:
    whole = " ".join([f'{start}"{text}"', *(f": {', '.join(part)}".rstrip() for part in parts)])
    if len(whole) + len(");") <= WIDTH:
        return [whole + ");"]
    indent = " " * len(start)
    if len(f'{start}"{text}"') <= WIDTH:
        lines = [f'{start}"{text}"']
    elif "; " in text:
        first, *rest = re.split(r"(?<=; )(?!})", text)
        lines = [f'{start}"{first}"', *(f'{indent}"{piece}"' for piece in rest)]
    else:
        indent = _INDENT + CONTINUATION
        lines = [start, f'{indent}"{text}"']
    for index, part in enumerate(parts, 1):
        end = ");" if index == len(parts) else ""
        lines += (line.rstrip() for line in _aligned(f"{indent}: ", part, end))
    return lines
