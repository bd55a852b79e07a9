"""Tests of the NVVM dialect: round trips, forms that must be refused, and translation."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from nvptxgen.emit.llvm_tests import IrCase
from nvptxgen.emit.render import render, render_part
from nvptxgen.model.builtin import Builtin, Mlir
from nvptxgen.model.ctype import CType
from nvptxgen.model.errors import unknown
from nvptxgen.model.release import Model

ROUND_TRIP = "mlir/test/Dialect/LLVMIR/nvvm-generated.mlir"
INVALID = "mlir/test/Dialect/LLVMIR/nvvm-generated-invalid.mlir"
TRANSLATION = "mlir/test/Target/LLVMIR/nvvm-generated.mlir"
_OPERAND = re.compile(r"(types?)\(\$(\w+)\)|\$(\w+)")


def mlir_type(ctype: CType) -> str:
    if ctype.is_pointer:
        return f"!llvm.ptr<{ctype.address_space}>" if ctype.address_space else "!llvm.ptr"
    scalar = CType(ctype.code).mangled()
    return f"vector<{ctype.lanes}x{scalar}>" if ctype.lanes else scalar


@dataclass(frozen=True, eq=False)
class MlirCase:
    ir: IrCase
    mlir: Mlir

    @cached_property
    def function(self) -> str:
        constants = (f"_c{value}" for value in self.ir.variant.constants)
        return f"test{self.ir.builtin.name}{''.join(constants)}"

    @cached_property
    def result_type(self) -> str:
        types = [mlir_type(register.type) for register in self.ir.results]
        if len(types) > 1:
            return f"!llvm.struct<({', '.join(types)})>"
        if not (types or self.ir.builtin.returns.is_void):
            return mlir_type(self.ir.builtin.returns)
        return "".join(types) or self.mlir.text.partition(" -> ")[2]

    @cached_property
    def operation(self) -> str:
        registers = {p.name: self.ir.registers(p) for p in self.ir.operands}

        def fill(match: re.Match[str]) -> str:
            query, name = match[1], match[2] or match[3]
            if name == "result":
                return self.result_type
            if name not in registers:
                raise unknown("argument in 'mlir'", name, registers, self.ir.builtin.source)
            if not query:
                return ", ".join(f"%{register.name}" for register in registers[name])
            types = [mlir_type(register.type) for register in registers[name]]
            return ", ".join(types if query == "types" else types[:1])

        pairs = (
            key if value == "unit" else f"{key} = {value}"
            for key, value in sorted(self.mlir.attributes)
        )
        attributes = f" {{{', '.join(pairs)}}}" if self.mlir.attributes else ""
        return _OPERAND.sub(fill, self.mlir.text).replace(" attr-dict", attributes)

    def source(self, *, checks: Iterable[tuple[str, str]] = (), expect_error: bool = False) -> str:
        constants = {n: v for n, v in self.ir.constants.items() if f"${n}" in self.mlir.text}
        return render_part(
            ROUND_TRIP,
            "module" if self.mlir.is_module else "function",
            case=self,
            checks=list(checks),
            error=self.mlir.error if expect_error else None,
            params=[f"%{r.name}: {mlir_type(r.type)}" for r in self.ir.inputs],
            constants=constants,
        )

    def round_trip_checks(self) -> Iterator[tuple[str, str]]:
        if self.mlir.is_module:
            for attribute in re.findall(r"#nvvm\.target<.*?>|nvvm\.\w+", self.mlir.text):
                yield "", attribute
            return
        yield "-LABEL", f"llvm.func @{self.function}("
        words = self.operation.split()
        yield "", words[0]
        positions = {register.name: index for index, register in enumerate(self.ir.inputs)}
        if used := [positions[n] for n in re.findall(r"%(\w+)", self.operation) if n in positions]:
            yield "-SAME", "{{[^0-9].*}}".join(f"%arg{index}" for index in used)

    def translation_checks(self) -> Iterator[tuple[str, str]]:
        if self.mlir.is_module:
            yield "", "define"
            return
        yield "-LABEL", f"@{self.function}("
        if not self.mlir.intrinsic:
            mnemonic = re.split(r"[ *]", self.mlir.opcode or "")[0]
            yield "", f'asm sideeffect "{mnemonic}'
            return
        yield "", f"call {{{{.*}}}}@{self.mlir.intrinsic}{{{{(\\.p[0-9]+)?}}}}("
        if (
            self.mlir.intrinsic == self.ir.variant.intrinsic
            and self.ir.inputs
            and not self.ir.variant.ir
        ):
            yield "-SAME", "{{[,)].*}} ".join(f"%{index}" for index in range(len(self.ir.inputs)))

    @property
    def opcode(self) -> str:
        return (self.ir.variant.opcode if self.ir.space else self.mlir.opcode) or ""

    @property
    def is_translated(self) -> bool:
        return bool(self.mlir.opcode) and not self.mlir.error


def mlir_cases(entries: Iterable[Builtin]) -> Iterator[MlirCase]:
    for builtin in entries:
        for variant in builtin.variants:
            if variant.mlir:
                # Of the spaces that a pointer may be in, every operation takes the last: shared.
                space = variant.spaces[-1][0] if variant.spaces else 0
                case = IrCase(builtin, variant.in_space(space) if space else variant, space)
                yield MlirCase(case, variant.mlir)


def mlir_test_files(model: Model, command: str) -> dict[str, str]:
    if not model.release.style.has_mlir:
        return {}
    cases = []
    left_out: dict[str, None] = {}
    for case in mlir_cases(model.entries):
        if defects := [d for d in case.ir.variant.defects if d.stage.is_mlir]:
            left_out[defects[0].why] = None
        else:
            cases.append(case)
    parts = {
        ROUND_TRIP: [c.source(checks=c.round_trip_checks()) for c in cases if not c.mlir.error],
        INVALID: [c.source(expect_error=True) for c in cases if c.mlir.error],
        TRANSLATION: [c.source(checks=c.translation_checks()) for c in cases if c.is_translated],
    }
    runs = {
        ROUND_TRIP: "mlir-opt %s -split-input-file | mlir-opt -split-input-file | FileCheck %s",
        INVALID: "mlir-opt %s -split-input-file -verify-diagnostics",
        TRANSLATION: "mlir-opt %s -split-input-file -convert-nvvm-to-llvm "
        "| mlir-translate -split-input-file -mlir-to-llvmir | FileCheck %s",
    }
    return {
        path: render(ROUND_TRIP, command=command, run=runs[path], parts=texts, left_out=left_out)
        for path, texts in parts.items()
    }
