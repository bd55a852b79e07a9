"""Derives a builtin's parameters: plain values, fragments and constants."""

import re
from dataclasses import replace
from string import ascii_lowercase

from nvptxgen.loader.drafts import Draft
from nvptxgen.loader.nodes import ABSENT, Text, located
from nvptxgen.loader.schema import Arguments
from nvptxgen.loader.vocabulary import Vocabulary, identifier, integer
from nvptxgen.model.builtin import Immediate, Param
from nvptxgen.model.ctype import CType
from nvptxgen.model.errors import UserError, unknown
from nvptxgen.model.fragment import MATRICES, Arrangement, Encoding, Fragment, Shape, register_count

ELLIPSIS = "..."
MAX_PARAMS = 64
_FRAGMENT = re.compile(r"(in|in mutable|out) (\S+) of (\S+)")
_CONSTANT = CType("Ii")


def read_params(draft: Draft, vocabulary: Vocabulary) -> tuple[tuple[Param, ...], bool]:
    """The parameters, and whether more may follow."""
    args: Arguments = draft.setting("args") or []
    variadic = bool(draft.setting("optional"))
    named: list[tuple[str, Text]]
    if isinstance(args, dict):
        named = [(identifier(name), expression) for name, expression in args.items()]
    else:
        if args[-1:] == [ELLIPSIS]:
            args, variadic = args[:-1], True
        named = [(positional_name(index), expression) for index, expression in enumerate(args)]
    named = [item for item in named if item[0] not in (draft.setting("without") or ())]
    if len(named) > MAX_PARAMS:
        raise UserError(f"over the limit of {MAX_PARAMS} arguments", named[MAX_PARAMS][1].at)
    immediates: dict[str, Immediate] = {
        identifier(name): _immediate(name, values)
        for name, values in (draft.setting("immediates") or {}).items()
    }
    params = [
        _param(name, expression, immediates.pop(name, None), draft, vocabulary)
        for name, expression in named
    ]
    params += [Param(name, _CONSTANT, immediate=i) for name, i in immediates.items()]
    for name, literal in (draft.setting("strings") or {}).items():
        names = [param.name for param in params]
        if name not in names:
            raise unknown("argument", name, names, name.at)
        params[names.index(name)] = replace(params[names.index(name)], literal=identifier(literal))
    return tuple(params), variadic


def positional_name(index: int) -> str:
    return ascii_lowercase[index] if index < len(ascii_lowercase) else f"a{index}"


def _param(
    name: str, expression: Text, immediate: Immediate | None, draft: Draft, vocabulary: Vocabulary
) -> Param:
    if match := _FRAGMENT.fullmatch(expression):
        with located(expression.at):
            fragment = _fragment(match[2], match[3], match[1] == "out", draft, vocabulary)
        suffixes = ("C", "*") if match[1] == "in" else ("*",)
        return Param(name, fragment.register.suffixed(*suffixes), fragment)
    ctype = vocabulary.ctype(expression, draft.axes)
    if ctype.is_void:
        raise UserError("an argument cannot be void", expression.at)
    if immediate:
        return Param(name, ctype.constant(), immediate=immediate)
    # With no range given, the one value that a test can hope is legal.
    return Param(name, ctype, immediate=Immediate(range(1)) if ctype.is_constant else None)


def _immediate(name: Text, values: Text | list[Text]) -> Immediate:
    if isinstance(values, Text):
        first, _, last = values.partition("..")
        with located(values.at):
            low = integer(first, -(2**31), 2**31 - 1)
            return Immediate(range(low, integer(last or first, low, 2**32 - 1) + 1))
    if len(set(values)) != len(values) or not values:
        raise UserError(f"{name!r} needs a list of different choices", name.at)
    return Immediate(range(len(values)), tuple(values))


def _fragment(
    matrix: str, element: str, is_output: bool, draft: Draft, vocabulary: Vocabulary
) -> Fragment:
    matrix = vocabulary.resolve(matrix, draft.axes).lower()
    element = vocabulary.resolve(element, draft.axes)
    if matrix not in MATRICES:
        raise unknown("matrix", matrix, map(str.upper, MATRICES))
    if draft.axes.get("shape", ABSENT) == ABSENT:
        raise UserError("a fragment needs an axis named 'shape'")
    vocabulary.named_type(element)
    if "bits" not in vocabulary.spellings[element]:
        raise UserError(f"the type {element!r} has no 'bits', so no fragment can hold it")
    with located(draft.source):
        shape = Shape.parse(draft.axes["shape"])
    bits = integer(vocabulary.spellings[element]["bits"], 1, 64)
    if matrix in "ab" and (padded := draft.setting("element_bits")):
        bits = integer(padded, bits, 64)
    arrangement = Arrangement.DENSE
    if word := _for_matrix(draft, "arrangement", matrix, vocabulary):
        if word not in map(str, Arrangement):
            raise unknown("arrangement", word, map(str, Arrangement))
        arrangement = Arrangement(word)
    count = _for_matrix(draft, "registers", matrix, vocabulary)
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


def _for_matrix(draft: Draft, setting: str, matrix: str, vocabulary: Vocabulary) -> str | None:
    found = None
    for key, value in (draft.setting(setting) or {}).items():
        if key.lower() not in MATRICES:
            raise unknown("matrix", key, map(str.upper, MATRICES), key.at)
        if key.lower() == matrix:
            found = vocabulary.expand(value, draft.axes)
    return found
