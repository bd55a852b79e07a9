"""LLVM IR tests of the matrix intrinsics: the opcode, and the source of each register."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

from nvptxgen.emit.render import render, render_part
from nvptxgen.model.builtin import Builtin, Param, Variant
from nvptxgen.model.ctype import CType
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model, Release, Style
from nvptxgen.model.targets import Target, Version

TEST_FOLDER = "llvm/test/CodeGen/NVPTX"
TEMPLATE = f"{TEST_FOLDER}/wmma.ll"
OFFSET = 128


class Register(NamedTuple):
    name: str
    type: CType


def register_class(ctype: CType, style: Style) -> str:
    """The prefix of the PTX registers that hold a type."""
    ir = "i64" if ctype.is_pointer else ctype.ir()
    typed = {"float": "f", "double": "fd"} if style.float_registers else {}
    typed |= {"half": "h", "<2 x half>": "hh"} if style.half_registers else {}
    return typed.get(ir) or {"i16": "rs", "half": "rs", "i64": "rd", "double": "rd"}.get(ir, "r")


@dataclass(frozen=True, eq=False)
class IrCase:
    """One intrinsic called once, from a function that takes each register as a parameter."""

    builtin: Builtin
    variant: Variant
    space: int = 0
    offset: int = 0

    @cached_property
    def constants(self) -> dict[str, int]:
        """Those that are passed on, rather than select the intrinsic."""
        params = [(p.name, p.immediate) for p in self.builtin.params if p.immediate]
        pairs = zip(params, self.variant.constants, strict=True)
        return {name: value for (name, immediate), value in pairs if not immediate.choices}

    @cached_property
    def operands(self) -> list[Param]:
        """In the order of the intrinsic."""
        return [p for p in self.builtin.params if not p.immediate or p.name in self.constants]

    @cached_property
    def ptx_operands(self) -> list[Param]:
        """PTX names the matrices as D, A, B, C, whatever order the spec gives the intrinsic."""
        matrices = iter(
            [p for m in "dabc" for p in self.operands if p.fragment and p.fragment.matrix == m]
        )
        return [next(matrices) if param.fragment else param for param in self.operands]

    def registers(self, param: Param) -> list[Register]:
        if fragment := param.fragment:
            return [
                Register(f"{param.name}{i}", fragment.ir_register)
                for i in range(fragment.registers)
            ]
        return [Register(param.name, param.type.in_space(self.space) if self.space else param.type)]

    @cached_property
    def results(self) -> list[Register]:
        outputs = (p for p in self.operands if p.fragment and p.fragment.is_output)
        return [register for param in outputs for register in self.registers(param)]

    @cached_property
    def arguments(self) -> list[Register]:
        inputs = (p for p in self.operands if not (p.fragment and p.fragment.is_output))
        return [register for param in inputs for register in self.registers(param)]

    @cached_property
    def inputs(self) -> list[Register]:
        return [register for register in self.arguments if register.name not in self.constants]

    @cached_property
    def function(self) -> str:
        parts = [re.sub(r"\W", "_", self.variant.mangled_intrinsic(typed_pointers=False))]
        parts += [f"c{value}" for value in self.constants.values()] + ["offset"] * bool(self.offset)
        return "_".join(["test", *parts]).replace("llvm_nvvm_", "", 1)


def matrix_entries(entries: Iterable[Builtin]) -> list[Builtin]:
    """Those that have fragments, an intrinsic and an instruction."""
    return [
        b
        for b in entries
        if b.fragments and b.gate and b.variants[0].intrinsic and b.variants[0].opcode
    ]


def ir_cases(entries: Iterable[Builtin]) -> Iterator[IrCase]:
    seen = set()
    for builtin in matrix_entries(entries):
        for variant in builtin.variants:
            cases = [
                IrCase(builtin, variant.in_space(space), space, offset)
                for (space, _), offset in product(variant.spaces, (0, OFFSET))
            ]
            for case in cases or [IrCase(builtin, variant)]:
                if case.function not in seen:  # An overlay's builtin may share an intrinsic.
                    seen.add(case.function)
                    yield case


def ptx_checks(case: IrCase, target: Target, style: Style) -> Iterator[tuple[str, str]]:
    """FileCheck directives, as (suffix, pattern)."""

    def define(register: Register) -> str:
        return f"[[{register.name.upper()}:%{register_class(register.type, style)}[0-9]+]]"

    def use(register: Register) -> str:
        return f"[[{register.name.upper()}]]"

    for index, register in enumerate(case.inputs):
        yield (
            "-DAG",
            f"ld.param.{{{{[a-z0-9]+}}}} {define(register)}, [{case.function}_param_{index}]",
        )
    yield "", f"{case.variant.opcode_on(target)}{{{{[^.]|$}}}}"
    for param in case.ptx_operands:
        registers = case.registers(param)
        if param.fragment:
            yield (
                "",
                f"{{{', '.join(map(define if param.fragment.is_output else use, registers))}}}",
            )
        elif param.type.is_pointer:
            yield "", f"{{{{.}}}}{use(registers[0])}{f'+{case.offset}' * bool(case.offset)}]"
        elif param.immediate:
            yield "", f"{{{{0x|[[:space:]]}}}}{case.constants[param.name]}{{{{[,;]}}}}"
        else:
            yield "", f"{use(registers[0])}{{{{[^0-9]}}}}"
    for register in case.results:
        # A pair of halves with a register class of its own is split before it is stored.
        store = "mov.b32 " if register.type.lanes and style.half_registers else "st.volatile."
        yield "", f"{store}{{{{.*}}}}, {use(register)};"


def _result_type(case: IrCase) -> str:
    types = [register.type.ir() for register in case.results]
    return f"{{{', '.join(types)}}}" if len(types) > 1 else "".join(types) or "void"


def declaration(case: IrCase, style: Style) -> str:
    types = ", ".join(r.type.ir(typed_pointers=style.typed_pointers) for r in case.arguments)
    return f"declare {_result_type(case)} @{_callee(case, style)}({types})\n"


def _callee(case: IrCase, style: Style) -> str:
    return case.variant.mangled_intrinsic(typed_pointers=style.typed_pointers)


def ir_test(case: IrCase, target: Target, style: Style) -> str:
    def typed(ctype: CType) -> str:
        return ctype.ir(typed_pointers=style.typed_pointers)

    values = {register.name: f"%{register.name}" for register in case.inputs}
    values |= {name: str(value) for name, value in case.constants.items()}
    pointer = next((r for r in case.inputs if r.type.is_pointer and case.offset), None)
    moved = None
    if pointer:
        values[pointer.name] = "%moved"
        element = "i8" if pointer.type.element.is_void else pointer.type.element.ir()
        size = {"i8": 1, "double": 8}.get(element, 4)
        moved = f"{element}, {typed(pointer.type)} %{pointer.name}, i32 {case.offset // size}"
    out = [typed(register.type.suffixed("*")) for register in case.results[:1]]
    return render_part(
        TEMPLATE,
        "test",
        case=case,
        checks=ptx_checks(case, target, style),
        params=[f"{typed(r.type)} %{r.name}" for r in case.inputs] + [f"{o} %out" for o in out],
        moved=moved,
        result_type=_result_type(case),
        callee=_callee(case, style),
        arguments=[f"{typed(r.type)} {values[r.name]}" for r in case.arguments],
        out="".join(out),
    )


def _file(
    cases: Sequence[IrCase], target: Target, style: Style, command: str, **more: object
) -> str:
    return render(
        TEMPLATE,
        command=command,
        target=target,
        declarations=dict.fromkeys(declaration(case, style) for case in cases),
        tests=[ir_test(case, target, style) for case in cases],
        **more,
    )


def llvm_test_files(model: Model, command: str) -> dict[str, str]:
    """Each intrinsic on the oldest target that has it, and has no known defect there."""
    by_target: dict[Target, list[IrCase]] = {}
    for case in ir_cases(model.entries):
        sound = case.variant.gate & model.release.back_end_targets
        for defect in case.variant.defects:
            sound -= defect.targets if not defect.stage.is_mlir else sound.grid.nowhere
        if target := sound.lowest():
            by_target.setdefault(target, []).append(case)
    return {
        f"{TEST_FOLDER}/matrix-{target.ptx}-{target.sm}.ll": _file(
            cases, target, model.release.style, command, listed=[], self_checks=[]
        )
        for target, cases in sorted(by_target.items())
    }


def wmma_script(model: Model, target: Target, command: str) -> str:
    """What upstream's wmma.py prints: a target's intrinsics, then a list that checks itself."""
    every_case = list(ir_cases(model.entries))
    if not (cases := [case for case in every_case if target in case.variant.gate]):
        raise UserError(f"LLVM {model.release.number} has no matrix intrinsic on {target}")
    style = model.release.style
    valid = model.release.grid.valid
    firsts = {
        _callee(c, style): first for c in every_case if (first := (c.variant.gate & valid).lowest())
    }
    listed = {_callee(case, style): case.variant.opcode_on(target) for case in cases}
    rows = [(name, listed[name], firsts[name]) for name in sorted(listed)]
    checks = _self_checks(firsts, model.release)
    return _file(cases, target, style, command, listed=rows, self_checks=list(checks))


def _self_checks(firsts: dict[str, Target], release: Release) -> Iterator[tuple[str, str]]:
    """For each version that brings intrinsics: one is listed, and under `U` none that is later."""
    for side, among in enumerate((release.grid.sms, release.grid.ptxs)):
        by_version: dict[Version, list[str]] = {}
        for name in sorted(firsts, key=lambda name: firsts[name][1 - side]):
            by_version.setdefault(firsts[name][side], []).append(name)
        for version in sorted(by_version):
            prefix = version.macro.replace("_", "").upper()
            # Checks of one group may not overlap, so the two sides name different intrinsics.
            oldest = [n for n in by_version[version] if firsts[n] == firsts[by_version[version][0]]]
            yield (
                f"{prefix}-DAG",
                f"{oldest[-side]} -> " if len(oldest) > 1 or not side else f"{firsts[oldest[0]]})",
            )
            for later in sorted(v for v in by_version if v > version):
                yield f"{prefix}U-NOT", f"{by_version[later][0]} ->"
            if later_versions := [str(v) for v in among if v > version]:
                yield f"{prefix}U-NOT", f"{{{{[(/]({'|'.join(later_versions)})[/)]}}}}"
