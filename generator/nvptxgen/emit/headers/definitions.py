"""Writes the C++ definition of one function of `__clang_cuda_intrinsics.h`.

Each word that may differ between functions that are otherwise alike, such as a type or an opcode,
fills a `Slot`. The writer asks a `Spelling` callback for the text of each slot. `macros.py` passes
its own callbacks, to learn which functions have the same shape and to get the body of a macro for
them.
"""

import re
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple, assert_never

from nvptxgen.emit.cxx.layout import CONTINUATION, WIDTH, aligned
from nvptxgen.model.ctype import CType
from nvptxgen.model.header_function import (
    NEVER,
    AddressCast,
    BuiltinCall,
    Cast,
    HeaderFunction,
    HeaderParam,
    HeaderType,
    InlinePtx,
    LaneClamp,
    Operand,
    Split,
)
from nvptxgen.ptx.instruction import takes_addresses

INDENT = "  "
_MEMBERS = "xyzw"
_RESULT = "__result"
_PREFERRED = '__attribute__((enable_if(true, "")))'
# Asm constraint letters, keyed by (is a float, size in bytes). There is no constraint for a
# one-byte register.
_CONSTRAINTS = {(False, 1): "r", (False, 2): "h", (False, 4): "r", (False, 8): "l"}
_CONSTRAINTS |= {(True, 4): "f", (True, 8): "d"}
_PACKED = "unsigned long long"


class Role(StrEnum):
    """What a slot holds. A macro's parameters have these names, and come in this order."""

    NAME = "Name"
    SYMBOL = "Symbol"
    BUILTIN = "Builtin"
    OPCODE = "Opcode"
    TYPE = "Type"
    CONSTRAINT = "Constraint"
    LAST_LANE = "LastLane"
    KIND = "Kind"


class Slot(NamedTuple):
    role: Role
    owner: str = ""
    """Tells apart the slots of one role in a function, such as the types of two parameters."""


Spelling = Callable[[Slot, str], str]
"""Returns the C++ for a slot, given the slot and the value that this function has for it."""


def definition(
    function: HeaderFunction, spelling: Spelling = lambda _, value: value, width: int = WIDTH
) -> list[str]:
    return _Writer(function, spelling, width).lines()


def _name(param: HeaderParam) -> str:
    return f"__{param.name}"


def _declaring(spelling: str, name: str) -> str:
    return spelling + name if spelling.endswith("*") else f"{spelling} {name}"


def _in_space(pointee: CType, space: int) -> str:
    """A pointer type in an address space. Only a C-style cast converts to or from one."""
    return f"{pointee.cxx()} __NVPTX_SPACE({space}) *" if space else f"{pointee.cxx()} *"


def _is_float(ctype: CType) -> bool:
    return not (ctype.is_pointer or ctype.is_void or CType(ctype.code).is_integer)


def _conversion(source: HeaderType, target: HeaderType, spelt: Callable[[], str]) -> str:
    """The opening of a cast from `source` to `target`, or "" if no cast is needed.

    The caller adds the value and the closing parenthesis. `spelt` returns the text of the target
    type.
    """
    if source.spelling == target.spelling or source.ctype.is_bool or target.ctype.is_bool:
        return ""
    if target.ctype.is_pointer:
        return f"reinterpret_cast<{spelt()}>("
    if _is_float(source.ctype) != _is_float(target.ctype):
        return f"__builtin_bit_cast({spelt()}, "
    return f"static_cast<{spelt()}>("


