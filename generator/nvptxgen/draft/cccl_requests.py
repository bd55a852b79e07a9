"""The forms in CCCL's headers that a model lacks, as instructions to draft.

A form's operands are taken from the table of the ISA where it has them. For an instruction that is
newer than the table, they follow from the `asm` statement: its constraints give the widths, and its
expressions give the names and tell which operands are pointers.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from nvptxgen.draft.cccl import Binding, Form, Headers, Statement, form_of
from nvptxgen.draft.instructions import Request
from nvptxgen.model.opcodes import opcodes_of
from nvptxgen.model.release import Model
from nvptxgen.probe.inline_asm import ptx_function
from nvptxgen.ptx.instruction import SINK, Address, Group, Instruction, Name, Number, Operand
from nvptxgen.ptx.parser import parse_function
from nvptxgen.ptx.signatures import POINTER, IsaOperand, Signature, slots

_BY_CONSTRAINT = {"h": "u16", "r": "u32", "l": "u64", "f": "f32", "d": "f64", "n": "u32"}
_VARIABLE = re.compile(r"\b__(?!as_|cvta_)(\w+)")


def lacking(model: Model, headers: Headers) -> dict[Form, Statement]:
    """The forms in CCCL's headers that no builtin emits.

    Only the back end knows the operands of an intrinsic's instruction. So a builtin that calls an
    intrinsic is assumed to cover every form of its opcode.
    """
    mnemonics = {form.opcode.mnemonic for form in headers.forms}
    forms: set[Form] = set()
    for builtin in (*model.builtins, *model.without_target):
        for variant, instruction in opcodes_of(builtin):
            if instruction.opcode.mnemonic not in mnemonics:
                continue
            if variant.operation:
                body = parse_function(ptx_function("f", builtin, variant)).body
                forms.update(form_of(each) for each in body if each.opcode is instruction.opcode)
            elif instruction.opcode.mnemonic == "mov":
                forms.add(form_of(instruction))
            else:
                forms.add(form_of(replace(instruction, operands=())))
    return {
        form: statement
        for form, statement in headers.forms.items()
        if form not in forms and form._replace(shape="") not in forms
    }


def request_of(statement: Statement) -> Request:
    return Request(statement.instruction, (_signature(statement),))


def _signature(statement: Statement) -> Signature:
    instruction = statement.instruction
    bases = {each.base for each in instruction.operands if isinstance(each, Address)}
    described: dict[int, IsaOperand] = {}
    for slot in slots(instruction.operands):
        if slot != Name(SINK):
            operand = _described(statement, slot, is_base=slot in bases)
            taken = {each.name for each in described.values()}
            if operand.name in taken:
                operand = operand._replace(name=f"{operand.name}_{len(described)}")
            described[len(described)] = operand
    names = (Name(each.name) for each in described.values())
    syntax = tuple(_renamed(each, names) for each in instruction.operands)
    return Signature(syntax, tuple(described.values()))


def _renamed(operand: Operand, names: Iterator[Name]) -> Operand:
    """An operand with the next name in each of its slots."""
    if isinstance(operand, Address):
        return Address(next(names), 0, tuple(_renamed(each, names) for each in operand.rest))
    if isinstance(operand, Group) and operand.opener == "|":
        return Group("|", tuple(_renamed(each, names) for each in operand.items))
    return operand if operand == Name(SINK) else next(names)


def _described(statement: Statement, slot: Operand, *, is_base: bool) -> IsaOperand:
    counts = (len(slot.items),) if isinstance(slot, Group) else ()
    first = slot.items[0] if isinstance(slot, Group) else slot
    if isinstance(first, Number):
        return IsaOperand("value", "u32", "constant", values=(first.value,))
    constraint, expression = _binding(statement, str(first))
    variables = _VARIABLE.findall(expression)
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", variables[-1]).lower() if variables else "value"
    type_ = statement.declared.get(str(first)) or _BY_CONSTRAINT.get(constraint[-1:], "u32")
    if "__as_ptr" in expression:
        type_ = f"global {POINTER}" if "gmem" in expression else POINTER
    elif is_base and constraint == "l":
        type_ = f"const generic {POINTER}"
    role = "constant" if constraint == "n" else ""
    if first in statement.instruction.results:
        role = "inout" if constraint.startswith("+") else "out"
    return IsaOperand("value" if name == "result" else name, type_, role, counts)


def _binding(statement: Statement, register: str) -> Binding:
    """The C++ operand bound to a register, either directly or through a neighbouring move."""
    moves: list[Instruction] = [each for each in statement.carriers if register in each.names]
    for name in (register, *(name for move in moves for name in sorted(move.names))):
        if (number := re.fullmatch(r"%r([0-9]+)", name)) and int(number[1]) < len(
            statement.bindings
        ):
            return statement.bindings[int(number[1])]
    return Binding("", "")
