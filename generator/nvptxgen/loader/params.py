"""Derives a builtin's parameters: plain values, fragments and constants."""

import re
from collections.abc import Sequence
from dataclasses import replace
from string import ascii_lowercase
from typing import cast

from nvptxgen.loader.constants import FLAG, OPEN, can_hold, read_immediate
from nvptxgen.loader.instances import Instance
from nvptxgen.loader.nodes import ABSENT, Text, located
from nvptxgen.loader.schema import Arguments
from nvptxgen.loader.vocabulary import Vocabulary, identifier, integer, pattern_pieces
from nvptxgen.model.constants import Immediate
from nvptxgen.model.ctype import CType
from nvptxgen.model.cxx_names import variable
from nvptxgen.model.errors import Location, UserError, unknown
from nvptxgen.model.fragment import MATRICES, Arrangement, Encoding, Fragment, Shape, register_count
from nvptxgen.model.lowering import Memory, Param

ELLIPSIS = "..."
MAX_PARAMS = 64
_FRAGMENT = re.compile(r"(in|in mutable|out|inout) (\S+) of (\S+)")
_CONSTANT = CType("Ii")
_WMMA_ALIGNMENT = 4  # nvcc declares its fragments with this alignment, even those of doubles.


def read_params(instance: Instance, vocabulary: Vocabulary) -> tuple[tuple[Param, ...], bool]:
    """A builtin's parameters, and whether it is variadic."""
    args: Arguments = instance.setting("args") or []
    variadic = bool(instance.setting("optional"))
    named: list[tuple[str, Text]]
    if isinstance(args, dict):
        named = [(identifier(name), expression) for name, expression in args.items()]
    else:
        if args and args[-1] == ELLIPSIS:
            args, variadic = args[:-1], True
        named = [(positional_name(index), expression) for index, expression in enumerate(args)]
    named = [each for name, text in named for each in _repeated(name, text, instance, vocabulary)]
    for name in instance.setting("without") or ():
        if name not in dict(named):
            raise unknown("argument", name, dict(named), name.at)
    named = [item for item in named if item[0] not in (instance.setting("without") or ())]
    if len(named) > MAX_PARAMS:
        raise UserError(f"over the limit of {MAX_PARAMS} arguments", named[MAX_PARAMS][1].at)
    immediates: dict[str, Immediate] = {
        identifier(name): read_immediate(name, values)
        for name, values in (instance.setting("immediates") or {}).items()
    }
    params = [
        _param(name, expression, immediates.pop(name, None), instance, vocabulary)
        for name, expression in named
    ]
    params += [Param(name, _CONSTANT, immediate=i) for name, i in immediates.items()]
    for name, literal in (instance.setting("reflection_strings") or {}).items():
        names = [param.name for param in params]
        if name not in names:
            raise unknown("argument", name, names, name.at)
        params[names.index(name)] = replace(params[names.index(name)], literal=identifier(literal))
    _refuse_clashing_names(params, instance)
    return tuple(_as_selector(p, instance) if p.immediate else p for p in params), variadic


def _refuse_clashing_names(params: Sequence[Param], instance: Instance) -> None:
    """Refuses two arguments that would get the same C++ name in a test, in CodeGen or in Sema."""
    optional = [Param(name, _CONSTANT) for name in instance.setting("optional") or ()]
    parameters = [(param.c_name, param) for param in (*params, *optional)]
    variables = [(variable(param), param) for param in params if param.immediate]
    for declared in (parameters, variables):
        first: dict[str, Param] = {}
        for name, param in declared:
            if name[0].isdigit():
                cause = f"the argument {param.name!r} would be {name} in C++, which is no name"
                raise UserError(cause, _declared_at(param, instance))
            if first.setdefault(name, param) is not param:
                cause = f"the arguments {first[name].name!r} and {param.name!r} of {instance.name}"
                raise UserError(
                    f"{cause} would both be {name} in C++", _declared_at(param, instance)
                )


def _declared_at(param: Param, instance: Instance) -> Location:
    for key in ("optional", "immediates", "args"):
        names = instance.setting(key)
        if isinstance(names, dict):
            for name in names:
                if name == param.name:
                    return cast(Text, name).at
    return instance.source


def _repeated(
    name: str, text: Text, instance: Instance, vocabulary: Vocabulary
) -> list[tuple[str, Text]]:
    """The arguments that one declaration stands for.

    `N x TYPE` declares N arguments, numbered from 0. `TYPE if CONDITION` declares none if the
    condition is false.
    """
    if " x " not in text and " if " not in text:
        return [(name, text)]
    expression, _, condition = text.partition(" if ")
    count, _, expression = expression.rpartition(" x ")
    with located(text.at):
        if condition and not vocabulary.holds(condition, instance.axes, instance.axis_values):
            return []
        number = integer(
            vocabulary.resolve(count or "1", instance.axes).replace(ABSENT, "0"), 0, MAX_PARAMS
        )
    names = [f"{name}{index}" for index in range(number)] if count else [name]
    return [(each, Text(expression, text.at)) for each in names]


def _as_selector(param: Param, instance: Instance) -> Param:
    """Checks a constant argument, and sets its `selects` if the lowering depends on its value."""
    assert param.immediate
    if not param.type.is_integer:
        raise UserError(f"the constant argument {param.name!r} must be an integer", instance.source)
    for value in (min(param.immediate.samples), max(param.immediate.samples)):
        if not can_hold(param.type, value):
            cause = f"the value {value} of {param.name!r} does not fit in {param.type.ir()}"
            raise UserError(cause, _declared_at(param, instance))
    if param.immediate.selects:
        return param
    if _chooses_lowering(param, instance) or (
        instance.is_one_instruction and _chooses_ptx(param, instance)
    ):
        return replace(param, immediate=replace(param.immediate, selects=True))
    return param


