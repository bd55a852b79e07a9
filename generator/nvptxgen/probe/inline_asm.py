"""An instruction as inline assembly: the short text that CodeGen is given, and the IR it must make.

CodeGen numbers the registers and picks their constraints from LLVM's types, as only it knows how
wide a pointer is. This module works out the same from the model, for the tests to expect.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nvptxgen.model.ctype import CType
from nvptxgen.model.forms import PtxOperation
from nvptxgen.model.lowering import Lowering, Param, Register
from nvptxgen.model.variant import RESULT

POINTER = "{{[lr]}}"
"""A pointer's constraint. Outside the generic space, its width depends on release and options."""
_ARGUMENT = re.compile(r"\$\w+")
_BY_TYPE = {"i1": "b", "float": "f", "double": "d"}
_BY_SIZE = {1: "h", 2: "h", 4: "r", 8: "l", 16: "q"}


def codegen_text(operation: PtxOperation, params: Sequence[Param]) -> str:
    """The text for CodeGen, with `$N` for the registers of argument N and `#N` for its constant."""
    names = {RESULT: RESULT}
    for index, param in enumerate(params):
        names[f"${param.name}"] = f"#{index}" if param.immediate else f"${index}"
    return _ARGUMENT.sub(lambda name: names[name[0]], f"{operation.instruction};")


def codegen_flags(operation: PtxOperation) -> str:
    flags = {
        "AsmMemory": bool(operation.memory),
        "AsmSideEffects": operation.has_side_effects,
        "AsmConvergent": operation.is_convergent,
    }
    return " | ".join(flag for flag, is_set in flags.items() if is_set) or "AsmPure"


class ExpectedAsm(NamedTuple):
    callee: str
    """`asm "…", "…"`, as a pattern for FileCheck."""
    inputs: list[Register]
    """The operands, in the order in which the call passes them."""


def expected_asm(operation: PtxOperation, lowering: Lowering) -> ExpectedAsm:
    """The inline assembly that the IR must have.

    Results are numbered first, then arrays, then the other arguments as the text names them.
    """
    text = f"{operation.instruction};"
    mentioned = _ARGUMENT.findall(text)
    inputs = sorted(
        lowering.inputs, key=lambda r: -1 if _is_loaded(r) else mentioned.index(_name(r))
    )
    numbers: dict[str, list[int]] = {}
    constraints: list[str] = []
    for prefix, registers in (("=", lowering.outputs), ("", inputs)):
        for register in registers:
            if not prefix and register.param and register.param.is_updated:
                constraints.append(str(numbers[_name(register)][register.element]))
                continue
            for constraint in _constraints(register):
                numbers.setdefault(_name(register), []).append(len(constraints))
                constraints.append(prefix + constraint)
    if operation.memory:
        constraints.append("~{memory}")
    text = _ARGUMENT.sub(lambda name: ", ".join(f"${n}" for n in numbers[name[0]]), text)
    keyword = "asm sideeffect" if operation.has_side_effects else "asm"
    return ExpectedAsm(f'{keyword} "{text}", "{",".join(constraints)}"', inputs)


def is_passed_as_it_is(register: Register) -> bool:
    """Whether the call's operand is the value of a builtin's argument, with no step between."""
    param, ctype = register.param, register.type
    if not param or param.memory or param.type != ctype:
        return False
    return ctype.is_pointer or ctype.ir() in _BY_TYPE or (ctype.is_integer and ctype.size > 1)


def _name(register: Register) -> str:
    return f"${register.param.name}" if register.param else RESULT


def _is_loaded(register: Register) -> bool:
    return bool(register.param and register.param.memory)


def _constraints(register: Register) -> Iterator[str]:
    ctype = register.type
    if register.is_constant:
        yield "n"
    elif ctype.is_pointer:
        yield POINTER if ctype.address_space else _BY_SIZE[ctype.size]
    else:
        part = CType(ctype.code) if ctype.register_count > 1 else ctype
        for _ in range(ctype.register_count):
            yield _BY_TYPE.get(part.ir()) or _BY_SIZE[part.size]
