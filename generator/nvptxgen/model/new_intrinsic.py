"""The intrinsics that entries with `new-intrinsic` add to LLVM: their types and their properties.

A `NewIntrinsic` is one PTX instruction together with the intrinsic that is selected to it. An
overloaded intrinsic therefore has one `NewIntrinsic` for each type, and these share one record in
IntrinsicsNVVM.td. `new_intrinsics` works out the record's types from all the overloads together.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

from nvptxgen.model.builtin import Builtin
from nvptxgen.model.ctype import CType
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import UserError
from nvptxgen.model.forms import IntrinsicCall, PtxOperation
from nvptxgen.model.gate import Gate
from nvptxgen.model.lowering import Lowering, Register
from nvptxgen.model.variant import Variant
from nvptxgen.ptx.addresses import address_accesses, is_done_with_its_addresses
from nvptxgen.ptx.instruction import Access

_INT_LIMIT = 2**31
"""LLVM reads the ends of a Range as 32-bit integers."""


class AnyType(StrEnum):
    """A type on which an intrinsic is overloaded, as TableGen's `llvm_NAME_ty` names it."""

    INTEGER = "anyint"
    FLOAT = "anyfloat"
    EITHER = "any"


class MatchType(NamedTuple):
    """The same type as one of the intrinsic's overloaded types, which are counted from 0."""

    number: int


RecordType = CType | AnyType | MatchType


@dataclass(frozen=True)
class NewIntrinsic:
    name: str
    entry: Entry
    variants: tuple[Variant, ...]
    """The variants that call the intrinsic, which differ only in the constants that they pass."""
    operation: PtxOperation
    record_types: tuple[RecordType, ...] | None = None
    """The TableGen record's type for each of `registers`. Set only on the first overload."""

    @property
    def enum(self) -> str:
        return self.variants[0].enum or ""

    @property
    def mangled_name(self) -> str:
        """The intrinsic's name in IR, with the suffixes of its overloaded types."""
        return self.variants[0].mangled_intrinsic(typed_pointers=False)

    @property
    def lowering(self) -> Lowering:
        return self.variants[0].lowering

    @property
    def registers(self) -> tuple[Register, ...]:
        return (*self.lowering.outputs, *self.lowering.inputs)

    @property
    def gate(self) -> Gate:
        return reduce(or_, (variant.isa_gate for variant in self.variants))

    @property
    def axes(self) -> dict[str, str]:
        """The values of the entry's axes, and of the constants that select this intrinsic."""
        axes = dict(self.entry.origin.axes)
        for param, value in zip(self.entry.constants, self.variants[0].constants, strict=True):
            if param.immediate and param.immediate.selects:
                axes[param.name] = param.immediate.word(value)
        return axes

    @property
    def clang_builtin(self) -> str | None:
        """The ClangBuiltin of the intrinsic's record, which clang lowers with no C++."""
        entry = self.entry
        is_direct = isinstance(entry, Builtin) and entry.is_direct and not entry.is_overridden
        return entry.name if is_direct else None

    @property
    def is_pure(self) -> bool:
        """Whether the results depend only on the operands, so that a call may be speculated."""
        operation = self.operation
        return not (operation.memory or operation.is_volatile or operation.is_convergent)

    @cached_property
    def properties(self) -> list[str]:
        """The record's IntrProperties. A pure intrinsic also gets LLVM's default attributes."""
        found = list(self._memory_properties())
        if self.operation.is_convergent:
            found.append("IntrConvergent")
        if not self.is_pure:
            found.append("IntrNoCallback")
        elif self.variants[0].meaning.commutes:
            found.append("Commutative")
        for index, register in enumerate(self.lowering.inputs):
            found += self._pointer_attributes(f"ArgIndex<{index}>", register)
            found += self._constant_attributes(f"ArgIndex<{index}>", register)
        return found

    @cached_property
    def _access(self) -> Access:
        """The memory access to declare to LLVM.

        LLVM may delete a call that only reads memory, so a volatile load is declared to write too.
        """
        operation = self.operation
        if operation.memory is Access.READS and operation.is_volatile:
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

    def _pointer_attributes(self, index: str, register: Register) -> Iterator[str]:
        operation, param = self.operation, register.param
        if not (param and register.type.is_pointer):
            return
        if is_done_with_its_addresses(operation.instruction.opcode):
            yield f"NoCapture<{index}>"
        access = address_accesses(operation.instruction).get(f"${param.name}")
        if operation.touches_only_its_addresses or operation.instruction.memory is Access.READS:
            # Promising more than `_access` would let LLVM merge or delete a volatile access.
            access = self._access
        if access is Access.READS:
            yield f"ReadOnly<{index}>"
        elif access is Access.WRITES:
            yield f"WriteOnly<{index}>"

    def _constant_attributes(self, index: str, register: Register) -> Iterator[str]:
        if register.param and register.param.immediate:
            yield f"ImmArg<{index}>"
            position = self.entry.constants.index(register.param)
            values = [variant.constants[position] for variant in self.variants]
            low, high = min(values), max(values) + 1
            limit = min(_INT_LIMIT, 1 << (8 * register.type.size - 1))
            if not register.param.immediate.is_open and -limit <= low and high < limit:
                yield f"Range<{index}, {low}, {high}>"


def definition_of(variant: Variant) -> PtxOperation | None:
    form = variant.lowering.form
    return form.definition if isinstance(form, IntrinsicCall) else None


