"""FileCheck lines that trace each argument of a call into its IR, and the result out of it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nvptxgen.emit.calls import Call
from nvptxgen.model.builtin import Param, Variant
from nvptxgen.model.errors import unknown
from nvptxgen.model.fragment import Fragment
from nvptxgen.model.release import Style

ANYTHING = "{{.*}}"
LINE_END = "{{$}}"
RESULT = "RES"
_IR_PIECE = re.compile(r"\$(\w+)|^%(\w+) =|%(\w+)|\*|@\(")


class Check(NamedTuple):
    suffix: str
    """Empty, or `-NEXT` and the like."""
    pattern: str


def callee(variant: Variant, style: Style) -> str:
    """An intrinsic up to its opening parenthesis, so that a longer name cannot match."""
    return f"@{variant.mangled_intrinsic(typed_pointers=style.typed_pointers)}("


def traces_registers(call: Call) -> bool:
    """Where variants differ only in their intrinsic, the first shows the registers for all."""
    builtin = call.builtin
    passes_constants = any(not immediate.choices for immediate in builtin.immediates)
    return not builtin.fragments or passes_constants or call.variant is builtin.variants[0]


def ir_checks(call: Call, style: Style) -> list[Check]:
    variant = call.variant
    if not variant or not (variant.intrinsic or variant.ir):
        return []
    if not traces_registers(call):
        return [Check("", f"call {ANYTHING}{callee(variant, style)}")]
    return list(_Trace(call, variant, style).checks())


def _define(name: str) -> str:
    return f"[[{name}:%.+]] ="


class _Trace:
    def __init__(self, call: Call, variant: Variant, style: Style) -> None:
        self.call = call
        self.variant = variant
        self.style = style
        self.returns = call.builtin.returns
        constants = zip((p for p in call.params if p.immediate), call.constants, strict=True)
        self.constants = {param.name: value for param, value in constants}

    def checks(self) -> Iterator[Check]:
        for param in self.call.variables:
            name = param.name.upper()
            loaded = "BYTE" if param.type.is_bool else name
            yield Check("", f"{_define(loaded)} load {ANYTHING} %{param.name}.addr")
            if param.type.is_bool:
                yield Check("-NEXT", f"{_define(name)} {{{{trunc|icmp ne}}}} i8 [[BYTE]]")
        if self.variant.ir:
            for line in self.variant.ir:
                yield Check("", _IR_PIECE.sub(self._ir_piece, line))
        else:
            yield from self._intrinsic_call()
        ends_itself = self.variant.ir and self.variant.ir[-1].startswith("ret ")
        if not ends_itself and "r" not in self.call.builtin.row.attributes:
            value = "" if self.returns.is_void else f" [[{RESULT}]]{LINE_END}"
            result = self.returns.ir(typed_pointers=self.style.typed_pointers)
            yield Check("" if self.variant.ir else "-NEXT", f"ret {result}{value}")

    def _operand(self, param: Param) -> str:
        ir_type = param.type.ir(typed_pointers=self.style.typed_pointers)
        if param.literal:
            return f"{ir_type} {ANYTHING}"
        if param.name not in self.constants:
            return f"{ir_type} [[{param.name.upper()}]]"
        half_range = 1 << int(ir_type[1:]) - 1  # IR prints every integer as signed.
        value = (self.constants[param.name] + half_range) % (2 * half_range) - half_range
        return f"{ir_type} {value}"

    def _ir_piece(self, piece: re.Match[str]) -> str:
        argument, defined, used = piece.groups()
        if piece[0] == "@(":
            return callee(self.variant, self.style)
        if argument:
            params = {param.name: param for param in self.call.params}
            if argument not in params:
                raise unknown("argument in 'ir'", argument, params, self.call.builtin.source)
            return self._operand(params[argument])
        if not (name := defined or used):
            return ANYTHING
        name = RESULT if name == "result" else f"T_{name.upper()}"
        return _define(name) if defined else f"[[{name}]]"

    def _intrinsic_call(self) -> Iterator[Check]:
        operands = []
        outputs = []
        for param in self.call.params:
            if param.fragment and param.fragment.is_output:
                outputs.append((param, param.fragment))
            elif fragment := param.fragment:
                for index in range(fragment.registers):
                    yield from self._load(param, fragment, index)
                    operands.append(f"{fragment.ir_register.ir()} [[{param.name.upper()}{index}]]")
            elif not (param.immediate and param.immediate.choices):
                operands.append(self._operand(param))
        result = f"{_define(RESULT)} " if outputs or not self.returns.is_void else ""
        text = f"{result}call {ANYTHING}{callee(self.variant, self.style)}{', '.join(operands)})"
        yield Check("-NEXT" if self.call.builtin.fragments else "", text)
        for param, fragment in outputs:
            yield from self._stores(param, fragment)

    def _pointer(self, fragment: Fragment) -> str:
        return fragment.register.suffixed("*").ir(typed_pointers=self.style.typed_pointers)

    def _address(self, param: Param, fragment: Fragment, index: int) -> str:
        base = f"{fragment.register.ir()}, {self._pointer(fragment)} [[{param.name.upper()}]]"
        return f"{_define('PTR')} getelementptr {base}, i32 {index}{LINE_END}"

    def _load(self, param: Param, fragment: Fragment, index: int) -> Iterator[Check]:
        name, stored = f"{param.name.upper()}{index}", fragment.register.ir()
        yield Check("-NEXT", self._address(param, fragment, index))
        loaded = name if fragment.ir_register == fragment.register else "INT"
        yield Check("-NEXT", f"{_define(loaded)} load {stored}, {self._pointer(fragment)} [[PTR]],")
        if loaded != name:
            yield Check("-NEXT", f"{_define(name)} bitcast {stored} [[{loaded}]] to")

    def _stores(self, param: Param, fragment: Fragment) -> Iterator[Check]:
        store = f"store {fragment.register.ir()} [[%s]], {self._pointer(fragment)} [[%s]],"
        if fragment.registers == 1:
            yield Check("-NEXT", store % (RESULT, param.name.upper()))
            return
        for index in range(fragment.registers):
            # Whether the value or the address comes first depends on what compiled clang.
            yield Check("-DAG", self._address(param, fragment, index))
            extract = f"extractvalue {ANYTHING} [[{RESULT}]], {index}{LINE_END}"
            yield Check("-DAG", f"{_define('VAL')} {extract}")
            if fragment.ir_register != fragment.register:
                yield Check("-DAG", f"{_define('INT')} bitcast {ANYTHING} [[VAL]] to")
            value = "VAL" if fragment.ir_register == fragment.register else "INT"
            yield Check("-NEXT", store % (value, "PTR"))
