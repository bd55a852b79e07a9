"""The results of instructions on packed integers, such as `vadd4`, `vset2` and `min.s16x2`."""

import operator
import re
from collections.abc import Callable
from functools import cache

from nvptxgen.ptx.integers import LaneFunction, integer_function, value_of
from nvptxgen.ptx.lanes import ones
from nvptxgen.ptx.opcode import Opcode

_WORD = 32
_VIDEO_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "avrg": lambda a, b: (a + b + 1) >> 1 if a + b >= 0 else (a + b) >> 1,
    "absdiff": lambda a, b: abs(a - b),
    "min": min,
    "max": max,
}
_RELATIONS = ("eq", "ne", "lt", "le", "gt", "ge")


@cache
def packed_function(opcode: Opcode) -> LaneFunction | None:
    """The function that an opcode on packed integers computes, or None for any other opcode."""
    if video := re.fullmatch(r"v(add|sub|avrg|absdiff|min|max|set)([24])", opcode.mnemonic):
        return _video(opcode, video[1], _WORD // int(video[2]))
    if len(opcode.types) == 1 and re.fullmatch(r"[su](16x2|8x4)", opcode.types[0]):
        return _elementwise(opcode)
    return None


def _elementwise(opcode: Opcode) -> LaneFunction | None:
    element = opcode.types[0].partition("x")[0]
    scalar = Opcode.of(opcode.mnemonic, *opcode.modifiers, element)
    if not (operation := integer_function(scalar)):
        return None

    def function(*sources: int) -> int:
        result = 0
        for shift in range(0, _WORD, scalar.bits):
            value = operation(*(source >> shift for source in sources))
            result |= ((value or 0) & ones(scalar.bits)) << shift
        return result

    return function


def _video(opcode: Opcode, name: str, bits: int) -> LaneFunction:
    """What a video instruction does if its operands have no selector.

    An operand with a selector, such as `%r1.b0`, names no declared register, so it never gets here.
    """
    if name == "set":
        operation = getattr(operator, next(w for w in opcode.modifiers if w in _RELATIONS))
    else:
        operation = _VIDEO_OPERATIONS[name]
    left, right = (f"{type_[0]}{bits}" for type_ in opcode.types[-2:])
    lowest = -(1 << (bits - 1)) if opcode.types[0][0] == "s" else 0
    shifts = range(0, _WORD, bits)

    def function(a: int, b: int, c: int) -> int:
        values = [operation(value_of(left, a >> s), value_of(right, b >> s)) for s in shifts]
        if "sat" in opcode.modifiers:
            values = [max(lowest, min(value, lowest + ones(bits))) for value in values]
        if "add" in opcode.modifiers:
            return int(c + sum(values))
        return sum((value & ones(bits)) << s for value, s in zip(values, shifts, strict=True))

    return function
