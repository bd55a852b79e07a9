"""Reads an entry that is one PTX instruction which LLVM does not know: `asm` or `new-intrinsic`.

LLVM takes such an instruction on trust, and ptxas sees only registers. So this module refuses the
mistakes that neither tool can notice: a pointer into the wrong state space, a write to an
argument's register, and a call that the optimiser would delete. Checking the number and the types
of the operands is left to ptxas.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import TypeGuard, assert_never

from nvptxgen.loader.nodes import ABSENT, Text, located
from nvptxgen.loader.schema import ASM, Settings
from nvptxgen.loader.vocabulary import Axes, Vocabulary, answer
from nvptxgen.model.ctype import CType
from nvptxgen.model.errors import UserError, unknown
from nvptxgen.model.forms import InlineAsm, IntrinsicCall, PtxOperation
from nvptxgen.model.lowering import RETURNS, Lowering, Operand, Param, plain_call
from nvptxgen.model.variant import RESULT, Effect, Meaning
from nvptxgen.ptx import instruction as ptx
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.images import grouped_image_operands
from nvptxgen.ptx.isa import ELSEWHERE, Isa
from nvptxgen.ptx.opcode import Opcode
from nvptxgen.ptx.parser import parse_instruction

_CONVERSION = re.compile(r"(\w+) as (.+)")
_OF_THE_COMPILER = re.compile(r"%(?:[a-z]{1,2}(?<!pm)[0-9]+|SPL?)")
_LEAVES_THE_FUNCTION = ("bra", "brx", "call", "ret")
# The spec's address spaces that each state space of PTX holds.
_HELD_BY = {
    "global": ("global",),
    "shared": ("shared",),
    "shared::cluster": ("cluster", "shared"),
    "local": ("local",),
    "const": ("constant",),
    "param": ("param",),
}
_TCGEN05_ON_SHARED = ("tcgen05.alloc", "tcgen05.commit")
_REGISTER_SIZES = (1, 2, 4, 8, 16)
_HALFWORD, _WORD = CType("Us"), CType("Ui")


@dataclass(frozen=True)
class OperationReader:
    settings: Settings
    meaning: Meaning
    params: Sequence[Param]
    returns: CType
    vocabulary: Vocabulary
    axes: Axes
    isa: Isa

    def lowering(self) -> Lowering:
        pattern = self.settings.ptx
        if pattern is None or pattern == ABSENT:
            raise UserError("this lowering needs the key 'ptx'", self.settings.at)
        with located(pattern.at):
            call = self._with_pointers_moved(plain_call(self.params, self.returns))
            items = {_name(item): item for item in (*call.results, *call.operands)}
            instruction = self._instruction(pattern, call, items)
            self._refuse_loose_ends(instruction, items)
            _refuse_wrong_direction(instruction, items)
            self._refuse_wrong_spaces(instruction, items)
            operation = self._operation(instruction, has_results=bool(call.results))
            operands = tuple(item for item in call.operands if _name(item) in instruction.names)
            for item in (*operands, *call.results):
                _refuse_type_without_register(item)
            if not answer(self.settings.new_intrinsic, default=False):
                return Lowering(InlineAsm(operation), operands, call.results)
            _refuse_pointers_as_values(instruction, items)
            _refuse_byte_registers(instruction, items)
            _refuse_overload_on_byte(call, self.settings.overload or ())
            return Lowering(
                IntrinsicCall(operation),
                tuple(map(_legal_in_the_back_end, operands)),
                tuple(map(_legal_in_the_back_end, call.results)),
            )

    def _with_pointers_moved(self, call: Lowering) -> Lowering:
        """Casts each pointer named in `lower`'s `operands` to the address space given there."""
        lower, operands = self.settings.lower, {_name(item): item for item in call.operands}
        if not lower:
            return call
        for stray in filter(None, (lower.op, lower.order, lower.scope, *(lower.results or ()))):
            raise UserError("'ptx' says all of this lowering but 'operands'", stray.at)
        for word in lower.operands or ():
            match = _CONVERSION.fullmatch(self.vocabulary.expand(word, self.axes))
            item = operands.get(f"${match[1]}") if match else None
            ctype = self.vocabulary.ctype(Text(match[2], word.at), self.axes) if match else None
            if not (item and ctype and item.type.is_pointer and ctype.is_pointer):
                cause = "here 'operands' only moves a pointer to an address space, as in "
                raise UserError(f"{cause}'ptr as global void*'; 'ptx' gives the order", word.at)
            operands[_name(item)] = item._replace(type=item.type.in_space(ctype.address_space))
        return replace(call, operands=tuple(operands.values()))

    def _instruction(
        self, pattern: Text, call: Lowering, items: Mapping[str, Operand]
    ) -> ptx.Instruction:
        passed = [p.name for p in self.params if p.immediate and not p.immediate.selects]
        axes = {**self.axes, **{name: f"${name}" for name in passed}}
        try:
            instruction = parse_instruction(self.vocabulary.expand(pattern, axes))
        except PtxError as error:
            raise UserError(f"this lowering needs one exact instruction: {error}") from None
        if instruction.opcode.mnemonic in _LEAVES_THE_FUNCTION:
            raise UserError(f"{instruction.opcode.mnemonic} would leave the builtin's call")
        operands = instruction.operands or (
            *_results_first(call.results),
            *self._grouped(instruction.opcode, items),
        )
        if not instruction.operands and not call.results and _has_state(instruction.opcode):
            operands = (ptx.Name(ptx.SINK), *operands)
        return replace(instruction, operands=tuple(_in_braces(each, items) for each in operands))

    def _grouped(self, opcode: Opcode, items: Mapping[str, Operand]) -> Sequence[ptx.Operand]:
        sources = list(self._sources(opcode, items))
        are_scalars = all(_in_braces(source, items) == source for source in sources)
        return grouped_image_operands(opcode, sources) if are_scalars else sources

    def _sources(self, opcode: Opcode, items: Mapping[str, Operand]) -> Iterator[ptx.Operand]:
        for name in self.meaning.operands:
            item = items.get(f"${name}")
            if name.isdecimal():
                yield ptx.Number(int(name))
            elif item and item.type.is_pointer and ptx.takes_addresses(opcode):
                yield ptx.Address(ptx.Name(f"${name}"))
            elif item:
                yield ptx.Name(f"${name}")
            else:
                raise UserError(
                    f"{name!r} chooses the instruction; as an operand, write {{{name}}}"
                )

    def _refuse_loose_ends(
        self, instruction: ptx.Instruction, items: Mapping[str, Operand]
    ) -> None:
        for name in sorted(instruction.names - items.keys()):
            if "$" in name:
                raise unknown("operand", name, items)
            if _OF_THE_COMPILER.fullmatch(name):
                raise UserError(f"{name} is the compiler's own register; write $ARGUMENT")
        unused = {f"${name}" for name in self.settings.unused or ()}
        for name, item in items.items():
            if name not in instruction.names and (_is_written(item) or name not in unused):
                raise UserError(f"'{instruction}' leaves out {name}")

    def _refuse_wrong_spaces(
        self, instruction: ptx.Instruction, items: Mapping[str, Operand]
    ) -> None:
        """Refuses a pointer whose address space does not match the opcode's state space."""
        opcode, numbers = instruction.opcode, self.vocabulary.spaces
        addresses = [each for each in instruction.operands if isinstance(each, ptx.Address)]
        for position, address in enumerate(addresses):
            item = items.get(str(address.base))
            # A tensor map has a generic address, whatever space the data is in.
            if not item or not item.type.is_pointer or address.rest:
                continue
            legal = address_spaces(opcode, position)
            if item.type.address_space not in map(numbers.get, legal):
                wanted = " or ".join(dict.fromkeys(legal))
                raise UserError(f"{opcode} takes a {wanted} pointer, and {address.base} is none")

    def _operation(self, instruction: ptx.Instruction, *, has_results: bool) -> PtxOperation:
        effects, opcode = self.meaning.effects, instruction.opcode
        assert effects is not None, "one instruction has the table's effects, or the strongest"
        behaviour = self.isa.behaviour(opcode)
        memory = ptx.access_of(behaviour.memory)
        if not memory and any(isinstance(each, ptx.Address) for each in instruction.operands):
            memory = ptx.Access.BOTH
        if Effect.BARRIER in effects:
            memory = ptx.Access.BOTH
        stays_at_its_addresses = behaviour.is_known and ELSEWHERE not in behaviour.memory
        operation = PtxOperation(
            instruction,
            memory=memory,
            touches_only_its_addresses=bool(behaviour.memory)
            and stays_at_its_addresses
            and Effect.BARRIER not in effects,
            is_volatile=bool(effects - {Effect.CONVERGENT}),
            is_convergent=Effect.CONVERGENT in effects,
        )
        if not (has_results or operation.has_side_effects):
            raise UserError(
                f"{opcode} gives no result here, so without the effect 'side-effect' every call "
                "would be deleted"
            )
        if opcode.mnemonic == "mov" and len(set(instruction.operands)) == 1 and not effects:
            raise UserError(
                f"'{instruction}' changes nothing, so without the effect 'volatile' it keeps no "
                "code in its place"
            )
        return operation


