"""The interpreter's floating-point unit for comparing clang's code with nvcc's.

This unit differs from the evaluator's `FloatUnit` in two ways. First, an `.approx` instruction
gives the correctly rounded value of the function that it approximates. So libdevice's code really
computes its function, and a call of the wrong function gives a different result. Second, the basic
f32 and f64 operations call MPFR directly, for speed, since libdevice runs thousands of them.
"""

import struct
from collections.abc import Callable, Mapping
from typing import Any

import gmpy2

from nvptxgen.judge.evaluator import ARITHMETIC, FloatUnit
from nvptxgen.judge.formats import MPFR_ROUNDINGS
from nvptxgen.model.fragment import Encoding
from nvptxgen.ptx.integers import LaneFunction
from nvptxgen.ptx.lanes import ones
from nvptxgen.ptx.opcode import Opcode

_APPROXIMATE = frozenset(["approx", "full"])
_LEAST_NORMAL = {"f32": 2.0**-126, "f64": 2.0**-1022}
_CODECS = {"f32": struct.Struct("<f"), "f64": struct.Struct("<d")}
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **ARITHMETIC,
    "rsqrt": lambda context, a: context.rec_sqrt(a) if a else context.div(1.0, a),
    "ex2": lambda context, a: context.exp2(a),
    "lg2": lambda context, a: context.log2(a),
    "sin": lambda context, a: context.sin(a),
    "cos": lambda context, a: context.cos(a),
    "tanh": lambda context, a: context.tanh(a),
}
_TURN = 2 * gmpy2.const_pi()


def is_approximate(opcode: Opcode) -> bool:
    return not _APPROXIMATE.isdisjoint(opcode.modifiers)


class IdealFloatUnit:
    def __init__(self, encodings: Mapping[str, Encoding]) -> None:
        self._exact = FloatUnit(encodings)
        self._functions: dict[Opcode, LaneFunction | None] = {}

    def __call__(self, opcode: Opcode) -> LaneFunction | None:
        if opcode not in self._functions:
            self._functions[opcode] = _direct(opcode) or self._exact(opcode)
        return self._functions[opcode]


def _direct(opcode: Opcode) -> LaneFunction | None:
    if len(opcode.types) != 1 or opcode.types[0] not in _CODECS:
        return None
    (type_,), modifiers = opcode.types, set(opcode.modifiers)
    sign = 1 << (opcode.bits - 1)
    if not modifiers and opcode.mnemonic in ("abs", "neg"):
        return (lambda a: a & (sign - 1)) if opcode.mnemonic == "abs" else (lambda a: a ^ sign)
    understood = {*_APPROXIMATE, "ftz", "2pi"} if is_approximate(opcode) else set(MPFR_ROUNDINGS)
    if opcode.mnemonic not in _OPERATIONS or not modifiers <= understood:
        return None
    context = gmpy2.ieee(opcode.bits)
    context.round = MPFR_ROUNDINGS[min(modifiers & MPFR_ROUNDINGS.keys(), default="rn")]
    operation, codec, mask = _OPERATIONS[opcode.mnemonic], _CODECS[type_], ones(opcode.bits)
    least = _LEAST_NORMAL[type_] if "ftz" in modifiers else 0.0

    def function(*sources: int) -> int:
        values = [codec.unpack((s & mask).to_bytes(codec.size, "little"))[0] for s in sources]
        if least:
            values = [value * 0 if abs(value) < least else value for value in values]
        if "2pi" in modifiers:
            values = [gmpy2.fmod(value, 1) * _TURN for value in values]
        result = float(operation(context, *values))
        if result != result:
            return sign - 1
        return int.from_bytes(codec.pack(result * 0 if abs(result) < least else result), "little")

    return function
