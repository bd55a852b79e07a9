"""The instructions that new intrinsics select, with their patterns, for NVPTXIntrinsics.td."""

import re
from collections.abc import Sequence

from nvptxgen.emit.back_end.families import subject_of
from nvptxgen.emit.back_end.loops import FIXED, NAME, STRING, Definition, Setting, Term, folded
from nvptxgen.emit.back_end.predicates import Predicates
from nvptxgen.emit.back_end.tablegen import (
    BREAK,
    INDENT,
    INNER_BREAK,
    Printer,
    listed,
    value_of,
    wrapped,
)
from nvptxgen.model.lowering import Register
from nvptxgen.model.new_intrinsic import NewIntrinsic
from nvptxgen.model.variant import RESULT

_PREDICATES = "Predicates"


def instruction_name(intrinsic: NewIntrinsic) -> str:
    types = intrinsic.mangled_name.removeprefix(intrinsic.name).replace(".", "_")
    return f"INT_{intrinsic.enum}{types}".upper()


def _argument(register: Register) -> str:
    """The name of a register's argument in the entry's PTX, such as `$a`, or else `RESULT`."""
    return f"${register.param.name}" if register.param else RESULT


def _variable(register: Register, *, is_result: bool) -> str:
    """A register's name in TableGen.

    A register that is both read and written has the suffix `_in` as an input.
    """
    name = _argument(register)
    if register.param and register.param.memory:
        name += f"_{register.element}"
    is_tied = register.param and register.param.is_updated and not is_result
    return f"{name}_in" if is_tied else name


def _operand(register: Register, name: str) -> Term:
    ctype = register.type
    if ctype.is_pointer:
        return Term(FIXED, "ADDR", f":{name}")
    if register.is_constant:
        return Term(FIXED, f"{ctype.mangled()}imm", f":{name}")
    return Term("RegisterClass", "B1" if ctype.is_bool else f"B{8 * ctype.size}", f":{name}")


def _pattern_leaf(register: Register, name: str) -> Term:
    if register.type.is_pointer or register.is_constant:
        return Term(FIXED, "timm" if register.is_constant else "addr", f":{name}")
    return Term("ValueType", register.type.mangled(), f":{name}")


def assembly(intrinsic: NewIntrinsic) -> str:
    """The instruction's assembly string, with each register under its TableGen name."""
    names: dict[str, list[str]] = {}
    for register in intrinsic.registers:
        members = names.setdefault(_argument(register), [])
        if (name := _variable(register, is_result=True)) not in members:
            members.append(name)
    text = str(intrinsic.operation.instruction)
    return re.sub(r"\$\w+", lambda name: ", ".join(names[name[0]]), text)


def _basic_assembly(opcode: str, outs: Sequence[Term], ins: Sequence[Term]) -> str:
    """The assembly string that BasicNVPTXInst would build from this opcode and these operands."""
    results = "|".join(term.suffix[1:] for term in outs)
    sources = (f"[{t.suffix[1:]}]" if t.text == "ADDR" else t.suffix[1:] for t in ins)
    return f"{opcode} {', '.join(filter(None, [results, *sources]))}".rstrip()


def instruction_definition(intrinsic: NewIntrinsic, predicates: Predicates) -> Definition:
    lowering = intrinsic.lowering
    outputs = [(each, _variable(each, is_result=True)) for each in lowering.outputs]
    inputs = [(each, _variable(each, is_result=False)) for each in lowering.inputs]
    outs, ins = ([_operand(*each) for each in side] for side in (outputs, inputs))
    text, opcode = assembly(intrinsic), str(intrinsic.operation.instruction.opcode)
    if predicates.idioms.has_basic_instruction and text == _basic_assembly(opcode, outs, ins):
        base, text = "BasicNVPTXInst", opcode
    else:  # Escape braces and bars, which TableGen reads as a choice of assembly dialect.
        base, text = "NVPTXInst", re.sub(r"[{|}]", r"\\\\\g<0>", f"{text};")
    ties = ", ".join(
        f"{name} = {_variable(register, is_result=True)}"
        for register, name in inputs
        if register.param and register.param.is_updated
    )
    settings = []
    if intrinsic.operation.is_convergent:
        settings.append(Setting("isConvergent", "true"))
    subject = re.sub(r"[\W_]", "", subject_of([intrinsic.entry]).title())
    if names := predicates.names(intrinsic.gate, subject):
        settings.append(Setting(_PREDICATES, names))
    lists = (
        [Term(NAME, instruction_name(intrinsic)), Term(FIXED, base)],
        outs,
        ins,
        [Term(STRING, text), Term("Intrinsic", f"int_{intrinsic.enum}")],
        [_pattern_leaf(*each) for each in outputs],
        [_pattern_leaf(*each) for each in inputs],
        [Term(STRING, ties)] if ties else [],
    )
    return Definition(tuple(map(tuple, lists)), tuple(settings))


def _dag(operator: str, items: Sequence[str]) -> str:
    """A TableGen dag, which is broken over lines only if it is too long for a line of its own."""
    operands = listed(items).replace(BREAK, INNER_BREAK)
    return f"({operator}{INNER_BREAK}{operands})" if items else f"({operator})"


def _lines(lists: list[list[str]], settings: Sequence[Setting], margin: str) -> list[str]:
    (name, base), outs, ins, (text, intrinsic), results, sources, ties = lists
    pattern = _dag(intrinsic, sources)
    if results:
        pattern = f"{_dag('set', results)[:-1]},{BREAK}{pattern})"
    parents = [""]
    fields = [f"Constraints ={BREAK}{each}" for each in ties]
    for setting in settings:
        if setting.name == _PREDICATES:
            parents = [",", f"Requires<{value_of(setting)}>"]
        else:
            fields.append(f"{setting.name} = {value_of(setting)}")
    parents[-1] += " {" if fields else ";"
    inner, deeper = margin + 2 * INDENT, margin + 3 * INDENT
    operands = listed([_dag("outs", outs), _dag("ins", ins), text])
    lines = [
        *wrapped(margin, f"def {name} :", deeper),
        *wrapped(inner, f"{base}<{operands},", deeper),
        *wrapped(deeper, f"[{pattern}]>{parents[0]}", deeper + INDENT),
        *(line for parent in parents[1:] for line in wrapped(inner, parent, deeper)),
        *(line for each in fields for line in wrapped(margin + INDENT, f"let {each};", deeper)),
    ]
    return [*lines, f"{margin}}}"] if fields else lines


def instructions_of(
    intrinsics: Sequence[NewIntrinsic], predicates: Predicates, *, loops: bool = True
) -> str:
    """The instruction definitions of one entry, preceded by any new predicates that they need."""
    members = [
        (each.axes if loops else {}, instruction_definition(each, predicates))
        for each in intrinsics
    ]
    return predicates.take_definitions() + Printer(folded(members), _lines).text()
