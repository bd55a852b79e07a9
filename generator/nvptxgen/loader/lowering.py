"""Reads `lower`: where each operand comes from, and where each result goes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import get_args

from nvptxgen.loader.constants import can_hold
from nvptxgen.loader.nodes import Text
from nvptxgen.loader.schema import ASM, Lower
from nvptxgen.loader.vocabulary import Axes, Vocabulary, integer
from nvptxgen.model.ctype import CType
from nvptxgen.model.errors import Location, UserError, unknown
from nvptxgen.model.forms import AtomicRmw, CmpXchg, IntrinsicCall, InvariantLoad, MemoryForm
from nvptxgen.model.lowering import RETURNS, Lowering, Operand, Param, operand_of, plain_call

_OPERATIONS = (
    *("xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin"),
    *("fadd", "fsub", "fmax", "fmin", "uinc_wrap", "udec_wrap"),
)
_FLOAT_OPERATIONS = ("fadd", "fsub", "fmax", "fmin")
_ORDERS = {"relaxed": "monotonic"} | {o: o for o in ("acquire", "release", "acq_rel", "seq_cst")}
_SCOPES = {"block": "block", "cluster": "cluster", "device": "device", "system": ""}
_ITEM = re.compile(r"(?:alignof\((\w+)\)|(-?[0-9]+)|(\w+))(?: as (.+))?")
_CALL = "call"
_MEMORY_FORMS: dict[str, type[MemoryForm]] = {form.word: form for form in get_args(MemoryForm)}
_FORMS = (_CALL, *_MEMORY_FORMS, ASM)
_INT, _PREDICATE = CType("i"), CType("b")


def is_call(lower: Lower | None) -> bool:
    word = lower and lower.as_
    if word and word not in _FORMS:
        raise unknown("form", word, _FORMS, word.at)
    return word in (None, _CALL)


def read_lowering(
    lower: Lower, params: Sequence[Param], returns: CType, vocabulary: Vocabulary, axes: Axes
) -> Lowering:
    default = plain_call(params, returns)
    operands, results = default.operands, default.results
    if lower.operands is not None:
        named = {param.name: operand_of(param) for param in params if param.is_input}
        operands = _items(lower.operands, named, vocabulary, axes, is_result=False)
    if lower.results is not None:
        named = {result.param.name if result.param else RETURNS: result for result in results}
        results = _items(lower.results, named, vocabulary, axes, is_result=True)
    _refuse_loose_ends(default, operands, results, lower.at)
    if is_call(lower):
        for stray in filter(None, (lower.op, lower.order, lower.scope)):
            raise UserError("only an atomic form takes 'op', 'order' or 'scope'", stray.at)
        return Lowering(IntrinsicCall(), operands, results)
    form = _MEMORY_FORMS[str(lower.as_)]
    _refuse_other_shape(form, operands, results, lower.at)
    return Lowering(
        _with_settings(form, lower, results[0].type, vocabulary, axes), operands, results
    )


def _with_settings(
    form: type[MemoryForm], lower: Lower, value: CType, vocabulary: Vocabulary, axes: Axes
) -> MemoryForm:
    """Builds a memory form on values of type `value`, from `lower`'s `op`, `order` and `scope`."""
    keys = {
        "operation": ("op", lower.op, {name: name for name in _OPERATIONS}),
        "order": ("order", lower.order, _ORDERS),
        "scope": ("scope", lower.scope, _SCOPES),
    }
    settings = {}
    for field in fields(form):
        key, pattern, valid = keys[field.name]
        if pattern is None:
            raise UserError(f"{form.word} needs the key {key!r}", lower.at)
        if (word := vocabulary.expand(pattern, axes)) not in valid:
            raise unknown(key, word, valid, pattern.at)
        settings[field.name] = valid[word]
    result = form(**settings)
    if isinstance(result, AtomicRmw | CmpXchg):
        _refuse_other_type(result, value, lower.at)
    return result