class _Writer:
    def __init__(self, function: HeaderFunction, spelling: Spelling, width: int) -> None:
        self.function, self.spell, self.width = function, spelling, width

    def lines(self) -> list[str]:
        head, body = self._head(), [*self._unwrapped_arguments(), *self._body()]
        whole = f"{head[0]} {body[0].lstrip()} }}"
        if len(head) == len(body) == 1 and len(whole) <= self.width:
            return [whole]
        return [*head, *body, "}"]

    def type(self, owner: str, type_: HeaderType) -> str:
        """The text of a type.

        Its slot holds only the base type, without `const` and `*`.
        """
        parts = re.fullmatch(r"(const )?(.*?)( \*)?", type_.spelling)
        assert parts
        return (parts[1] or "") + self.spell(Slot(Role.TYPE, owner), parts[2]) + (parts[3] or "")

    def returns(self) -> str:
        return self.type("", self.function.returns)

    def _own_name(self) -> str:
        name = self.function.name
        if self.function.symbol:
            name = "__nvptx_" + name.removeprefix("__nv_").lstrip("_")
        return self.spell(Slot(Role.NAME), name)

    def _kind(self) -> str:
        """The macro that wraps the parameter types of an added function."""
        release = self.function.in_stock_from
        macro = "__NVPTX_ADDED" if release == NEVER else f"__NVPTX_ADDED_BEFORE_{release}"
        return self.spell(Slot(Role.KIND), macro)

    def _parameter(self, param: HeaderParam) -> str:
        function, type_ = self.function, self.type(param.name, param.type)
        if function.in_stock_from:
            declared = f"{self._kind()}({type_}) {_name(param)}_arg"
        elif isinstance(function.body, AddressCast) and param != function.params[0]:
            return type_  # An unused parameter is left unnamed.
        else:
            declared = _declaring(type_, _name(param))
        return f"{declared} = {param.default}" if param.default else declared

    def _unwrapped_arguments(self) -> list[str]:
        if not self.function.in_stock_from:
            return []
        return [
            f"{INDENT}{_declaring(self.type(p.name, p.type), _name(p))} = {_name(p)}_arg;"
            for p in self.function.params
        ]

    def _head(self) -> list[str]:
        function, name = self.function, self._own_name()
        params = list(map(self._parameter, function.params))
        if function.symbol:
            symbol = self.spell(Slot(Role.SYMBOL), f'"{function.symbol}"')
            declarator = INDENT + CONTINUATION + _declaring(self.returns(), f"{name}(")
            return [
                f"__NVPTX_INTERPOSE({symbol},",
                *aligned(declarator, params, ")) {", self.width),
            ]
        kind = f"inline __device__ {self.returns()}"
        end = ")" if function.overrides else ") {"
        if function.in_stock_from:
            macro = self._kind()
            end = f" {macro}_END{end}" if macro.isupper() else f" {macro}##_END{end}"
        start = _declaring(kind, f"{name}(")
        layouts = [
            aligned(start, params, end, self.width),
            [kind, *aligned(f"{name}(", params, end, self.width)],
        ]
        if function.in_stock_from:
            hanging = aligned(CONTINUATION, params, "", self.width)
            layouts.append([start, *hanging, CONTINUATION + end.lstrip()])
        lines = self._best(layouts)
        return [*lines, f"{CONTINUATION}{_PREFERRED} {{"] if function.overrides else lines

    def _best(self, layouts: Sequence[list[str]]) -> list[str]:
        """The layout with the fewest lines, preferring layouts that fit the width."""
        return min(layouts, key=lambda lines: (max(map(len, lines)) > self.width, len(lines)))

    def _statement(self, start: str, items: Sequence[str], end: str) -> list[str]:
        """The lines of a statement.

        `start` ends with the parenthesis that opens `items`.
        """
        hanging = aligned(INDENT + CONTINUATION, items, f"{end};", self.width)
        return self._best(
            (aligned(INDENT + start, items, f"{end};", self.width), [INDENT + start, *hanging])
        )

    def _body(self) -> list[str]:
        function = self.function
        match body := function.body:
            case BuiltinCall():
                return self._builtin_call(body)
            case InlinePtx():
                return _Assembly(self, body).lines()
            case Cast():
                arguments = [
                    self._converted(own, other.type)
                    for own, other in zip(function.params, body.params, strict=True)
                ]
                return self._returning(self._own_name(), arguments, body.returns)
            case Split():
                return self._split(body)
            case AddressCast():
                through = f"({_in_space(CType('v'), body.space)})" if body.space else ""
                cast = f"({self.returns()})"
                if not function.returns.ctype.is_pointer and function.returns.ctype.size < 8:
                    cast += "(size_t)"
                return [f"{INDENT}return {cast}{through}{_name(function.params[0])};"]
            case _:
                assert_never(body)

    def _converted(self, param: HeaderParam, target: HeaderType) -> str:
        opener = _conversion(param.type, target, lambda: self.type(f"other {param.name}", target))
        return f"{opener}{_name(param)})" if opener else _name(param)

    def _returning(self, callee: str, arguments: Sequence[str], gives: HeaderType) -> list[str]:
        """The statement that calls `callee`, whose result has the type `gives`."""
        if self.function.returns.ctype.is_void:
            return self._statement(f"{callee}(", arguments, ")")
        if not (conversion := _conversion(gives, self.function.returns, self.returns)):
            return self._statement(f"return {callee}(", arguments, ")")
        cast, _, type_ = conversion.partition("(")
        inner = aligned(f"{INDENT}{CONTINUATION}{type_}{callee}(", arguments, "));", self.width)
        whole = self._statement(f"return {conversion}{callee}(", arguments, "))")
        return self._best(([f"{INDENT}return {cast}(", *inner], whole))

    def _builtin_call(self, call: BuiltinCall) -> list[str]:
        takes = [*(call.takes or ()), *[None] * len(call.operands)]
        arguments = list(map(self._operand, call.operands, takes))
        if len(call.builtins) > 1:
            members = [f"{builtin}({', '.join(arguments)})" for builtin in call.builtins]
            return self._statement(f"return {self.returns()}(", members, ")")
        gives = self.function.returns
        if call.gives and call.gives.cxx() != gives.ctype.cxx():
            gives = HeaderType(call.gives.cxx(), call.gives)
        return self._returning(self.spell(Slot(Role.BUILTIN), call.builtins[0]), arguments, gives)

    def _operand(self, operand: Operand, wanted: CType | None) -> str:
        match operand:
            case HeaderParam(_, own, _):
                if not wanted or wanted.cxx() == own.ctype.cxx():
                    return _name(operand)
                if wanted.is_pointer:
                    return f"({_in_space(wanted.pointee, wanted.address_space)}){_name(operand)}"
                if own.ctype.is_integer and wanted.is_integer:
                    return _name(operand)
                return self._converted(operand, HeaderType(wanted.cxx(), wanted))
            case LaneClamp(width, last_lane):
                last = self.spell(Slot(Role.LAST_LANE), str(last_lane))
                return f"__NVPTX_LANE_CLAMP({_name(width)}, {last})"
            case int():
                return str(operand)
            case _:
                assert_never(operand)

    def _split(self, split: Split) -> list[str]:
        value, word = _name(split.value), split.word.spelling
        halves = {"__low": value, "__high": f"{value} >> 32"}
        lines = [
            f"{INDENT}{word} {half} = static_cast<{word}>({bits});" for half, bits in halves.items()
        ]
        for half in halves:
            arguments = [
                half if each == split.value else _name(each) for each in self.function.params
            ]
            lines += self._statement(f"{half} = {self._own_name()}(", arguments, ")")
        return [*lines, f"{INDENT}return __nvptx::__join(__low, __high);"]


