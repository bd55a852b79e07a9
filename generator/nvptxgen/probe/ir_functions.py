"""Writes a lowering as an llc test: an IR function, with checks of its opcode and registers."""

import re
from collections.abc import Iterator
from itertools import groupby

from nvptxgen.model.ctype import CType
from nvptxgen.model.forms import AtomicRmw, CmpXchg, IntrinsicCall, InvariantLoad
from nvptxgen.model.globs import alternatives
from nvptxgen.model.lowering import Register
from nvptxgen.model.probe import Language, Probe
from nvptxgen.model.release import Style
from nvptxgen.model.targets import Target
from nvptxgen.probe import ir
from nvptxgen.probe.ir_cases import IrCase
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.parser import parse_instruction
from nvptxgen.ptx.spellings import spellings
from nvptxgen.render import render_part

TEST_FOLDER = "llvm/test/CodeGen/NVPTX"
TEMPLATE = f"{TEST_FOLDER}/wmma.ll"


def register_class(ctype: CType, style: Style) -> str:
    """The prefix of the PTX registers that hold a type."""
    ir = "i64" if ctype.is_pointer else ctype.ir()
    if style.float_registers and ir in ("float", "double"):
        return "f" if ir == "float" else "fd"
    if style.half_registers and ir in ("half", "<2 x half>"):
        return "h" if ir == "half" else "hh"
    return {"i16": "rs", "half": "rs", "i64": "rd", "double": "rd"}.get(ir, "r")


def ptx_operands(case: IrCase) -> list[list[Register]]:
    """The registers of each operand, with the matrices in PTX's order, which is D, A, B, C."""
    registers = (*case.results, *case.arguments)
    groups = [list(group) for _, group in groupby(registers, lambda register: register.operand)]

    def matrix(group: list[Register]) -> str:
        return group[0].param.fragment.matrix if group[0].param and group[0].param.fragment else ""

    matrices = iter([group for name in "dabc" for group in groups if matrix(group) == name])
    return [next(matrices) if matrix(group) else group for group in groups]


def opcode_pattern(opcode: str) -> str:
    """A FileCheck pattern that matches an opcode or a glob, but not a longer opcode."""
    if re.fullmatch(r"[\w.:]+", opcode):
        return f"{opcode}{{{{[^.]|$}}}}"
    wildcards = {"*": ".*", "?": ".", " ": "[[:space:]]*"}
    globs = (
        re.sub(r"[^\w:%,]", lambda c: wildcards.get(c[0]) or f"[{c[0]}]", glob)
        for glob in alternatives(opcode)
    )
    return f"{{{{({'|'.join(globs)})([^.]|$)}}}}"


def _as_glob(ptx: str) -> str:
    """A glob for all spellings of an instruction, or `ptx` itself if that is already a glob."""
    try:
        return ptx if "(" in ptx else spellings(parse_instruction(ptx))
    except PtxError:
        return ptx


def _pinned(case: IrCase) -> list[Register]:
    """The operands whose order the test checks, in PTX's order.

    Only scalars that come straight from a parameter are checked, and not operands that commute.
    """
    meaning = case.variant.meaning
    form = case.variant.lowering.form
    is_expanded = bool(meaning.lines) or (isinstance(form, AtomicRmw) and form.operation == "sub")
    names = meaning.sources or ()
    if meaning.commutes:
        names = names[2:]
    if operation := case.variant.operation:
        written = re.findall(r"\$(\w+)", str(operation.instruction))
        names = tuple(name for name in written if name in names)
    registers = (register for name in dict.fromkeys(names) for register in case.registers(name))
    direct = [
        r for r in registers if not r.type.is_bool and r.type.size in (2, 4, 8) and not r.type.lanes
    ]
    return direct if len(case.inputs) > 1 and not is_expanded else []