def _items(
    words: Sequence[Text],
    named: Mapping[str, Operand],
    vocabulary: Vocabulary,
    axes: Axes,
    *,
    is_result: bool,
) -> tuple[Operand, ...]:
    items = []
    for word in words:
        if not vocabulary.is_present(word, axes):
            continue
        if not (match := _ITEM.fullmatch(vocabulary.expand(word, axes))):
            raise UserError(
                f"{word!r} is not NAME, a number or alignof(NAME), with 'as TYPE'", word.at
            )
        aligned, number, name, conversion = match.groups()
        if number and not is_result:
            item = Operand(None, _INT, integer(Text(number, word.at), -(2**63) + 1, 2**63 - 1))
        elif (found := named.get(name or aligned)) is None or (aligned and is_result):
            raise unknown(
                "result" if is_result else "argument", match[0].split()[0], named, word.at
            )
        elif aligned and not (found.type.is_pointer and found.type.pointee.size):
            raise UserError(f"{aligned!r} points to nothing that has an alignment", word.at)
        else:
            item = Operand(found.param, _INT, found.type.pointee.size) if aligned else found
        if conversion:
            ctype = vocabulary.ctype(Text(conversion, word.at), axes)
            source, result = (ctype, item.type) if is_result else (item.type, ctype)
            if not (ctype.is_integer if number else _converts(source, result)):
                raise UserError(f"no conversion takes {source.cxx()} to {result.cxx()}", word.at)
            item = item._replace(type=ctype)
        if number and item.number is not None and not can_hold(item.type, item.number):
            hint = "" if conversion else "; give its type with 'as'"
            raise UserError(f"{number} does not fit in {item.type.ir()}{hint}", word.at)
        items.append(item)
    return tuple(items)


def _converts(source: CType, result: CType) -> bool:
    """Whether the generated C++ can make this conversion."""
    if source.is_pointer or result.is_pointer:
        return source.is_pointer and result.is_pointer
    if source.is_integer and result.is_integer:
        return True
    return source.size == result.size and _PREDICATE not in (source.element, result.element)


def _refuse_loose_ends(
    default: Lowering, operands: Sequence[Operand], results: Sequence[Operand], at: Location
) -> None:
    used = [operand.param for operand in operands if operand.number is None]
    for param in filter(None, (operand.param for operand in default.operands)):
        if param not in used and not param.immediate:
            raise UserError(f"'operands' leaves out the argument {param.name!r}", at)
    for wanted in (result.param for result in default.results):
        if [result.param for result in results].count(wanted) != 1:
            raise UserError(f"'results' must name {wanted.name if wanted else RETURNS!r} once", at)


def _refuse_other_shape(
    form: type[MemoryForm], operands: Sequence[Operand], results: Sequence[Operand], at: Location
) -> None:
    count = form.operand_count
    pointer = operands[0] if operands else None
    if not (
        len(operands) == count
        and pointer
        and pointer.type.is_pointer
        and (form is InvariantLoad or (pointer.param and pointer.param.type == pointer.type))
        and [result.param for result in results] == [None]
        and not any(operand.param and operand.param.memory for operand in operands)
        and {item.type.ir() for item in (*operands[1:], *results)} == {pointer.type.pointee.ir()}
    ):
        values = f" and {count - 1} more of its element type" if count > 1 else ""
        raise UserError(f"{form.word} takes a pointer{values}, and returns that type", at)


def _refuse_other_type(form: AtomicRmw | CmpXchg, value: CType, at: Location) -> None:
    """Refuses a type that LLVM's verifier would refuse for this atomic operation."""
    is_integer = value.is_integer and not value.is_bool
    is_float = not (value.is_pointer or value.element.is_integer)
    if isinstance(form, CmpXchg):
        is_legal, legal = is_integer or value.is_pointer, "an integer or a pointer"
    elif form.operation == "xchg":
        is_legal, legal = not (value.lanes or value.is_bool) or value.is_pointer, "a scalar"
    elif form.operation in _FLOAT_OPERATIONS:
        is_legal, legal = is_float, "a floating-point type"
    else:
        is_legal, legal = is_integer, "an integer"
    if not is_legal:
        name = form.word if isinstance(form, CmpXchg) else f"{form.word} {form.operation}"
        raise UserError(f"{name} takes {legal}, not {value.cxx()}", at)