def overloaded_operands(lowering: Lowering, names: Sequence[Text]) -> tuple[Operand, ...]:
    """The operands that a new intrinsic's `overload` names, in the order of its name's suffixes."""
    items = {
        item.param.name if item.param else RETURNS: item
        for item in (*lowering.results, *lowering.operands)
    }
    for name in names:
        if name not in items:
            raise unknown("operand", name, items, name.at)
        param, ctype = items[name].param, items[name].type
        is_value = not (ctype.is_pointer or (param and (param.memory or param.immediate)))
        if not is_value or ctype.is_bool:
            raise UserError(
                f"a new intrinsic can be overloaded only on a number or a packed vector, and "
                f"{name!r} is neither; give each of its types its own 'intrinsic'",
                name.at,
            )
    return tuple(item for name, item in items.items() if name in names)


def _refuse_overload_on_byte(call: Lowering, names: Sequence[Text]) -> None:
    for item in (*call.results, *call.operands):
        name = item.param.name if item.param else RETURNS
        if name in names and item.type.size == 1 and not item.type.is_bool:
            raise _only_as_asm(f"an overload on {name!r} as a byte, which has no register")


def address_spaces(opcode: Opcode, position: int) -> list[str]:
    """The spec's address spaces that are legal for an opcode's address at `position`.

    The opcode's state spaces apply to its first addresses, in order. Any further address is that of
    an mbarrier, if the opcode names one, and may otherwise be in any of those spaces.
    """
    if opcode.mnemonic == "tcgen05" and not opcode.starts_with(*_TCGEN05_ON_SHARED):
        return ["tensor"]
    spaces = opcode.spaces[position : position + 1]
    if opcode.spaces and not spaces:
        spaces = ("shared::cluster",) if "mbarrier" in str(opcode) else opcode.spaces
    return [name for space in spaces for name in _HELD_BY[space]] or ["generic"]


