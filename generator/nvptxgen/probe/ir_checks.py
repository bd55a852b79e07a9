"""FileCheck lines that trace each argument of a call into its IR, and the result out of it."""

import re
from collections.abc import Generator, Iterator
from typing import NamedTuple

from nvptxgen.model.ctype import CType
from nvptxgen.model.errors import unknown
from nvptxgen.model.forms import AtomicRmw, CmpXchg, InlineAsm
from nvptxgen.model.lowering import Operand, Param, Register
from nvptxgen.model.release import Style
from nvptxgen.model.variant import Variant
from nvptxgen.probe import ir
from nvptxgen.probe.calls import Call
from nvptxgen.probe.inline_asm import expected_asm, is_passed_as_it_is

ANYTHING = "{{.*}}"
LINE_END = "{{$}}"
RESULT = "RES"
_CONSTANTS_NAME = "{{(/[*][^*]*[*]/ )?}}"
"""From LLVM 22, printed IR may have a comment with the operand's name before a constant."""
_ASM_CONSTANT = CType("LLi")
_NO_RETURN = "r"
_IR_PIECE = re.compile(r"\$(\w+)|^%(\w+) =|%(\w+)|\*|@\(")


class CheckLine(NamedTuple):
    suffix: str
    """The directive's suffix: nothing, or `-NEXT` and the like."""
    pattern: str


Steps = Generator[CheckLine, None, str]
"""A generator that yields check lines, and returns the FileCheck variable of the final value."""


def traces_registers(call: Call) -> bool:
    """Whether a call's test traces each register.

    If the variants of a matrix builtin differ only in their intrinsic, only the first variant's
    test traces the registers.
    """
    builtin, first = call.entry, call.entry.variants[0]
    if not builtin.fragments or not call.variant or call.variant is first or first.operation:
        return True
    passes_constants = any(register.is_constant for register in first.lowering.inputs)
    return passes_constants or call.variant.lowering != first.lowering


def ir_checks(call: Call, style: Style) -> list[CheckLine]:
    variant = call.variant
    if not variant or not (variant.is_lowered or variant.ir):
        return []
    if not traces_registers(call):
        return [CheckLine("", f"call {ANYTHING}{ir.callee(variant, style)}")]
    return list(_Trace(call, variant, style).checks())


def _define(name: str) -> str:
    return f"[[{name}:%.+]] ="


def _in_memory(ctype: CType) -> CType:
    return CType("c") if ctype.is_bool else ctype