def _chooses_lowering(param: Param, instance: Instance) -> bool:
    """Whether the intrinsic's name, or a rule that sets the lowering, depends on a constant."""
    for settings, condition, _ in instance.applied:
        with located(settings.at):
            pieces = pattern_pieces(settings.intrinsic or "")
        used = {placeholder.partition(".")[0] for _, placeholder in pieces if placeholder}
        if param.name in used or (param.name in condition and (pieces or settings.lower)):
            return True
    return False


def _chooses_ptx(param: Param, instance: Instance) -> bool:
    """Whether a constant affects the instruction or its effects, other than as an operand."""
    for settings, condition, _ in instance.applied:
        says = (settings.ptx, settings.operands, settings.unused, settings.effects)
        if param.name in condition and any(says):
            return True
        opcode, _, operands = (settings.ptx or "").partition(" ")
        if f"{{{param.name}}}" in opcode or f"{{{param.name}." in opcode + operands:
            return True
    return False


def positional_name(index: int) -> str:
    return ascii_lowercase[index] if index < len(ascii_lowercase) else f"a{index}"


def _param(
    name: str,
    expression: Text,
    immediate: Immediate | None,
    instance: Instance,
    vocabulary: Vocabulary,
) -> Param:
    if match := _FRAGMENT.fullmatch(expression):
        with located(expression.at):
            return _in_memory(name, match, instance, vocabulary)
    direction, _, rest = expression.partition(" ")
    if rest and direction in ("out", "inout"):
        ctype = vocabulary.ctype(Text(rest, expression.at), instance.axes)
        if not ctype.is_pointer or ctype.pointee.is_void or "C" in ctype.suffixes:
            cause = f"'{direction}' takes a pointer to a type that can be stored"
            raise UserError(cause, expression.at)
        if direction == "out":
            return Param(name, ctype, is_output=True)
        memory = Memory(1, ctype.pointee, ctype.pointee.size, is_array=False)
        return Param(name, ctype, memory=memory, is_output=True, is_updated=True)
    ctype = vocabulary.ctype(expression, instance.axes)
    if ctype.is_void:
        raise UserError("an argument cannot be void", expression.at)
    if immediate:
        return Param(name, ctype.constant(), immediate=immediate)
    if ctype.is_constant:
        return Param(name, ctype, immediate=FLAG if ctype.is_bool else OPEN)
    return Param(name, ctype)


def _in_memory(
    name: str, words: re.Match[str], instance: Instance, vocabulary: Vocabulary
) -> Param:
    """A parameter that points to a fragment of a matrix, or to a plain array."""
    direction, amount, element = words.groups()
    fragment, is_output = None, direction in ("out", "inout")
    if (length := vocabulary.resolve(amount, instance.axes)).isdecimal():
        held = vocabulary.named_type(vocabulary.resolve(element, instance.axes))
        memory = Memory(integer(length, 1, 256), held, held.size)
    else:
        fragment = _fragment(amount, element, is_output, instance, vocabulary)
        held = fragment.register
        alignment = _WMMA_ALIGNMENT if instance.setting("kind") == "wmma" else held.size
        memory = Memory(fragment.registers, fragment.ir_register, alignment)
    pointer = held.suffixed("C", "*") if direction == "in" else held.suffixed("*")
    is_updated = direction == "inout"
    return Param(name, pointer, fragment, memory=memory, is_output=is_output, is_updated=is_updated)


def _fragment(
    matrix: str, element: str, is_output: bool, instance: Instance, vocabulary: Vocabulary
) -> Fragment:
    matrix = vocabulary.resolve(matrix, instance.axes).lower()
    element = vocabulary.resolve(element, instance.axes)
    if matrix not in MATRICES:
        raise unknown("matrix", matrix, map(str.upper, MATRICES))
    if instance.axes.get("shape", ABSENT) == ABSENT:
        raise UserError("a fragment needs an axis named 'shape'")
    vocabulary.named_type(element)
    if "bits" not in vocabulary.spellings[element]:
        raise UserError(f"the type {element!r} has no 'bits', so no fragment can hold it")
    with located(instance.source):
        shape = Shape.parse(instance.axes["shape"])
    bits = integer(vocabulary.spellings[element]["bits"], 1, 64)
    if matrix in "ab" and (padded := instance.setting("fragments_element_bits")):
        bits = integer(padded, bits, 64)
    arrangement = Arrangement.DENSE
    if word := _for_matrix(instance, "fragments_arrangement", matrix, vocabulary):
        if word not in map(str, Arrangement):
            raise unknown("arrangement", word, map(str, Arrangement))
        arrangement = Arrangement(word)
    count = _for_matrix(instance, "fragments_registers", matrix, vocabulary)
    register = vocabulary.spell(element, "register")
    return Fragment(
        matrix,
        shape,
        element,
        bits,
        integer(count, 1, 256) if count else register_count(matrix, shape, bits, arrangement),
        vocabulary.named_type(register),
        vocabulary.named_type(vocabulary.spellings[element].get("ir-register", register)),
        is_output,
        arrangement,
        Encoding.parse(vocabulary.spellings[element].get("encoding", "unsigned")),
    )


def _for_matrix(
    instance: Instance, setting: str, matrix: str, vocabulary: Vocabulary
) -> str | None:
    found = None
    for key, value in (instance.setting(setting) or {}).items():
        if key.lower() not in MATRICES:
            raise unknown("matrix", key, map(str.upper, MATRICES), key.at)
        if key.lower() == matrix:
            found = vocabulary.expand(value, instance.axes)
    return found