def ptx_checks(case: IrCase, target: Target, style: Style) -> Iterator[tuple[str, str]]:
    """FileCheck directives, as (suffix, pattern)."""
    is_matrix = bool(case.entry.fragments) and not case.variant.operation

    def define(register: Register) -> str:
        kind = register_class(register.type, style) if is_matrix else "[a-z]+"
        return f"[[{register.name.upper()}:%{kind}[0-9]+]]"

    def use(register: Register) -> str:
        return f"[[{register.name.upper()}]]"

    opcode = case.variant.opcode_on(target) or "ret"
    if not is_matrix:
        opcode = _as_glob(opcode)
    pinned = case.inputs if is_matrix else _pinned(case)
    for register in pinned:
        place = f"[{case.function}_param_{case.inputs.index(register)}]"
        yield "-DAG", f"ld.param.{{{{[a-z0-9]+}}}} {define(register)}, {place}"
    if not is_matrix:
        operands = "".join(f"{{{{.*}}}}{use(register)}{{{{[^0-9]}}}}" for register in pinned)
        yield "", opcode_pattern(opcode.partition(" ")[0] if pinned else opcode) + operands
        return
    yield "", opcode_pattern(opcode)
    for group in ptx_operands(case):
        first = group[0]
        if first.param and first.param.memory:
            yield "", f"{{{', '.join(map(define if first.param.is_output else use, group))}}}"
        elif first.type.is_pointer:
            offset = f"+{case.offset}" if case.offset else ""
            yield "", f"{{{{.}}}}{use(first)}{offset}]"
        elif first.is_constant:
            yield "", f"{{{{0x|[[:space:]]}}}}{case.constants[first.name]}{{{{[,;]}}}}"
        else:
            register_pattern = define(first) if first in case.results else use(first)
            yield "", register_pattern + "{{[^0-9]}}"
    for register in case.results:
        # In releases with a register class for `<2 x half>`, a `mov.b32` splits the pair before it
        # is stored.
        store = "mov.b32 " if register.type.lanes and style.half_registers else "st.volatile."
        yield "", f"{store}{{{{.*}}}}, {use(register)};"


def callee_of(case: IrCase, style: Style) -> str:
    return case.variant.mangled_intrinsic(typed_pointers=style.typed_pointers)


def ir_test(case: IrCase, target: Target, style: Style) -> Probe:
    def typed(ctype: CType) -> str:
        return ctype.ir(typed_pointers=style.typed_pointers)

    lowering = case.variant.lowering
    values = {register.name: f"%{register.name}" for register in case.inputs}
    values |= {
        r.name: ir.constant(r.type, case.constants[r.name]) for r in case.arguments if r.is_constant
    }
    pointer = next((r for r in case.inputs if r.type.is_pointer and case.offset), None)
    moved = None
    if pointer:
        values[pointer.name] = "%at.offset"
        element = CType("c") if pointer.type.element.is_void else pointer.type.element
        base = f"{typed(pointer.type)} %{pointer.name}"
        moved = f"{element.ir()}, {base}, i32 {case.offset // element.size}"
    result_type = lowering.result_type(typed_pointers=style.typed_pointers)
    operands = [f"{typed(r.type)} {values[r.name]}" for r in case.arguments]
    outs = {r: f"{typed(r.type)}*" if style.typed_pointers else "ptr" for r in case.results}
    places = {p: f"{p} %out.{index}" for index, p in enumerate(dict.fromkeys(outs.values()))}
    operation = ir.operation(case.variant, style, operands, f"{result_type} ")
    if isinstance(lowering.form, InvariantLoad):
        operation += " !{}"
    source = render_part(
        TEMPLATE,
        "test",
        function=case.function,
        checks=ptx_checks(case, target, style),
        params=[
            *dict.fromkeys(f"{typed(r.type)} %{r.name}" for r in case.inputs),
            *places.values(),
        ],
        moved=moved,
        operation=operation,
        pair=f"{{{result_type}, i1}}" if isinstance(lowering.form, CmpXchg) else result_type,
        stores=[(typed(r.type), places[outs[r]]) for r in case.results],
    )
    return Probe(case.function, source, declarations(case, style), language=Language.IR)


def declarations(case: IrCase, style: Style) -> tuple[str, ...]:
    """The declaration of the case's intrinsic, if it calls one."""
    lowering, typed_pointers = case.variant.lowering, style.typed_pointers
    if not isinstance(lowering.form, IntrinsicCall):
        return ()
    types = ", ".join(each.type.ir(typed_pointers=typed_pointers) for each in case.arguments)
    result_type = lowering.result_type(typed_pointers=typed_pointers)
    return (f"declare {result_type} @{callee_of(case, style)}({types})\n",)
