"""One lowering as a function of LLVM IR, which takes each operand as a parameter."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from nvptxgen.model.entry import Entry
from nvptxgen.model.forms import InlineAsm, IntrinsicCall
from nvptxgen.model.lowering import Register
from nvptxgen.model.variant import Variant
from nvptxgen.probe import ir

OFFSET = 128


@dataclass(frozen=True, eq=False)
class IrCase:
    entry: Entry
    variant: Variant
    space: int = 0
    offset: int = 0

    @cached_property
    def arguments(self) -> list[Register]:
        """The operands, with each pointer moved to the case's address space."""
        arguments = []
        for register in self.variant.lowering.inputs:
            if self.space and register.type.is_pointer:
                moved = register.operand._replace(type=register.type.in_space(self.space))
                register = register._replace(operand=moved)
            arguments.append(register)
        return arguments

    @property
    def results(self) -> tuple[Register, ...]:
        return self.variant.lowering.outputs

    @cached_property
    def inputs(self) -> list[Register]:
        return [register for register in self.arguments if not register.is_constant]

    @cached_property
    def constants(self) -> dict[str, int]:
        """The constants that are passed as IR operands, without those that choose the intrinsic."""
        passed = (register for register in self.arguments if register.is_constant)
        return {r.name: ir.constant_of(self.entry, self.variant, r) for r in passed}

    def registers(self, name: str) -> list[Register]:
        """The registers of the argument of this name."""
        return [r for r in (*self.results, *self.arguments) if r.param and r.param.name == name]

    @cached_property
    def function(self) -> str:
        is_call = isinstance(self.variant.lowering.form, IntrinsicCall)
        name = self.variant.mangled_intrinsic(typed_pointers=False) if is_call else self.entry.name
        parts = [name.strip("_"), *(f"c{value}" for value in self.constants.values())]
        if self.offset:
            parts.append("offset")
        text = "_".join(["test", *parts]).replace("-", "m")
        return re.sub(r"\W", "_", text).replace("llvm_nvvm_", "", 1)


def why_no_ir_case(entry: Entry) -> str | None:
    variant = entry.variants[0]
    if not variant.is_lowered:
        return "the spec gives it no lowering"
    if isinstance(variant.lowering.form, InlineAsm):
        return "it is inline assembly, which the back end passes on as it is"
    if not (variant.opcode or variant.meaning.lines):
        return "the spec gives it no instruction"
    return None if entry.isa_gate else "no target has its instruction"


def ir_cases(entries: Iterable[Entry]) -> Iterator[IrCase]:
    for entry in entries:
        if why_no_ir_case(entry):
            continue
        for variant in entry.variants:
            if not variant.spaces:
                yield IrCase(entry, variant)
            offsets = (0, OFFSET) if entry.fragments else (0,)
            for (space, _), offset in product(variant.spaces, offsets):
                yield IrCase(entry, variant.in_space(space), space, offset)


def distinct(cases: Iterable[IrCase]) -> list[IrCase]:
    """The first case with each function name, since builtins that share an intrinsic repeat it."""
    first: dict[str, IrCase] = {}
    for case in cases:
        first.setdefault(case.function, case)
    return list(first.values())


def matrix_entries(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.fragments and not why_no_ir_case(entry)]