class _Assembly:
    """One asm statement, with the declaration and the `return` of its result."""

    def __init__(self, writer: _Writer, ptx: InlinePtx) -> None:
        self._writer, self._ptx = writer, ptx
        self._outputs: list[str] = []
        self._inputs: list[str] = []
        self._before: list[str] = []
        self._after: list[str] = []

    def lines(self) -> list[str]:
        operands = [] if self._writer.function.returns.ctype.is_void else [self._result()]
        operands += map(self._source, self._ptx.operands)
        if self._ptx.gives_predicate:
            test = f"{self._ptx.opcode} %%p, {', '.join(operands[1:])};"
            text = f'"{{ .reg .pred %%p; {test} selp.u32 {operands[0]}, 1, 0, %%p; }}"'
        else:
            opcode = self._writer.spell(Slot(Role.OPCODE), f'"{self._ptx.opcode}"')
            text = _concatenated(opcode, f'" {", ".join(operands)};"')
        parts = [self._outputs, self._inputs]
        keyword = "__asm__("
        if self._ptx.is_volatile:
            keyword, parts = "__asm__ __volatile__(", [*parts, ['"memory"']]
        return [*self._before, *self._statement(INDENT + keyword, text, parts), *self._after]

    def _statement(self, start: str, text: str, parts: Sequence[Sequence[str]]) -> list[str]:
        width = self._writer.width
        whole = " ".join([start + text, *(f": {', '.join(part)}".rstrip() for part in parts)])
        if len(whole) + len(");") <= width:
            return [whole + ");"]
        indent, lines = " " * len(start), [start + text]
        if len(lines[0]) > width:
            indent = INDENT + CONTINUATION
            lines = [start, indent + text]
        for index, part in enumerate(parts, 1):
            end = ");" if index == len(parts) else ""
            lines += (line.rstrip() for line in aligned(f"{indent}: ", part, end, width))
        return lines

    def _numbered(self, into: list[str], constraint: str, values: Sequence[str]) -> str:
        first = len(self._outputs) + len(self._inputs)
        into += (f"{constraint}({value})" for value in values)
        numbers = ", ".join(f"%{first + index}" for index in range(len(values)))
        return f"{{{numbers}}}" if len(values) > 1 else numbers

    def _is_packed(self, ctype: CType) -> bool:
        return bool(ctype.lanes) and self._ptx.opcode.vector == 1

    def _result(self) -> str:
        spelling, ctype = self._writer.returns(), self._writer.function.returns.ctype
        names, held_in, value = _registers(_RESULT, ctype), spelling, _RESULT
        if self._is_packed(ctype):
            names, held_in, value = [_RESULT], _PACKED, f"__builtin_bit_cast({spelling}, {_RESULT})"
        self._before.append(f"{INDENT}{_declaring(held_in, _RESULT)};")
        self._after.append(f"{INDENT}return {value};")
        constraint = _concatenated('"="', self._constraint("", ctype))
        return self._numbered(self._outputs, constraint, names)

    def _source(self, operand: HeaderParam | int) -> str:
        if isinstance(operand, int):
            return str(operand)
        ctype, name = operand.type.ctype, _name(operand)
        constraint = self._constraint(operand.name, ctype)
        if ctype.is_pointer:
            register = self._numbered(self._inputs, constraint, [name])
            return f"[{register}]" if takes_addresses(self._ptx.opcode) else register
        values = _registers(name, ctype)
        if self._is_packed(ctype):
            values = [f"__builtin_bit_cast({_PACKED}, {name})"]
        return self._numbered(self._inputs, constraint, values)

    def _constraint(self, owner: str, ctype: CType) -> str:
        if ctype.is_pointer or self._is_packed(ctype):
            letter = _CONSTRAINTS[False, ctype.size]
        else:
            letter = _CONSTRAINTS[_is_float(ctype), CType(ctype.code).size]
        return self._writer.spell(Slot(Role.CONSTRAINT, owner), f'"{letter}"')


def _concatenated(left: str, right: str) -> str:
    """Two strings in C++, as one literal if both are literals."""
    return left[:-1] + right[1:] if left.endswith('"') and right[0] == '"' else f"{left} {right}"


def _registers(name: str, ctype: CType) -> list[str]:
    return [f"{name}.{member}" for member in _MEMBERS[: ctype.lanes]] or [name]
