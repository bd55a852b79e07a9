"""Comparisons and selections in one lane.

None of these instructions rounds, so Python's floats give exact results.
"""

import math
import operator
import struct
from collections.abc import Callable
from functools import cache, partial

from nvptxgen.ptx.integers import COMBINERS, LaneFunction, reader_of
from nvptxgen.ptx.lanes import ones
from nvptxgen.ptx.opcode import Opcode, is_integer_type, type_bits

# For each float type: its `struct` format, the left shift that turns its bits into that format, and
# its smallest normal value.
_FLOATS = {
    "f16": ("<e", 0, 2.0**-14),
    "bf16": ("<f", 16, 2.0**-126),
    "f32": ("<f", 0, 2.0**-126),
    "f64": ("<d", 0, 2.0**-1022),
}
_RELATIONS: dict[str, Callable[[float, float], bool]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    **dict.fromkeys(("lt", "lo"), operator.lt),
    **dict.fromkeys(("le", "ls"), operator.le),
    **dict.fromkeys(("gt", "hi"), operator.gt),
    **dict.fromkeys(("ge", "hs"), operator.ge),
    "num": lambda *_: True,
    "nan": lambda *_: False,
}


def float_value(type_: str, bits: int) -> float:
    code, shift, _ = _FLOATS[type_]
    data = ((bits & ones(type_bits(type_))) << shift).to_bytes(struct.calcsize(code), "little")
    return float(struct.unpack(code, data)[0])


def is_subnormal(type_: str, bits: int) -> bool:
    return 0 < abs(float_value(type_, bits)) < _FLOATS[type_][2]


@cache
def _number_reader(opcode: Opcode) -> Callable[[int], float]:
    """A function that decodes the bits of one of the opcode's source operands as a number."""
    type_ = opcode.types[-1].removesuffix("x2")
    if is_integer_type(type_):
        return reader_of(type_)
    if "ftz" in opcode.modifiers:
        return lambda bits: 0.0 if is_subnormal(type_, bits) else float_value(type_, bits)
    return partial(float_value, type_)


@cache
def predicates_function(opcode: Opcode) -> Callable[..., tuple[int, int]]:
    """A function that computes both predicates of `setp`.

    For a packed type, the second predicate compares the upper halves. For any other type, it comes
    from the negated comparison.
    """
    word = next(word for word in opcode.modifiers if word.removesuffix("u") in _RELATIONS)
    relation, if_unordered = _RELATIONS[word.removesuffix("u")], word.endswith("u") or word == "nan"
    combine = next((COMBINERS[each] for each in opcode.modifiers if each in COMBINERS), None)
    number, is_packed = _number_reader(opcode), opcode.types[-1].endswith("x2")

    def holds(a: int, b: int) -> bool:
        x, y = number(a), number(b)
        return relation(x, y) if x == x and y == y else if_unordered

    def predicates(a: int, b: int, c: int = 0) -> tuple[int, int]:
        first = holds(a, b)
        second = holds(a >> 16, b >> 16) if is_packed else not first
        if combine:
            return combine(first, c & 1), combine(second, c & 1)
        return int(first), int(second)

    return predicates


def _set(opcode: Opcode, *sources: int) -> int:
    """The result of `set`: where the comparison holds, all ones (integer) or 1.0 (float)."""
    type_ = opcode.types[0].removesuffix("x2")
    low, high = predicates_function(opcode)(*sources)
    true = ones(type_bits(type_))
    if type_ in _FLOATS:
        code, shift, _ = _FLOATS[type_]
        true = int.from_bytes(struct.pack(code, 1), "little") >> shift
    if not opcode.types[-1].endswith("x2"):
        return low * true
    return (low | high << 16) * (true & ones(16))


def _is_of_class(opcode: Opcode, bits: int) -> int:
    type_ = opcode.types[0]
    value = float_value(type_, bits)
    return {
        "finite": math.isfinite(value),
        "infinite": math.isinf(value),
        "number": not math.isnan(value),
        "notanumber": math.isnan(value),
        "normal": math.isfinite(value) and not is_subnormal(type_, bits),
        "subnormal": is_subnormal(type_, bits),
    }[opcode.modifiers[0]]


def is_comparable(opcode: Opcode) -> bool:
    type_ = opcode.types[-1] if opcode.types else "none"
    return is_integer_type(type_) or type_.removesuffix("x2") in _FLOATS


@cache
def selection_function(opcode: Opcode) -> LaneFunction | None:
    """What `selp`, `slct`, `set`, `copysign` or `testp` does, or None for another opcode."""
    if not is_comparable(opcode):
        return None
    sign = 1 << (opcode.bits - 1)
    functions: dict[str, LaneFunction] = {
        "selp": lambda a, b, c: a if c & 1 else b,
        "slct": lambda a, b, c: a if _number_reader(opcode)(c) >= 0 else b,
        "set": partial(_set, opcode),
        "copysign": lambda a, b: (a & sign) | (b & (sign - 1)),
        "testp": lambda a: int(_is_of_class(opcode, a)),
    }
    return functions.get(opcode.mnemonic)