class _Trace:
    def __init__(self, call: Call, variant: Variant, style: Style) -> None:
        self.call = call
        self.variant = variant
        self.style = style
        self.returns = call.entry.returns
        self.next = "-NEXT" if any(param.memory for param in call.params) else ""

    def _type(self, ctype: CType) -> str:
        return ctype.ir(typed_pointers=self.style.typed_pointers)

    def checks(self) -> Iterator[CheckLine]:
        for param in self.call.variables:
            name = param.name.upper()
            loaded = "BYTE" if param.type.is_bool else name
            yield CheckLine("", f"{_define(loaded)} load {ANYTHING} %{param.c_name}.addr")
            if param.type.is_bool:
                yield CheckLine("-NEXT", f"{_define(name)} {{{{trunc|icmp ne}}}} i8 [[BYTE]]")
        returned, patterns = RESULT, self.variant.ir
        if self.variant.folds_to is not None:
            yield CheckLine("", f"ret {self._type(self.returns)} {self.variant.folds_to}{LINE_END}")
            return
        if isinstance(form := self.variant.lowering.form, InlineAsm):
            yield self._asm(form)
            return
        if patterns:
            yield from (CheckLine("", _IR_PIECE.sub(self._ir_piece, line)) for line in patterns)
        else:
            returned = yield from self._operation()
        ends_itself = patterns and patterns[-1].startswith("ret ")
        may_return = not any(each.letter == _NO_RETURN for each in self.call.entry.attributes)
        if may_return and not ends_itself:
            value = "" if self.returns.is_void else f" [[{returned}]]{LINE_END}"
            last = f"ret {self._type(self.returns)}{value}"
            if self.call.stores_result:
                last = f"store volatile {self._type(self.returns)} [[{returned}]],"
            yield CheckLine("" if patterns else "-NEXT", last)

    def _asm(self, form: InlineAsm) -> CheckLine:
        """The check of an asm call, in which a loaded or converted operand matches anything."""
        operands: list[str] = []
        for register in expected_asm(form.operation, self.variant.lowering).inputs:
            if register.is_constant:
                number = ir.constant_of(self.call.entry, self.variant, register)
                operands.append(f"i64 {ir.constant(_ASM_CONSTANT, register.type.wrapped(number))}")
            elif is_passed_as_it_is(register):
                operands.append(self._operand(register, register.name.upper()))
            elif not operands or operands[-1] != ANYTHING:
                operands.append(ANYTHING)
        return CheckLine("", ir.operation(self.variant, self.style, operands, ANYTHING))

    def _ir_piece(self, piece: re.Match[str]) -> str:
        argument, defined, used = piece.groups()
        if piece[0] == "@(":
            return ir.callee(self.variant, self.style)
        if argument:
            params = {param.name: param for param in self.call.params}
            if argument not in params:
                raise unknown("argument in 'ir'", argument, params, self.call.entry.source)
            register = Register(argument, Operand(params[argument], params[argument].type))
            return self._operand(register, argument.upper())
        if not (name := defined or used):
            return ANYTHING
        name = RESULT if name == "result" else f"T_{name.upper()}"
        return _define(name) if defined else f"[[{name}]]"

    def _operand(self, register: Register, variable: str) -> str:
        value = ANYTHING if register.param and register.param.literal else f"[[{variable}]]"
        if register.is_constant:
            number = ir.constant_of(self.call.entry, self.variant, register)
            value = ir.constant(register.type, number)
            if register.param and self.call.builtin.is_addition:
                return f"{_CONSTANTS_NAME}{self._type(register.type)} {value}"
        return f"{self._type(register.type)} {value}"

    def _operation(self) -> Steps:
        lowering, operands = self.variant.lowering, []
        for register in lowering.inputs:
            variable = yield from self._input(register)
            operands.append(self._operand(register, variable))
        text = ir.operation(self.variant, self.style, operands, ANYTHING)
        if isinstance(lowering.form, AtomicRmw | CmpXchg):
            text += "{{,|$}}"
        yield CheckLine(self.next, f"{_define(RESULT)} {text}" if lowering.results else text)
        # CodeGen extracts the return value last, after the results that go through pointers.
        returned = RESULT
        for index, register in sorted(enumerate(lowering.outputs), key=lambda r: not r[1].param):
            if register.param and register.param.memory:
                yield from self._store_register(register, register.param, index)
                continue
            value = RESULT
            if len(lowering.outputs) > 1 or isinstance(lowering.form, CmpXchg):
                yield CheckLine("-NEXT", self._extract(value := "VAL", index))
            wanted = _in_memory(register.param.type.pointee) if register.param else self.returns
            value = yield from self._converted(value, register.type, wanted, "-NEXT")
            if param := register.param:
                place = f"{self._type(param.type)} [[{param.name.upper()}]],"
                yield CheckLine("-NEXT", f"store {self._type(wanted)} [[{value}]], {place}")
            else:
                returned = value
        return returned

    def _input(self, register: Register) -> Steps:
        name, param = register.name.upper(), register.param
        if not param or register.is_constant or param.literal:
            return name
        source = param.type
        if param.memory:
            source = param.type.pointee
            yield CheckLine("-NEXT", self._address(param, register.element))
            place = f"{source.ir()}, {self._type(param.type)} [[PTR]],"
            yield CheckLine("-NEXT", f"{_define(name)} load {place}")
        return (yield from self._converted(name, source, register.type, self.next))

    def _converted(self, name: str, source: CType, result: CType, suffix: str) -> Steps:
        if source.ir() == result.ir():
            return name
        value = f"{self._type(source)} [[{name}]]"
        cast = "addrspacecast" if source.is_pointer else "bitcast"
        if source.is_integer and result.is_integer:
            widening = "sext" if source.is_signed else "zext"
            cast = widening if source.is_bool or source.size < result.size else "trunc"
        text = (
            f"icmp ne {value}, 0" if result.is_bool else f"{cast} {value} to {self._type(result)}"
        )
        yield CheckLine(suffix, f"{_define(f'{name}_AS')} {text}")
        return f"{name}_AS"

    def _extract(self, name: str, index: int) -> str:
        return f"{_define(name)} extractvalue {ANYTHING} [[{RESULT}]], {index}{LINE_END}"

    def _address(self, param: Param, element: int) -> str:
        base = f"{param.type.pointee.ir()}, {self._type(param.type)} [[{param.name.upper()}]]"
        return f"{_define('PTR')} getelementptr {base}, i32 {element}{LINE_END}"

    def _store_register(self, register: Register, param: Param, index: int) -> Iterator[CheckLine]:
        value, place = RESULT, param.name.upper()
        if param.memory and param.memory.length > 1:
            # The order in which CodeGen emits the value and the address depends on the host
            # compiler that built clang.
            yield CheckLine("-DAG", self._address(param, register.element))
            place = "PTR"
        if len(self.variant.lowering.outputs) > 1:
            yield CheckLine("-DAG", self._extract(value := "VAL", index))
        value = yield from self._converted(value, register.type, param.type.pointee, "-DAG")
        pointer = f"{self._type(param.type)} [[{place}]],"
        yield CheckLine("-NEXT", f"store {param.type.pointee.ir()} [[{value}]], {pointer}")
