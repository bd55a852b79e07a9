"""The intrinsics that entries with `new-intrinsic` add to LLVM, and the properties of each."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_

from nvptxgen.model.builtin import Builtin
from nvptxgen.model.errors import UserError
from nvptxgen.model.forms import IntrinsicCall, PtxOperation
from nvptxgen.model.gate import Gate
from nvptxgen.model.lowering import Lowering, Register
from nvptxgen.model.variant import Variant
from nvptxgen.ptx import effects
from nvptxgen.ptx.instruction import Access

_INT_LIMIT = 2**31
"""LLVM reads the ends of a Range as 32-bit integers."""


@dataclass(frozen=True)
class NewIntrinsic:
    name: str
    builtin: Builtin
    variants: tuple[Variant, ...]
    """The variants that call it, which differ only in the constants that they pass."""
    operation: PtxOperation

    @property
    def enum(self) -> str:
        return self.variants[0].enum or ""

    @property
    def lowering(self) -> Lowering:
        return self.variants[0].lowering

    @property
    def gate(self) -> Gate:
        return reduce(or_, (variant.isa_gate for variant in self.variants))

    @property
    def is_pure(self) -> bool:
        """Whether its results follow from its operands alone, so that it may be run anywhere."""
        operation = self.operation
        return not (operation.memory or operation.is_volatile or operation.is_convergent)

    @cached_property
    def properties(self) -> list[str]:
        """Its IntrProperties. A pure one has LLVM's default attributes too."""
        found = list(self._memory_properties())
        if self.operation.is_convergent:
            found.append("IntrConvergent")
        if not self.is_pure:
            found.append("IntrNoCallback")
        elif self.variants[0].meaning.commutes:
            found.append("Commutative")
        for index, register in enumerate(self.lowering.inputs):
            found += self._operand_properties(f"ArgIndex<{index}>", register)
        return found

    @cached_property
    def _access(self) -> Access:
        """The access to declare. LLVM deletes what only reads, so a load that must stay writes."""
        operation = self.operation
        if operation.memory is Access.READS and operation.is_volatile:
            return Access.BOTH
        if operation.memory and effects.is_volatile(operation.instruction.opcode):
            return Access.BOTH
        return operation.memory

    def _memory_properties(self) -> Iterator[str]:
        if self.is_pure:
            yield from ("IntrNoMem", "IntrSpeculatable")
        elif not self._access:
            yield "IntrInaccessibleMemOnly"
        elif self._access is Access.READS:
            yield "IntrReadMem"
            if not self.operation.is_convergent:
                yield "IntrWillReturn"
        elif self._access is Access.WRITES and self.operation.touches_only_its_addresses:
            yield "IntrWriteMem"
        if self._access and self.operation.touches_only_its_addresses:
            yield "IntrArgMemOnly"

    def _operand_properties(self, index: str, register: Register) -> Iterator[str]:
        if register.type.is_pointer and self.operation.touches_only_its_addresses:
            yield f"NoCapture<{index}>"
            if self._access is Access.READS:
                yield f"ReadOnly<{index}>"
            elif self._access is Access.WRITES:
                yield f"WriteOnly<{index}>"
        if register.param and register.param.immediate:
            yield f"ImmArg<{index}>"
            position = self.builtin.constants.index(register.param)
            values = [variant.constants[position] for variant in self.variants]
            low, high = min(values), max(values) + 1
            limit = min(_INT_LIMIT, 1 << (8 * register.type.size - 1))
            if not register.param.immediate.is_open and -limit <= low and high < limit:
                yield f"Range<{index}, {low}, {high}>"


def definition_of(variant: Variant) -> PtxOperation | None:
    form = variant.lowering.form
    return form.definition if isinstance(form, IntrinsicCall) else None


def new_intrinsics(builtins: Iterable[Builtin]) -> list[NewIntrinsic]:
    """The intrinsics that these builtins define. Two may share one, if they agree on it."""
    found: dict[str, NewIntrinsic] = {}
    for builtin in builtins:
        calling: dict[str, list[Variant]] = {}
        for variant in filter(definition_of, builtin.variants):
            calling.setdefault(variant.intrinsic or "", []).append(variant)
        for name, variants in calling.items():
            operation = definition_of(variants[0])
            assert operation
            ours = NewIntrinsic(name, builtin, tuple(variants), operation)
            first = found.setdefault(ours.enum, ours)
            if not _are_alike(first, ours) or any(definition_of(v) != operation for v in variants):
                raise UserError(
                    f"{builtin.name} defines {name} in another way than {first.builtin.name} "
                    f"defines {first.name}; give one of them its own 'intrinsic'",
                    builtin.source,
                )
    return list(found.values())


def _are_alike(first: NewIntrinsic, second: NewIntrinsic) -> bool:
    def facts(each: NewIntrinsic) -> tuple[object, ...]:
        registers = (*each.lowering.outputs, *each.lowering.inputs)
        types = [register.type.ir() for register in registers]
        return each.name, each.operation, each.gate, each.properties, types

    return facts(first) == facts(second)
