"""LLVM IR tests of each lowering: the opcode, and the source of each register."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from nvptxgen.emit import ir
from nvptxgen.emit.ir_cases import IrCase, distinct, ir_cases, matrix_entries
from nvptxgen.emit.render import render, render_part
from nvptxgen.model.ctype import CType
from nvptxgen.model.errors import UserError
from nvptxgen.model.forms import AtomicRmw, CmpXchg, IntrinsicCall, InvariantLoad
from nvptxgen.model.globs import alternatives
from nvptxgen.model.lowering import Register
from nvptxgen.model.probe import Language, Probe
from nvptxgen.model.release import Model, Release, Style
from nvptxgen.model.targets import Sm, Target, Version
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.parser import parse_instruction
from nvptxgen.ptx.spellings import spellings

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
    """A FileCheck pattern for an opcode or a glob, which a longer opcode does not match."""
    if re.fullmatch(r"[\w.:]+", opcode):
        return f"{opcode}{{{{[^.]|$}}}}"
    wildcards = {"*": ".*", "?": ".", " ": "[[:space:]]*"}
    globs = (
        re.sub(r"[^\w:%,]", lambda c: wildcards.get(c[0]) or f"[{c[0]}]", glob)
        for glob in alternatives(opcode)
    )
    return f"{{{{({'|'.join(globs)})([^.]|$)}}}}"


def _as_glob(ptx: str) -> str:
    """A glob for all spellings of an instruction. An older spec may give a glob already."""
    try:
        return ptx if "(" in ptx else spellings(parse_instruction(ptx))
    except PtxError:
        return ptx


def _pinned(case: IrCase) -> list[Register]:
    """The operands, in PTX's order, that come straight from a parameter and may not move."""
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
    is_matrix = bool(case.builtin.fragments) and not case.variant.operation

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
        # A pair of halves with a register class of its own is split before it is stored.
        store = "mov.b32 " if register.type.lanes and style.half_registers else "st.volatile."
        yield "", f"{store}{{{{.*}}}}, {use(register)};"


def _callee(case: IrCase, style: Style) -> str:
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
    return (f"declare {result_type} @{_callee(case, style)}({types})\n",)


def ir_test_file(
    cases: Sequence[IrCase], target: Target, style: Style, command: str, **more: object
) -> str:
    tests = [ir_test(case, target, style) for case in cases]
    return render(
        TEMPLATE,
        command=command,
        target=target,
        declarations=dict.fromkeys(line for test in tests for line in test.prelude),
        tests=[test.source for test in tests],
        **more,
    )


def llvm_test_files(model: Model, command: str) -> dict[str, str]:
    """A test of each lowering, on the oldest target with its instruction and no known defect."""
    files: dict[tuple[str, Target], list[IrCase]] = {}
    for case in ir_cases(model.entries):
        sound = (
            case.variant.sound & case.builtin.table_gate.accepts & model.release.back_end_targets
        )
        if target := sound.lowest():
            stem = "builtins" if case.builtin.is_exposed else "intrinsics"
            if case.builtin.fragments:
                stem = "matrix"
            files.setdefault((stem, target), []).append(case)
    return {
        f"{TEST_FOLDER}/{stem}-{target.ptx}-{target.sm}.ll": ir_test_file(
            distinct(cases), target, model.release.style, command, listed=[], self_checks=[]
        )
        for (stem, target), cases in sorted(files.items())
    }


def wmma_script(model: Model, target: Target, command: str) -> str:
    """What upstream's wmma.py prints: a target's intrinsics, then a list that checks itself."""
    every_case = distinct(ir_cases(matrix_entries(model.near_entries)))
    if not (cases := [case for case in every_case if target in case.variant.isa_gate]):
        raise UserError(f"LLVM {model.release.number} has no matrix intrinsic on {target}")
    style = model.release.style
    valid = model.release.grid.valid
    firsts = {
        _callee(c, style): first
        for c in every_case
        if (first := (c.variant.isa_gate & valid).lowest())
    }
    listed = {_callee(case, style): case.variant.opcode_on(target) for case in cases}
    rows = [(name, listed[name], firsts[name]) for name in sorted(listed)]
    checks = _self_checks(firsts, model.release)
    return ir_test_file(cases, target, style, command, listed=rows, self_checks=list(checks))


def _self_checks(firsts: dict[str, Target], release: Release) -> Iterator[tuple[str, str]]:
    """The checks on the list that wmma.py prints, given the first target of each intrinsic.

    For each SM or PTX version that brings intrinsics, one of them must be listed. Under the prefix
    that ends in `U`, none from a later version may be.
    """
    for side, among in enumerate((release.grid.sms, release.grid.ptxs)):
        by_version: dict[Version, list[str]] = {}
        for name in sorted(firsts, key=lambda name: firsts[name][1 - side]):
            by_version.setdefault(firsts[name][side], []).append(name)
        for version in sorted(by_version):
            prefix = version.macro.replace("_", "").upper()
            first = firsts[by_version[version][0]]
            oldest = [name for name in by_version[version] if firsts[name] == first]
            # Checks of one group may not overlap, so the two sides match different text.
            if isinstance(version, Sm):
                yield f"{prefix}-DAG", f"{oldest[0]} -> "
            elif len(oldest) > 1:
                yield f"{prefix}-DAG", f"{oldest[-1]} -> "
            else:
                yield f"{prefix}-DAG", f"{first})"
            for later in sorted(v for v in by_version if v > version):
                yield f"{prefix}U-NOT", f"{by_version[later][0]} ->"
            if later_versions := [str(v) for v in among if v > version]:
                yield f"{prefix}U-NOT", f"{{{{[(/]({'|'.join(later_versions)})[/)]}}}}"