def _has_state(opcode: Opcode) -> bool:
    """Whether the instruction returns the state of a barrier, which a builtin may drop."""
    return opcode.starts_with("mbarrier.arrive", "mbarrier.arrive_drop")


def _name(item: Operand) -> str:
    return f"${item.param.name}" if item.param else RESULT


def _is_written(item: Operand) -> bool:
    return not item.param or item.param.is_output


def _results_first(results: Sequence[Operand]) -> list[ptx.Operand]:
    """The result operands. PTX joins a predicate to the result before it, as in `d|p`."""
    operands: list[ptx.Operand] = [ptx.Name(_name(result)) for result in results]
    if len(results) == 2 and results[1].type.is_bool:
        return [ptx.Group("|", tuple(operands))]
    return operands


def _in_braces(operand: ptx.Operand, items: Mapping[str, Operand]) -> ptx.Operand:
    """Puts an array or a vector in braces, unless the spec has done so."""
    match operand:
        case ptx.Name(text):
            item = items.get(text)
            is_array = bool(
                item and item.param and item.param.memory and item.param.memory.is_array
            )
            if is_array or (item and item.type.register_count > 1):
                return ptx.Group("{", (operand,))
            return operand
        case ptx.Group("|", members):
            return ptx.Group("|", tuple(_in_braces(each, items) for each in members))
        case ptx.Address(base, offset, rest):
            return ptx.Address(base, offset, tuple(_in_braces(each, items) for each in rest))
        case ptx.Group() | ptx.Number():
            return operand
    assert_never(operand)


