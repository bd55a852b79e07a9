"""Tests of the NVVM dialect: each operation in a function, with its checks.

The checks say how the operation must print after a round trip, and what IR it must translate to.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from nvptxgen.model.ctype import CType
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import Location, unknown
from nvptxgen.model.gate import Gate
from nvptxgen.model.probe import Probe
from nvptxgen.model.programs import MlirModule
from nvptxgen.model.stages import Defect
from nvptxgen.model.variant import Mlir
from nvptxgen.probe.ir_cases import IrCase
from nvptxgen.render import render_part

ROUND_TRIP = "mlir/test/Dialect/LLVMIR/nvvm-generated.mlir"
INVALID = "mlir/test/Dialect/LLVMIR/nvvm-generated-invalid.mlir"
TRANSLATION = "mlir/test/Target/LLVMIR/nvvm-generated.mlir"
_OPERAND = re.compile(r"(types?)\(\$(\w+)\)|\$(\w+)")
_DEFINITION = re.compile(r"llvm\.func @(\w+).*\{")

Checks = Sequence[tuple[str, str]]


@dataclass(frozen=True, eq=False)
class MlirTest:
    name: str
    title: str
    source: Location
    text: str
    is_module: bool
    round_trip: Checks
    translation: Checks
    error: str | None
    opcode: str | None
    gate: Gate
    defects: tuple[Defect, ...]
    case: IrCase | None = None
    """The equivalent call in IR, if the test is of an entry's operation and not of a module."""

    @property
    def function(self) -> str:
        return next(iter(_DEFINITION.findall(self.text)), self.name)

    @property
    def is_translated(self) -> bool:
        return bool(self.opcode) and not self.error

    def probe(self, checks: Checks = ()) -> Probe:
        lines = "".join(f"// CHECK{suffix}: {pattern}\n" for suffix, pattern in checks)
        return Probe(self.function, lines + self.text)

    def expecting_error(self) -> Probe:
        """The test with its expected error before the operation, or else at the top."""
        operation = re.search(r"(?m)^ +(%\w+ = )?nvvm\.", self.text)
        start = operation.start() if operation else 0
        margin = "  " if start else ""
        directive = f"{margin}// expected-error @below {{{{{self.error}}}}}\n"
        return Probe(self.function, self.text[:start] + directive + self.text[start:])


def mlir_type(ctype: CType) -> str:
    if ctype.is_pointer:
        return f"!llvm.ptr<{ctype.address_space}>" if ctype.address_space else "!llvm.ptr"
    scalar = CType(ctype.code).mangled()
    return f"vector<{ctype.lanes}x{scalar}>" if ctype.lanes else scalar


def _result_type(case: IrCase, mlir: Mlir) -> str:
    types = [mlir_type(register.type) for register in case.results]
    if len(types) > 1:
        return f"!llvm.struct<({', '.join(types)})>"
    return "".join(types) or mlir.text.partition(" -> ")[2]


def _operation(case: IrCase, mlir: Mlir) -> str:
    def fill(match: re.Match[str]) -> str:
        query, name = match[1], match[2] or match[3]
        if name == "result":
            return _result_type(case, mlir)
        if not (registers := case.registers(name)):
            names = (param.name for param in case.entry.params)
            raise unknown("argument in 'mlir'", name, names, case.entry.source)
        if not query:
            return ", ".join(f"%{register.name}" for register in registers)
        types = [mlir_type(register.type) for register in registers]
        return ", ".join(types if query == "types" else types[:1])

    pairs = (k if value == "unit" else f"{k} = {value}" for k, value in sorted(mlir.attributes))
    attributes = f" {{{', '.join(pairs)}}}" if mlir.attributes else ""
    return _OPERAND.sub(fill, mlir.text).replace(" attr-dict", attributes)


def _translation_checks(case: IrCase, mlir: Mlir) -> Iterator[tuple[str, str]]:
    if not mlir.intrinsic:
        mnemonic = re.split(r"[ *]", mlir.opcode or "")[0]
        yield "", f'asm sideeffect "{mnemonic}'
        return
    yield "", f"call {{{{.*}}}}@{mlir.intrinsic}{{{{(\\.p[0-9]+)?}}}}("
    if mlir.intrinsic == case.variant.intrinsic and case.inputs and case.variant.is_lowered:
        yield "-SAME", "{{[,)].*}} ".join(f"%{index}" for index in range(len(case.inputs)))


def operation_test(case: IrCase, mlir: Mlir) -> MlirTest:
    builtin, variant, operation = case.entry, case.variant, _operation(case, mlir)
    function = f"test{builtin.name}{''.join(f'_c{value}' for value in variant.constants)}"
    text = render_part(
        ROUND_TRIP,
        "function",
        name=function,
        operation=operation,
        result_type=_result_type(case, mlir),
        params=[f"%{r.name}: {mlir_type(r.type)}" for r in case.inputs],
        constants={n: v for n, v in case.constants.items() if f"${n}" in mlir.text},
    )
    round_trip = [("-LABEL", f"llvm.func @{function}("), ("", operation.split()[0])]
    positions = {register.name: index for index, register in enumerate(case.inputs)}
    if used := [positions[n] for n in re.findall(r"%(\w+)", operation) if n in positions]:
        round_trip.append(("-SAME", "{{[^0-9].*}}".join(f"%arg{index}" for index in used)))
    return MlirTest(
        name=builtin.name,
        title=f"{operation.split()[0]} of {builtin.name}",
        source=builtin.source,
        text=text,
        is_module=False,
        round_trip=round_trip,
        translation=[("-LABEL", f"@{function}("), *_translation_checks(case, mlir)],
        error=mlir.error,
        opcode=mlir.opcode and (variant.opcode if case.space else mlir.opcode),
        gate=variant.isa_gate,
        defects=tuple(defect for defect in variant.defects if defect.stage.is_mlir),
        case=case,
    )


def _module_test(module: MlirModule) -> MlirTest:
    words = re.findall(r"#nvvm\.target<.*?>|nvvm\.\w+", module.text)
    return MlirTest(
        name=module.name,
        title=module.name,
        source=module.source,
        text=module.text.rstrip() + "\n",
        is_module=True,
        round_trip=[("", word) for word in words],
        translation=[("", "define")],
        error=module.error,
        opcode=module.opcode,
        gate=module.gate,
        defects=module.defects,
    )


def mlir_tests(entries: Iterable[Entry], modules: Iterable[MlirModule]) -> Iterator[MlirTest]:
    for entry in entries:
        for variant in entry.variants:
            if variant.mlir:
                # Test the last address space that the pointer may be in. That is shared memory,
                # which every operation accepts.
                space = variant.spaces[-1][0] if variant.spaces else 0
                case = IrCase(entry, variant.in_space(space) if space else variant, space)
                yield operation_test(case, variant.mlir)
    yield from map(_module_test, modules)
