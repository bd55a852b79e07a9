"""An instruction as inline assembly: the text that CodeGen is given, and the IR it must emit.

CodeGen numbers the operands and picks their constraints from LLVM's types, because only CodeGen
knows how wide a pointer is. This module derives the same numbers and constraints from the model,
for the tests to check. From those constraints it can also write the PTX of a call without a
compiler, so that ptxas can check an entry on a target that no clang knows yet.

The NVPTX back end has no 8-bit registers, and keeps a byte in a 16-bit register. Where an
instruction requires a `.b8` register, the assembly declares one in a nested block, and copies the
byte in or out.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nvptxgen.model.ctype import CType
from nvptxgen.model.entry import Entry
from nvptxgen.model.forms import PtxOperation
from nvptxgen.model.lowering import Lowering, Param, Register
from nvptxgen.model.variant import RESULT, Variant

POINTER = "{{[lr]}}"
"""A FileCheck pattern for the constraint of a pointer outside the generic address space.

The width of such a pointer depends on the release and the options.
"""
_ARGUMENT = re.compile(r"\$\w+")
_BY_TYPE = {"i1": "b", "float": "f", "double": "d"}
_BY_SIZE = {1: "h", 2: "h", 4: "r", 8: "l", 16: "q"}
# For each constraint: the PTX type of its registers, and the prefix of their names in LLVM.
_REGISTERS = {
    "b": ("pred", "%p"),
    "h": ("b16", "%rs"),
    "r": ("b32", "%r"),
    "l": ("b64", "%rd"),
    "q": ("b128", "%rq"),
    "f": ("f32", "%f"),
    "d": ("f64", "%fd"),
}
_TENSOR_MEMORY = 6
"""The one address space of LLVM whose pointers have 32 bits under any options."""


def assembly_text(operation: PtxOperation, lowering: Lowering) -> str:
    """The assembly text, in which `$NAME` stands for each argument and `$result` for the result."""
    instruction = operation.instruction
    read, written = (
        [_name(register) for register in side if _is_byte(register)]
        for side in (lowering.inputs, lowering.outputs)
    )
    if not ((read or written) and instruction.takes_byte_registers):
        return f"{instruction};"
    narrow = {name: f"byte{n}" for n, name in enumerate(dict.fromkeys([*written, *read]))}
    statements = [
        f".reg .b8 {', '.join(narrow.values())}",
        *(f"cvt.u8.u16 {narrow[name]}, {name}" for name in read),
        str(instruction.renamed(lambda name: narrow.get(name, name))),
        *(f"cvt.u16.u8 {name}, {narrow[name]}" for name in written),
    ]
    return f"{{ {'; '.join(statements)}; }}"


def ptx_function(name: str, entry: Entry, variant: Variant) -> str:
    """A PTX function that has the variant's instruction, on the registers that LLVM would give it.

    The variant must be inline assembly or a new intrinsic.
    """
    operation, lowering = variant.operation, variant.lowering
    assert operation, "only the back end knows the instruction of any other lowering"
    operands: dict[str, list[str]] = {}
    for param, value in zip(entry.constants, variant.constants, strict=True):
        operands[f"${param.name}"] = [str(value)]
    read = (r for r in lowering.inputs if r.param and not (r.is_constant or r.param.is_updated))
    counts = Counter[tuple[str, str]]()
    for register in (*lowering.outputs, *read):
        pointer = "r" if register.type.address_space == _TENSOR_MEMORY else "l"
        for constraint in _constraints(register):
            kind = _REGISTERS[pointer if constraint == POINTER else constraint]
            operands.setdefault(_name(register), []).append(f"{kind[1]}{counts[kind]}")
            counts[kind] += 1
    declarations = "".join(f".reg .{type_} {stem}<{n}>;\n" for (type_, stem), n in counts.items())
    text = f"{operation.instruction};" if variant.intrinsic else assembly_text(operation, lowering)
    text = _ARGUMENT.sub(lambda argument: ", ".join(operands[argument[0]]), text)
    return f".visible .func {name}() {{\n{declarations}{text}\n}}\n"


def codegen_text(operation: PtxOperation, lowering: Lowering, params: Sequence[Param]) -> str:
    """The text for CodeGen, with `$N` for the registers of argument N and `#N` for its constant."""
    names = {RESULT: RESULT}
    for index, param in enumerate(params):
        names[f"${param.name}"] = f"#{index}" if param.immediate else f"${index}"
    return _ARGUMENT.sub(lambda name: names[name[0]], assembly_text(operation, lowering))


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
    text: str
    constraints: list[str]


def expected_asm(operation: PtxOperation, lowering: Lowering) -> ExpectedAsm:
    """The inline assembly that the IR must have.

    Results are numbered first, then arrays, and then the other arguments in the order in which the
    text mentions them.
    """
    text = assembly_text(operation, lowering)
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
    return ExpectedAsm(f'{keyword} "{text}", "{",".join(constraints)}"', inputs, text, constraints)


def is_passed_as_it_is(register: Register) -> bool:
    """Whether the operand is a builtin's argument itself, with no load or conversion between."""
    param, ctype = register.param, register.type
    if not param or param.memory or param.type != ctype:
        return False
    return ctype.is_pointer or ctype.ir() in _BY_TYPE or (ctype.is_integer and ctype.size > 1)


def _name(register: Register) -> str:
    return f"${register.param.name}" if register.param else RESULT


def _is_byte(register: Register) -> bool:
    """Whether a register holds a single one-byte argument or result, not an array's element."""
    memory = register.param and register.param.memory
    if register.is_constant or register.type.is_bool or (memory and memory.is_array):
        return False
    return register.type.size == 1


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