def _refuse_wrong_direction(instruction: ptx.Instruction, items: Mapping[str, Operand]) -> None:
    """Refuses a write to an argument, and a read of a result. Result operands come first."""

    def named(operand: ptx.Operand) -> list[Operand]:
        names = ptx.Instruction(instruction.opcode, (operand,)).names
        return [items[name] for name in sorted(names) if name in items]

    def is_result(operand: ptx.Operand) -> bool:
        return not isinstance(operand, ptx.Address) and all(map(_is_written, named(operand)))

    for result in instruction.results:
        item = items.get(result.text)
        if item and not _is_written(item) and not (item.param and item.param.immediate):
            raise UserError(
                f"{instruction.opcode} writes its first operand, and {result} is no result; "
                "give the entry 'returns', or make the argument 'out' or 'inout'"
            )
    count = len(list(takewhile(is_result, instruction.operands))) if instruction.results else 0
    for operand in instruction.operands[count:]:
        for item in named(operand):
            if _is_written(item) and not (item.param and item.param.is_updated):
                raise UserError(f"'{instruction}' reads {_name(item)}, which is only a result")


def _refuse_type_without_register(item: Operand) -> None:
    is_in_array = bool(item.param and item.param.memory)
    ctype = item.type
    if (
        (item.param and item.param.literal)
        or ctype.size // ctype.register_count not in _REGISTER_SIZES
        or (is_in_array and (ctype.is_bool or ctype.register_count > 1))
    ):
        raise UserError(f"no register of PTX holds {_name(item)}")


def _refuse_pointers_as_values(instruction: ptx.Instruction, items: Mapping[str, Operand]) -> None:
    """Refuses a pointer that is used other than as an address with no offset.

    Pointers may have 32 or 64 bits, and no single selection pattern would fit both widths.
    """
    plain = {str(each.base) for each in instruction.operands if _is_plain_address(each)}
    for name, item in items.items():
        if item.type.is_pointer and name in instruction.names and name not in plain:
            raise _only_as_asm(f"a pointer that is no plain address, as {name} is")


def _refuse_byte_registers(instruction: ptx.Instruction, items: Mapping[str, Operand]) -> None:
    for name, item in items.items():
        is_constant = bool(item.param and item.param.immediate)
        is_byte = item.type.size == 1 and not (item.type.is_bool or is_constant)
        if is_byte and instruction.takes_byte_registers:
            raise _only_as_asm(f"{name}, which {instruction.opcode} wants in a register of 8 bits")


def _is_plain_address(operand: ptx.Operand) -> TypeGuard[ptx.Address]:
    return isinstance(operand, ptx.Address) and not operand.offset


def _legal_in_the_back_end(item: Operand) -> Operand:
    """Widens a byte, or a constant flag, to a type that the back end can handle.

    The back end has no 8-bit registers, and prints an i1 `true` as -1.
    """
    ctype, is_constant = item.type, bool(item.param and item.param.immediate)
    if ctype.is_pointer:
        return item
    if ctype.size == 16 or (ctype.lanes and ctype.size != _WORD.size):
        raise _only_as_asm(f"{_name(item)}, which is {ctype.ir()}, but for an array of its parts")
    if is_constant and ctype.size == 1:
        if ctype.is_signed:
            raise _only_as_asm(f"{_name(item)}, a constant that is a signed byte")
        return item._replace(type=_WORD)
    return item._replace(type=_HALFWORD) if ctype.size == 1 and not ctype.is_bool else item


def _only_as_asm(what: str) -> UserError:
    return UserError(f"'new-intrinsic' cannot take {what}; use 'lower: {{as: {ASM}}}'")
