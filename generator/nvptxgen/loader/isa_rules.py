"""Checks an entry's effects, argument order and constants against the table of the ISA.

No compiler can find a mistake in any of these. LLVM trusts the effects that it is given for an
instruction, and ptxas cannot tell one register from another of the same width.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import cache
from itertools import combinations
from typing import NamedTuple

from nvptxgen.loader.constants import can_hold
from nvptxgen.loader.instances import Instance
from nvptxgen.loader.params import positional_name
from nvptxgen.model.constants import Immediate, describe_values
from nvptxgen.model.errors import Location, UserError
from nvptxgen.model.isa_calls import PtxCall, plain_opcode
from nvptxgen.model.lowering import Param
from nvptxgen.model.variant import Effect, Variant
from nvptxgen.ptx.isa import Isa
from nvptxgen.ptx.signatures import Signature, signatures

STRONGEST = frozenset(Effect)
_ALL_ONES = 2**32 - 1
_SPECIAL_REGISTER = re.compile(r"%[A-Za-z_][\w.]*")


class SpecAge(Enum):
    """Whether a spec folder's entries are checked against the ISA table, as an overlay's are."""

    PACKAGED = auto()
    """The packaged spec. A test checks its entries, so that commands need not spend the time."""
    OWN_TABLE = auto()
    BEFORE_THE_TABLE = auto()
    """A spec with no table. A fact that an entry omits is not judged, rather than defaulted."""


class TableEffects(NamedTuple):
    effects: frozenset[Effect]
    is_known: bool
    """Whether the table has the mnemonic and each special register that the instruction reads."""


@cache
def table_effects(isa: Isa, ptx: str) -> TableEffects:
    """The minimum effects that the ISA table gives to an entry with this `ptx`."""
    if not (opcode := plain_opcode(re.sub(r"^@\S+ +", "", ptx))):
        return TableEffects(frozenset(), is_known=False)
    words, _, is_known = isa.behaviour(opcode)
    for name in _SPECIAL_REGISTER.findall(ptx):
        if register := isa.register(name):
            words |= register.effects
        else:
            is_known = False
    return TableEffects(frozenset(map(Effect, words)), is_known)


def _exchanged(call: PtxCall, signature: Signature) -> tuple[str, str] | None:
    """Finds two arguments that are named after a signature's operands, but in swapped order."""
    places: dict[str, tuple[int, int]] = {}
    for position, names in enumerate(call.sources):
        for name in names:
            # An operand's own name counts before another operand's alias.
            ranks = [
                (operand.name != name, rank)
                for rank, operand in enumerate(signature.sources)
                if operand.is_named(name)
            ]
            if ranks:
                places.setdefault(name, (position, min(ranks)[1]))
    for (first, (here, rank)), (second, (there, other_rank)) in combinations(places.items(), 2):
        if here < there and rank > other_rank:
            return first, second
    return None


@cache
def _order_error(isa: Isa, call: PtxCall) -> str | None:
    known = signatures(isa, call.opcode)
    alike = [each for each in known if len(each.sources) == len(call.sources)] or known
    for signature in alike:
        if pair := _exchanged(call, signature):
            return (
                f"{pair[0]!r} is passed before {pair[1]!r}, but the ISA has "
                f"'{call.opcode} {signature}'; exchange the two, or give them other names"
            )
    return None


@cache
def _legal_values(isa: Isa, call: PtxCall, name: str) -> tuple[Sequence[int], ...]:
    """The values that the ISA allows a constant argument, for each operand that it may be.

    The result is empty if the ISA sets no limit, or if the argument is no operand.
    """
    places = [position for position, names in enumerate(call.sources) if names == (name,)]
    operands = [operand for place in places for operand in call.candidates(isa, place)]
    if any(operand.values is None for operand in operands):
        return ()
    return tuple(dict.fromkeys(operand.values for operand in operands if operand.values))


def _first_outside(values: Sequence[int], legal: Sequence[int]) -> int | None:
    """One of the values that is not legal, if any is not."""
    if isinstance(values, range) and isinstance(legal, range):
        values = (*values[:2], values[-1])
    return next((value for value in values if value not in legal), None)


def _range_error(isa: Isa, call: PtxCall, param: Param, value: int) -> str | None:
    """The error if the ISA forbids `value`, which a constant argument has in one variant.

    If the argument's values are a range, the whole range is checked.
    """
    assert param.immediate
    choices = _legal_values(isa, call, param.name)
    values = param.immediate.values if param.immediate.is_range else (value,)
    outside = [_first_outside(values, legal) for legal in choices]
    if not outside or None in outside or param.immediate.is_open:
        return None
    return (
        f"{param.name!r} may be {outside[0]}, but in the ISA that operand of {call.opcode} is "
        f"{describe_values(choices[0])}"
    )