def only_calls_its_intrinsic(entry: Entry) -> bool:
    """Whether a ClangBuiltin on its intrinsic could lower a builtin, with no C++.

    For a ClangBuiltin, clang passes each argument in order and returns the result. It converts
    nothing but the address space of a pointer, and it cannot choose among intrinsics or overloads.
    """
    if entry.variadic or len({variant.intrinsic for variant in entry.variants}) > 1:
        return False
    if any(param.memory or param.is_output for param in entry.params):
        return False
    returned = [] if entry.returns.is_void else [entry.returns.ir()]
    for variant in entry.variants:
        operands, results = variant.lowering.operands, variant.lowering.results
        if not (variant.is_lowered and variant.intrinsic) or variant.overload:
            return False
        # The call site has to be marked `convergent`, which takes C++.
        if variant.lowering.form != IntrinsicCall(definition_of(variant)):
            return False
        if [(each.param, each.number) for each in operands] != [(p, None) for p in entry.params]:
            return False
        for operand, param in zip(operands, entry.params, strict=True):
            if operand.type.ir() != param.type.ir() and not param.type.is_pointer:
                return False
        if [result.type.ir() for result in results] != returned:
            return False
    return True


def with_one_clang_builtin_each(builtins: Iterable[Builtin]) -> Iterator[Builtin]:
    """Clears `is_direct` on a builtin whose new intrinsic an earlier builtin already calls.

    A record can name only one ClangBuiltin, so the later builtins need C++.
    """
    called: set[str | None] = set()
    for builtin in builtins:
        defined = {variant.intrinsic for variant in filter(definition_of, builtin.variants)}
        yield replace(builtin, is_direct=False) if defined & called else builtin
        called |= defined


def new_intrinsics(entries: Iterable[Entry]) -> list[NewIntrinsic]:
    """The intrinsics that these entries define.

    Two entries may share an intrinsic if they define it in the same way.
    """
    found: dict[tuple[str, str], NewIntrinsic] = {}
    for entry in entries:
        calling: dict[str, list[Variant]] = {}
        for variant in filter(definition_of, entry.variants):
            calling.setdefault(variant.intrinsic or "", []).append(variant)
        for name, variants in calling.items():
            operation = definition_of(variants[0])
            assert operation
            ours = NewIntrinsic(name, entry, tuple(variants), operation)
            first = found.setdefault((ours.enum, ours.mangled_name.removeprefix(name)), ours)
            if not _are_alike(first, ours) or any(definition_of(v) != operation for v in variants):
                raise _disagreement(first, ours)
    overloads: dict[str, list[NewIntrinsic]] = {}
    for each in found.values():
        overloads.setdefault(each.enum, []).append(each)
    typed = {id(group[0]): _record_types(group) for group in overloads.values()}
    return [replace(each, record_types=typed.get(id(each))) for each in found.values()]


def _ir_types(intrinsic: NewIntrinsic) -> list[str]:
    return [register.type.ir() for register in intrinsic.registers]


def _are_alike(first: NewIntrinsic, second: NewIntrinsic) -> bool:
    def facts(each: NewIntrinsic) -> tuple[object, ...]:
        return each.name, each.operation, each.gate, each.properties, _ir_types(each)

    return facts(first) == facts(second)


def _disagreement(first: NewIntrinsic, second: NewIntrinsic) -> UserError:
    remedy = "give one of them its own 'intrinsic'"
    if _ir_types(first) != _ir_types(second) and len(first.registers) == len(second.registers):
        remedy += ", or name under 'overload' each argument whose type differs"
    return UserError(
        f"{second.entry.name} defines {second.name} in another way than {first.entry.name} "
        f"defines {first.name}; {remedy}",
        second.entry.source,
    )


def _overloaded_positions(intrinsic: NewIntrinsic) -> list[int]:
    overload = intrinsic.variants[0].overload
    return [index for index, each in enumerate(intrinsic.registers) if each.operand in overload]


def _record_types(overloads: Sequence[NewIntrinsic]) -> tuple[RecordType, ...]:
    """The types of the one record that covers all the overloads of an intrinsic."""

    def shape(each: NewIntrinsic) -> tuple[object, ...]:
        counts = len(each.lowering.outputs), len(each.lowering.inputs)
        return each.name, each.properties, each.is_pure, counts, _overloaded_positions(each)

    first, positions = overloads[0], _overloaded_positions(overloads[0])
    for other in overloads:
        if shape(other) != shape(first):
            raise _disagreement(first, other)
    columns = list(zip(*map(_ir_types, overloads), strict=True))
    overloaded = [columns[position] for position in positions]
    types: list[RecordType] = []
    for position, column in enumerate(columns):
        if position in positions:
            types.append(_any_type([each.registers[position].type for each in overloads]))
        elif len(set(column)) == 1:
            types.append(first.registers[position].type)
        elif column in overloaded:
            types.append(MatchType(overloaded.index(column)))
        else:
            differing = next(o for o in overloads if _ir_types(o)[position] != column[0])
            raise _disagreement(first, differing)
    return tuple(types)


def _any_type(types: Sequence[CType]) -> AnyType:
    are_integers = {each.element.mangled().lstrip("v0123456789")[0] == "i" for each in types}
    if len(are_integers) > 1:
        return AnyType.EITHER
    return AnyType.INTEGER if True in are_integers else AnyType.FLOAT