@cache
def _number_error(isa: Isa, call: PtxCall) -> str | None:
    """The error if the ISA forbids a literal operand.

    This also covers a constant argument that `ptx` writes as `{name}`, since expanding the pattern
    has turned it into a literal.
    """
    for word in (names[0] for names in call.sources if names and names[0].lstrip("-").isdecimal()):
        choices = _legal_values(isa, call, word)
        # -1 is another spelling of 0xffffffff.
        spellings = (int(word), _ALL_ONES) if int(word) == -1 else (int(word),)
        if choices and not any(each in legal for legal in choices for each in spellings):
            return (
                f"{call.opcode} is given {word}, but in the ISA that operand is "
                f"{describe_values(choices[0])}"
            )
    return None


def is_written_in_an_overlay(instance: Instance) -> bool:
    return instance.is_addition and not (instance.is_from_library or instance.is_backport)


def predates_the_table(instance: Instance, age: SpecAge) -> bool:
    return age is SpecAge.BEFORE_THE_TABLE and not is_written_in_an_overlay(instance)


def needs_the_tables_effects(instance: Instance, age: SpecAge) -> bool:
    """Whether the ISA table's effects must be added to those that an entry states.

    They need not be for a wrapper, which has no effects of its own, nor for an unchanged entry of
    the packaged spec, which states all of its effects.
    """
    if instance.is_wrapper or predates_the_table(instance, age):
        return False
    is_untouched = not (instance.is_addition or instance.is_overlaid("effects", "ptx"))
    return not (age is SpecAge.PACKAGED and is_untouched)


def is_held_to_the_table(instance: Instance, age: SpecAge) -> bool:
    is_changed = instance.is_overlaid("args", "immediates", "operands", "ptx")
    return age is SpecAge.OWN_TABLE or is_changed or is_written_in_an_overlay(instance)


def with_isa_ranges(
    isa: Isa, params: tuple[Param, ...], variants: Sequence[Variant]
) -> tuple[Param, ...]:
    """The parameters, with the ISA's legal values for each constant whose entry lists none."""
    for index, param in enumerate(params):
        if not (param.immediate and param.immediate.is_open):
            continue
        calls = (PtxCall.of(variant, params) for variant in variants)
        found = {_legal_values(isa, call, param.name) if call else () for call in calls}
        if len(found) == 1 and len(choices := found.pop()) == 1:
            values = choices[0] if isinstance(choices[0], range) else tuple(choices[0])
            if can_hold(param.type, values[0]) and can_hold(param.type, values[-1]):
                limited = replace(param, immediate=Immediate(values))
                params = (*params[:index], limited, *params[index + 1 :])
    return params


def _names_mean_nothing(instance: Instance, variant: Variant) -> bool:
    """Whether the arguments are named only by their places, as `a`, `b` and so on.

    Such names say nothing about the order of the PTX operands. They arise when `args` is a list of
    types. `draft` also gives them to the arguments of an intrinsic, where `operands` only records
    LLVM's own order.
    """
    if not isinstance(args := instance.setting("args"), dict):
        return True
    lower = instance.setting("lower")
    is_plain_call = not variant.operation and not (lower and lower.operands)
    names = [name for name in args if not name.startswith("result")]
    return is_plain_call and names == list(map(positional_name, range(len(names))))


def refuse_contradictions(
    isa: Isa, instance: Instance, params: Sequence[Param], variants: Sequence[Variant]
) -> None:
    constants = [param for param in params if param.immediate]
    for variant in variants:
        if not (call := PtxCall.of(variant, (*params, *variant.optional))):
            continue
        if (cause := _order_error(isa, call)) and not _names_mean_nothing(instance, variant):
            raise UserError(cause, _place_of(instance, "operands", "args"))
        for param, value in zip(constants, variant.constants, strict=True):
            if cause := _range_error(isa, call, param, value):
                raise UserError(cause, _place_of(instance, "immediates"))
        if cause := _number_error(isa, call):
            raise UserError(cause, _place_of(instance, "immediates", "ptx"))


def _place_of(instance: Instance, *keys: str) -> Location:
    """Where the last of these settings was given to an entry."""
    written = (applied.settings.written for applied in reversed(instance.applied))
    return next((each[key].at for each in written for key in keys if key in each), instance.source)
